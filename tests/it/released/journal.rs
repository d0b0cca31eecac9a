use std::os::unix::fs::PermissionsExt;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::workspace;
use crate::files::writing;
use crate::support::columns;

fn hours_from_now(time: &Value) -> f64 {
    let time: Timestamp = time.as_str().unwrap().parse().unwrap();
    (time.duration_since(Timestamp::now()).as_secs_f64() / 3600.0).round()
}

#[test]
fn every_change_is_listed_with_its_agent() {
    let sandbox = workspace();
    let changes = sandbox.agent("reader").ok("fs_undo", json!({}))["changes"].take();
    let expected = json!([
        // Format 1 kept no content of the person's change, so it is recorded again.
        ["c16", "outside", "outside", "mixed.txt", null, null],
        ["c15", "outside", "outside", ".", null, null],
        ["c14", "eve", "edit", "mixed.txt", null, null],
        ["c13", "dan", "edit", "shared.txt", null, null],
        ["c12", "cat", "edit", "shared.txt", null, null],
        ["c11", "bob", "undo", "kept.txt", null, null],
        ["c10", "bob", "edit", "kept.txt", null, true],
        ["c9", "bob", "delete", "tools", null, null],
        ["c8", "bob", "delete", "large.txt", null, null],
        ["c7", "bob", "delete", "logo.bin", null, null],
        ["c6", "bob", "append", "log.txt", null, null],
        ["c5", "ann", "mkdir", "empty", null, null],
        ["c4", "ann", "move", "draft.txt", "final.txt", null],
        ["c3", "ann", "edit", "windows.txt", null, null],
        ["c2", "ann", "write", "notes/añejo.txt", null, null],
        ["c1", "ann", "write", "done.txt", null, null],
    ]);
    assert_eq!(columns(&changes, &["changeId", "agent", "action", "path", "to", "undone"]), expected);
    assert!(changes.as_array().unwrap()[1..].iter().all(|change| hours_from_now(&change["time"]) == -1.0), "{changes}");
}

#[test]
fn every_changed_file_is_listed_with_those_changed_outside() {
    let sandbox = workspace();
    let changes = sandbox.agent("reader").ok("workspace_changes", json!({}))["changes"].take();
    let expected = json!([
        ["done.txt", "created", "ann"],
        ["notes/añejo.txt", "created", "ann"],
        ["windows.txt", "modified", "ann"],
        ["final.txt", "created", "ann"],
        ["draft.txt", "deleted", "ann"],
        ["empty", "created", "ann"],
        ["log.txt", "modified", "bob"],
        ["logo.bin", "deleted", "bob"],
        ["large.txt", "deleted", "bob"],
        ["tools/link", "deleted", "bob"],
        ["tools/run.sh", "deleted", "bob"],
        ["kept.txt", "modified", "bob"],
        ["kept.txt", "modified", "bob"],
        ["shared.txt", "modified", "cat"],
        ["shared.txt", "modified", "dan"],
        ["mixed.txt", "modified", "eve"],
        ["mixed.txt", "modified", null],
        ["mixed.txt", "modified", null],
    ]);
    assert_eq!(columns(&changes, &["path", "kind", "agent"]), expected);
}

#[test]
fn undo_restores_exact_bytes_modes_and_links() {
    let sandbox = workspace();
    let mut ann = sandbox.agent("ann");
    for number in 2..=9 {
        ann.ok("fs_undo", json!({"changeId": format!("c{number}")}));
    }
    assert_eq!(sandbox.git(&["status", "--porcelain"]), " M mixed.txt\n M shared.txt\n");
    assert_eq!(sandbox.read("windows.txt"), "\u{feff}café\r\nold\r\n");
    assert_eq!(std::fs::read(sandbox.path("logo.bin")).unwrap(), Vec::from_iter(0..=u8::MAX));
    assert!(sandbox.read("large.txt") == "A line of a large file.\n".repeat(6000));
    assert_eq!(sandbox.path("tools/run.sh").metadata().unwrap().permissions().mode() & 0o777, 0o755);
    assert_eq!(sandbox.path("tools/link").read_link().unwrap().to_str(), Some("run.sh"));
    assert!(!sandbox.path("empty").exists() && !sandbox.path("notes").exists());
}

#[test]
fn undo_knows_whose_change_is_whose_and_which_is_undone() {
    let sandbox = workspace();
    let (mut bob, mut cat) = (sandbox.agent("bob"), sandbox.agent("cat"));
    bob.err("fs_undo", json!({"path": "shared.txt"}), "You have no change");
    let undo = cat.ok("fs_undo", json!({"path": "shared.txt"}));
    assert_eq!(sandbox.read("shared.txt"), "one\ntwo\nthree\nfour\nfive\nsix\ndan\n");
    // The outside change is c15, and no id is given twice.
    assert!(["c16", "c17"].contains(&undo["changeId"].as_str().unwrap()), "{undo}");

    bob.err("fs_undo", json!({"changeId": "c10"}), "already undone");
    bob.ok("fs_undo", json!({"changeId": "c11"}));
    assert_eq!(sandbox.read("kept.txt"), "regretted\n");
    bob.ok("fs_undo", json!({"changeId": "c10"}));
    assert_eq!(sandbox.read("kept.txt"), "kept\n");
}

#[test]
fn a_lease_holds_until_it_expires_or_its_agent_releases_it() {
    let sandbox = workspace();
    let (mut ann, mut cat) = (sandbox.agent("ann"), sandbox.agent("cat"));
    let leases = cat.ok("workspace_changes", json!({}))["leases"].take();
    let expected = json!([["ann", ["notes", "src/**/*.rs"], "refactoring"]]);
    assert_eq!(columns(&leases, &["agent", "paths", "reason"]), expected);
    assert_eq!(hours_from_now(&leases[0]["expiresAt"]), 23.0);

    let leased = ["notes/new.txt", "src/deep/new.rs"];
    for path in leased {
        cat.err("fs_write", writing(path, ""), "lease of agent `ann`");
    }
    for path in ["src/new.txt", "expired.txt"] {
        cat.ok("fs_write", writing(path, ""));
    }
    ann.ok("workspace_lease", json!({"release": true}));
    for path in leased {
        cat.ok("fs_write", writing(path, ""));
    }
}

#[test]
fn a_commit_takes_the_callers_uncommitted_lines_and_nobody_elses() {
    let sandbox = workspace();
    // Since ann committed it, this file is no longer hers.
    sandbox.write("done.txt", "person\n");
    let commit = json!({"message": "Mine"});
    for (agent, files) in [
        ("cat", "M\tshared.txt\n"),
        ("eve", "M\tmixed.txt\n"),
        ("bob", "D\tlarge.txt\nM\tlog.txt\nD\tlogo.bin\nD\ttools/link\nD\ttools/run.sh\n"),
        ("ann", "D\tdraft.txt\nA\tfinal.txt\nA\tnotes/añejo.txt\nM\twindows.txt\n"),
    ] {
        sandbox.agent(agent).ok("git_commit", commit.clone());
        let show = ["-c", "core.quotePath=false", "show", "--format=", "--name-status", "--no-renames"];
        assert_eq!(sandbox.git(&show), files, "{agent}");
    }
    assert_eq!(sandbox.git(&["status", "--porcelain"]), " M done.txt\n M mixed.txt\n M shared.txt\n");
}

#[test]
fn a_file_that_another_agent_wrote_is_not_replaced_unread() {
    let sandbox = workspace();
    sandbox.agent("cat").err("fs_write", writing("log.txt", ""), "written by agent `bob`");
}
