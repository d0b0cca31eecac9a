//! Several processes on one memory, and their deaths.

use serde_json::json;

use super::{id, rows_in, sql};
use crate::support::rounds;

#[test]
fn two_processes_that_start_at_once_each_save_ten_entries() {
    let sandbox = super::sandbox();
    let mut clients = [sandbox.client(), sandbox.client()];
    let entry = json!({"section": "plan", "title": "t"});
    let calls = clients.each_mut().map(|client| [(); 10].map(|()| client.send("entry-create", entry.clone())));
    for (client, calls) in clients.iter_mut().zip(calls) {
        calls.iter().for_each(|call| drop(client.receive(*call).json()));
    }
    for client in &mut clients {
        assert_eq!(client.ok("entry-get", json!({}))["count"], 20);
    }
    assert_eq!(rows_in(&sandbox, "projects"), 1);
}

#[test]
fn a_kill_during_writes_loses_nothing_acknowledged_and_tears_nothing() {
    let sandbox = super::sandbox();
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
    let entries = rows_in(&sandbox, "sdd_entries");
    assert_eq!(client.ok("entry-search", json!({"query": "survivor", "limit": 1}))["pagination"]["total"], entries);
    for (table, each) in [("audit_log", 1), ("entry_summaries", 1), ("memory_facts", 2)] {
        assert_eq!(rows_in(&sandbox, table), entries * each, "{table}");
    }
    if sandbox.environment.is_empty() {
        assert_eq!(sql::<String>(&sandbox, "PRAGMA integrity_check"), "ok");
    }
}

#[test]
fn a_write_that_fails_takes_none_of_those_beside_it_along() {
    let sandbox = super::sandbox();
    let mut client = sandbox.client();
    super::add(&mut client, "first", "");
    // The database itself refuses this title, after the entry's own row has been written.
    let jam = match sandbox.environment.is_empty() {
        true => {
            "CREATE TRIGGER jam BEFORE INSERT ON entry_summaries WHEN new.summary_short = 'bad'
                 BEGIN SELECT raise(FAIL, 'jam'); END"
        }
        false => "ALTER TABLE entry_summaries ADD CONSTRAINT jam CHECK (summary_short != 'bad')",
    };
    super::run_sql(&sandbox, jam);
    let titles = ["bad", "good", "good", "bad", "bad", "good"].repeat(5);
    let send = |title: &&str| client.send("entry-create", json!({"section": "plan", "title": title}));
    let calls: Vec<_> = titles.iter().map(send).collect();
    for (call, title) in calls.into_iter().zip(titles) {
        assert_eq!(client.receive(call).is_refused(&["jam"]), title == "bad");
    }
    assert_eq!(["sdd_entries", "audit_log"].map(|table| rows_in(&sandbox, table)), [16, 16]);
}
