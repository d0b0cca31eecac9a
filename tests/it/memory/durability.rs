//! What was acknowledged stays, whatever happens to the process.

use serde_json::json;

use super::{add, database, sql};
use crate::support::Sandbox;
#[cfg(target_os = "linux")]
use crate::support::{BINARY, Client, eventually};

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

/// Runs `calls` on a server whose writes and syncs are traced. Returns one letter for each of these, in their order:
/// `w` for writing to the WAL, `s` for a sync of it that has ended, and `r` for a reply about an entry.
#[cfg(target_os = "linux")]
fn traced(sandbox: &Sandbox, calls: impl FnOnce(&mut Client)) -> String {
    let mut command = sandbox.program("strace");
    command.args(["-f", "-y", "-z", "-s400", "-o../trace", "-etrace=write,writev,sendto,pwrite64,fsync,fdatasync"]);
    let mut client = Client::start(command.args([BINARY, "run"]));
    calls(&mut client);
    client.call("entry-get", json!({"section": "the end"}));
    eventually("the trace is whole", || sandbox.read("../trace").contains("the end"));
    let letter = |line: &str| match (line.contains("memory.db-wal>"), line.contains("sync(")) {
        (true, true) => Some('s'),
        (true, false) => Some('w'),
        (false, _) => line.contains("created in plan").then_some('r'),
    };
    let mut letters: Vec<_> = sandbox.read("../trace").lines().filter_map(letter).collect();
    letters.dedup_by(|a, b| *a == 'w' && *b == 'w');
    String::from_iter(letters)
}

#[cfg(target_os = "linux")]
#[test]
fn each_reply_follows_the_sync_of_its_write() {
    let order = traced(&Sandbox::new(), |client| (0..5).for_each(|_| drop(add(client, "t", ""))));
    assert!(order.ends_with(&"wsr".repeat(5)), "{order}");
}

#[cfg(target_os = "linux")]
#[test]
fn writes_that_wait_together_share_a_sync() {
    let sandbox = Sandbox::new();
    let order = traced(&sandbox, |client| {
        add(client, "first", "");
        let outside = rusqlite::Connection::open(database(&sandbox)).unwrap();
        outside.execute_batch("BEGIN IMMEDIATE").unwrap();
        let calls = [(); 20].map(|()| client.send("entry-create", json!({"section": "plan", "title": "t"})));
        client.ok("entry-get", json!({}));
        outside.execute_batch("ROLLBACK").unwrap();
        calls.iter().for_each(|call| drop(client.receive(*call).json()));
    });
    let (_, together) = order.split_once('r').unwrap();
    assert!(together.starts_with("ws") && together.ends_with('r') && together.matches('s').count() < 20, "{order}");
}
