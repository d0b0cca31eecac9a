use serde_json::{Value, json};

use super::{info, written_config};
use crate::support::{Client, Sandbox, assert_contains};

fn monorepo() -> Sandbox {
    Sandbox::with_files(&[
        ("package.json", r#"{"name": "top", "workspaces": ["api"], "scripts": {"test": "x", "deploy": "x"}}"#),
        ("README.md", ""),
        ("api/package.json", r#"{"description": "Serves", "scripts": {"dev": "x"}}"#),
        ("api/docs/a.md", ""),
        (".env", "DATABASE_URL=postgres://me:hunter2@localhost/app"),
    ])
}

#[test]
fn init_writes_what_was_detected() {
    for flags in [&[][..], &["--workspace"]] {
        let sandbox = monorepo();
        let served = || {
            let mut client = Client::start(&mut sandbox.command(&[&["run"], flags].concat()));
            client.ok("workspace_list_projects", json!({}))
        };
        let detected = served();
        sandbox.succeed(&["stop"]);
        let text = written_config(&sandbox, flags).to_string();
        assert_contains(&text, "${DATABASE_URL}");
        for absent in ["hunter2", "deploy", sandbox.base.to_str().unwrap()] {
            assert!(!text.contains(absent), "{text}");
        }
        assert_eq!(served(), detected);
    }
}

#[test]
fn init_overwrites_only_when_forced() {
    let sandbox = Sandbox::with_files(&[("better-mcp.json", "broken")]);
    sandbox.fail(&["init"], "--force");
    assert_eq!(sandbox.read("better-mcp.json"), "broken");
    assert_eq!(written_config(&sandbox, &["--force"])["project"], "app");
}

#[test]
fn check_says_what_is_on_and_why_the_rest_is_off() {
    let report = Sandbox::with_files(&[(".env", "DATABASE_URL=mysql://localhost/app")]).succeed(&["check"]);
    for expected in ["app", "fs", "DATABASE_URL is no postgres://", "it needs tools.plugins"] {
        assert_contains(&report, expected);
    }
}

#[test]
fn check_tries_databases_and_plugins() {
    let sandbox = Sandbox::with_config(json!({"tools": {"db": {"url": "sqlite:a.db"}}}));
    rusqlite::Connection::open(sandbox.path("a.db")).unwrap().execute("CREATE TABLE t (a)", []).unwrap();
    assert_contains(&sandbox.succeed(&["check"]), "connected");

    sandbox.write("plugins/bad.js", "throw new Error('cannot load')");
    for (config, expected) in [
        (json!({"tools": {"db": {"url": "${NO_URL}"}}}), "NO_URL"),
        (json!({"tools": {"plugins": {}}}), "cannot load"),
        (json!({"projects": [{"name": "a", "root": "gone"}]}), "does not exist"),
    ] {
        sandbox.write("better-mcp.json", config.to_string());
        sandbox.trust();
        let output = sandbox.run(&["check"]);
        assert_eq!(output.status.code(), Some(1), "{config}");
        assert_contains(&String::from_utf8(output.stdout).unwrap(), expected);
    }
}

#[test]
fn connect_prints_each_clients_format() {
    let sandbox = Sandbox::new();
    for (client, pointer) in [
        ("claude-code", "/mcpServers/better-mcp/args"),
        ("Claude Desktop", "/mcpServers/better-mcp/args"),
        ("cursor", "/mcpServers/better-mcp/args"),
        ("vscode", "/servers/better-mcp/args"),
        ("gemini", "/mcpServers/better-mcp/args"),
        ("opencode", "/mcp/better-mcp/command"),
        ("cline", "/mcpServers/better-mcp/args"),
        ("zed", "/context_servers/better-mcp/args"),
    ] {
        let entry: Value = serde_json::from_str(&sandbox.succeed(&["connect", client])).unwrap();
        assert_contains(&entry.pointer(pointer).unwrap().to_string(), r#""run","--workspace""#);
    }
    let codex: Value = toml::from_str(&sandbox.succeed(&["connect", "codex"])).unwrap();
    assert_eq!(codex["mcp_servers"]["better-mcp"]["args"], json!(["run", "--workspace"]));
    let hermes = yaml_rust2::YamlLoader::load_from_str(&sandbox.succeed(&["connect", "hermes"])).unwrap();
    assert_eq!(hermes[0]["mcp_servers"]["better-mcp"]["args"][1].as_str(), Some("--workspace"));
    let all = sandbox.succeed(&["connect"]);
    assert_contains(&all, "Hermes");
    assert_contains(&all, "claude_desktop_config.json (Settings, Developer, Edit Config)");
    assert_contains(&String::from_utf8(sandbox.run(&["connect", "curser"]).stderr).unwrap(), "cursor");
}

#[test]
fn a_desktop_entry_works_from_the_home_folder() {
    let sandbox = Sandbox::with_files(&[("mine.json", "{}")]);
    for flags in [&[][..], &["--config", "mine.json"]] {
        let printed = sandbox.succeed(&[&["connect", "claude-desktop"], flags].concat());
        let entry = &serde_json::from_str::<Value>(&printed).unwrap()["mcpServers"]["better-mcp"];
        let arguments = entry["args"].as_array().unwrap().iter().map(|argument| argument.as_str().unwrap());
        let mut command = sandbox.program(entry["command"].as_str().unwrap());
        let info = info(&mut Client::start(command.args(arguments).current_dir(&sandbox.user_home)));
        assert_eq!(info["root"], json!(sandbox.root));
        assert_eq!(info["enabledTools"][0], if flags.is_empty() { "filesystem" } else { "git" });
        sandbox.succeed(&["stop"]);
    }
}
