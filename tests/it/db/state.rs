//! What a person is told of a database: `db_state` and `db_check`.

use serde_json::{Value, json};

use super::postgres::{Database, OwnServer, PASSWORD};
use crate::support::{Client, Sandbox, as_person, assert_contains, signal};

fn project(url: &str) -> Sandbox {
    Sandbox::with_config(json!({"tools": {"db": {"url": url, "timeout": 3}}}))
}

fn state(sandbox: &Sandbox) -> Value {
    let state = as_person(sandbox, "db_state", json!({}))["databases"][0].take();
    assert!(!state.to_string().contains(PASSWORD));
    state
}

fn checked(sandbox: &Sandbox) -> Value {
    as_person(sandbox, "db_check", json!({"projects": [state(sandbox)["project"]]}));
    state(sandbox)
}

#[track_caller]
fn assert_failed(state: &Value, cause: &str) {
    assert_contains(state["failure"].as_str().unwrap_or_default(), cause);
    assert!(state["triedAt"].is_string(), "{state}");
}

#[test]
fn it_shows_the_pool_and_the_last_failure_without_connecting() {
    let database = Database::new("");
    let sandbox = project("${DATABASE_URL}");
    let mut agent = sandbox.agent("ann");
    assert_eq!(json!([state(&sandbox)["kind"], state(&sandbox)["triedAt"]]), json!([null, null]));
    agent.err("db_query", json!({"sql": "SELECT 1"}), "DATABASE_URL");
    assert_failed(&state(&sandbox), "DATABASE_URL");

    sandbox.write(".env", format!("DATABASE_URL={}_missing", database.plain));
    agent.err("db_query", json!({"sql": "SELECT 1"}), "does not exist (SQLSTATE 3D000)");
    agent.err("db_query", json!({"sql": "-- nothing"}), "holds no statement");
    assert_failed(&state(&sandbox), "does not exist");

    sandbox.write(".env", format!("DATABASE_URL={}", database.plain));
    agent.err("db_query", json!({"sql": "SELECT 1 / 0"}), "division by zero");
    let now = state(&sandbox);
    assert_eq!(json!([now["kind"], now["inUse"], now["idle"], now["failure"]]), json!(["postgres", 0, 1, null]));
}

#[test]
fn a_check_finds_a_hung_server_and_keeps_no_connection() {
    let server = OwnServer::new(&[]);
    let sandbox = project(&server.url);
    let _agent = sandbox.agent("ann");
    let pid_file = std::fs::read_to_string(server.folder.path().join("data/postmaster.pid")).unwrap();
    let postmaster = pid_file.lines().next().unwrap().parse().unwrap();
    signal(postmaster, "STOP");
    let hung = checked(&sandbox);
    signal(postmaster, "CONT");
    assert_failed(&hung, "timed out");
    let now = checked(&sandbox);
    assert_eq!(json!([now["failure"], now["idle"], now["triedAt"].is_string()]), json!([null, 0, true]));
}

#[test]
fn a_check_uses_the_agents_environment_and_finds_damage_that_no_query_has_met() {
    let sandbox = project("${DATABASE_URL}");
    let rows = "CREATE TABLE t (x); WITH n (i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT 9000) INSERT INTO t SELECT i FROM n";
    rusqlite::Connection::open(sandbox.path("app.db")).unwrap().execute_batch(rows).unwrap();
    let _first = sandbox.agent("ann");
    assert_failed(&checked(&sandbox), "the server's own environment");

    let mut agent = Client::start(sandbox.command(&["run", "--workspace"]).env("DATABASE_URL", "sqlite:app.db"));
    agent.ok("db_query", json!({"sql": "SELECT 1"}));
    assert_eq!(checked(&sandbox)["failure"], Value::Null);
    let mut bytes = std::fs::read(sandbox.path("app.db")).unwrap();
    bytes[5 * 4096..6 * 4096].fill(0xff);
    sandbox.write("app.db", bytes);
    assert_failed(&checked(&sandbox), "damaged");
    sandbox.write("app.db", "This is no database.".repeat(100));
    assert_failed(&checked(&sandbox), "not a database");
}
