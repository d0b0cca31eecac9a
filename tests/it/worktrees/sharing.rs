//! One server for all worktrees, and which of them a call reaches.

use serde_json::{Value, json};

use super::{add_worktree, agent_in, edit, enter, repository, with_shell, write};
use crate::support::{Client, Sandbox, as_person, assert_contains, each, eventually, succeed};

#[test]
fn an_agent_works_where_it_was_started_on_the_one_server() {
    for place in ["../side", ".claude/worktrees/side"] {
        let sandbox = repository(with_shell());
        let side = add_worktree(&sandbox, place);
        let (mut bob, mut ann) = (agent_in(&sandbox, &side, "bob"), sandbox.agent("ann"));
        assert_contains(bob.handshake["instructions"].as_str().unwrap(), &format!("`app` at {};", side.display()));
        ann.ok("workspace_lease", json!({"paths": ["a.txt"]}));
        let reply = bob.call("fs_edit", edit("a.txt", "two", "bob"));
        assert_eq!((reply.json()["changeId"].is_string(), &*reply.notices), (true, ""));
        assert_eq!(
            [sandbox.read("a.txt"), sandbox.read(side.join("a.txt"))],
            ["one\ntwo\nthree\n", "one\nbob\nthree\n"]
        );
        assert_eq!(bob.printed("pwd; git branch --show-current"), format!("{}\nside", side.display()));
        assert_eq!(bob.ok("git_status", json!({}))["owners"], json!({"a.txt": ["bob"]}));
        assert_eq!(ann.ok("workspace_list_projects", json!({})).as_array().unwrap().len(), 1);

        let status = sandbox.status();
        assert_eq!(status["root"], json!(sandbox.root));
        assert_eq!(each(&status["agents"], "worktree"), json!([Value::Null, json!(side)]));
        let from_side = succeed(sandbox.command(&["status", "--json"]).current_dir(&side));
        assert_eq!(serde_json::from_str::<Value>(&from_side).unwrap()["pid"], status["pid"]);
    }
}

#[test]
fn a_path_into_a_worktree_reaches_it_under_its_leases_whenever_it_was_made() {
    let sandbox = repository(Value::Null);
    for (mut ann, place) in [(sandbox.agent("ann"), "../side"), (sandbox.client(), "inner")] {
        ann.ok("git_status", json!({}));
        let side = add_worktree(&sandbox, place);
        let reply = ann.call("fs_edit", edit(side.join("a.txt"), "two", "ann"));
        assert_contains(&reply.notices, &format!("relative paths in its reply start at {}.", side.display()));
        assert_eq!(sandbox.read(side.join("a.txt")), "one\nann\nthree\n");
        assert_contains(ann.call("git_diff", json!({"path": format!("{place}/a.txt")})).ok(), "+ann");
        assert_contains(ann.call("fs_search", json!({"pattern": "ann", "path": side})).ok(), "a.txt");

        // The main checkout has a change of its own by then, which the id must not be taken for.
        ann.ok("fs_write", write(place.replace("../", "") + ".txt", "kept"));
        ann.ok("fs_undo", json!({"changeId": reply.json()["changeId"]}));
        assert_eq!(sandbox.read(side.join("a.txt")), "one\ntwo\nthree\n");
        assert_eq!(sandbox.read(place.replace("../", "") + ".txt"), "kept");

        let mut bob = agent_in(&sandbox, &side, "bob");
        bob.ok("workspace_lease", json!({"paths": ["a.txt"]}));
        ann.err("fs_edit", edit(side.join("a.txt"), "two", "ann"), "bob");
        ann.err("fs_move", json!({"from": "a.txt", "to": side.join("b.txt")}), "two worktrees");
        assert_contains(bob.call("fs_read", json!({"path": sandbox.path("a.txt")})).ok(), "three");
    }
}

#[test]
fn a_folder_that_only_claims_to_be_a_worktree_stays_out_of_reach() {
    let sandbox = repository(Value::Null);
    add_worktree(&sandbox, "../side");
    sandbox.write_all(&[("../copy/.git", &sandbox.read("../side/.git")), ("../copy/a.txt", "private")]);
    sandbox.git(&["clone", "-q", ".", "../clone"]);
    sandbox.git(&["-C", "../clone", "worktree", "add", "-q", "../of-clone"]);
    let mut ann = sandbox.agent("ann");
    for folder in ["copy", "clone", "of-clone"] {
        ann.err("fs_read", json!({"path": sandbox.base.join(folder).join("a.txt")}), "outside the allowed paths");
    }
}

#[test]
fn a_workspace_in_a_subfolder_is_that_subfolder_in_each_worktree() {
    let config =
        json!({"projects": [{"name": "api", "root": "api"}, {"name": "web", "root": "web"}], "tools": {"fs": {}}});
    for is_committed in [true, false] {
        let sandbox = Sandbox::with_files(&[("top.txt", "top"), ("sub/api/a.txt", "api"), ("sub/web/a.txt", "web")]);
        sandbox.commit_all("First");
        sandbox.write("sub/better-mcp.json", config.to_string());
        is_committed.then(|| sandbox.commit_all("Config"));
        let side = add_worktree(&sandbox, "../side");
        let (mut bob, _ann) = (agent_in(&sandbox, side.join("sub/web"), "bob"), agent_in(&sandbox, "sub", "ann"));
        bob.ok("fs_edit", edit("a.txt", "web", "bob"));
        assert_eq!([sandbox.read("sub/web/a.txt"), sandbox.read("../side/sub/web/a.txt")], ["web", "bob"]);
        bob.err("fs_read", json!({"path": side.join("top.txt")}), "outside the allowed paths");
        let status = succeed(sandbox.command(&["status"]).current_dir(sandbox.path("sub")));
        succeed(sandbox.command(&["stop"]).current_dir(side.join("sub")));
        assert_contains(&status, "Agents: 2");
    }
}

#[test]
fn a_worktree_of_one_repository_among_several_has_that_ones_projects() {
    let projects = json!([{"name": "api", "root": "api"}, {"name": "web", "root": "web"}]);
    let sandbox = Sandbox::with_config(json!({"projects": projects, "tools": {"fs": {}}}));
    sandbox.write_all(&[("api/a.txt", "api"), ("web/a.txt", "web")]);
    let script = "cd api; git init -q; git add -A; git commit -qm First; git worktree add -q ../../side";
    succeed(sandbox.program("sh").args(["-ec", script]));
    let mut bob = agent_in(&sandbox, "../side", "bob");
    bob.ok("fs_edit", edit("a.txt", "api", "bob"));
    assert_eq!([sandbox.read("api/a.txt"), sandbox.read("../side/a.txt")], ["api", "bob"]);
    assert_eq!(each(&bob.ok("workspace_list_projects", json!({})), "name"), json!(["api"]));
    bob.err("shell_run", json!({"command": "test"}), "toolset is off");
    assert_eq!(each(&sandbox.status()["agents"], "name"), json!(["bob"]));
}

#[test]
fn the_worktrees_of_a_bare_repository_share_a_server() {
    for (bare, pointer) in [("../bare.git", None), ("../all/.bare", Some("../all/.git"))] {
        let sandbox = repository(with_shell());
        sandbox.git(&["clone", "-q", "--bare", ".", bare]);
        pointer.inspect(|file| sandbox.write(file, "gitdir: ./.bare\n"));
        let [main, side] = ["main", "side"].map(|name| sandbox.base.join("all").join(name));
        for folder in [&main, &side] {
            sandbox.git(&["-C", bare, "worktree", "add", "-q", folder.to_str().unwrap()]);
        }
        let (mut bob, mut ann) = (agent_in(&sandbox, &side, "bob"), agent_in(&sandbox, &main, "ann"));
        bob.ok("fs_edit", edit("a.txt", "two", "bob"));
        bob.ok("git_commit", json!({"message": "Second"}));
        assert_eq!(ann.printed("cat a.txt; git log --format=%s side"), "one\ntwo\nthree\nSecond\nFirst");
        assert_contains(ann.call("fs_read", json!({"path": side.join("a.txt")})).ok(), "bob");
        let status = succeed(sandbox.command(&["status"]).current_dir(&main));
        succeed(sandbox.command(&["stop"]).current_dir(&side));
        assert_contains(&status, "Agents: 2");
    }
}

#[test]
fn a_worktree_that_is_removed_takes_its_actors_and_state_along_and_its_agent_is_told() {
    let sandbox = repository(with_shell());
    let side = add_worktree(&sandbox, "inner");
    let mut bob = agent_in(&sandbox, &side, "bob");
    bob.ok("fs_edit", edit("a.txt", "two", "bob"));
    bob.ok("git_commit", json!({"message": "Second"}));
    bob.ok("git_status", json!({}));
    let job = bob.ok("shell_bg_start", json!({"command": "sleep 600"}));
    let states = || sandbox.state.join("workspaces").read_dir().unwrap().count();
    let has_actors = || as_person(&sandbox, "server_state", json!({})).to_string().contains("inner");
    assert!(has_actors() && states() == 2);

    sandbox.git(&["worktree", "remove", "inner"]);
    eventually("the actors and the state are gone", || !has_actors() && states() == 1);
    eventually("its job has ended", || crate::support::ps("pid", &job["pid"]).is_empty());
    for _ in 0..2 {
        bob.err("fs_write", write("b.txt", "lost"), &format!("The worktree {} is gone", side.display()));
        sandbox.kill_server();
        _ = bob.call("task-list", json!({}));
    }
    assert!(!sandbox.path("b.txt").exists());

    sandbox.git(&["worktree", "add", "-q", "inner", "inner"]);
    bob.ok("fs_edit", edit("a.txt", "bob", "back"));
    assert_eq!(sandbox.read("inner/a.txt"), "one\nback\nthree\n");
}

#[test]
fn a_name_is_not_given_out_again_while_any_worktree_holds_work_under_it() {
    let sandbox = repository(Value::Null);
    let side = add_worktree(&sandbox, "../side");
    let start = |folder: &std::path::Path| Client::start(sandbox.command(&["run", "-w"]).current_dir(folder));
    let mut first = start(&side);
    first.ok("fs_edit", edit("a.txt", "two", "first"));
    first.ok("git_status", json!({}));
    drop(first);
    let mut second = start(&sandbox.root);
    second.ok("fs_edit", edit("a.txt", "two", "second"));
    assert_eq!(second.ok("git_status", json!({}))["owners"], json!({"a.txt": ["test-2"]}));
}

#[test]
fn http_callers_work_where_http_was_started() {
    let sandbox = repository(Value::Null);
    let side = add_worktree(&sandbox, "../side");
    let started = succeed(sandbox.command(&["start", "--port", "0"]).current_dir(&side));
    let line = format!("HTTP callers work in: {}\n", side.display());
    assert_contains(&started, &line);
    assert_contains(&sandbox.succeed(&["restart"]), &line);
}

#[test]
fn a_worktrees_journal_is_the_same_whichever_server_opens_it() {
    let sandbox = repository(Value::Null);
    let side = add_worktree(&sandbox, "../side");
    let mut private = Client::start(sandbox.command(&["run"]).current_dir(&side));
    let change = private.ok("fs_edit", edit("a.txt", "two", "earlier"));
    drop(private);
    let key = xxhash_rust::xxh3::xxh3_64(side.as_os_str().as_encoded_bytes());
    assert!(sandbox.state.join(format!("workspaces/{key:016x}/journal.db")).exists());
    agent_in(&sandbox, &side, "bob").ok("fs_undo", json!({"changeId": change["changeId"]}));
    assert_eq!(sandbox.read("../side/a.txt"), "one\ntwo\nthree\n");
}

#[test]
fn a_cursor_from_another_worktree_hides_no_change() {
    let sandbox = repository(Value::Null);
    let mut ann = sandbox.agent("ann");
    enter(&mut ann, "side");
    ann.ok("fs_write", write("b.txt", "new"));
    let cursor = ann.ok("workspace_changes", json!({}))["cursor"].take();
    enter(&mut ann, "main");
    sandbox.agent("bob").ok("fs_write", write("c.txt", "new"));
    let reply = ann.call("workspace_changes", json!({"since": cursor}));
    assert_eq!(each(&reply.json()["changes"], "path"), json!(["c.txt"]));
    assert_contains(&reply.notices, "another worktree's");
}

#[test]
fn worktrees_that_have_dropped_their_caches_answer_as_before() {
    let sandbox = repository(Value::Null);
    let long = "a line of a file that is large enough to be kept as a patch\n".repeat(100);
    let mut ann = sandbox.agent("ann");
    let mut changes = Vec::new();
    for number in 0..6 {
        let file = add_worktree(&sandbox, &format!("../side{number}")).join("long.txt");
        ann.ok("fs_write", write(&file, &long));
        changes.push((ann.ok("fs_write", write(&file, &format!("{long}more\n")))["changeId"].take(), file));
    }
    std::thread::sleep(std::time::Duration::from_millis(1500));
    for (id, file) in changes {
        ann.ok("fs_undo", json!({"changeId": id}));
        assert_eq!(sandbox.read(file), long);
    }
}
