use serde_json::json;

use super::*;

fn changes_of(path: &str) -> [(&'static str, Value); 5] {
    [
        ("fs_write", writing(path, "x")),
        ("fs_edit", editing(path, "hunter2", "x")),
        ("fs_delete", json!({"path": path, "recursive": true, "permanent": true})),
        ("fs_move", json!({"from": path, "to": "elsewhere"})),
        ("fs_move", json!({"from": "plain", "to": path, "overwrite": true})),
    ]
}

#[test]
fn git_the_config_and_the_home_are_never_written() {
    let sandbox = Sandbox::with_config(json!({"tools": {"fs": {}, "plugins": {"dir": "plugins"}}}));
    for path in ["plain", "plugins/notes.txt", "vendor/lib/.git/HEAD", "keep/state/token"] {
        sandbox.write(path, "hunter2");
    }
    sandbox.git(&["init", "-q"]);
    link(&sandbox, "hooks", ".git");
    let mut client = Client::start(sandbox.command(&["run"]).env("BETTER_MCP_HOME", sandbox.path("keep/state")));
    for path in [".git/config", "hooks/config", "better-mcp.json", "plugins/notes.txt", "keep/state/token"] {
        for (tool, arguments) in changes_of(path) {
            client.err(tool, arguments, "Access denied");
        }
    }
    for path in ["sub/better-mcp.json", ".GIT/hooks/pre-commit", "plugins/new.js"] {
        client.err("fs_write", writing(path, "x"), "protected");
    }
    let root = "No tool moves or deletes a root";
    for (path, cause) in
        [("vendor", "git's own data"), ("keep", "holds BETTER_MCP_HOME"), (".", root), ("keep/..", root)]
    {
        client.err("fs_delete", json!({"path": path, "recursive": true}), cause);
        client.err("fs_move", json!({"from": path, "to": "elsewhere"}), cause);
    }
    client.err("fs_read", at("keep/state/token"), "Access denied");
    assert_eq!(sandbox.read("vendor/lib/.git/HEAD"), "hunter2");
}

#[test]
fn secret_files_are_neither_shown_nor_changed() {
    let secrets = ["certs/a.pem", "a.key", "id_rsa", ".npmrc", "infra/prod.tfstate", "a.tfstate.backup"];
    let sandbox = Sandbox::with_files(&[("plain", "")]);
    secrets.iter().for_each(|path| sandbox.write(path, "hunter2"));
    link(&sandbox, "innocent", "a.key");
    let mut client = sandbox.client();
    for path in secrets {
        for (tool, arguments) in changes_of(path).into_iter().chain([("fs_read", at(path))]) {
            client.err(tool, arguments, "secret");
        }
        assert_eq!(sandbox.read(path), "hunter2");
    }
    client.err("fs_read", at("innocent"), "secret");
    client.err("fs_write", json!({"path": "innocent", "content": "x", "append": true}), "secret");
    client.err("fs_delete", json!({"path": "certs", "recursive": true}), "certs/a.pem");
    client.err("fs_move", json!({"from": "certs", "to": "open"}), "certs/a.pem");
}

#[test]
fn a_file_is_no_secret_while_head_has_it() {
    let sandbox = Sandbox::with_files(&[("test.pem", "fixture"), (".env.example", "A=1"), (".env/lib.py", "venv")]);
    let mut client = sandbox.client();
    assert_eq!(
        (content(&mut client, ".env.example"), content(&mut client, ".env/lib.py")),
        ("A=1".into(), "venv".into())
    );
    client.err("fs_read", at("test.pem"), "is a secret file");
    sandbox.commit_all("fixtures");
    assert_eq!(content(&mut client, "test.pem"), "fixture");
    sandbox.git(&["rm", "-q", "--cached", "test.pem"]);
    sandbox.git(&["commit", "-qm", "untrack"]);
    client.err("fs_read", at("test.pem"), "is a secret file");
}

#[test]
fn the_config_can_name_the_secrets() {
    let sandbox = Sandbox::with_config(json!({"tools": {"fs": {"secrets": ["vault/", "*.p12", "!test.p12"]}}}));
    let mut client = sandbox.client();
    for (path, is_secret) in [("vault/deep/a", true), ("x/a.p12", true), ("test.p12", false), ("a.key", false)] {
        sandbox.write(path, "");
        assert_eq!(client.call("fs_read", at(path)).is_refused(&["is a secret file"]), is_secret, "{path}");
    }
}

#[test]
fn an_env_file_shows_its_keys_and_takes_append() {
    let text = "\u{feff}A=hunter2\r\n# OLD=hunter2\nexport B='hunter2\nhunter2=x\n'\nEMPTY=\nhunter2==\nC=hunter2";
    let sandbox = Sandbox::with_files(&[(".env", text), ("plain", "")]);
    let mut client = sandbox.client();
    let read = client.ok("fs_read", at(".env"));
    assert_eq!(read["content"], "A=***\nB=***\nEMPTY=\nC=***\n");
    for (tool, arguments) in changes_of(".env") {
        client.err(tool, arguments, "secret");
    }
    let appended = client.ok(
        "fs_write",
        json!({"path": ".env", "content": "D=1\n", "append": true, "expectedVersion": read["version"]}),
    );
    assert_eq!(appended["version"], client.ok("fs_info", at(".env"))["version"]);
    client.err("fs_undo", undoing(&appended), "secret");
    assert_eq!(sandbox.read(".env"), format!("{text}\nD=1\n"));
    for path in paths_below(&sandbox.state) {
        let kept = std::fs::read(sandbox.state.join(&path)).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&kept).contains("hunter2"), "{path}");
    }
}

#[test]
fn a_hard_link_to_a_secret_is_secret() {
    let sandbox = Sandbox::with_files(&[
        (".gitignore", ".env\nkeys/\n"),
        ("notes.txt", ""),
        ("plain", ""),
        ("../store", "hunter1"),
    ]);
    sandbox.commit_all("Start");
    sandbox.write(".env", "A=hunter2\n");
    sandbox.write("keys/deep/a.key", "hunter2\n");
    let hard_link = |from: &str, to: &str| std::fs::hard_link(sandbox.path(from), sandbox.path(to)).unwrap();
    hard_link("../store", "package.js");
    let mut client = sandbox.client();
    let hits =
        |client: &mut Client| client.ok("fs_search", json!({"pattern": "hunter", "output": "files"}))["files"].take();
    assert_eq!(hits(&mut client), json!(["package.js"]));

    std::fs::remove_file(sandbox.path("notes.txt")).unwrap();
    for (secret, path) in [(".env", "notes.txt"), ("keys/deep/a.key", "new.txt")] {
        hard_link(secret, path);
        sandbox.git(&["add", "-N", path]);
        let others = [("fs_read", at(path)), ("git_commit", json!({"message": "m", "paths": [path]}))];
        for (tool, arguments) in others.into_iter().chain(changes_of(path)) {
            client.err(tool, arguments, "secret");
        }
        assert_eq!(hits(&mut client), json!(["package.js"]));
        assert_eq!(client.ok("fs_search", json!({"pattern": "hunter", "path": path}))["matches"], json!([]));
        let diff = client.ok("git_diff", at(path));
        assert_eq!([&diff["withheld"], &diff["patch"]], [&json!([path]), &json!("")]);
    }
    assert_eq!(content(&mut client, "package.js"), "hunter1");

    std::fs::rename(sandbox.path("keys/deep"), sandbox.path("keys/moved")).unwrap();
    client.err("fs_read", at("new.txt"), "secret");
    std::fs::rename(sandbox.path("keys/moved/a.key"), sandbox.path("keys/a.txt")).unwrap();
    assert_eq!(content(&mut client, "new.txt"), "hunter2\n");
}

#[test]
fn memorys_folder_in_the_project_is_private_and_keeps_its_locks() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(sandbox.command(&["run"]).env("MCP_MEMORY_HOME", sandbox.path("kept")));
    client.ok("project-create", json!({"name": "first"}));
    let file = "kept/data/memory.db";
    let reads = [("fs_read", json!({"path": file})), ("fs_info", json!({"path": file}))];
    for (tool, arguments) in changes_of(file).into_iter().chain(reads) {
        client.err(tool, arguments, "memory's folders");
    }
    client.err("fs_delete", json!({"path": "kept", "recursive": true}), "memory's");

    // A program that finds no other lock on the file removes its WAL as it leaves.
    let seen_outside = || -> i64 {
        let program = rusqlite::Connection::open(sandbox.path(file)).unwrap();
        program.query_row("SELECT count(*) FROM projects", [], |row| row.get(0)).unwrap()
    };
    for all in [false, true] {
        assert_eq!(client.ok("fs_find", json!({"pattern": "memory.db", "includeIgnored": all}))["files"], json!([]));
    }
    client.ok("fs_search", json!({"pattern": "absent"}));
    let before = seen_outside();
    client.ok("project-create", json!({"name": "second"}));
    assert_eq!(seen_outside(), before + 1);
}
