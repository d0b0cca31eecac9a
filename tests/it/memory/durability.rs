//! What was acknowledged stays, whatever happens to the process.

use serde_json::json;

use super::{add, database, id, sql};
use crate::support::{Sandbox, rounds};

#[test]
fn two_processes_that_start_at_once_each_save_ten_entries() {
    let sandbox = Sandbox::new();
    let mut clients = [sandbox.client(), sandbox.client()];
    let entry = json!({"section": "plan", "title": "t"});
    let calls = clients.each_mut().map(|client| [(); 10].map(|()| client.send("entry-create", entry.clone())));
    for (client, calls) in clients.iter_mut().zip(calls) {
        calls.iter().for_each(|call| drop(client.receive(*call).json()));
    }
    for client in &mut clients {
        assert_eq!(client.ok("entry-get", json!({}))["count"], 20);
    }
    assert_eq!(sql::<i64>(&sandbox, "SELECT count(*) FROM projects"), 1);
}

#[test]
fn a_kill_during_writes_loses_nothing_acknowledged_and_tears_nothing() {
    let sandbox = Sandbox::new();
    let (mut random, mut acknowledged) = (fastrand::Rng::with_seed(9), Vec::new());
    for _ in 0..rounds(12) {
        let mut client = sandbox.client();
        let entry = json!({"section": "plan", "title": "survivor", "content": "words ".repeat(random.usize(..3000))});
        let calls = [(); 40].map(|()| client.send("entry-create", entry.clone()));
        acknowledged.extend(calls[..random.usize(..20)].iter().map(|call| id(&client.receive(*call).json())));
        client.process.kill().unwrap();
    }
    let mut client = sandbox.client();
    for ids in acknowledged.chunks(50) {
        assert_eq!(client.ok("entry-batch-get", json!({"entry_ids": ids}))["count"], ids.len());
    }
    let entries: i64 = sql(&sandbox, "SELECT count(*) FROM sdd_entries");
    assert_eq!(client.ok("entry-search", json!({"query": "survivor", "limit": 1}))["pagination"]["total"], entries);
    for (table, each) in [("audit_log", 1), ("entry_summaries", 1), ("memory_facts", 2)] {
        assert_eq!(sql::<i64>(&sandbox, &format!("SELECT count(*) FROM {table}")), entries * each, "{table}");
    }
    assert_eq!(sql::<String>(&sandbox, "PRAGMA integrity_check"), "ok");
}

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
