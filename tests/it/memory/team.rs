//! Memory in PostgreSQL, for servers on several machines: its schema, its clock, and finding one project.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{URL_VARIABLE, add, database, id, new_memory_url, on_postgres, refusal, rows_in};
use crate::db::postgres::{Database, psql, service};
use crate::support::{Client, HttpServer, Sandbox, assert_contains, each, rounds, succeed};

fn titles(client: &mut Client) -> Value {
    each(&client.ok("entry-get", json!({}))["entries"], "title")
}

#[test]
fn servers_that_start_at_once_make_one_schema_as_any_role_and_behind_a_pooler() {
    let shared = Database::new("");
    for url in shared.urls().repeat(rounds(1)) {
        let machines = [(); 4].map(|()| on_postgres(url));
        let mut clients = machines.each_ref().map(Sandbox::client);
        let calls = clients.each_mut().map(|client| {
            [client.send("project-list", json!({})), client.send("project-create", json!({"name": "p"}))]
        });
        for (client, calls) in clients.iter_mut().zip(calls) {
            calls.iter().for_each(|call| drop(client.receive(*call).json()));
        }
        add(&mut clients[0], "quokka", "");
        assert_eq!(clients[1].ok("entry-search-global", json!({"query": "quokka"}))["count"], 1);
        assert_eq!(shared.psql("SELECT count(*) FROM better_mcp.projects"), "5");
        assert_eq!(shared.psql("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"), "0");
        assert!(machines.iter().all(|machine| !database(machine).exists()));
        shared.psql("DROP SCHEMA better_mcp CASCADE");
    }
}

#[test]
fn a_pooler_is_left_with_no_setting_and_no_lock() {
    let shared = Database::new("");
    let sandbox = on_postgres(&shared.bouncer);
    let mut client = sandbox.client();
    for _ in 0..4 {
        add(&mut client, "t", "");
        refusal(&mut client, "entry-delete", json!({"id": super::UNKNOWN}), "not found");
        let left = "SELECT current_setting('search_path'), current_setting('statement_timeout'), count(*)
                    FROM pg_locks JOIN pg_database ON oid = database
                    WHERE locktype = 'advisory' AND datname = current_database()";
        assert_eq!(psql(&shared.bouncer, left), r#""$user", public|0|0"#);
    }
}

#[test]
fn a_role_that_cannot_create_schemas_is_told_what_to_ask_for() {
    let shared = Database::new("");
    shared.psql(&format!("ALTER DATABASE {} OWNER TO postgres", shared.name));
    let sandbox = on_postgres(&shared.plain);
    let mut client = sandbox.client();
    refusal(&mut client, "project-list", json!({}), r#"CREATE SCHEMA "better_mcp" AUTHORIZATION"#);
    shared.psql(&format!("CREATE SCHEMA better_mcp AUTHORIZATION {}", shared.name));
    add(&mut client, "first", "");
}

#[test]
fn a_newer_or_foreign_schema_is_refused_untouched_also_by_a_running_server() {
    let shared = Database::new("CREATE TABLE tasks (id int)");
    let sandbox = on_postgres(&shared.plain);
    let mut running = sandbox.client();
    add(&mut running, "first", "");
    shared.psql("INSERT INTO better_mcp._migrations (name, applied_at) VALUES ('099_future', 'later')");
    for client in [&mut running, &mut sandbox.client()] {
        refusal(client, "entry-get", json!({}), "newer version");
        refusal(client, "task-create", json!({"title": "t"}), "newer version");
    }
    sandbox.fail(&["rebuild-memory"], "newer version");
    assert_eq!(shared.psql("SELECT count(*) FROM better_mcp.audit_log"), "1");

    let foreign = on_postgres(&format!("{}?schema=public", shared.plain));
    refusal(&mut foreign.client(), "project-list", json!({}), "another program's tables");
    assert_eq!(shared.psql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"), "tasks");
}

#[test]
fn agents_on_four_servers_claim_each_task_once() {
    let url = new_memory_url();
    let machines = [(); 4].map(|()| on_postgres(&url));
    let mut clients = machines.each_ref().map(Sandbox::client);
    let project = id(&clients[0].ok("project-create", json!({"name": "queue"})));
    let tasks = 16 * rounds(12);
    for _ in 0..tasks / 16 {
        let calls = [(); 16].map(|()| clients[0].send("task-create", json!({"project_id": project, "title": "t"})));
        calls.iter().for_each(|call| drop(clients[0].receive(*call).json()));
    }
    let claim_all = |client: &mut Client| {
        let mut claimed = Vec::new();
        loop {
            let claim = |agent| json!({"project_id": project, "agent": format!("agent-{agent}")});
            let calls: Vec<_> = (0..16).map(|agent| client.send("task-claim", claim(agent))).collect();
            let tasks: Vec<_> = calls.iter().map(|call| client.receive(*call).json()["task"].take()).collect();
            claimed.extend(tasks.iter().filter(|task| !task.is_null()).map(id));
            if tasks.contains(&Value::Null) {
                return claimed;
            }
        }
    };
    let claimed = std::thread::scope(|scope| {
        clients.each_mut().map(|client| scope.spawn(|| claim_all(client))).map(|claims| claims.join().unwrap()).concat()
    });
    assert_eq!([claimed.len(), HashSet::<&String>::from_iter(&claimed).len()], [tasks, tasks]);
    assert_eq!(rows_in(&machines[0], "audit_log"), 2 * tasks as i64);
}

#[cfg(target_os = "linux")]
#[test]
fn claims_and_times_go_by_the_database_s_clock() {
    let sandbox = on_postgres(&new_memory_url());
    let with_clock = |offset: &str| {
        let mut command = sandbox.program("faketime");
        command.args(["--exclude-monotonic", "-f", offset, crate::support::BINARY, "run"]);
        Client::start(&mut command)
    };
    let (mut behind, mut ahead) = (with_clock("-3d"), with_clock("+3d"));
    behind.ok("task-create", json!({"title": "t"}));
    let task = behind.ok("task-claim", json!({"agent": "behind", "ttl": 3600}))["task"].take();
    assert_eq!(ahead.ok("task-claim", json!({"agent": "ahead"}))["task"], Value::Null);
    let [created, expires] = ["created_at", "claim_expires_at"].map(|key| task[key].as_str().unwrap());
    let is_near = format!("SELECT '{created}' BETWEEN now() - interval '1h' AND now() AND '{expires}' > now()");
    assert_eq!(psql(&service("TEST_MEMORY_URL"), &is_near), "t");
}

#[test]
fn clones_of_one_repository_find_one_project_and_other_repositories_do_not() {
    let url = new_memory_url();
    let first = on_postgres(&url);
    first.commit_all("first");
    first.commit_all("second");
    add(&mut first.client(), "before there was a remote", "");
    let source = format!("file://{}", first.root.display());
    // Each is a machine of its own. The remotes are only named, and nothing is fetched from them.
    let clone = |options: &[&str], remote: Option<&str>| {
        let machine = on_postgres(&url);
        machine.git(&[&["clone", "-q"], options, &[&source, "."]].concat());
        remote.inspect(|remote| drop(machine.git(&["remote", "set-url", "origin", remote])));
        machine
    };
    assert_eq!(titles(&mut clone(&["--depth=1"], None).client()), json!(["before there was a remote"]));
    add(&mut clone(&[], Some("git@git.invalid:team/app.git")).client(), "from a laptop", "");
    let in_ci = clone(&["--depth=1"], Some("https://ci:hunter2hunter2@git.invalid/Team/app"));
    add(&mut in_ci.client(), "from CI", "");
    assert_eq!(titles(&mut first.client()), json!(["before there was a remote", "from a laptop", "from CI"]));
    let (server, schema) = url.split_once("?schema=").unwrap();
    assert!(!psql(server, &format!("TABLE {schema}.workspace_bindings")).contains("hunter2"));

    // Another repository at the very same path, as `/workspace` is in every container.
    std::fs::rename(&first.root, first.base.join("away")).unwrap();
    first.write("other", "");
    first.commit_all("unrelated");
    first.git(&["remote", "add", "origin", "git@git.invalid:team/other.git"]);
    assert_eq!(titles(&mut first.client()), json!([]));
}

#[test]
fn project_info_check_and_rest_see_it_and_no_reply_shows_its_password() {
    let url = new_memory_url();
    let sandbox = Sandbox::with_config(json!({"tools": {"shell": {"allowRaw": true}, "memory": {"url": "${TEAM}"}}}));
    refusal(&mut sandbox.client(), "entry-get", json!({}), "TEAM is not set");
    sandbox.fail(&["check"], "1 check failed");
    let mut withheld = Client::start(sandbox.command(&["run"]).env("TEAM", ""));
    refusal(&mut withheld, "task-create", json!({"title": "t"}), "must be a PostgreSQL URL");

    sandbox.write(".env", format!("TEAM={url}"));
    let mut client = sandbox.client();
    add(&mut client, "plan", "");
    assert_eq!(client.ok("project_info", json!({}))["memory"]["entries"], 1);
    assert_contains(&sandbox.succeed(&["check"]), "connected to PostgreSQL at 127.0.0.1:");
    let server = HttpServer::start(&mut sandbox.command(&["run", "--workspace"]));
    assert_eq!(server.json("GET", "/api/entries/search?q=plan", Value::Null).1["count"], 1);
    assert_contains(&client.printed("cat .env"), "team:***@");
    assert!(!database(&sandbox).exists());
}

#[test]
fn stand_alone_memory_takes_the_url_from_its_env_file() {
    let (sandbox, url) = (Sandbox::new(), new_memory_url());
    sandbox.write(".env", format!("{URL_VARIABLE}={url}"));
    Client::start(&mut super::alone(&sandbox, &["run"])).ok("project-create", json!({"name": "p"}));
    assert_eq!(rows_in(&on_postgres(&url), "projects"), 1);
    assert!(!database(&sandbox).exists());
}

#[test]
fn a_secret_reaches_no_other_machine_by_a_write_or_a_copy() {
    const SECRET: &str = "supersecretvalue12345";
    let (mut sandbox, url) = (Sandbox::new(), new_memory_url());
    sandbox.write(".env", format!("API_KEY={SECRET}"));
    let text = format!("key is {SECRET}");
    let write = |client: &mut Client| {
        let task = id(&client.ok("task-create", json!({"title": text})));
        client.ok("task-update", json!({"id": task, "note": text}));
        let reply = client.call("entry-create", json!({"section": "plan", "title": "t", "content": text}));
        super::decide(client, &id(&reply.json()), &text);
        reply.notices
    };
    assert!(!write(&mut sandbox.client()).contains("saved as"));
    assert_contains(&sandbox.succeed(&["migrate-db", "--to", &url]), "1 entry and 1 task.\nSecret values were copied");
    assert_eq!(super::sql::<String>(&sandbox, "SELECT content FROM sdd_entries"), text);
    sandbox.environment.push((URL_VARIABLE, url.clone()));
    assert_contains(&write(&mut sandbox.client()), "saved as `***`");

    let (server, schema) = url.split_once("?schema=").unwrap();
    let mut dump = sandbox.program(format!("{}/pg_dump", service("TEST_POSTGRES_BIN")));
    assert!(!succeed(dump.args(["--schema", schema, server])).contains(SECRET));
    let found = on_postgres(&url).client().ok("entry-search-global", json!({"query": "key"}));
    assert_eq!(each(&found["results"], "content"), json!(["key is ***", "key is ***"]));
}
