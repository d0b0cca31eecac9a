use serde_json::json;

use super::*;
use crate::support::{assert_contains, merged};

#[test]
fn a_stale_write_is_refused_with_the_diff_that_was_missed() {
    let sandbox = Sandbox::with_files(&[("f", "one\n")]);
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    content(&mut ann, "f");
    content(&mut bob, "f");
    bob.ok("fs_write", writing("f", "one\nbob\n"));
    for _a_refusal_teaches_nothing in 0..2 {
        let refusal = ann.err("fs_write", writing("f", "one\nann\n"), "agent `bob`");
        assert_contains(&refusal, " one\n+bob\n");
    }
    ann.ok("fs_edit", editing("f", "one", "1"));
    ann.err(
        "fs_write",
        writing("f", "an edit of an unknown version teaches nothing either"),
        "has changed since you saw it",
    );
    content(&mut ann, "f");
    ann.ok("fs_edit", editing("f", "1", "2"));
    ann.ok("fs_write", writing("f", "ann\n"));
    sandbox.write("f", "editor\n");
    ann.err("fs_write", writing("f", "again\n"), "-ann\n+editor\n");
}

#[test]
fn a_file_never_read_may_be_replaced_unless_another_agent_wrote_it() {
    let sandbox = Sandbox::with_files(&[("old", "x")]);
    let (mut ann, mut private) = (sandbox.agent("ann"), sandbox.client());
    let written = ann.ok("fs_write", writing("old", "ann"));
    private.err("fs_write", writing("old", "blind"), "agent `ann`");
    ann.err("fs_write", merged(writing("old", "sub"), json!({"agent": "sub"})), "agent `ann`");
    ann.err("fs_write", merged(writing("old", "x"), json!({"expectedVersion": "wrong"})), "is not at version `wrong`");
    ann.err(
        "fs_write",
        merged(writing("absent", "x"), json!({"expectedVersion": written["version"]})),
        "is not a file that exists",
    );
    private.ok("fs_write", merged(writing("old", "sure"), json!({"expectedVersion": written["version"]})));
    ann.ok("fs_write", json!({"path": "old", "content": "+", "append": true}));
    assert_eq!(sandbox.read("old"), "sure+");
}

#[test]
fn a_file_read_in_part_is_refused_with_the_lines_never_read() {
    let sandbox = Sandbox::with_files(&[("f", &numbered(1200)), ("g", &numbered(1200))]);
    let mut client = sandbox.client();
    client.ok("fs_read", json!({"path": "f", "offset": 101}));
    client.err("fs_write", writing("f", ""), "lines 1-100, 601-1200 were never read");
    client.ok("fs_read", json!({"path": "f", "offset": 400, "limit": 2000}));
    client.ok("fs_read", json!({"path": "f", "limit": 100}));
    client.ok("fs_write", writing("f", ""));
    client.ok("fs_read", at("g"));
    client.ok("fs_edit", editing("g", "line 1.", ""));
    client.err("fs_write", writing("g", ""), "You have not read all of `g`");
    client.ok("fs_delete", at("g"));
}

#[test]
fn deletes_and_moves_spare_unseen_changes() {
    let sandbox = Sandbox::with_files(&[("d/f", "one\n"), ("mine", "")]);
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    bob.ok("fs_edit", editing("d/f", "one", "bob"));
    let removals = [
        ("fs_delete", at("d/f")),
        ("fs_delete", json!({"path": "d", "recursive": true})),
        ("fs_delete", json!({"path": "d", "recursive": true, "permanent": true})),
        ("fs_move", json!({"from": "mine", "to": "d/f", "overwrite": true})),
    ];
    for (tool, arguments) in removals.clone() {
        ann.err(tool, arguments, "agent `bob`");
    }
    bob.ok("fs_write", writing("d/g", ""));
    ann.err("fs_delete", json!({"path": "d", "recursive": true}), "Likewise: `d/g`");
    content(&mut ann, "d/f");
    content(&mut ann, "d/g");
    sandbox.write("d/f", "editor\n");
    for (tool, arguments) in removals {
        ann.err(tool, arguments, "+editor");
    }
    content(&mut ann, "d/f");
    ann.ok("fs_move", json!({"from": "d", "to": "e"}));
    ann.ok("fs_write", writing("e/f", "known under its new name too"));
    ann.ok("fs_delete", json!({"path": "e", "recursive": true}));
}

#[test]
fn what_an_agent_has_seen_outlasts_the_actor_and_the_server() {
    let sandbox = Sandbox::with_files(&[("changed", "one"), ("same", "one")]);
    let mut ann = sandbox.agent("ann");
    content(&mut ann, "changed");
    content(&mut ann, "same");
    sandbox.write("changed", "two");
    ann.err("fs_read", json!({"path": "same", "agent": "panic-in-actor"}), "was restarted");
    ann.err("fs_write", writing("changed", ""), "changed since");
    sandbox.kill_server();
    reconnect(&mut ann);
    ann.err("fs_write", writing("changed", ""), "changed since");
    ann.ok("fs_write", writing("same", ""));
}

#[test]
fn a_writer_is_told_that_another_agent_had_moved_the_file() {
    let sandbox = Sandbox::with_files(&[("f", "one")]);
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    content(&mut ann, "f");
    bob.ok("fs_move", json!({"from": "f", "to": "g"}));
    assert_contains(&ann.call("fs_write", writing("f", "two")).notices, "`bob`");
    ann.ok("fs_delete", at("f"));
    assert_eq!(ann.call("fs_write", writing("f", "three")).notices, "");
}

#[test]
fn a_glance_at_a_changed_file_does_not_allow_its_deletion() {
    let sandbox = Sandbox::with_files(&[("a", &numbered(5))]);
    let mut client = sandbox.client();
    content(&mut client, "a");
    sandbox.write("a", numbered(6));
    client.ok("fs_read", merged(at("a"), json!({"limit": 1})));
    client.err("fs_delete", at("a"), "lines 2-6");
    content(&mut client, "a");
    client.ok("fs_delete", at("a"));
}

#[test]
fn a_committed_folder_can_be_deleted_unread_until_it_has_new_work() {
    let sandbox = Sandbox::with_files(&[("lib/a", "one\n")]);
    sandbox.commit_all("Start");
    let mut ann = sandbox.agent("ann");
    for path in ["lib/a", "lib/b", "new/c"] {
        ann.ok("fs_write", writing(path, "ann\n"));
    }
    ann.ok("git_commit", json!({"message": "Add"}));
    ann.ok("fs_write", writing("new/c", "not committed\n"));
    drop(ann);
    let mut again = sandbox.agent("ann-2");
    again.err("fs_write", writing("lib/b", "blind"), "you have not read it");
    again.ok("fs_delete", json!({"path": "lib", "recursive": true}));
    assert!(!sandbox.path("lib").exists());
    again.err("fs_delete", json!({"path": "new", "recursive": true}), "you have not read it");
}
