//! `git_worktree`: making, entering, listing and removing.

use serde_json::{Value, json};

use super::{add_worktree, agent_in, edit, enter, repository, with_shell, write};
use crate::support::{Client, Sandbox, assert_contains, columns, each, succeed};

fn branch_of(agent: &mut Client) -> Value {
    agent.ok("git_status", json!({}))["branch"].take()
}

#[test]
fn the_callers_calls_go_to_the_branchs_worktree_until_the_main_branch_leads_back() {
    let sandbox = repository(with_shell());
    sandbox.write_all(&[(".git/info/exclude", ".env\n"), (".env", "PORT=1\n")]);
    let mut bob = sandbox.agent("bob");
    for (mut ann, branch) in [(sandbox.agent("ann"), "fix/one"), (sandbox.client(), "fix-one")] {
        let top = enter(&mut ann, branch);
        assert!(top.starts_with(sandbox.base.join("app.worktrees")) && top.join(".env").exists());
        ann.ok("fs_edit", edit("a.txt", "two", "ann"));
        assert_eq!(ann.printed("pwd"), top.to_str().unwrap());
        assert_eq!(ann.ok("git_commit", json!({"message": "Second"}))["branch"], branch);
        assert_eq!((branch_of(&mut bob), sandbox.read("a.txt")), (json!("main"), "one\ntwo\nthree\n".into()));

        assert_eq!(enter(&mut ann, "main"), sandbox.root);
        assert_eq!(branch_of(&mut ann), "main");
        assert_eq!(enter(&mut ann, branch), top);
    }
}

#[test]
fn where_an_agent_works_outlasts_its_connection_and_the_server() {
    let sandbox = repository(Value::Null);
    let start = || Client::start(&mut sandbox.command(&["run", "--workspace"]));
    let mut unnamed = start();
    let top = enter(&mut unnamed, "side");
    sandbox.kill_server();
    _ = unnamed.call("task-list", json!({}));
    assert_eq!(branch_of(&mut unnamed), "side");
    drop(unnamed);

    let reply = start().call("git_status", json!({}));
    assert_eq!(reply.json()["branch"], "side");
    assert_contains(&reply.notices, &format!("paths are relative to {}.", top.display()));

    let mut ann = sandbox.agent("ann");
    enter(&mut ann, "side");
    sandbox.git(&["worktree", "remove", top.to_str().unwrap()]);
    ann.err("fs_write", write("b.txt", "new"), &format!("your calls go to {} from now on", sandbox.root.display()));
    assert_eq!(ann.ok("git_status", json!({}))["isClean"], true);
}

#[test]
fn a_new_branch_starts_where_the_caller_is_unless_it_says_otherwise() {
    let sandbox = repository(with_shell());
    sandbox.commit_all("Second");
    sandbox.git(&["remote", "add", "origin", "../nowhere"]);
    sandbox.git(&["update-ref", "refs/remotes/origin/theirs", "HEAD~"]);
    let mut ann = sandbox.agent("ann");
    let mut subject_on = |arguments: Value| {
        ann.ok("git_worktree", arguments);
        ann.printed("git log -1 --format=%s; git commit -q --allow-empty -m \"On $(git branch --show-current)\"")
    };
    assert_eq!(subject_on(json!({"branch": "one"})), "Second");
    assert_eq!(subject_on(json!({"branch": "two"})), "On one");
    assert_eq!(subject_on(json!({"branch": "three", "from": "HEAD~"})), "On one");
    assert_eq!(subject_on(json!({"branch": "four", "from": "main~"})), "First");
    assert_eq!(subject_on(json!({"branch": "theirs"})), "First");
    assert_eq!(sandbox.git(&["config", "branch.theirs.remote"]), "origin\n");
    ann.err("git_worktree", json!({"branch": "one", "from": "main"}), "exists already");
    ann.err("git_worktree", json!({"branch": "five", "from": "--all"}), "not a valid ref");
    ann.err("git_worktree", json!({"remove": true}), "need a `branch`");
}

#[test]
fn a_branchs_name_is_only_text() {
    let sandbox = repository(Value::Null);
    let mut ann = sandbox.agent("ann");
    for name in ["-f", "--detach", "../up", "a/../b", "a b", "HEAD", "@", "@{-1}", "a*", "/abs", "refs/heads/x", "a\0"]
    {
        assert!(
            ann.call("git_worktree", json!({"branch": name})).is_refused(&["not a valid name", "null byte"]),
            "{name}"
        );
    }
    ann.err("git_worktree", json!({"branch": "main/below"}), "main/below");
    assert_eq!(sandbox.git(&["worktree", "list"]).lines().count(), 1);
    assert!(!sandbox.base.join("app.worktrees").exists());
    for name in ["$(touch-x);'é\"", &"long/".repeat(60)[..299]] {
        assert_eq!(enter(&mut ann, name).parent().unwrap(), sandbox.base.join("app.worktrees"));
        assert_eq!(branch_of(&mut ann), name);
    }
}

#[test]
fn the_list_has_each_worktrees_agents_changes_distance_and_conflicts() {
    for storage in ["files", "reftable"] {
        let sandbox = Sandbox::with_files(&[("a.txt", "one\ntwo\nthree\n")]);
        sandbox.git(&["init", "-q", "--ref-format", storage]);
        sandbox.commit_all("First");
        let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
        enter(&mut bob, "side");
        bob.ok("fs_edit", edit("a.txt", "two", "bob"));
        bob.ok("git_commit", json!({"message": "Bob's"}));
        let theirs = add_worktree(&sandbox, "../theirs");
        sandbox.write(theirs.join("new.txt"), "new");
        sandbox.commit_all("Second");
        ann.ok("fs_edit", edit("a.txt", "two", "ann"));
        let listed = ann.ok("git_worktree", json!({}));
        let with = |branch| json!([{"branch": branch, "files": ["a.txt"]}]);
        assert_eq!(
            columns(&listed["worktrees"], &["branch", "agents", "changed", "ahead", "behind", "conflicts"]),
            json!([
                ["main", ["ann"], ["a.txt"], 0, 0, with("side")],
                ["side", ["bob"], [], 1, 1, with("main")],
                ["theirs", [], ["new.txt"], 0, 1, []]
            ]),
            "{storage}"
        );
        assert_contains(&sandbox.succeed(&["worktree"]), "1 ahead, 1 behind, bob\n  conflicts with main: a.txt\n");
    }
}

#[test]
fn a_worktree_is_removed_only_once_it_holds_no_work_job_or_other_agent() {
    let sandbox = repository(with_shell());
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    let (top, remove) = (enter(&mut ann, "side"), json!({"branch": "side", "remove": true}));
    ann.ok("fs_write", write("b.txt", "new"));
    ann.err("git_worktree", remove.clone(), "uncommitted work");
    ann.ok("git_commit", json!({"message": "Second"}));
    bob.err("git_worktree", remove.clone(), "`ann` still works there");
    let mut private = Client::start(sandbox.command(&["run"]).current_dir(&top));
    private.ok("git_status", json!({}));
    ann.err("git_worktree", remove.clone(), "another server");
    drop(private);
    let job = ann.ok("shell_bg_start", json!({"command": "sleep 600"}));
    ann.err("git_worktree", remove.clone(), "a job runs there");
    ann.ok("shell_bg_stop", json!({"jobId": job["jobId"]}));
    ann.err("git_worktree", json!({"branch": "main", "remove": true}), "main checkout");

    assert_eq!(ann.ok("git_worktree", remove.clone()), json!({"path": top, "branch": "side", "removed": true}));
    assert!(!top.parent().unwrap().exists());
    assert_eq!(sandbox.state.join("workspaces").read_dir().unwrap().count(), 1);
    assert_eq!(branch_of(&mut ann), "main");
    ann.err("git_worktree", remove, "No worktree");
    assert_eq!(sandbox.read(enter(&mut ann, "side").join("b.txt")), "new");
}

#[test]
fn making_moving_and_removing_wait_for_approval_like_a_commit() {
    let sandbox = repository(json!({"auth": {"mode": "confirm", "gate": ["commit"]}, "tools": {"fs": {}}}));
    let mut ann = sandbox.agent("ann");
    let confirmation = |blocked: &Value| json!({"confirmationId": blocked["confirmationId"]});
    let count = |ann: &mut Client| ann.ok("git_worktree", json!({}))["worktrees"].as_array().unwrap().len();
    ann.ok("fs_edit", edit("a.txt", "two", "ann"));
    let moving = json!({"branch": "side", "move": true});
    let outdated = ann.ok("git_worktree", moving.clone());
    assert_contains(outdated["preview"].as_str().unwrap(), "+ann");
    ann.ok("fs_edit", edit("a.txt", "one", "1"));
    ann.err("auth_confirm", confirmation(&outdated), "void");
    assert_eq!(count(&mut ann), 1);

    let blocked = ann.ok("git_worktree", moving);
    ann.ok("auth_confirm", confirmation(&blocked));
    assert_eq!(ann.ok("git_status", json!({}))["unstaged"], json!(["a.txt"]));
    let commit = ann.ok("git_commit", json!({"message": "Second"}));
    enter(&mut ann, "main");
    assert_eq!(ann.ok("auth_confirm", confirmation(&commit))["result"]["branch"], "side");

    let blocked = ann.ok("git_worktree", json!({"branch": "side", "remove": true}));
    assert_eq!(count(&mut ann), 2);
    ann.ok("auth_confirm", confirmation(&blocked));
    assert_eq!(count(&mut ann), 1);
}

#[test]
fn a_read_only_agent_may_look_and_go_but_not_make_or_remove() {
    let sandbox = repository(Value::Null);
    add_worktree(&sandbox, "../side");
    let mut reader = Client::start(&mut sandbox.command(&["run", "--workspace", "--read-only"]));
    enter(&mut reader, "side");
    assert_eq!(branch_of(&mut reader), "side");
    reader.err("git_worktree", json!({"branch": "new"}), "--read-only");
    reader.err("git_worktree", json!({"branch": "side", "remove": true}), "--read-only");
}

#[test]
fn in_a_bare_repository_a_worktree_is_made_beside_the_others() {
    let sandbox = repository(Value::Null);
    sandbox.git(&["clone", "-q", "--bare", ".", "../all/bare.git"]);
    sandbox.git(&["-C", "../all/bare.git", "worktree", "add", "-q", "../main"]);
    let mut ann = agent_in(&sandbox, "../all/main", "ann");
    let made = ann.call("git_worktree", json!({"branch": "side"}));
    let listed = ann.call("git_worktree", json!({}));
    succeed(sandbox.command(&["stop"]).current_dir(sandbox.path("../all/main")));
    assert_eq!(made.json()["path"], json!(sandbox.base.join("all/side")));
    assert_eq!(each(&listed.json()["worktrees"], "agents"), json!([[], ["ann"]]));
}

#[test]
fn a_person_gets_the_path_for_cd() {
    let sandbox = repository(json!({"auth": {"mode": "interactive"}}));
    let top = sandbox.base.join("app.worktrees/side");
    for _ in 0..2 {
        assert_eq!(sandbox.succeed(&["worktree", "side"]), format!("{}\n", top.display()));
    }
    assert_eq!(
        succeed(sandbox.command(&["worktree", "main"]).current_dir(&top)),
        format!("{}\n", sandbox.root.display())
    );
    sandbox.fail(&["worktree", "--", "-x"], "not a valid name");
    succeed(sandbox.command(&["worktree", "side", "--remove"]).current_dir(&sandbox.root));
    assert!(!top.exists());
}

#[test]
fn a_checkout_whose_git_folder_lies_elsewhere_is_the_main_one_all_the_same() {
    let sandbox = repository(Value::Null);
    sandbox.git(&["init", "-q", "--separate-git-dir", "../apart.git"]);
    let mut ann = sandbox.agent("ann");
    let side = enter(&mut ann, "side");
    let listed = agent_in(&sandbox, &side, "bob").ok("git_worktree", json!({}));
    assert_eq!(each(&listed["worktrees"], "agents"), json!([[], ["ann", "bob"]]));
    assert_eq!(enter(&mut ann, "main"), sandbox.root);
}

#[test]
fn a_submodules_worktree_stays_out_of_the_status_of_the_repository_around_it() {
    let sandbox = repository(Value::Null);
    sandbox.git(&["clone", "-q", ".", "../library"]);
    sandbox.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", "../library", "library"]);
    sandbox.commit_all("Second");
    let mut ann = Client::start(sandbox.command(&["run"]).current_dir(sandbox.path("library")));
    assert_eq!(enter(&mut ann, "side"), sandbox.path("library.worktrees/side"));
    assert_eq!(ann.ok("fs_search", json!({"pattern": "two", "output": "files"}))["files"], json!(["a.txt"]));
    assert_eq!(sandbox.git(&["status", "--short"]), "");
    ann.ok("git_worktree", json!({"branch": "side", "remove": true}));
    assert!(!sandbox.path("library.worktrees").exists());
}
