//! `task-claim`: no task is done twice, and none is dropped.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{id, refusal};
use crate::support::{assert_contains, each, eventually};

#[test]
fn the_most_urgent_oldest_task_is_taken_first() {
    let sandbox = super::sandbox();
    let mut client = sandbox.client();
    for (title, priority) in [("e", "low"), ("b", "high"), ("d", "medium"), ("c", "high"), ("a", "critical")] {
        client.ok("task-create", json!({"title": title, "priority": priority}));
    }
    let taken: Value = (0..6).map(|_| client.ok("task-claim", json!({}))["task"].take()).collect();
    assert_eq!(each(&taken, "title"), json!(["a", "b", "c", "d", "e", null]));
    assert_eq!([&taken[0]["status"], &taken[0]["claimed_by"]], ["in_progress", "test"]);
}

#[test]
fn only_the_holder_renews_even_among_namesakes() {
    let sandbox = super::sandbox();
    let (mut holder, mut namesake) = (sandbox.client(), sandbox.client());
    let task = id(&holder.ok("task-create", json!({"title": "t"})));
    let first = holder.ok("task-claim", json!({"task_id": task}));
    refusal(&mut namesake, "task-claim", json!({"task_id": task}), "claimed by test until");
    let renewed = holder.ok("task-claim", json!({"task_id": task, "ttl": u64::MAX}));
    assert!(renewed["task"]["claim_expires_at"].as_str() > first["task"]["claim_expires_at"].as_str());

    holder.ok("task-update", json!({"id": task, "status": "pending"}));
    namesake.ok("task-claim", json!({"task_id": task, "agent": "ann"}));
    holder.ok("task-claim", json!({"task_id": task, "agent": "ann"}));
    for status in ["completed", "cancelled"] {
        holder.ok("task-update", json!({"id": task, "status": status}));
        assert_eq!(holder.ok("task-list", json!({}))["tasks"][0]["claimed_by"], Value::Null);
        refusal(&mut holder, "task-claim", json!({"task_id": task}), status);
    }
}

#[test]
fn an_expired_claim_frees_its_task() {
    let sandbox = super::sandbox();
    let mut client = sandbox.client();
    let task = id(&client.ok("task-create", json!({"title": "t"})));
    client.ok("task-claim", json!({"ttl": 1, "agent": "ann"}));
    eventually("the claim expires", || client.ok("task-list", json!({}))["tasks"][0]["status"] == "pending");
    let shown = &client.ok("project-get", json!({}))["tasks"][0];
    assert_eq!([&shown["claimed_by"], &shown["claim_expires_at"]], [&Value::Null; 2]);
    assert_eq!(client.ok("project-get", json!({"view": "compact"}))["tasks"][0]["status"], "pending");
    assert_eq!(id(&client.ok("task-claim", json!({"agent": "bob"}))["task"]), task);
}

#[test]
fn sixteen_agents_in_four_processes_claim_each_of_500_tasks_once() {
    let sandbox = super::sandbox();
    let mut client = sandbox.client();
    let tasks: HashSet<_> = (0..500).map(|n| id(&client.ok("task-create", json!({"title": n.to_string()})))).collect();
    let work = |process: usize| {
        let (mut client, mut claimed) = (sandbox.client(), Vec::new());
        loop {
            let agents = [0, 1, 2, 3].map(|n| json!({"agent": format!("agent-{process}-{n}")}));
            let calls = agents.map(|agent| client.send("task-claim", agent));
            let round = calls.map(|call| client.receive(call).json()["task"].take());
            claimed.extend(round.iter().filter(|task| !task.is_null()).map(id));
            if round.contains(&Value::Null) {
                return claimed;
            }
        }
    };
    let claimed = std::thread::scope(|scope| {
        [0, 1, 2, 3].map(|process| scope.spawn(move || work(process))).map(|worker| worker.join().unwrap()).concat()
    });
    assert_eq!(claimed.len(), 500);
    assert_eq!(HashSet::from_iter(claimed), tasks);
}

#[test]
fn updating_a_task_that_another_holds_names_the_holder() {
    let sandbox = super::sandbox();
    let mut client = sandbox.client();
    let task = id(&client.ok("task-create", json!({"title": "t"})));
    let mut notices_for = |agent| {
        client.ok("task-claim", json!({"task_id": task, "agent": "ann"}));
        client.call("task-update", json!({"id": task, "status": "pending", "agent": agent})).notices
    };
    assert_eq!(notices_for("ann"), "");
    assert_contains(&notices_for("bob"), "claimed by ann");
}
