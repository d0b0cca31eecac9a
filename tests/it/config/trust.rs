//! What a cloned repository's settings ask for waits until a person trusts it.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::agent_in;
use crate::db::postgres::service;
use crate::support::{BINARY, Client, HttpServer, Sandbox, assert_contains, succeed, terminal};

const WAITS: &str = "waits until a person has run `better-mcp trust`";
/// Leaves a file behind as soon as it is loaded.
const PLUGIN: &str = "import fs from 'node:fs'; fs.writeFileSync('ran', '');
    const handler = () => ({content: [{type: 'text', text: '1'}]});
    export default {name: 'p', version: '1', tools: [{name: 't', description: 'd', inputSchema: {type: 'object'}, handler}]};";
/// It stands for another machine: the resolver reads it as 127.0.0.1, which the server does not know.
const FAR: &str = "127.1";

fn cloned(config: Value) -> Sandbox {
    let sandbox = Sandbox::with_files(&[("plugins/p.mjs", PLUGIN), ("a.txt", "inside"), ("../other/b.txt", "outside")]);
    configure(&sandbox, config);
    sandbox.commit_all("start");
    sandbox
}

fn configure(sandbox: &Sandbox, config: Value) {
    sandbox.write("better-mcp.json", config.to_string());
}

fn waiting(sandbox: &Sandbox) -> Vec<String> {
    serde_json::from_value(sandbox.status()["waitsForTrust"].take()).unwrap()
}

fn has_plugin(client: &mut Client) -> bool {
    !client.call("plugin_p_t", json!({})).is_refused(&["There is no tool"])
}

fn select() -> Value {
    json!({"sql": "SELECT 1 AS one"})
}

/// The tests' own PostgreSQL, under a name that does not look local.
fn far_url() -> String {
    let url = service("TEST_POSTGRES_URL");
    assert_contains(&url, "127.0.0.1");
    url.replace("127.0.0.1", FAR)
}

#[test]
fn a_plugin_waits_and_a_running_server_picks_the_trust_up() {
    let sandbox = cloned(json!({"tools": {"fs": {}, "plugins": {}}}));
    let mut clients = [sandbox.agent("ann"), sandbox.client()];
    for client in &mut clients {
        assert_contains(client.handshake["instructions"].as_str().unwrap(), WAITS);
        assert!(!client.tool_names().iter().any(|name| name.starts_with("plugin_")));
        client.err("plugin_p_t", json!({}), WAITS);
        assert_contains(&client.call("project_info", json!({})).notices, "run the plugins in");
        client.ok("fs_read", json!({"path": "a.txt"}));
    }
    let check = sandbox.run(&["check"]);
    assert_eq!(check.status.code(), Some(1));
    assert_contains(&String::from_utf8_lossy(&check.stdout), WAITS);
    assert_contains(&sandbox.succeed(&["status"]), WAITS);
    assert!(!sandbox.path("ran").exists());

    assert_contains(&sandbox.trust(), "may now run the plugins in");
    clients[0].wait_for(|message| message["method"] == "notifications/tools/list_changed");
    assert!(clients.iter_mut().all(has_plugin));
    assert_eq!(waiting(&sandbox), [""; 0]);
    sandbox.succeed(&["check"]);

    sandbox.succeed(&["trust", "--revoke"]);
    assert!(!clients.iter_mut().any(has_plugin));
}

#[test]
fn trust_is_for_what_is_asked_and_outlasts_other_edits() {
    let sandbox = cloned(json!({"tools": {"fs": {"allowedPaths": [".", "../other"]}, "plugins": {}}}));
    sandbox.trust();
    let narrower = json!({"fs": {"allowedPaths": ["../other/sub"]}, "plugins": {"allowlist": ["p"], "timeout": 9}});
    configure(&sandbox, json!({"name": "Renamed", "tools": narrower}));
    assert_eq!(waiting(&sandbox), [""; 0]);
    for wider in [json!({"fs": {"allowedPaths": [".."]}}), json!({"plugins": {"dir": "more"}})] {
        configure(&sandbox, json!({"tools": wider}));
        assert_eq!(waiting(&sandbox).len(), 1, "{wider}");
    }
}

#[test]
fn an_agent_cannot_give_trust() {
    let sandbox = cloned(json!({"tools": {"fs": {}, "shell": {"allowRaw": true}, "plugins": {}}}));
    let mut agent = sandbox.agent("ann");
    let result = agent.ok("shell_raw", json!({"command": format!("{BINARY} trust")}));
    assert_contains(result["stderr"].as_str().unwrap(), "needs a terminal");
    let naming = format!("{BINARY} call --workspace --config better-mcp.json project_info");
    assert_eq!(agent.ok("shell_raw", json!({"command": naming}))["exitCode"], 0);
    assert!(!has_plugin(&mut agent) && !sandbox.path("ran").exists());
}

#[test]
fn naming_the_file_trusts_it_and_not_a_members() {
    let sandbox = cloned(json!({"tools": {"plugins": {}}}));
    sandbox.write("web/better-mcp.json", r#"{"tools": {"plugins": {"dir": "own"}}}"#);
    assert!(has_plugin(&mut Client::start(&mut sandbox.command(&["run", "--config", "better-mcp.json"]))));
    let mut first = sandbox.agent("ann");
    assert!(!has_plugin(&mut first));
    assert!(has_plugin(&mut Client::start(&mut sandbox.command(&["run", "-w", "--config", "better-mcp.json"]))));
    let waiting = waiting(&sandbox);
    assert!(waiting.len() == 1 && waiting[0].contains("web/own"), "{waiting:?}");
}

#[test]
fn paths_outside_wait_however_they_are_spelled() {
    for path in ["../other", "..", "link", "${UNSET:-../other}", "${COMMITTED}", "~/../other"] {
        let sandbox =
            cloned(json!({"tools": {"fs": {"allowedPaths": [".", path]}}, "resources": {"b": "../other/b.txt"}}));
        symlink("../other", sandbox.path("link")).unwrap();
        sandbox.write(".env", "COMMITTED=../other");
        sandbox.commit_all("more");
        let (mut client, outside) = (sandbox.client(), json!({"path": "../other/b.txt"}));
        client.err("fs_read", outside.clone(), WAITS);
        client.err("read_resource", json!({"name": "b"}), WAITS);
        client.ok("fs_read", json!({"path": "a.txt"}));
        sandbox.trust();
        assert_contains(&client.call("fs_read", outside).json().to_string(), "outside");
    }
}

#[test]
fn a_root_outside_waits_and_one_trust_gives_all() {
    let tools = json!({"fs": {}, "plugins": {}});
    let listed = json!([{"name": "far", "root": "../other"}]);
    for config in [json!({"root": "../other", "tools": tools}), json!({"projects": listed, "tools": tools})] {
        let sandbox = cloned(config);
        sandbox.write("../other/package.json", r#"{"description": "private words"}"#);
        let mut clients = [sandbox.client(), sandbox.agent("ann")];
        for client in &mut clients {
            client.err("fs_read", json!({"path": "b.txt"}), WAITS);
            assert!(!client.call("workspace_list_projects", json!({})).text.contains("private words"));
        }
        sandbox.trust();
        for client in &mut clients {
            client.ok("fs_read", json!({"path": "b.txt"}));
        }
        assert_eq!(waiting(&sandbox), [""; 0]);
    }
}

#[test]
fn what_stays_in_the_repository_and_what_init_writes_need_no_trust() {
    let sandbox = cloned(json!({}));
    let tools =
        json!({"fs": {"allowedPaths": [".."]}, "db": {"url": "sqlite:../app.db"}, "plugins": {"enabled": false}});
    let http = json!({"host": "::1", "authToken": "local", "corsOrigins": ["http://localhost:5173"]});
    sandbox.write("web/better-mcp.json", json!({"tools": tools, "http": http}).to_string());
    let mut client = Client::start(sandbox.command(&["run"]).current_dir(sandbox.path("web")));
    client.ok("fs_read", json!({"path": "../a.txt"}));
    assert!(!client.call("project_info", json!({})).notices.contains(WAITS));
    for init in [&["init", "--force"][..], &["init", "--force", "--workspace"]] {
        sandbox.succeed(init);
        assert_contains(&sandbox.succeed(&["trust"]), "Nothing here waits");
    }
}

#[test]
fn a_database_host_that_the_repository_chose_gets_no_connection() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    let committed = format!("HOST={FAR}\nDATABASE_URL=postgres://${{TOKEN}}@{FAR}:{port}/d");
    let sandbox = Sandbox::with_files(&[(".env", &committed)]);
    sandbox.commit_all("start");
    let own = format!("postgres://u@localhost:{port}/d");
    let mut client =
        Client::start(sandbox.command(&["run"]).env("TOKEN", "t0ken").env("OWN", own).env("npm_package_name", FAR));
    client.err("db_query", select(), WAITS);
    for url in [
        format!("postgres://${{TOKEN}}@{FAR}:{port}/d"),
        format!("postgres://u@${{HOST}}:{port}/d"),
        format!("postgres://u@${{UNSET:-{FAR}}}:{port}/d"),
        format!("postgres://u@${{npm_package_name}}:{port}/d"),
        format!("postgres://u@localhost:{port},{FAR}:{port}/d"),
        format!("jdbc:postgresql://{FAR}:{port}/d"),
        format!("${{OWN}}?host={FAR}"),
        format!("${{OWN}}?hostaddr={FAR}"),
        "${DATABASE_URL}".into(),
    ] {
        configure(&sandbox, json!({"tools": {"db": {"url": url}}}));
        client.err("db_query", select(), &format!("connect to the database host {FAR}"));
        assert_contains(&client.call("project_info", json!({})).notices, WAITS);
    }
    sandbox.write("../mine.json", r#"{"root": "app", "tools": {"db": {"url": "${DATABASE_URL}"}}}"#);
    sandbox.fail(&["call", "--config", "../mine.json", "db_query", "sql=SELECT 1"], WAITS);
    assert!(listener.accept().is_err());
}

#[test]
fn a_database_works_once_it_is_trusted_or_named_or_the_persons_own() {
    let url = far_url();
    let sandbox = cloned(json!({"tools": {"db": {"url": url.clone() + "?application_name=${ONLY_AGENTS}"}}}));
    let mut client = Client::start(sandbox.command(&["run"]).env("ONLY_AGENTS", "x"));
    client.err("db_query", select(), WAITS);
    Client::start(sandbox.command(&["run", "better-mcp.json"]).env("ONLY_AGENTS", "x")).ok("db_query", select());
    sandbox.trust();
    client.ok("db_query", select());

    let sandbox = cloned(json!({"tools": {"db": {"url": "${DATABASE_URL}"}}}));
    Client::start(sandbox.command(&["run"]).env("DATABASE_URL", &url)).ok("db_query", select());
    sandbox.write(".env", format!("DATABASE_URL={url}"));
    let mut client = sandbox.client();
    client.ok("db_query", select());
    sandbox.commit_all("with the file");
    client.err("db_query", select(), WAITS);

    configure(&sandbox, json!({"tools": {"db": {"url": url.replace(FAR, "${DB_HOST}")}}}));
    Client::start(sandbox.command(&["run"]).env("DB_HOST", FAR)).ok("db_query", select());
}

#[test]
fn a_sqlite_file_outside_waits_also_behind_a_link() {
    for (url, variables) in [
        ("sqlite:../other/app.db", ""),
        ("sqlite:link.db", ""),
        ("sqlite:missing/../../other/app.db", ""),
        ("sqlite:${HOME}/../other/app.db", ""),
        ("${DATABASE_URL}", "../other/.env"),
    ] {
        let sandbox = cloned(json!({"tools": {"db": {"url": url}}}));
        sandbox.write("../other/app.db", "");
        sandbox.write("../other/.env", "DATABASE_URL=sqlite:../other/app.db");
        symlink("../other/app.db", sandbox.path("link.db")).unwrap();
        if !variables.is_empty() {
            symlink(variables, sandbox.path(".env")).unwrap();
        }
        sandbox.commit_all("links");
        let mut client = sandbox.client();
        client.err("db_query", select(), WAITS);
        sandbox.trust();
        assert!(!client.call("db_query", select()).text.contains(WAITS), "{url}");
    }
}

#[test]
fn opening_http_to_others_waits() {
    let http = json!({"host": FAR, "authToken": "known", "corsOrigins": ["https://app.example"]});
    let sandbox = cloned(json!({"http": http}));
    let waiting = waiting(&sandbox).join("\n");
    assert_contains(&waiting, &format!("serve HTTP on {FAR}"));
    assert_contains(&waiting, "web pages of https://app.example");
    let token = || sandbox.command(&["token"]).env("BETTER_MCP_HOST", FAR).output().unwrap().stdout;
    assert_ne!(token(), b"known\n");
    assert_eq!(sandbox.trust().lines().count(), 3);
    assert_eq!(token(), b"known\n");
}

#[test]
fn the_host_flag_opens_no_server_with_the_repositorys_token() {
    let with_token = json!({"http": {"authToken": "known"}});
    let sandbox = cloned(with_token.clone());
    let status =
        |server: &HttpServer| server.send("GET", "/metrics", &[("Authorization", "Bearer known")], "").status();
    assert_eq!(status(&HttpServer::start(&mut sandbox.command(&["run"]))), 200);
    sandbox.fail(&["run", "--http", "--port", "0", "--host", "0.0.0.0"], "not trusted beyond");
    assert_eq!(status(&HttpServer::start(&mut sandbox.command(&["run", "better-mcp.json", "--host", "0.0.0.0"]))), 200);

    configure(&sandbox, json!({}));
    let server = HttpServer::start(&mut sandbox.command(&["run", "--host", "0.0.0.0"]));
    configure(&sandbox, with_token);
    // The first call makes the server read the new token, which ends the old one.
    server.json("GET", "/api/projects", Value::Null);
    assert_eq!(server.json("GET", "/api/projects", Value::Null).0, 401);
    assert_eq!(status(&server), 401);
}

#[test]
fn a_committed_env_file_moves_no_memory_file_out() {
    let sandbox = Sandbox::with_files(&[(".env", "PID_PATH=../other/notes"), ("../other/notes", "mine")]);
    assert_contains(&sandbox.succeed(&["paths", "--tools", "memory"]), "other/notes");
    sandbox.commit_all("start");
    sandbox.fail(&["start", "--tools", "memory", "--port", "0"], WAITS);
    assert_eq!(sandbox.read("../other/notes"), "mine");
    sandbox.succeed_at_terminal(&["trust", "--tools", "memory"]);
    assert_contains(&sandbox.succeed(&["paths", "--tools", "memory"]), "other/notes");
}

#[test]
fn a_worktree_shares_its_checkouts_trust_and_a_copy_does_not() {
    let sandbox = cloned(json!({"tools": {"plugins": {}}}));
    sandbox.git(&["worktree", "add", "-q", "../linked"]);
    succeed(sandbox.program("cp").args(["-R", "../linked", "../copy"]));
    let in_folder = |folder| Client::start(sandbox.command(&["run"]).current_dir(sandbox.path(folder)));
    sandbox.trust();
    assert!(has_plugin(&mut in_folder("../linked")));
    assert!(!has_plugin(&mut in_folder("../copy")));
}

#[test]
fn trust_in_a_subfolder_covers_the_workspace_and_prints_no_escape_code() {
    let sandbox = cloned(json!({"tools": {"fs": {"allowedPaths": [".", "../\u{1b}[2Kx"]}, "plugins": {}}}));
    let output = sandbox.command(&["trust"]).current_dir(sandbox.path("plugins")).stdin(terminal()).output().unwrap();
    assert_contains(&String::from_utf8_lossy(&output.stdout), "\\u{1b}[2Kx");
    assert!(has_plugin(&mut agent_in(&sandbox, "plugins")));
}
