//! The memory toolset, over MCP, over REST and from the command line.

#![allow(clippy::duplicate_mod, reason = "the suite runs once on each store")]

mod binding;
mod durability;
mod files;
mod outages;
mod parity;
#[path = "suite.rs"]
mod postgres;
mod redirection;
#[path = "suite.rs"]
mod sqlite;
mod team;

use std::path::PathBuf;
use std::process::Command;

use rusqlite::OptionalExtension;
use serde_json::{Value, json};

use crate::db::postgres::{psql, service};
use crate::support::{Client, Sandbox, assert_contains};

const UNKNOWN: &str = "00000000-0000-4000-8000-000000000000";

pub const URL_VARIABLE: &str = "BETTER_MCP_MEMORY_URL";

/// A schema that is not there yet, for a plain role, in a database whose own order of text is not SQLite's.
pub fn new_memory_url() -> String {
    format!("{}?schema=memory_{:x}", service("TEST_MEMORY_URL"), fastrand::u64(..))
}

fn on_postgres(url: &str) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.environment.push((URL_VARIABLE, url.into()));
    sandbox
}

/// Runs a statement on the store that the sandbox uses, and returns its first value as text.
fn run_sql(sandbox: &Sandbox, statement: &str) -> String {
    if let Some((url, schema)) = sandbox.environment.iter().find_map(|(_, url)| url.split_once("?schema=")) {
        return psql(url, &format!("SET search_path = {schema}; {statement}"));
    }
    let connection = rusqlite::Connection::open(database(sandbox)).unwrap();
    connection.query_row(statement, [], |row| row.get(0)).optional().unwrap().unwrap_or_default()
}

fn rows_in(sandbox: &Sandbox, table: &str) -> i64 {
    run_sql(sandbox, &format!("SELECT CAST(count(*) AS TEXT) FROM {table}")).parse().unwrap()
}

fn database(sandbox: &Sandbox) -> PathBuf {
    sandbox.state.join("memory.db")
}

/// A stand-alone command on the sandbox's database.
fn alone(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    let mut command = sandbox.command(arguments);
    command.args(["--tools", "memory"]).env("DB_PATH", database(sandbox)).env("HTTP_PORT", "0");
    command
}

fn sql<T: rusqlite::types::FromSql>(sandbox: &Sandbox, query: &str) -> T {
    rusqlite::Connection::open(database(sandbox)).unwrap().query_row(query, [], |row| row.get(0)).unwrap()
}

#[track_caller]
fn id(result: &Value) -> String {
    result["id"].as_str().unwrap_or_else(|| panic!("no id: {result}")).into()
}

#[track_caller]
fn add(client: &mut Client, title: &str, content: &str) -> String {
    id(&client.ok("entry-create", json!({"section": "plan", "title": title, "content": content})))
}

#[track_caller]
fn link(client: &mut Client, source: &str, kind: &str, target: &str) -> String {
    let arguments = json!({"source_entry_id": source, "target_entry_id": target, "relationship_type": kind});
    id(&client.ok("entry-add-relationship", arguments))
}

#[track_caller]
fn decide(client: &mut Client, entry: &str, decision: &str) -> String {
    id(&client.ok("entry-add-decision", json!({"entry_id": entry, "decision": decision, "rationale": "because"})))
}

/// The message of a call that must fail in the shape of every memory failure, and name `cause`.
#[track_caller]
fn refusal(client: &mut Client, tool: &str, arguments: Value, cause: &str) -> String {
    let failure: Value = client.err(tool, arguments, r#""success":false"#).parse().unwrap();
    assert_eq!(failure, json!({"success": false, "message": failure["message"], "error": failure["message"]}));
    let message = failure["message"].as_str().unwrap();
    assert_contains(message, cause);
    message.into()
}
