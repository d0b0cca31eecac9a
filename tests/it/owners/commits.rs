use super::*;

#[test]
fn half_a_rename_is_not_committed_unasked_after_a_stash() {
    for is_told_before in [false, true] {
        let sandbox = repository(&[("lib", "fn old_name\n"), ("main", "old_name()\n")]);
        let mut ann = sandbox.agent("ann");
        ann.ok("fs_edit", editing("lib", "old_name", "new_name"));
        sandbox.git(&["stash"]);
        if is_told_before {
            assert_contains(&notices(&mut ann), "in lib were taken away");
        }
        ann.ok("fs_edit", editing("main", "old_name", "new_name"));
        assert_contains(&commit(&mut ann).err("repeat the call"), "Lines of yours in lib are in git's stash");
        sandbox.git(&["stash", "pop"]);
        assert_eq!(commit(&mut ann).json()["files"], json!(["lib", "main"]));
    }
}

#[test]
fn a_loss_that_was_not_told_yet_stops_a_commit_once() {
    let sandbox = repository(&[("f", "one\n"), ("g", "one\n")]);
    let mut ann = sandbox.agent("ann");
    ann.ok("fs_edit", editing("f", "one", "two"));
    ann.ok("fs_edit", editing("g", "one", "two"));
    sandbox.git(&["restore", "g"]);
    commit(&mut ann).err("Your uncommitted lines in g were taken away");
    assert_eq!(commit(&mut ann).json()["files"], json!(["f"]));
}

#[test]
fn an_agent_is_told_when_another_commits_its_lines() {
    let sandbox = repository(&[("f", "one\ntwo\n")]);
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    ann.ok("fs_edit", editing("f", "one", "by ann"));
    bob.ok("fs_edit", editing("f", "two", "by bob"));
    let done = bob.call("git_commit", json!({"message": "both", "adopt": ["f"]}));
    assert_eq!(done.notices, "The commit has the lines of agent `ann` in f.");
    assert_contains(&notices(&mut ann), "Your lines in f were committed while `git_commit` of agent `bob` ran");
    sandbox.git(&["reset", "--soft", "HEAD~"]);
    assert_eq!(commit(&mut ann).json()["uncommitted"], json!(["f"]));
    assert_eq!(owners(&mut ann), json!({"f": ["bob"]}));
}

#[test]
fn nothing_to_commit_names_the_owners() {
    let sandbox = repository(&[("f", "one\n")]);
    sandbox.agent("ann").ok("fs_edit", editing("f", "one", "by ann"));
    sandbox.write("g", "by hand\n");
    commit(&mut sandbox.agent("bob")).err("f (by ann), g (by someone outside)");
}

#[test]
fn adopting_some_of_the_likely_files_does_not_ask_again_about_the_others() {
    let sandbox = repository(&[("f", "one\n")]);
    let mut ann = sandbox.agent("ann");
    ann.ok("fs_edit", editing("f", "one", "two"));
    script(&sandbox, &mut ann, "echo wanted > schema; echo unwanted > report");
    commit(&mut ann).err("`adopt` names the files: report, schema.");
    assert_eq!(ann.ok("git_commit", json!({"message": "mine", "adopt": ["schema"]}))["files"], json!(["f", "schema"]));
}
