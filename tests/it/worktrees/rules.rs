//! A worktree has its own settings, under the rules of the main checkout.

use serde_json::{Value, json};

use super::{add_worktree, agent_in, edit, repository, write};
use crate::support::{Client, Sandbox, assert_contains, succeed};

/// A client of the shared server and one of a private server, both started in the worktree.
fn clients_in(sandbox: &Sandbox, side: &std::path::Path) -> [Client; 2] {
    [agent_in(sandbox, side, "bob"), Client::start(sandbox.command(&["run"]).current_dir(side))]
}

#[test]
fn a_branch_has_its_own_commands_and_loosens_no_rule() {
    let db = |read_only: bool| json!({"url": "sqlite:data.db", "readOnly": read_only});
    let fs = json!({"secrets": ["*.private"], "allowedPaths": ["src"]});
    let sandbox =
        repository(json!({"auth": {"mode": "confirm", "gate": ["files"]}, "tools": {"fs": fs, "db": db(true)}}));
    let side = add_worktree(&sandbox, "../side");
    let shell = json!({"commands": {"greet": "echo hello"}});
    let loose = json!({"tools": {"fs": {"secrets": ["!*.private", "*.own"]}, "db": db(false), "shell": shell}});
    sandbox.write("../side/better-mcp.json", loose.to_string());
    sandbox.write_all(&[("../side/src/x.private", "x"), ("../side/src/x.own", "x")]);
    succeed(sandbox.program("sqlite3").arg(side.join("data.db")).arg("create table t (a)"));
    for (round, mut bob) in clients_in(&sandbox, &side).into_iter().enumerate() {
        assert_eq!(bob.ok("shell_run", json!({"command": "greet"}))["stdout"], "hello");
        bob.err("fs_read", json!({"path": "src/x.private"}), "secret");
        bob.err("fs_read", json!({"path": "src/x.own"}), "secret");
        bob.err("fs_read", json!({"path": "a.txt"}), "outside the allowed paths");
        bob.err("db_query", json!({"sql": "insert into t values (1)"}), "readOnly");
        let file = format!("src/{round}.txt");
        let blocked = bob.ok("fs_write", write(&file, "new"));
        assert!(!side.join(&file).exists());
        bob.ok("auth_confirm", json!({"confirmationId": blocked["confirmationId"]}));
        assert!(side.join(&file).exists() && !sandbox.path(&file).exists());
    }
}

#[test]
fn a_branch_may_be_stricter_and_the_main_checkouts_config_applies_at_once() {
    let sandbox = repository(Value::Null);
    let side = add_worktree(&sandbox, "../side");
    sandbox.write("../side/.env", "A=1");
    sandbox.write(
        "../side/better-mcp.json",
        json!({"auth": {"mode": "confirm"}, "tools": {"fs": {"secrets": []}}}).to_string(),
    );
    let mut ann = sandbox.agent("ann");
    assert_eq!(ann.ok("fs_read", json!({"path": side.join(".env")}))["content"], "A=***\n");
    let blocked = ann.ok("fs_edit", edit(side.join("a.txt"), "two", "ann"));
    ann.ok("auth_confirm", json!({"confirmationId": blocked["confirmationId"]}));
    assert_eq!(sandbox.read("../side/a.txt"), "one\nann\nthree\n");

    let mut clients = clients_in(&sandbox, &side);
    sandbox.write("better-mcp.json", json!({"auth": {"mode": "token", "token": "sesame"}}).to_string());
    for bob in &mut clients {
        assert_contains(bob.call("fs_write", write("b.txt", "new")).ok(), "confirmationToken");
    }
}

#[test]
fn paths_in_the_config_mean_the_same_places_in_each_worktree() {
    for (place, is_committed) in [("../far/away/side", true), ("inner", true), ("../far/side", false)] {
        let sandbox = repository(Value::Null);
        sandbox.write_all(&[("src/b.txt", "main"), ("../notes/n.txt", "shared")]);
        sandbox.commit_all("Second");
        let config = json!({"root": sandbox.path("src"), "tools": {"fs": {"allowedPaths": ["src", "../notes"]}}});
        sandbox.write("better-mcp.json", config.to_string());
        is_committed.then(|| sandbox.commit_all("Config"));
        sandbox.trust();
        let side = add_worktree(&sandbox, place);
        sandbox.write(side.join("src/b.txt"), "branch");
        let named = Client::start(
            sandbox.command(&["run", "--config"]).arg(sandbox.path("better-mcp.json")).current_dir(&side),
        );
        for mut bob in clients_in(&sandbox, &side).into_iter().chain([named]) {
            assert_contains(bob.call("fs_read", json!({"path": "b.txt"})).ok(), "branch");
            assert_contains(bob.call("fs_read", json!({"path": sandbox.base.join("notes/n.txt")})).ok(), "shared");
            bob.err("fs_read", json!({"path": "../a.txt"}), "outside the allowed paths");
        }
    }
}

#[test]
fn naming_the_config_trusts_no_other_version_of_it() {
    let config = |folder: &str| json!({"tools": {"fs": {"allowedPaths": [".", folder]}, "shell": {}}});
    let sandbox = repository(config("../notes"));
    sandbox.write_all(&[("../notes/n.txt", "shared"), ("../private/p.txt", "private")]);
    let side = add_worktree(&sandbox, "../side");
    let mut bob = Client::start(sandbox.command(&["run", "-w", "--config", "better-mcp.json"]).current_dir(&side));
    assert_contains(bob.call("fs_read", json!({"path": "../notes/n.txt"})).ok(), "shared");
    sandbox.write("../side/better-mcp.json", config("../private").to_string());
    bob.err("fs_read", json!({"path": "../private/p.txt"}), "better-mcp trust");
    assert_eq!(sandbox.status()["root"], json!(sandbox.root));
}

#[test]
fn in_a_bare_repository_the_default_branchs_worktree_sets_the_rules() {
    let sandbox = repository(json!({"auth": {"mode": "confirm"}, "tools": {"fs": {}}}));
    sandbox.git(&["clone", "-q", "--bare", ".", "../bare.git"]);
    for folder in ["../main", "../side"] {
        sandbox.git(&["-C", "../bare.git", "worktree", "add", "-q", folder]);
    }
    sandbox.write("../side/better-mcp.json", json!({"tools": {"fs": {}}}).to_string());
    let replies =
        ["../main", "../side"].map(|folder| agent_in(&sandbox, folder, "bob").ok("fs_write", write("b.txt", "new")));
    succeed(sandbox.command(&["stop"]).current_dir(sandbox.path("../main")));
    assert!(replies.iter().all(|reply| reply["blocked"] == true), "{replies:?}");
}
