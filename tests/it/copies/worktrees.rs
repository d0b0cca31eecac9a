//! Worktrees that are made from copies.

use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Bytes, repository};
use crate::support::{Client, Sandbox, assert_contains, eventually};

#[track_caller]
pub fn enter(client: &mut Client, branch: &str) -> PathBuf {
    client.ok("git_worktree", json!({"branch": branch}))["path"].as_str().unwrap().into()
}

/// The spare copy, once it has been made.
fn spare(sandbox: &Sandbox) -> PathBuf {
    let pool = sandbox.state.join("copies").read_dir().unwrap().next().unwrap().unwrap().path();
    let is_free = || std::fs::File::open(pool.join("spare.lock")).unwrap().try_lock().is_ok();
    eventually("the spare is ready", || pool.join("spare/app/.git/index").exists() && is_free());
    pool.join("spare/app")
}

fn git_in(sandbox: &Sandbox, worktree: &Path, arguments: &[&str]) -> String {
    sandbox.git(&[&["-C", worktree.to_str().unwrap()], arguments].concat())
}

#[test]
fn the_next_worktree_is_the_spare_brought_up_to_date() {
    let files =
        [(".gitignore", ".env\nnode_modules\n"), ("kept", ""), ("src/a", "1\n"), ("node_modules/old/index.js", "")];
    let sandbox = repository(&files, json!({}));
    sandbox.write(".env", format!("DATA={}/data\n", sandbox.root.display()));
    symlink(sandbox.path("src"), sandbox.path("node_modules/own")).unwrap();
    let mut ann = sandbox.agent("ann");
    enter(&mut ann, "first");
    let kept = spare(&sandbox).join("kept").metadata().unwrap().ino();

    sandbox.write_all(&[("src/a", "2\n"), ("node_modules/new/index.js", "")]);
    std::fs::remove_dir_all(sandbox.path("node_modules/old")).unwrap();
    sandbox.commit_all("later");
    let second = enter(&mut sandbox.agent("bob"), "second");
    assert_eq!(second.join("kept").metadata().unwrap().ino(), kept);
    assert_eq!(sandbox.read(second.join("node_modules/own/a")), "2\n");
    assert_eq!(second.join("node_modules/own").read_link().unwrap(), second.join("src"));
    assert_eq!(sandbox.read(second.join(".env")), format!("DATA={}/data\n", second.display()));
    assert!(second.join("node_modules/new").exists() && !second.join("node_modules/old").exists());
    assert_eq!(git_in(&sandbox, &second, &["status", "-sb"]), "## second\n");
    assert_eq!(sandbox.git(&["worktree", "list"]).lines().count(), 3);
    assert_eq!(sandbox.git(&["worktree", "prune", "--dry-run"]) + &sandbox.git(&["fsck", "--no-dangling"]), "");
}

#[test]
fn a_commit_that_lands_while_the_files_are_copied_does_not_show_as_reverted() {
    let sandbox = repository(&[("a", "1\n")], json!({}));
    let commits = r#"case $* in *"worktree add"*) echo 2 > a; git commit -qam Meanwhile; esac"#;
    let made = enter(&mut crate::git::commit::client_with_git_that(&sandbox, commits), "topic");
    assert_eq!(sandbox.git(&["log", "-1", "--format=%s"]), "Meanwhile\n");
    assert_eq!(git_in(&sandbox, &made, &["status", "-sb"]), "## topic\n");
}

#[test]
fn a_server_that_is_killed_half_way_leaves_no_worktree_and_the_next_makes_it() {
    // The first stops it among the files, and the second when git has registered the worktree.
    for (program, condition) in
        [(".git/slow", "true"), (".git/hooks/reference-transaction", "grep -q refs/heads/topic")]
    {
        let sandbox = repository(&[(".gitattributes", "b filter=slow\n"), ("a", "1\n"), ("b", "2\n")], json!({}));
        let hold = sandbox.base.join("hold");
        let wait = format!(
            "if [ -e {0} ] && {condition}; then touch {0}ing; while [ -e {0} ]; do sleep 0.02; done; fi",
            hold.display()
        );
        sandbox.write_program(program, &format!("#!/bin/sh\n{wait}\ncat\n"));
        if program == ".git/slow" {
            sandbox.git(&["config", "filter.slow.smudge", sandbox.path(program).to_str().unwrap()]);
        }
        sandbox.write(&hold, "");
        let mut ann = sandbox.agent("ann");
        ann.send("git_worktree", json!({"branch": "topic"}));
        eventually("it is half-way", || sandbox.base.join("holding").exists());
        sandbox.kill_server();
        std::fs::remove_file(hold).unwrap();
        eventually("git has let go", || !sandbox.path(".git/refs/heads/topic.lock").exists());
        assert!(!sandbox.git(&["worktree", "list"]).contains("[topic]"));

        let made = enter(&mut sandbox.agent("bob"), "topic");
        assert_eq!([sandbox.read(made.join("a")), sandbox.read(made.join("b"))], ["1\n", "2\n"]);
        assert_eq!(git_in(&sandbox, &made, &["status", "-sb"]), "## topic\n");
        assert_eq!(sandbox.git(&["worktree", "list"]).lines().count(), 2);
    }
}

#[test]
fn the_reply_says_what_is_left_to_run() {
    let files =
        [(".gitignore", "target\n.venv\n"), ("uv.lock", "old"), (".venv/pyvenv.cfg", ""), ("target/CACHEDIR.TAG", "")];
    let sandbox = repository(&files, json!({}));
    sandbox.git(&["branch", "old"]);
    sandbox.write("uv.lock", "new");
    sandbox.commit_all("upgrade");
    let mut ann = sandbox.agent("ann");
    assert!(!ann.call("git_worktree", json!({"branch": "new"})).notices.contains("uv sync"));
    spare(&sandbox);
    let notices = ann.call("git_worktree", json!({"branch": "old"})).notices;
    ["`uv sync`", "not copied: target"].iter().for_each(|part| assert_contains(&notices, part));
}

#[test]
fn a_submodule_is_filled_and_its_own_commits_keep_the_worktree() {
    let library = Sandbox::with_files(&[("code", "one\n")]);
    library.commit_all("one");
    let sandbox = repository(&[], json!({}));
    sandbox.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root.to_str().unwrap(), "lib"]);
    sandbox.commit_all("with a submodule");
    let (mut ann, before) = (sandbox.agent("ann"), Bytes::of(&sandbox.path(".git/modules")));
    let made = enter(&mut ann, "topic");
    assert_eq!(sandbox.read(made.join("lib/code")) + &git_in(&sandbox, &made, &["status", "-s"]), "one\n");
    enter(&mut ann, "main");

    git_in(&sandbox, &made.join("lib"), &["commit", "-qm", "two", "--allow-empty"]);
    git_in(&sandbox, &made, &["commit", "-qam", "newer"]);
    let removing = json!({"branch": "topic", "remove": true});
    ann.err("git_worktree", removing.clone(), "nowhere else");
    git_in(&sandbox, &made.join("lib"), &["push", "-q", "origin", "HEAD:refs/heads/two"]);
    ann.ok("git_worktree", removing);
    assert!(!made.exists());
    before.assert_changed(&sandbox.path(".git/modules"), &[]);
}
