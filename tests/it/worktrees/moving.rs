//! `git_worktree` with `move`.

use serde_json::{Value, json};

use super::{agent_in, edit, enter, repository, with_shell, write};
use crate::support::{assert_contains, rounds};

fn moving_to(branch: &str) -> Value {
    json!({"branch": branch, "move": true})
}

#[test]
fn only_the_callers_lines_go_along_and_stay_its_own() {
    let sandbox = repository(with_shell());
    sandbox.write("old.txt", "old\n");
    sandbox.commit_all("Second");
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    ann.ok("fs_edit", edit("a.txt", "one", "ann"));
    bob.ok("fs_edit", edit("a.txt", "two", "bob"));
    ann.ok("fs_write", write("src/new.txt", "new\n"));
    ann.ok("fs_delete", json!({"path": "old.txt"}));
    ann.ok("workspace_lease", json!({"paths": ["old.txt"]}));
    sandbox.write("person.txt", "person\n");

    let reply = ann.call("git_worktree", moving_to("side"));
    assert!(!reply.notices.contains("stay in"), "{}", reply.notices);
    assert_eq!(ann.printed("cat a.txt src/new.txt; ls"), "ann\ntwo\nthree\nnew\na.txt\nbetter-mcp.json\nsrc");
    assert_eq!(sandbox.git(&["status", "--short"]), " M a.txt\n?? person.txt\n");
    assert_eq!(sandbox.read("a.txt"), "one\nbob\nthree\n");
    let seen_by_bob = bob.call("git_status", json!({}));
    assert_eq!((&seen_by_bob.json()["owners"], &*seen_by_bob.notices), (&json!({"a.txt": ["bob"]}), ""));
    bob.ok("fs_edit", edit("old.txt", "old", "free"));
    let committed = ann.ok("git_commit", json!({"message": "Ann's"}));
    assert_eq!(committed["files"], json!(["a.txt", "old.txt", "src/new.txt"]));
}

#[test]
fn lines_that_were_left_behind_are_named_and_can_be_fetched() {
    let sandbox = repository(Value::Null);
    let mut ann = sandbox.agent("ann");
    ann.ok("fs_edit", edit("a.txt", "two", "ann"));
    let reply = ann.call("git_worktree", json!({"branch": "side"}));
    assert_contains(&reply.notices, &format!("stay in {}: a.txt.", sandbox.root.display()));
    ann.ok("git_worktree", moving_to("side"));
    assert_eq!(sandbox.git(&["status", "--short"]), "");
    assert_eq!(sandbox.read("../app.worktrees/side/a.txt"), "one\nann\nthree\n");
    ann.ok("git_worktree", moving_to("main"));
    assert_eq!(sandbox.read("a.txt"), "one\nann\nthree\n");
}

#[test]
fn a_move_that_would_hit_other_lines_changes_nothing() {
    let sandbox = repository(Value::Null);
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    let side = enter(&mut bob, "side");
    bob.ok("fs_edit", edit("a.txt", "two", "bob"));
    ann.ok("fs_edit", edit("a.txt", "two", "ann"));
    ann.ok("fs_write", write("b.txt", "new\n"));
    ann.err("git_worktree", moving_to("side"), "You and your lines are still in");
    assert_eq!([sandbox.read("a.txt"), sandbox.read(side.join("a.txt"))], ["one\nann\nthree\n", "one\nbob\nthree\n"]);
    assert!(!side.join("b.txt").exists());
    assert_eq!(ann.ok("git_status", json!({}))["branch"], "main");

    agent_in(&sandbox, ".", "cy").ok("fs_edit", edit("a.txt", "ann", "ann and cy"));
    ann.ok("fs_edit", edit("a.txt", "and cy", "and cy and ann"));
    ann.err("git_worktree", moving_to("other"), "cannot be told apart");
    assert_eq!(sandbox.git(&["branch", "--list", "other"]), "");
}

#[test]
fn a_move_that_is_killed_loses_no_line_and_can_be_repeated() {
    for round in 0..rounds(4) {
        let sandbox = repository(Value::Null);
        let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
        let files = Vec::from_iter((0..30).map(|number| format!("{number}.txt")));
        files.iter().for_each(|file| drop(ann.ok("fs_write", write(file, file))));
        bob.ok("fs_edit", edit("a.txt", "one", "bob"));
        ann.ok("fs_edit", edit("a.txt", "three", "ann"));
        let (side, server) = (sandbox.base.join("app.worktrees/side"), sandbox.status()["pid"].as_u64().unwrap());
        let has_got_far_enough = || match round % 4 {
            0 => side.exists(),
            1 => side.join(&files[0]).exists(),
            2 => side.join("a.txt").metadata().is_ok_and(|file| file.len() == 12),
            _ => !sandbox.path(&files[0]).exists(),
        };
        let (call, began) = (ann.send("git_worktree", moving_to("side")), std::time::Instant::now());
        while !has_got_far_enough() {
            assert!(began.elapsed() < crate::support::PATIENCE);
            std::thread::yield_now();
        }
        crate::support::signal(server as u32, "KILL");
        ann.response(call);
        assert!(files.iter().all(|file| sandbox.path(file).exists() || side.join(file).exists()));

        _ = ann.call("task-list", json!({}));
        ann.ok("git_worktree", moving_to("side"));
        assert!(files.iter().all(|file| !sandbox.path(file).exists() && sandbox.read(side.join(file)) == *file));
        assert_eq!([sandbox.read("a.txt"), sandbox.read(side.join("a.txt"))], ["bob\ntwo\nthree\n", "one\ntwo\nann\n"]);
        assert_eq!(ann.ok("git_commit", json!({"message": "Ann's"}))["uncommitted"], json!([]), "round {round}");
    }
}
