//! `db_state`, which only a person's connection can call.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use base::VERSION;
use base::origin::Origin;
use serde_json::{Value, json};

use super::postgres::{Database, PASSWORD};
use crate::support::{Sandbox, assert_contains};

fn state(sandbox: &Sandbox) -> Value {
    let folder = std::fs::read_dir(sandbox.state.join("workspaces")).unwrap().next().unwrap().unwrap().path();
    let mut socket = UnixStream::connect(folder.join("server.sock")).unwrap();
    let call = json!({"origin": Origin::default(), "audience": "Person", "tool": "db_state", "arguments": {}});
    writeln!(socket, "{}", json!({"version": VERSION, "purpose": {"Call": call}})).unwrap();
    let answer: Value = BufReader::new(socket).lines().next().unwrap().unwrap().parse().unwrap();
    let text = answer["Done"]["blocks"][0]["Text"].as_str().unwrap_or_else(|| panic!("{answer}"));
    assert!(!text.contains(PASSWORD));
    text.parse::<Value>().unwrap()["databases"][0].take()
}

#[test]
fn it_shows_the_pool_and_the_last_failure_without_connecting() {
    let database = Database::new("");
    let sandbox = Sandbox::with_config(json!({"tools": {"db": {"url": "${DATABASE_URL}"}}}));
    sandbox.write(".env", format!("DATABASE_URL={}_missing", database.plain));
    let mut agent = sandbox.agent("ann");
    assert_eq!(json!([state(&sandbox)["kind"], state(&sandbox)["connected"]]), json!([null, false]));

    agent.err("db_query", json!({"sql": "SELECT 1"}), "does not exist (SQLSTATE 3D000)");
    assert_contains(state(&sandbox)["lastError"].as_str().unwrap(), "does not exist");

    sandbox.write(".env", format!("DATABASE_URL={}", database.plain));
    agent.err("db_query", json!({"sql": "SELECT 1 / 0"}), "division by zero");
    let now = state(&sandbox);
    let seen = json!([now["kind"], now["connected"], now["inUse"], now["idle"], now["lastError"]]);
    assert_eq!(seen, json!(["postgres", true, 0, 1, null]));
}
