//! The memory as the dashboard reads it.

use serde_json::{Value, json};

use super::{add, decide, id, link, run_sql};
use crate::support::{as_person, columns, each};

#[test]
fn the_board_has_every_task_in_the_column_of_its_present_status() {
    let sandbox = super::sandbox();
    let mut ann = sandbox.agent("ann");
    let board = |pages: Value| as_person(&sandbox, "memory_board", json!({"pages": pages}))["columns"].take();
    assert_eq!(each(&board(json!({})), "cards"), json!([[], [], [], []]));

    let tasks =
        Vec::from_iter((0..24).map(|number| id(&ann.ok("task-create", json!({"title": format!("t{number}")})))));
    let urgent = id(&ann.ok("task-create", json!({"title": "urgent", "priority": "high", "blocked_by": [tasks[0]]})));
    ann.ok("task-claim", json!({"task_id": tasks[0]}));
    ann.ok("task-update", json!({"id": tasks[1], "status": "completed"}));
    ann.ok("task-update", json!({"id": tasks[2], "status": "cancelled"}));
    ann.ok("task-claim", json!({"task_id": tasks[23]}));
    run_sql(&sandbox, "UPDATE tasks SET claim_expires_at = '2001-01-01T00:00:00.000Z' WHERE title = 't23'");

    let first = board(json!({}))[0].take();
    assert_eq!(json!([first["cards"][0]["title"], first["cards"][0]["waits"]]), json!(["urgent", true]));
    assert_eq!(first["pagination"]["total"], 22);
    let later = board(json!({"pending": 2}));
    let cards = Value::from_iter((0..4).map(|column| columns(&later[column]["cards"], &["title", "claimed_by"])));
    assert_eq!(cards, json!([[["t22", null], ["t23", null]], [["t0", "ann"]], [["t1", null]], [["t2", null]]]));

    sandbox.agent("bob").ok("task-update", json!({"id": urgent, "note": "Half done"}));
    let opened = as_person(&sandbox, "memory_task", json!({"id": urgent}));
    assert_eq!([&opened["created_by"], &opened["updated_by"], &opened["awaited"][0]["title"]], ["ann", "bob", "t0"]);
}

#[test]
fn entries_come_with_their_authors_and_the_titles_of_their_links() {
    let sandbox = super::sandbox();
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    let (plan, design) = (add(&mut ann, "Plan", "refunds"), add(&mut bob, "Design", "keys"));
    link(&mut bob, &design, "implements", &plan);
    decide(&mut bob, &design, "Prefer wombats");
    ann.ok("task-create", json!({"title": "Build", "sdd_entry_id": design}));
    bob.ok("entry-update", json!({"id": plan, "status": "done"}));

    let browse = |query: &str| as_person(&sandbox, "memory_entries", json!({"query": query}));
    let listed = columns(&browse(" ")["entries"], &["title", "created_by", "updated_by"]);
    assert_eq!(listed, json!([["Plan", "ann", "bob"], ["Design", "bob", null]]));
    assert_eq!(each(&browse("wombat")["entries"], "title"), json!(["Design"]));
    assert_eq!(each(&browse("refunds platypus")["related"], "title"), json!(["Plan"]));

    let opened = as_person(&sandbox, "memory_entry", json!({"id": design}));
    assert_eq!(each(&opened["linked"], "title"), json!(["Design", "Plan"]));
    assert_eq!([&opened["decisions"][0]["decision"], &opened["tasks"][0]["title"]], ["Prefer wombats", "Build"]);
}
