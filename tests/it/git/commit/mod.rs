mod crowd;
mod hooks;
mod lines;
mod operations;
mod verify;

use serde_json::{Value, json};

use super::{repository, settle, sh, status_by_git, watching};
use crate::files::editing;
use crate::support::{Client, Sandbox, assert_contains, eventually};

/// Hides what is not being committed, as pre-commit does, and waits for the test to let it go on.
const HIDES_BY_PATCH: &str = "git diff > ~/patch; git checkout -q -- .; touch ~/hidden
    until [ -e ~/go ]; do sleep 0.02; done; [ ! -s ~/patch ] || git apply ~/patch";
/// The same by a stash, with a formatter that adds its result, as under lint-staged.
const HIDES_BY_STASH: &str = "git stash -q --keep-index --include-untracked; touch ~/hidden
    until [ -e ~/go ]; do sleep 0.02; done
    git reset -q --hard; git stash pop -q --index
    for file in $(git diff --cached --name-only -- '*.txt'); do echo formatted >> $file; git add $file; done";
/// Waits for the test to let it go on. A second run does not, so that a test fails where it would hang.
pub const WAITS: &str = "if mkdir ~/waiting; then until [ -e ~/go ]; do sleep 0.02; done; fi";

fn project() -> Sandbox {
    repository(&[("mine.txt", "one\n"), ("theirs.txt", "one\n"), ("staged.txt", "one\n"), ("old.txt", "old\n")])
}

pub fn hook(sandbox: &Sandbox, name: &str, script: &str) {
    sandbox.write_program(&format!(".git/hooks/{name}"), &format!("#!/bin/sh -e\n{script}\n"));
}

pub fn append(agent: &mut Client, path: &str, line: &str) {
    agent.ok("fs_write", json!({"path": path, "content": format!("{line}\n"), "append": true}));
}

fn commit(agent: &mut Client) -> Value {
    agent.ok("git_commit", json!({"message": "Work"}))
}

fn commit_until_it_waits(sandbox: &Sandbox, agent: &mut Client) -> u64 {
    let committing = agent.send("git_commit", json!({"message": "Work"}));
    eventually("the commit waits", || sandbox.path("../home/waiting").exists());
    committing
}

fn files_of_head(sandbox: &Sandbox) -> String {
    sandbox.git(&["show", "--format=", "--name-status", "--no-renames"])
}

/// Two agents with work of their own, and a person's staged change.
fn busy(sandbox: &Sandbox) -> [Client; 2] {
    let [mut ann, mut bob] = ["ann", "bob"].map(|name| sandbox.agent(name));
    append(&mut ann, "mine.txt", "ann");
    append(&mut ann, "new.txt", "ann");
    append(&mut bob, "theirs.txt", "bob");
    append(&mut bob, "draft.txt", "bob");
    sh(sandbox, "echo person >> staged.txt; git add staged.txt; cp .git/index ~/index");
    [ann, bob]
}

#[track_caller]
fn check_others_work(sandbox: &Sandbox) {
    let contents = ["theirs.txt", "draft.txt", "staged.txt"].map(|path| sandbox.read(path));
    assert_eq!(contents, ["one\nbob\n", "bob\n", "one\nperson\n"]);
    assert_eq!(status_by_git(sandbox)["staged"], json!(["staged.txt"]));
}

fn has_leftovers(sandbox: &Sandbox) -> bool {
    let mut names = sandbox.path(".git").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    names.any(|name| name.to_string_lossy().ends_with(".lock"))
}

#[test]
fn commits_the_callers_files_and_no_others() {
    let sandbox = project();
    let [mut ann, mut bob] = busy(&sandbox);
    ann.ok("fs_move", json!({"from": "old.txt", "to": "dir/:mo*ved é.txt"}));
    let reply = commit(&mut ann);
    assert_eq!(
        reply,
        json!({
            "hash": sandbox.git(&["rev-parse", "HEAD"]).trim(), "branch": "main",
            "files": ["dir/:mo*ved é.txt", "mine.txt", "new.txt", "old.txt"],
            "uncommitted": ["draft.txt", "staged.txt", "theirs.txt"],
        })
    );
    check_others_work(&sandbox);
    ann.err("git_commit", json!({"message": "Again"}), "nothing to commit");
    bob.ok("fs_read", json!({"path": "mine.txt"}));
    bob.ok("fs_delete", json!({"path": "mine.txt"}));
    commit(&mut bob);
    assert_eq!(files_of_head(&sandbox), "A\tdraft.txt\nD\tmine.txt\nM\ttheirs.txt\n");
    assert!(!has_leftovers(&sandbox));
}

#[test]
fn a_file_and_a_folder_can_trade_places() {
    let sandbox = repository(&[("file", "one\n"), ("folder/a", "two\n")]);
    let mut client = watching(&sandbox);
    for (from, to) in [("folder", "parked"), ("file", "folder"), ("parked", "file")] {
        client.ok("fs_move", json!({"from": from, "to": to}));
    }
    commit(&mut client);
    assert_eq!(files_of_head(&sandbox), "D\tfile\nA\tfile/a\nA\tfolder\nD\tfolder/a\n");
    assert_eq!(sandbox.git(&["status", "--short"]), "");
}

#[test]
fn a_file_takes_no_other_agents_deletion_along() {
    for (deleted, written) in [("file", "file/a"), ("folder", "folder")] {
        let sandbox = repository(&[("file", "one\n"), ("folder/a", "two\n")]);
        let [mut ann, mut bob] = ["ann", "bob"].map(|name| sandbox.agent(name));
        ann.ok("fs_delete", json!({"path": deleted, "recursive": true}));
        append(&mut bob, written, "bob");
        bob.err("git_commit", json!({"message": "Work"}), &format!("`{written}` would take the place of {deleted}"));
    }
}

#[test]
fn nothing_is_committed_through_a_link_that_has_replaced_a_folder() {
    let sandbox = repository(&[("v1/both", "one\n"), ("v1/only", "one\n"), ("v2/both", "two\n")]);
    let mut client = watching(&sandbox);
    sh(&sandbox, "echo unfinished >> v2/both; rm -r v1; ln -s v2 v1");
    client.ok("git_commit", json!({"message": "Work", "paths": ["v1"]}));
    assert_eq!(files_of_head(&sandbox), "A\tv1\nD\tv1/both\nD\tv1/only\n");
    assert_eq!(sandbox.git(&["status", "--short"]), " M v2/both\n");
}

#[test]
fn a_file_that_is_ignored_and_removed_from_the_index_leaves_the_repository() {
    for has_hook in [false, true] {
        let sandbox = project();
        let mut client = watching(&sandbox);
        if has_hook {
            hook(&sandbox, "pre-commit", "git diff --cached --name-status > ~/seen");
        }
        sh(&sandbox, "git rm -q --cached old.txt; echo local | tee -a old.txt staged.txt; git add staged.txt");
        append(&mut client, ".gitignore", "old.txt");
        client.ok("git_commit", json!({"message": "Work", "paths": [".gitignore", "old.txt"]}));
        assert_eq!(files_of_head(&sandbox), "A\t.gitignore\nD\told.txt\n");
        assert_eq!(sandbox.git(&["status", "--short"]), "M  staged.txt\n");
        assert_eq!(sandbox.read("old.txt"), "old\nlocal\n");
        assert!(!has_hook || sandbox.read("../home/seen") == files_of_head(&sandbox));
    }
}

/// A client whose `git` runs this script first, with git's arguments.
pub fn client_with_git_that(sandbox: &Sandbox, script: &str) -> Client {
    sandbox.write_program("../bin/git", &format!("#!/bin/sh\nPATH=${{PATH#*:}}\n{script}\nexec git \"$@\"\n"));
    let path = format!("{}:{}", sandbox.base.join("bin").display(), std::env::var("PATH").unwrap());
    Client::start(sandbox.command(&["run"]).env("PATH", path))
}

#[test]
fn a_commit_follows_one_that_lands_just_before_it() {
    for moment in ["commit-tree", "update-ref"] {
        let sandbox = project();
        let other = "GIT_INDEX_FILE=~/index git commit -qm Other theirs.txt";
        sh(&sandbox, "cp .git/index ~/index; echo more >> theirs.txt");
        let mut client =
            client_with_git_that(&sandbox, &format!("case $* in *{moment}*) ! mkdir ~/once || {other}; esac"));
        append(&mut client, "mine.txt", "mine");
        assert_eq!(commit(&mut client)["files"], json!(["mine.txt"]));
        assert_eq!(sandbox.git(&["log", "--format=%s"]), "Work\nOther\nFirst\n");
        assert_eq!(files_of_head(&sandbox), "M\tmine.txt\n");
    }
}

#[test]
fn other_git_commands_are_locked_out_until_the_index_has_the_commit() {
    let sandbox = project();
    let mut client =
        client_with_git_that(&sandbox, &format!(r#"case $* in *update-ref*) git "$@"; {WAITS}; exit; esac"#));
    append(&mut client, "mine.txt", "mine");
    sh(&sandbox, "git branch release; echo person >> staged.txt; git add staged.txt");
    let committing = commit_until_it_waits(&sandbox, &mut client);
    let refusals = ["commit -m Person", "switch release", "add mine.txt"]
        .map(|command| sandbox.program("git").args(command.split(' ')).output().unwrap().stderr);
    sandbox.write("../home/go", "");
    refusals.iter().for_each(|said| assert_contains(&String::from_utf8_lossy(said), "index.lock"));
    assert_eq!(client.receive(committing).json()["branch"], "main");
    sh(&sandbox, "git commit -qm Person");
    assert_eq!(files_of_head(&sandbox), "M\tstaged.txt\n");
}

#[test]
fn the_next_server_ends_a_commit_that_was_killed_as_its_branch_moved() {
    for (moves, status) in [(r#"git "$@""#, "M  staged.txt\n"), ("true", " M mine.txt\nM  staged.txt\n")] {
        let sandbox = project();
        let mut client =
            client_with_git_that(&sandbox, &format!("case $* in *update-ref*) {moves}; {WAITS}; exit; esac"));
        append(&mut client, "mine.txt", "mine");
        sh(&sandbox, "echo person >> staged.txt; git add staged.txt");
        commit_until_it_waits(&sandbox, &mut client);
        client.process.kill().unwrap();
        client.process.wait().unwrap();
        sandbox.write("../home/go", "");
        let _next = sandbox.agent("next");
        eventually("the lock has gone", || !has_leftovers(&sandbox));
        assert_eq!(sandbox.git(&["status", "--short"]), status);
    }
}

#[test]
fn a_commit_is_signed_as_git_is_told_to() {
    let sandbox = project();
    let signer = "#!/bin/sh\ncat >/dev/null; [ -e ~/key ] || { echo no secret key >&2; exit 1; }
        printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signed by $FLAVOUR";
    sandbox.write_program("../home/signer", signer);
    sh(&sandbox, "git config gpg.program ~/signer; git config commit.gpgSign true");
    let mut client = Client::start(sandbox.command(&["run"]).env("FLAVOUR", "mint"));
    append(&mut client, "mine.txt", "mine");
    client.err("git_commit", json!({"message": "Work"}), "no secret key");
    sandbox.write("../home/key", "");
    commit(&mut client);
    assert_contains(&sandbox.git(&["cat-file", "commit", "HEAD"]), "gpgsig signed by mint");
    assert_eq!(sandbox.git(&["reflog", "-1", "--format=%gs"]), "commit: Work\n");
}

#[test]
fn a_large_file_goes_into_lfs() {
    let sandbox = project();
    sh(&sandbox, "git lfs install --local; git lfs track '*.big'; git add .; git commit -qm Track");
    let [mut ann, _bob] = busy(&sandbox);
    append(&mut ann, "data.big", "large");
    assert_eq!(ann.call("git_commit", json!({"message": "Work"})).notices, "");
    assert_contains(&sandbox.git(&["cat-file", "blob", "HEAD:data.big"]), "version https://git-lfs");
    assert_contains(&sandbox.git(&["lfs", "fsck"]), "OK");
    assert_eq!(sandbox.git(&["status", "--short", "data.big"]), "");
}

#[test]
fn filters_and_sparse_checkouts_are_as_for_git() {
    let sandbox = repository(&[("in/a", "one\n"), ("out/b", "one\n")]);
    sh(&sandbox, "git config filter.big.clean 'tr a-z A-Z'; git config filter.big.smudge 'tr A-Z a-z'");
    sh(&sandbox, "echo '*.big filter=big' > .git/info/attributes; git sparse-checkout set --sparse-index in");
    let [mut ann, mut bob] = ["ann", "bob"].map(|name| sandbox.agent(name));
    hook(&sandbox, "pre-commit", "[ ! -e out ]; grep -q large in/data.big");
    append(&mut ann, "in/data.big", "large");
    append(&mut ann, "in/a", "ann");
    append(&mut bob, "in/a", "bob");
    commit(&mut ann);
    assert_eq!(sandbox.git(&["cat-file", "blob", "HEAD:in/data.big"]), "LARGE\n");
    assert_eq!(files_of_head(&sandbox), "M\tin/a\nA\tin/data.big\n");
    assert_eq!(sandbox.git(&["status", "--short"]), " M in/a\n");
}

#[test]
fn refuses_and_leaves_head_and_index_alone() {
    let sandbox = project();
    let [mut ann, mut bob] = busy(&sandbox);
    sh(&sandbox, "mkdir config; echo KEY=1 > config/.env");
    bob.ok("workspace_lease", json!({"paths": ["theirs.txt"], "reason": "half done"}));
    let head = sandbox.git(&["rev-parse", "HEAD"]);
    for (setup, arguments, cause) in [
        ("", json!({"message": " "}), "`message`"),
        ("", json!({"message": "M", "paths": ["old.txt"]}), "nothing to commit"),
        ("", json!({"message": "M", "paths": []}), "nothing to commit"),
        ("", json!({"message": "M", "paths": ["mine.tx"]}), "`mine.txt`"),
        ("", json!({"message": "M", "paths": ["../home/.gitconfig"]}), "outside"),
        ("", json!({"message": "M", "paths": ["config/.env"]}), "secret"),
        ("", json!({"message": "M", "paths": ["config"]}), "secret"),
        ("", json!({"message": "M", "paths": ["theirs.txt"]}), "half done"),
        ("git rev-parse HEAD > .git/MERGE_HEAD", json!({"message": "M"}), "`outside` began it"),
        ("rm .git/MERGE_HEAD; mkdir .git/rebase-merge", json!({"message": "M"}), "rebase"),
        ("rmdir .git/rebase-merge; touch .git/index.lock", json!({"message": "M"}), "index.lock"),
    ] {
        sh(&sandbox, setup);
        ann.err("git_commit", arguments, cause);
    }
    sh(&sandbox, "rm .git/index.lock");
    for (script, cause) in [
        ("echo lint failed; exit 1", "lint failed"),
        ("echo KEY=2 > new.env; git add -A", "new.env"),
        ("git stash -q --include-untracked; exit 1", "`pre-commit` hook failed"),
    ] {
        hook(&sandbox, "pre-commit", script);
        ann.err("git_commit", json!({"message": "M"}), cause);
        check_others_work(&sandbox);
    }
    assert_eq!([sandbox.read("mine.txt"), sandbox.read("new.txt")], ["one\nann\n", "ann\n"]);
    assert_eq!(sandbox.git(&["rev-parse", "HEAD"]), head);
    sh(&sandbox, "cmp .git/index ~/index");
    assert!(!has_leftovers(&sandbox));
}

#[test]
fn a_commit_on_no_branch_says_so() {
    let sandbox = project();
    let mut client = sandbox.client();
    for (setup, is_detached) in [("", false), ("git checkout -q --detach", true)] {
        sh(&sandbox, setup);
        append(&mut client, "mine.txt", "mine");
        let reply = client.call("git_commit", json!({"message": "Work"}));
        assert_eq!(reply.json()["files"], json!(["mine.txt"]));
        assert_eq!(reply.notices.contains("HEAD is detached"), is_detached);
    }
}

#[test]
fn nothing_changed_is_an_error() {
    let sandbox = project();
    sandbox.client().err("git_commit", json!({"message": "M"}), "nothing to commit");
    assert_eq!(sandbox.git(&["rev-list", "--count", "HEAD"]), "1\n");
}

#[test]
fn an_approval_shows_the_diff_and_holds_only_for_it() {
    let sandbox = project();
    sandbox.write("better-mcp.json", r#"{"auth": {"mode": "confirm"}}"#);
    sh(&sandbox, "echo changed >> mine.txt; echo fresh > new.txt");
    let mut client = sandbox.client();
    let arguments = json!({"message": "Work", "paths": ["mine.txt", "new.txt"]});
    let blocked = client.ok("git_commit", arguments.clone());
    for part in ["Work", "+changed", "+fresh"] {
        assert_contains(blocked["preview"].as_str().unwrap(), part);
    }
    sandbox.write("new.txt", "other\n");
    client.err("auth_confirm", json!({"confirmationId": blocked["confirmationId"]}), "changed after the preview");
    assert_eq!(sandbox.git(&["rev-list", "--count", "HEAD"]), "1\n");
    let blocked = client.ok("git_commit", arguments);
    client.ok("auth_confirm", json!({"confirmationId": blocked["confirmationId"]}));
    assert_eq!(files_of_head(&sandbox), "M\tmine.txt\nA\tnew.txt\n");
}

#[test]
fn what_is_left_out_is_explained() {
    let sandbox = repository(&[("fixtures/a.pem", "fixture")]);
    sandbox.write("new", "");
    let mut ann = sandbox.agent("ann");
    assert_contains(&ann.call("git_diff", json!({"path": "new"})).notices, "Untracked");
    ann.ok("fs_move", json!({"from": "fixtures", "to": "data"}));
    assert_contains(&ann.call("git_commit", json!({"message": "Work"})).notices, "data/a.pem");
    ann.err("git_commit", json!({"message": "Work"}), ": new (by someone outside).");
}

#[test]
fn a_commit_with_no_hooks_starts_few_processes() {
    let sandbox = repository(&[("src/deep/a", "one\n"), ("src/b", "one\n"), ("gone/c", "one\n")]);
    let mut client = Client::start(sandbox.command(&["run"]).env("GIT_TRACE", sandbox.base.join("trace")));
    client.ok("project_info", json!({}));
    settle(&mut client);
    append(&mut client, "src/b", "warm");
    commit(&mut client);
    append(&mut client, "src/deep/a", "two");
    append(&mut client, "new/folder/d", "new");
    sh(&sandbox, "chmod +x src/deep/a; rm -r gone");
    settle(&mut client);
    sh(&sandbox, ": > ../trace");
    let committed = client.ok("git_commit", json!({"message": "Work", "paths": ["."]}));
    assert_eq!(committed["files"], json!(["gone/c", "new/folder/d", "src/deep/a"]));
    let trace = sandbox.read("../trace");
    let commands = trace.lines().filter_map(|line| line.split_once("built-in: git ")?.1.split(' ').next());
    let commands = Vec::from_iter(commands.filter(|command| !["maintenance", "gc"].contains(command)));
    assert_eq!(commands, ["commit-tree", "update-ref"]);
    assert_eq!(sandbox.git(&["diff-index", "HEAD"]), "");
}

#[test]
fn a_tracked_file_that_an_ignore_rule_matches_stays_tracked_when_moved() {
    for paths in [json!(null), json!(["."]), json!(["d", "f/kept.log"])] {
        let sandbox = repository(&[("d/kept.log", "one\n")]);
        sh(&sandbox, "echo '*.log' > .git/info/exclude; echo two > d/ignored.log");
        let mut client = sandbox.client();
        client.ok("fs_move", json!({"from": "d", "to": "e"}));
        client.ok("fs_move", json!({"from": "e", "to": "f"}));
        client.ok("git_commit", json!({"message": "Work", "paths": paths}));
        assert_eq!(files_of_head(&sandbox), "D\td/kept.log\nA\tf/kept.log\n", "{paths}");
        assert_eq!(sandbox.git(&["status", "--short"]), "");
    }
}

#[test]
fn converted_line_endings_are_nobodys_change() {
    for setup in [
        "echo '* text=auto' > .gitattributes",
        "echo '* text eol=crlf' > .gitattributes",
        "git config core.autocrlf input",
        // With a grafts file, the server runs git for everything.
        "git config core.autocrlf input; touch .git/info/grafts",
    ] {
        let sandbox = project();
        sh(&sandbox, setup);
        sandbox.write("dos.txt", "one\r\n");
        sandbox.commit_all("Second");
        let mut client = sandbox.client();
        for line in ["two\r", "three\r"] {
            append(&mut client, "dos.txt", line);
            assert_eq!(commit(&mut client)["files"], json!(["dos.txt"]), "{setup}");
        }
        sh(&sandbox, r"printf 'editor\r\n' >> dos.txt");
        append(&mut client, "dos.txt", "four\r");
        commit(&mut client);
        assert_eq!(sandbox.git(&["show", "HEAD:dos.txt"]), "one\ntwo\nthree\nfour\n", "{setup}");
    }
}

#[test]
fn an_unmerged_file_goes_in_once_the_caller_has_resolved_it() {
    let sandbox = project();
    sh(&sandbox, "echo a > mine.txt; git stash -q; echo b > mine.txt; git commit -qam B; git stash pop || true");
    let mut client = sandbox.client();
    append(&mut client, "new.txt", "new");
    client.err("git_commit", json!({"message": "Work", "paths": ["."]}), "unmerged: mine.txt");
    assert_eq!(commit(&mut client)["files"], json!(["new.txt"]));
    client.ok("fs_read", json!({"path": "mine.txt"}));
    append(&mut client, "mine.txt", "below the markers");
    client.err("git_commit", json!({"message": "Work"}), "unmerged: mine.txt");
    client.ok("fs_write", json!({"path": "mine.txt", "content": "resolved\n"}));
    assert_eq!(commit(&mut client)["files"], json!(["mine.txt"]));
    assert_eq!(sandbox.git(&["status", "--short"]), "");
}

#[test]
fn a_file_that_is_moved_to_an_ignored_name_leaves_the_repository() {
    let sandbox = repository(&[("c.json", "{}\n"), (".gitignore", "*.local.json\n")]);
    let mut client = sandbox.client();
    client.ok("fs_move", json!({"from": "c.json", "to": "c.local.json"}));
    append(&mut client, "c.local.json", "private");
    commit(&mut client);
    assert_eq!(files_of_head(&sandbox), "D\tc.json\n");
}
