use serde_json::json;

use super::{info, project_names};
use crate::support::{Client, Sandbox, assert_contains};

#[test]
fn a_mistake_stops_the_start_with_its_line_and_key() {
    for (text, expected) in [
        (
            "{\n\"tools\": {\n\"db\": {\"url\": \"sqlite:a\",\n\"readonly\": false}}}",
            ":4: `tools.db.readonly`: unknown key `readonly`. Did you mean `readOnly`?",
        ),
        ("{\"auth\":\n{\"mode\": \"confrim\"}}", ":2: `auth.mode`: unknown value `confrim`. Did you mean `confirm`?"),
        (
            r#"{"tools": {"shell": {"commands": {"a.b": {"run": "x", "timout": 1}}}}}"#,
            "`tools.shell.commands.a.b.timout`: unknown key `timout`. Did you mean `timeout`?",
        ),
        (r#"{"tools": {"shell": {"allowRaw": "true"}}}"#, "`tools.shell.allowRaw`: expected true or false"),
        (r#"{"tools": {"shell": {"commands": {"a": " "}}}}"#, "the command line is empty"),
        (
            r#"{"tools": {"plugins": {"timeout": 301}}}"#,
            "`tools.plugins.timeout`: expected a number of seconds from 1 to",
        ),
        (r#"{"tools": {"db": {}}}"#, "`tools.db.url`: it is required"),
        (
            r#"{"tools": {"db": {"url": "mysql://u:hunter2@h/d"}}}"#,
            "`tools.db.url`: expected a PostgreSQL or SQLite URL",
        ),
        (r#"{"tools": {"db": "postgres://u:hunter2@h/d"}}"#, "`tools.db`: expected an object"),
        (r#"{"tools": {"fs": {"secrets": ["{a"]}}}"#, "`tools.fs.secrets`"),
        (r#"{"port": 70000}"#, "`port`: expected a whole number from 0 to 65535"),
        (r#"{"auth": {"mode": "token"}}"#, "`auth.token`: it is required in token mode"),
        (r#"{"http": {"authToken": "${NOT_SET}"}}"#, "`http.authToken`: The variable NOT_SET is not set"),
        (r#"{"root": "gone"}"#, "/app/gone does not exist"),
        (r#"{"projects": []}"#, "`projects`: it is empty"),
        ("{\"projects\": [\n{\"name\": \"a\"}]}", ":2: `projects[0]`: missing key `root`"),
        (
            "{\"projects\": [{\"name\": \"a\", \"root\": \".\"},\n{\"name\": \"a\", \"root\": \".\"}]}",
            ":2: `projects[1].name`: two projects are named `a`",
        ),
        ("{\"name\": \"a\",\n\"name\": \"b\"}", ":2: `name` is given twice"),
        ("{\"name\": \"a\"\n\"root\": \".\"}", "Expected comma"),
        ("", ":1: expected a JSON object"),
        (&"[".repeat(100_000), "better-mcp.json:1:"),
    ] {
        let message = Sandbox::with_files(&[("better-mcp.json", text)]).fail(&["run"], "better-mcp.json:");
        assert_contains(&message, expected);
        assert!(!message.contains("hunter2"), "{message}");
    }
}

#[test]
fn a_file_works_as_people_save_it() {
    let text = "\u{feff}// Ours\r\n{ \"name\": \"Café\", /* why */\r\n\"tools\": {\"fs\": {},},\r\n}\r\n";
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        let sandbox = Sandbox::new();
        sandbox.write("better-mcp.json", bytes);
        assert_eq!(info(&mut sandbox.client())["name"], "Café");
    }
}

#[test]
fn keys_switch_toolsets() {
    for (tools, enabled) in [
        (json!({}), json!(["git", "memory"])),
        (json!({"fs": {}, "git": {"enabled": false}, "memory": {"enabled": false}}), json!(["filesystem"])),
        (json!({"db": {"url": "${UNSET}"}, "shell": {}}), json!(["database", "shell", "git", "memory"])),
        (json!({"plugins": {"enabled": false}}), json!(["git", "memory"])),
    ] {
        assert_eq!(info(&mut Sandbox::with_config(json!({"tools": tools})).client())["enabledTools"], enabled);
    }
}

#[test]
fn paths_start_at_the_file_and_take_variables() {
    let config = r#"{"root": "../${CODE}", "resources": {"notes": "${NOTES:-../src}/n.md"}}"#;
    let sandbox = Sandbox::with_files(&[("etc/mine.json", config), ("etc/.env", "CODE=src"), ("src/n.md", "noted")]);
    for arguments in [&["run", "etc/mine.json"][..], &["--config", "etc/mine.json"], &["etc/mine.json"]] {
        let mut client = Client::start(&mut sandbox.command(arguments));
        assert_eq!(info(&mut client)["root"], json!(sandbox.path("src")));
        assert_eq!(client.ok("read_resource", json!({"name": "notes"}))["content"], "noted");
    }
    sandbox.fail(&["run", "--config", "etc/other.json"], "etc/other.json");
}

#[test]
fn listed_projects_inherit_and_fail_alone() {
    let sandbox = Sandbox::with_config(json!({
        "tools": {"fs": {}, "shell": {"commands": {"where": "pwd", "who": "echo top"}}},
        "projects": [
            {"name": "api", "root": "api", "tools": {"shell": {"commands": {"who": "echo api"}}}},
            {"name": "web", "root": "web", "tools": {"shell": {"enabled": false}}},
            {"name": "gone", "root": "gone"},
        ],
    }));
    sandbox.write("api/a.txt", "a");
    sandbox.write("web/w.txt", "w");
    let mut client = sandbox.client();
    assert_eq!(project_names(&mut client), ["api", "web", "gone"]);
    assert_eq!(client.ok("shell_run", json!({"command": "where"}))["stdout"], json!(sandbox.path("api")));
    assert_eq!(client.ok("shell_run", json!({"command": "who"}))["stdout"], "api");
    client.err("shell_run", json!({"command": "who", "project": "web"}), "enabled is false");
    client.err("fs_read", json!({"path": "../web/w.txt"}), "Access denied");
    client.err("project_info", json!({"project": "gone"}), "does not exist");
}

#[test]
fn only_a_config_that_spells_out_a_secret_is_hidden() {
    let db = |url: &str| json!({"tools": {"fs": {}, "db": {"url": url}}});
    for (config, hidden) in [
        (db("postgres://me:hunter2@localhost/app"), true),
        (db("postgres://localhost/app?password=hunter2"), true),
        (db("${URL:-postgres://me:hunter2@localhost/app}"), true),
        (json!({"tools": {"fs": {}}, "auth": {"token": "${TOKEN:-hunter2}"}}), true),
        (db("postgres://${USER:-me}:${PASSWORD}@localhost:5432/app"), false),
        (db("postgres://me@localhost:5432/app"), false),
    ] {
        let sandbox = Sandbox::with_config(config.clone());
        sandbox.write("mine.json", config.to_string());
        sandbox.write("member/better-mcp.json", config.to_string());
        let mut client = Client::start(&mut sandbox.command(&["run", "mine.json"]));
        for path in ["mine.json", "better-mcp.json", "member/better-mcp.json"] {
            assert_eq!(
                client.call("fs_read", json!({"path": path})).is_refused(&["is a secret file"]),
                hidden,
                "{path}: {config}"
            );
        }
    }
}

#[test]
fn no_tool_writes_a_config_or_a_plugin() {
    let sandbox = Sandbox::with_files(&[("mine.json", r#"{"tools": {"fs": {}, "plugins": {}}}"#)]);
    let mut client = Client::start(&mut sandbox.command(&["run", "mine.json"]));
    for path in ["mine.json", "better-mcp.json", "new/better-mcp.json", "plugins/a.js"] {
        client.err("fs_write", json!({"path": path, "content": "{}"}), "protected");
    }
}

#[test]
fn the_examples_load() {
    for (example, projects) in
        [("one-project", &["shop"][..]), ("monorepo", &["api", "web"]), ("locked-down", &["app"])]
    {
        let text = std::fs::read_to_string(format!("{}/config-examples/{example}.json", env!("CARGO_MANIFEST_DIR")));
        let sandbox =
            Sandbox::with_files(&[("better-mcp.json", &text.unwrap()), ("services/api/a", ""), ("src/a", "")]);
        let mut client = sandbox.client();
        assert_eq!(project_names(&mut client), projects);
        assert_eq!(info(&mut client)["enabledTools"][0], "filesystem");
    }
}
