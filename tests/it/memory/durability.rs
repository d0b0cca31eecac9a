//! What was acknowledged stays, whatever happens to the process.

use serde_json::json;

use super::{add, database, sql};
use crate::support::Sandbox;

#[test]
fn a_write_that_fails_halfway_leaves_nothing() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.client();
    add(&mut client, "first", "");
    let outside = rusqlite::Connection::open(database(&sandbox)).unwrap();
    let trigger = "CREATE TRIGGER jam BEFORE INSERT ON memory_facts BEGIN SELECT raise(FAIL, 'jammed'); END";
    outside.execute_batch(trigger).unwrap();
    client.err("entry-create", json!({"section": "plan", "title": "second"}), "jammed");
    outside.execute_batch("DROP TRIGGER jam").unwrap();
    add(&mut client, "third", "");
    assert_eq!(client.ok("entry-get", json!({}))["count"], 2);
    assert_eq!(client.ok("audit-get", json!({}))["count"], 2);
}

#[test]
fn reads_go_on_while_another_process_holds_the_write_lock() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.client();
    add(&mut client, "first", "");
    let outside = rusqlite::Connection::open(database(&sandbox)).unwrap();
    outside.execute_batch("BEGIN IMMEDIATE").unwrap();
    let waiting = client.send("entry-create", json!({"section": "plan", "title": "second"}));
    assert_eq!(client.ok("entry-get", json!({}))["count"], 1);
    outside.execute_batch("COMMIT").unwrap();
    client.receive(waiting).json();
    assert_eq!(client.ok("entry-get", json!({}))["count"], 2);
}

#[test]
fn a_database_deleted_under_the_server_is_made_again() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.client();
    add(&mut client, "old", "");
    client.ok("entry-get", json!({}));
    std::fs::remove_file(database(&sandbox)).unwrap();
    assert_eq!(client.ok("entry-get", json!({}))["count"], 0);
    add(&mut client, "new", "");
    assert_eq!(client.ok("entry-get", json!({}))["count"], 1);
    assert_eq!(sql::<String>(&sandbox, "SELECT group_concat(title) FROM sdd_entries"), "new");
}

#[cfg(debug_assertions)]
#[test]
fn a_restart_of_the_actor_loses_nothing() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.client();
    add(&mut client, "before", "");
    client.err("entry-get", json!({"agent": "panic-in-actor"}), "was restarted");
    add(&mut client, "after", "");
    assert_eq!(client.ok("entry-get", json!({}))["count"], 2);
}
