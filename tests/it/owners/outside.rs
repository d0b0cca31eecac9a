use super::*;
use crate::support::eventually;

#[test]
fn a_persons_work_is_not_destroyed_unread() {
    for is_shared in [true, false] {
        let sandbox = repository(&[("edited", "one\n"), ("clean", "one\n"), (".gitignore", "out\n")]);
        sandbox.write_all(&[
            ("edited", "one\nby hand\n"),
            ("d/new", "by hand\n"),
            ("out/built", "x"),
            ("picture", "\0\x01"),
        ]);
        let mut ann = if is_shared { sandbox.agent("ann") } else { sandbox.client() };
        ann.err("fs_write", writing("edited", ""), "written by someone outside");
        ann.err("fs_delete", json!({"path": "d", "recursive": true}), "`d/new`");
        ann.err("fs_delete", json!({"path": "picture"}), "repeat the call");
        ann.ok("fs_delete", json!({"path": "picture"}));
        ann.ok("fs_write", writing("clean", ""));
        ann.ok("fs_delete", json!({"path": "out", "recursive": true}));
        ann.printed("head -1 edited");
        ann.err("fs_write", writing("edited", ""), "written by someone outside");
        ann.printed("cat -n edited");
        ann.ok("fs_write", writing("edited", ""));
    }
}

#[test]
fn an_old_buffer_is_a_loss_and_an_ordinary_edit_is_none() {
    let sandbox = repository(&[("f", "top\nend\n")]);
    let mut ann = sandbox.agent("ann");
    ann.ok("fs_edit", editing("f", "top\n", "top\nfirst\nsecond\n"));
    sandbox.write("f", "top\nfirst, improved\nend\n");
    assert_eq!((notices(&mut ann), owners(&mut ann)), (String::new(), json!({"f": ["ann"]})));
    ann.ok("fs_edit", editing("f", "end", "third\nend"));
    sandbox.write("f", "typed\ntop\nfirst, improved\nend\n");
    let told = notices(&mut ann);
    ann.ok("fs_undo", undo_in(&told));
    assert_eq!(sandbox.read("f"), "typed\ntop\nfirst, improved\nthird\nend\n");
}

#[test]
fn saves_are_recorded_with_no_call_and_a_run_of_them_is_one_change() {
    let sandbox = repository(&[("f", "one\n")]);
    let _ann = sandbox.agent("ann");
    let journal = sandbox.workspace_state().join("journal.db");
    let count = |table: &str| {
        let connection = rusqlite::Connection::open_with_flags(&journal, rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY);
        connection
            .and_then(|journal| journal.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)))
            .unwrap_or(0)
    };
    eventually("the server has looked", || count("repositories") == 1);
    for saves in 1..=3 {
        sandbox.write("f", format!("one\nsave {saves}\n"));
        eventually("the save is recorded", || count("steps") >= saves);
    }
    let mut bob = sandbox.agent("bob");
    let changes = bob.ok("fs_undo", json!({}))["changes"].take();
    assert_eq!(crate::support::each(&changes, "agent"), json!(["outside"]));
    bob.ok("fs_undo", json!({"changeId": changes[0]["changeId"]}));
    assert_eq!(sandbox.read("f"), "one\n");
}

#[test]
fn what_happened_while_no_server_ran_is_found_at_the_next_start() {
    let sandbox = repository(&[("f", "one\n")]);
    sandbox.agent("ann").ok("fs_edit", editing("f", "one", "by ann"));
    sandbox.kill_server();
    sandbox.git(&["checkout", "."]);
    let mut ann = sandbox.agent("ann");
    let told = notices(&mut ann);
    ann.ok("fs_undo", undo_in(&told));
    assert_eq!(sandbox.read("f"), "by ann\n");
}

#[test]
fn a_branch_switch_is_one_change_with_no_owner_and_no_copy() {
    let sandbox = repository(&[("f", "one\n")]);
    sandbox.git(&["branch", "old"]);
    (0..300).for_each(|number| sandbox.write(format!("d/{number}"), format!("content {number}\n")));
    sandbox.commit_all("many");
    let mut ann = sandbox.agent("ann");
    ann.ok("fs_edit", editing("f", "one", "by ann"));
    for branch in ["old", "main"] {
        let run = script(&sandbox, &mut ann, &format!("git switch -q {branch}"));
        assert_eq!((run.json()["changed"].as_array().unwrap().len(), run.notices.as_str()), (300, ""));
        assert_eq!(owners(&mut ann), json!({"f": ["ann"]}));
    }
    assert_eq!(
        crate::support::each(&ann.ok("fs_undo", json!({}))["changes"], "action"),
        json!(["command", "command", "edit"])
    );
    let journal = rusqlite::Connection::open(sandbox.workspace_state().join("journal.db")).unwrap();
    assert_eq!(journal.query_row("SELECT count(*) FROM contents", [], |row| row.get(0)), Ok(2));
}

#[test]
fn converted_line_endings_are_nobodys_change() {
    let sandbox = repository(&[(".gitattributes", "* text eol=crlf\n"), ("f", "one\r\ntwo\r\n"), ("g", "one\ntwo\n")]);
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    for path in ["f", "g"] {
        ann.ok("fs_edit", editing(path, "one", "by ann"));
        bob.ok("fs_edit", editing(path, "two", "by bob"));
        ann.ok("fs_undo", json!({"path": path}));
    }
    assert_eq!(owners(&mut ann), json!({"f": ["bob"], "g": ["bob"]}));
    assert_eq!(commit(&mut bob).json()["files"], json!(["f", "g"]));
    assert_eq!(owners(&mut ann), Value::Null);
}

#[test]
fn output_that_is_ignored_later_is_nobodys_work() {
    let sandbox = repository(&[("f", "")]);
    let mut ann = sandbox.agent("ann");
    sandbox.write("dist/bundle", "built\n");
    ann.err("fs_delete", json!({"path": "dist", "recursive": true}), "written by someone outside");
    ann.ok("fs_write", writing(".gitignore", "dist/\n"));
    assert_eq!(ann.call("shell_raw", json!({"command": "rm -r dist"})).notices, "");
    assert!(!sandbox.path("dist").exists());
}

#[test]
fn a_checkout_right_after_a_save_is_a_change_of_its_own() {
    let sandbox = repository(&[("f", "one\n")]);
    let mut ann = sandbox.agent("ann");
    sandbox.write("f", "one\ntyped\n");
    notices(&mut ann);
    sandbox.git(&["checkout", "f"]);
    let changes = ann.ok("fs_undo", json!({}))["changes"].take();
    ann.ok("fs_undo", json!({"changeId": changes[0]["changeId"]}));
    assert_eq!(sandbox.read("f"), "one\ntyped\n");
}

#[test]
fn whoever_made_an_empty_file_owns_none_of_the_lines_that_are_put_in_it() {
    let sandbox = repository(&[("f", "one\n")]);
    let mut ann = sandbox.agent("ann");
    ["by-tool", "by-hand"].into_iter().for_each(|path| _ = ann.ok("fs_write", writing(path, "")));
    let mut bob = sandbox.agent("bob");
    crate::files::content(&mut bob, "by-tool");
    bob.ok("fs_write", writing("by-tool", "text\n"));
    sandbox.write("by-hand", "text\n");
    assert_eq!(owners(&mut ann), json!({"by-tool": ["bob"]}));
    assert_eq!(notices(&mut ann), "");
}

#[test]
fn files_that_were_there_before_git_knew_them_are_no_commands_work() {
    let sandbox = Sandbox::with_config(json!({"tools": {"fs": {}, "shell": {"allowRaw": true}}}));
    sandbox.write_all(&[("notes", "by hand\n"), ("hidden", "by hand\n"), (".gitignore", "hidden\n")]);
    let mut ann = sandbox.agent("ann");
    assert_eq!(ann.ok("shell_raw", json!({"command": "git init -q"})).get("changed"), None);
    assert_eq!(script(&sandbox, &mut ann, ": > .gitignore").json()["changed"], json!([".gitignore"]));
    ann.err("shell_raw", json!({"command": "git clean -fd"}), "`hidden`, `notes`");
}

#[test]
fn an_edit_that_git_is_told_to_overlook_comes_back() {
    let sandbox = repository(&[("f", "one\n")]);
    sandbox.git(&["update-index", "--skip-worktree", "f"]);
    sandbox.write("f", "one\nby hand\n");
    let mut ann = sandbox.agent("ann");
    let told = ann.call("shell_raw", json!({"command": "echo replaced > f"})).notices;
    ann.ok("fs_undo", undo_in(&told));
    assert_contains(&sandbox.read("f"), "by hand");
}

#[test]
fn a_file_comes_back_with_its_last_permissions() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = repository(&[("f", "")]);
    let mut ann = sandbox.agent("ann");
    let mode = |path| sandbox.path(path).metadata().unwrap().permissions().mode() & 0o777;
    ann.ok("fs_write", writing("plain", "one\n"));
    ann.ok("fs_write", writing("script", "two\n"));
    ann.printed("chmod 750 script");
    let made = mode("plain");
    sandbox.write(".env", "TOKEN=x\n");
    let run = script(&sandbox, &mut ann, "rm plain script .env").json();
    assert_eq!(ann.ok("fs_undo", json!({"changeId": run["changeId"]}))["conflicts"], json!([".env"]));
    assert_eq!([mode("plain"), mode("script")], [made, 0o750]);
}

#[test]
fn a_switch_that_is_half_done_is_waited_for_and_not_copied() {
    let paths = Vec::from_iter((0..300).map(|number| format!("f{number}")));
    let sandbox = repository(&Vec::from_iter(paths.iter().map(|path| (path.as_str(), "old\n"))));
    sandbox.git(&["switch", "-qc", "new"]);
    paths.iter().for_each(|path| sandbox.write(path, format!("new {path}\n")));
    sandbox.write("last", "last\n");
    sandbox.commit_all("new");
    sandbox.git(&["switch", "-q", "main"]);
    crate::support::watcher::defeat_watcher(&sandbox);
    let mut ann = sandbox.agent("ann");
    notices(&mut ann);

    // A filter holds git at its last file.
    sandbox.write(".git/info/attributes", "last filter=slow\n");
    let switch = ["-c", "filter.slow.smudge=touch ../held; sleep 3; cat", "switch", "-q", "new"];
    let mut git = sandbox.program("git").args(switch).spawn().unwrap();
    eventually("git is held", || sandbox.path("../held").exists());
    notices(&mut ann);
    assert!(git.wait().unwrap().success());
    notices(&mut ann);
    crate::support::watcher::assert_unwatched(&sandbox);
    let journal = rusqlite::Connection::open(sandbox.workspace_state().join("journal.db")).unwrap();
    assert_eq!(journal.query_row("SELECT count(*) FROM contents", [], |row| row.get(0)), Ok(0));
}
