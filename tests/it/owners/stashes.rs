//! Lines that are in git's stash for a while.

use super::*;

fn run(client: &mut Client, line: &str) -> Reply {
    client.call("shell_raw", json!({"command": line}))
}

#[test]
fn an_agent_pops_unasked_what_it_has_stashed_of_a_person() {
    let sandbox = repository(&[("f", "one\n"), ("notes", "old\n")]);
    sandbox.write_all(&[("notes", "typed\n"), ("draft", "new\n")]);
    let mut ann = sandbox.agent("ann");
    ann.ok("fs_edit", editing("f", "one", "two"));
    let told = run(&mut ann, "git stash -u").notices;
    assert_contains(&told, "someone outside in draft, notes were stashed");
    assert!(told.ends_with("`git stash pop` brings them back."), "{told}");
    run(&mut sandbox.agent("bob"), "git stash pop").err("Nothing was run");
    run(&mut ann, "git stash drop").err("drop a stash with lines of `outside`");
    let popped = run(&mut ann, "git stash pop");
    assert_eq!((&popped.json()["exitCode"], popped.notices.as_str()), (&json!(0), ""));
    assert_eq!((sandbox.read("notes"), owners(&mut ann)), ("typed\n".into(), json!({"f": ["ann"]})));

    sandbox.write("notes", "shelved by the person\n");
    sandbox.git(&["stash", "push", "notes"]);
    run(&mut ann, "git stash pop").err("pop a stash with lines of `outside`");
}

#[test]
fn a_commit_does_not_ask_about_the_callers_own_stash() {
    let sandbox = repository(&[("f", "one\n"), ("g", "one\n")]);
    let mut ann = sandbox.agent("ann");
    ann.ok("fs_edit", editing("f", "one", "for later"));
    ann.printed("git stash");
    ann.ok("fs_edit", editing("g", "one", "urgent"));
    assert_eq!(commit(&mut ann).json()["files"], json!(["g"]));
}

#[test]
fn a_rebase_that_stops_has_not_lost_its_autostash() {
    let sandbox = diverged();
    sandbox.write("notes", "typed\n");
    let mut ann = sandbox.agent("ann");
    assert_eq!(run(&mut ann, "git rebase --autostash other").notices, "");
    assert_eq!(sandbox.read("notes"), "old\n");
    assert_eq!(run(&mut ann, "echo both > f && git add f && GIT_EDITOR=true git rebase --continue").notices, "");
    assert_eq!(sandbox.read("notes"), "typed\n");
}

#[test]
fn a_persons_stash_is_told_as_that_and_not_at_all_once_it_is_popped() {
    let sandbox = repository(&[("f", "one\ntwo\nthree\n")]);
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    // An older loss in the file is never made good.
    ann.ok("fs_edit", editing("f", "one", "given up"));
    sandbox.git(&["restore", "f"]);
    assert_contains(&notices(&mut ann), "were taken away");
    ann.ok("fs_edit", editing("f", "two", "by ann"));
    bob.ok("fs_edit", editing("f", "three", "by bob"));
    sandbox.git(&["stash"]);
    assert_contains(&notices(&mut bob), "They are in git's stash, and come back when it is popped");
    sandbox.git(&["stash", "pop"]);
    assert_eq!(notices(&mut bob), "");
    assert_eq!(notices(&mut ann), "");
}

#[test]
fn a_pop_that_conflicts_is_resolved_committed_and_dropped_unasked() {
    let sandbox = diverged();
    sandbox.write("notes", "typed\n");
    let mut ann = sandbox.agent("ann");
    ann.ok("fs_edit", editing("f", "ours", "by ann"));
    ann.printed("git stash -q && git switch -q other");
    assert_eq!(run(&mut ann, "git stash pop").json()["exitCode"], 1);
    ann.ok("fs_read", json!({"path": "f"}));
    ann.ok("fs_write", writing("f", "resolved\n"));
    assert_eq!(commit(&mut ann).json()["files"], json!(["f"]));
    ann.printed("git stash drop");
    assert_eq!(sandbox.read("notes"), "typed\n");
}
