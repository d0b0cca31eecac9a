use serde_json::json;

use super::*;

fn moving(from: &str, to: &str) -> Value {
    json!({"from": from, "to": to})
}

#[test]
fn a_move_does_not_make_anothers_work_the_movers_own() {
    let sandbox = Sandbox::with_files(&[("tracked", "one\n")]);
    sandbox.commit_all("start");
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    bob.ok("fs_write", writing("d/new", "bob\n"));
    ann.ok("fs_move", moving("d", "e"));
    ann.ok("fs_move", moving("e/new", "moved"));
    for _ in 0..2 {
        ann.err("fs_write", writing("moved", ""), "`bob`");
        ann.err("fs_delete", at("moved"), "`bob`");
        ann.err("git_commit", json!({"message": "mine"}), "bob");
    }
    ann.ok("git_commit", json!({"message": "named", "adopt": ["moved"]}));

    ann.ok("fs_write", writing("draft", "ann\n"));
    ann.ok("fs_move", moving("draft", "final"));
    ann.ok("fs_move", moving("tracked", "renamed"));
    assert_eq!(ann.ok("git_commit", json!({"message": "mine"}))["files"], json!(["final", "renamed", "tracked"]));
}

#[test]
fn going_back_past_a_commit_made_by_hand_is_a_change_of_ones_own() {
    let sandbox = Sandbox::with_files(&[("f", "one\n")]);
    sandbox.commit_all("start");
    let mut client = sandbox.client();
    let edit = client.ok("fs_edit", editing("f", "one", "two"));
    sandbox.commit_all("by hand");
    client.ok("fs_undo", undoing(&edit));
    assert_eq!(client.ok("git_commit", json!({"message": "back"}))["files"], json!(["f"]));
}

#[test]
fn a_colleagues_change_that_was_undone_is_no_obstacle() {
    let sandbox = Sandbox::with_files(&[("f", "one\ntwo\n")]);
    sandbox.commit_all("start");
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    ann.ok("fs_edit", editing("f", "one", "first line"));
    let edit = bob.ok("fs_edit", editing("f", "line", "lines"));
    ann.err("git_commit", json!({"message": "mine"}), "f (by bob)");
    bob.ok("fs_undo", undoing(&edit));
    assert_eq!(ann.ok("git_commit", json!({"message": "mine"}))["uncommitted"], json!([]));
}

#[test]
fn a_stashed_change_keeps_its_author_and_a_discarded_one_does_not() {
    let sandbox = Sandbox::with_files(&[("stashed", "one\n"), ("discarded", "one\n"), ("later", "one\n")]);
    sandbox.commit_all("start");
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    ann.ok("fs_edit", editing("stashed", "one", "two"));
    ann.ok("fs_edit", editing("discarded", "one", "two"));
    ann.ok("fs_write", writing("new", "ann\n"));
    sandbox.git(&["restore", "discarded"]);
    sandbox.git(&["stash", "--include-untracked"]);
    sandbox.write("later", "person\n");
    sandbox.git(&["stash"]);
    ann.ok("fs_write", writing("other", "ann\n"));
    ann.err("git_commit", json!({"message": "between"}), "new, stashed are in git's stash");
    assert_eq!(ann.ok("git_commit", json!({"message": "between"}))["files"], json!(["other"]));
    sandbox.git(&["stash", "pop", "stash@{1}"]);
    sandbox.write("discarded", "person\n");
    assert_eq!(bob.ok("git_commit", json!({"message": "all", "paths": ["."]}))["files"], json!(["discarded"]));
    assert_eq!(ann.ok("git_commit", json!({"message": "mine"}))["files"], json!(["new", "stashed"]));
}
