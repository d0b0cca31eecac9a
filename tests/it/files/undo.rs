use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::*;
use crate::support::assert_contains;

#[test]
fn later_changes_to_other_lines_stay_and_an_overlap_is_refused() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.client();
    for (number, (original, changed, later, undone)) in [
        ("a\nb\nc\n", "a\nB\nc\n", "A\nB\nC\n", Some("A\nb\nC\n")),
        ("a\nb\n", "a\nnew\nb\n", "top\na\nnew\nnext\nb\n", Some("top\na\nnext\nb\n")),
        ("a\nb\nc\nd\n", "a\nc\nd\n", "a\nc\n", Some("a\nb\nc\n")),
        ("a\r\nb\r\n", "A\r\nb\r\n", "A\r\nb\r\nc", Some("a\r\nb\r\nc")),
        ("a\nb\n", "a\nB\n", "a\nB!\n", None),
        ("a\n", "a\n1\n2\n", "a\n1\nbetween\n2\n", None),
        ("a", "A\n", "A\nb\n", None),
    ]
    .into_iter()
    .enumerate()
    {
        let path = number.to_string();
        sandbox.write(&path, original);
        let change = client.ok("fs_write", writing(&path, changed));
        sandbox.write(&path, later);
        let reply = client.call("fs_undo", undoing(&change));
        assert_eq!(sandbox.read(&path), undone.unwrap_or(later), "{reply:?}");
        assert_contains(&reply.text, if undone.is_some() { "restored" } else { "overlaps" });
    }
}

#[test]
fn every_kind_of_change_is_undone_and_redone_after_a_restart() {
    let sandbox = Sandbox::with_files(&[("a", "A"), ("b", &"large".repeat(50_000)), ("d/e/run", "R")]);
    std::fs::set_permissions(sandbox.path("d/e/run"), std::fs::Permissions::from_mode(0o751)).unwrap();
    std::fs::create_dir(sandbox.path("d/empty")).unwrap();
    link(&sandbox, "d/alias", "e/run");
    let state = || {
        let describe = |path: String| {
            let full = sandbox.path(&path);
            (
                path,
                std::fs::read(&full).ok(),
                full.read_link().ok(),
                full.symlink_metadata().unwrap().permissions().mode(),
            )
        };
        paths_below(&sandbox.root).into_iter().map(describe).collect::<Vec<_>>()
    };
    let original = state();
    let start = || Client::start(sandbox.command(&["run"]).env("BETTER_MCP_AGENT", "ann"));
    for (tool, arguments) in [
        ("fs_write", writing("new/deep/file", "N")),
        ("fs_write", json!({"path": "a", "content": "+", "append": true})),
        ("fs_edit", editing("d/alias", "R", "S")),
        ("fs_mkdir", at("x/y")),
        ("fs_delete", json!({"path": "d", "recursive": true})),
        ("fs_move", json!({"from": "d", "to": "x/y/z"})),
        ("fs_move", json!({"from": "a", "to": "b", "overwrite": true})),
    ] {
        let change = start().ok(tool, arguments.clone());
        let (changed, mut client) = (state(), start());
        let undo = client.ok("fs_undo", undoing(&change));
        assert_eq!(state(), original, "{arguments}");
        client.err("fs_undo", undoing(&change), "already undone");
        client.ok("fs_undo", undoing(&undo));
        assert_eq!(state(), changed, "{arguments}");
        client.ok("fs_undo", undoing(&change));
        assert_eq!(state(), original, "{arguments}");
    }
}

#[test]
fn by_path_an_agent_steps_back_through_its_own_changes() {
    let sandbox = Sandbox::with_files(&[("f", "a\nb\nc\n")]);
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    ann.ok("fs_edit", editing("f", "a", "A"));
    ann.ok("fs_edit", editing("f", "c", "C"));
    let last = bob.ok("fs_edit", editing("f", "b", "B"));
    let listed = ann.ok("fs_undo", json!({}));
    assert_eq!((&listed["restored"], &listed["changes"][0]["changeId"]), (&json!([]), &last["changeId"]));
    for left in ["A\nB\nc\n", "a\nB\nc\n"] {
        assert_eq!(ann.ok("fs_undo", at("f"))["restored"], json!(["f"]));
        assert_eq!(sandbox.read("f"), left);
    }
    ann.err("fs_undo", at("f"), "no change");
    ann.err("fs_undo", json!({"changeId": "c999"}), "no change `c999`");
}

#[test]
fn an_undo_destroys_nothing_that_came_later() {
    let sandbox =
        Sandbox::with_files(&[("gone", "old"), ("from", "moved\n"), ("d/f", "inner"), ("../outside/keep", "")]);
    let mut client = sandbox.client();
    let created = client.ok("fs_write", writing("new", "mine\n"));
    let deleted = client.ok("fs_delete", at("gone"));
    let moved = client.ok("fs_move", json!({"from": "from", "to": "to"}));
    let behind_link = client.ok("fs_delete", at("d/f"));
    std::fs::remove_dir(sandbox.path("d")).unwrap();
    link(&sandbox, "d", "../outside");
    for path in ["new", "gone", "from", "to"] {
        sandbox.write(path, "later");
    }
    for change in [&created, &deleted, &moved, &behind_link] {
        client.err("fs_undo", undoing(change), "cannot be undone");
    }
    std::fs::remove_file(sandbox.path("from")).unwrap();
    client.ok("fs_undo", undoing(&moved));
    assert!(["new", "gone", "from"].iter().all(|path| sandbox.read(path) == "later"));
    assert_eq!(paths_below(&sandbox.path("../outside")), ["keep"]);
}

#[test]
fn a_move_is_not_undone_with_the_file_that_took_its_place() {
    let sandbox = Sandbox::with_files(&[("b", "Ann's")]);
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    let moved = ann.ok("fs_move", json!({"from": "b", "to": "c"}));
    content(&mut bob, "c");
    let deleted = bob.ok("fs_delete", at("c"));
    let written = bob.ok("fs_write", writing("c", "Bob's"));
    ann.err("fs_undo", undoing(&moved), "by agent `bob`");
    assert_eq!(sandbox.read("c"), "Bob's");
    for change in [written, deleted, moved] {
        bob.ok("fs_undo", undoing(&change));
    }
    assert_eq!(sandbox.read("b"), "Ann's");
}

#[test]
fn an_undo_that_would_change_nothing_is_refused() {
    let sandbox = Sandbox::with_files(&[("a", "1\n2\n3\n4\n")]);
    let mut client = sandbox.client();
    let change = client.ok("fs_edit", editing("a", "1\n", "1\nnew\n"));
    sandbox.write("a", "1\n2\n3\n4\nnew\n");
    client.err("fs_undo", undoing(&change), "no longer has those lines");
}

#[test]
fn what_an_undo_brings_back_must_be_read_unless_the_change_was_ones_own() {
    let sandbox = Sandbox::new();
    let [mut ann, mut bob] = ["ann", "bob"].map(|name| sandbox.agent(name));
    ann.ok("fs_write", writing("a", "ann's work"));
    bob.ok("fs_undo", undoing(&ann.ok("fs_delete", at("a"))));
    bob.err("fs_write", writing("a", "bob"), "written by agent `ann`");

    let overwritten = ann.ok("fs_write", writing("a", "oops"));
    content(&mut bob, "a");
    bob.ok("fs_undo", undoing(&overwritten));
    bob.err("fs_write", writing("a", "bob"), "+ann's work");

    content(&mut bob, "a");
    let own = bob.ok("fs_write", writing("a", "bob"));
    bob.ok("fs_undo", undoing(&own));
    bob.ok("fs_write", writing("a", "bob again"));
}
