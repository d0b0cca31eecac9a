//! `entry-update` over content that another agent has changed.

use serde_json::{Value, json};

use super::{add, refusal, sandbox};
use crate::support::{Client, assert_contains};

/// The notices of an update that must pass.
#[track_caller]
fn write(client: &mut Client, entry: &str, content: &str) -> String {
    let reply = client.call("entry-update", json!({"id": entry, "content": content}));
    reply.ok();
    reply.notices
}

#[track_caller]
fn is_refused(client: &mut Client, entry: &str, missed: &str) -> String {
    refusal(client, "entry-update", json!({"id": entry, "content": "Stale", "title": "Stale"}), missed)
}

fn read(client: &mut Client, entry: &str) -> Value {
    client.ok("entry-get-context", json!({"entry_id": entry}))["context"]["entry"].take()
}

#[test]
fn each_way_of_reading_counts_on_any_server() {
    let sandbox = sandbox();
    let (mut ann, mut bob) = (sandbox.client(), sandbox.client());
    for (number, (tool, arguments)) in [
        ("entry-get", r#"{}"#),
        ("entry-get", r#"{"view": "compact", "format": "toon-d"}"#),
        ("entry-search", r#"{"query": "plan"}"#),
        ("entry-search-global", r#"{"query": "what is the plan"}"#),
        ("entry-batch-get", r#"{"entry_ids": ["ID"]}"#),
        ("entry-get-summary", r#"{"entry_id": "ID"}"#),
        ("entry-get-context", r#"{"entry_id": "ID"}"#),
        ("project-get", r#"{}"#),
    ]
    .into_iter()
    .enumerate()
    {
        let entry = add(&mut bob, "Plan", "First");
        let look = |ann: &mut Client| ann.call(tool, arguments.replace("ID", &entry).parse().unwrap()).ok().len();
        look(&mut ann);
        write(&mut bob, &entry, &format!("Second {number}"));
        is_refused(&mut ann, &entry, &format!("It now reads:\nSecond {number}"));
        write(&mut bob, &entry, "Third");
        look(&mut ann);
        assert_eq!(write(&mut ann, &entry, "Merged"), "", "{tool}");
        bob.ok("entry-delete", json!({"id": entry}));
    }
}

#[test]
fn the_refusal_shows_what_was_missed_so_that_the_next_try_passes() {
    let sandbox = sandbox();
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    let steps: String = (0..100).map(|step| format!("Step {step}\n")).collect();
    let entry = add(&mut ann, "Plan", &steps);
    write(&mut bob, &entry, &steps.replace("Step 50", "Step fifty"));
    sandbox.kill_server();
    let mut ann = sandbox.agent("ann");
    ann.ok("entry-update", json!({"id": entry, "status": "review"}));
    let message = is_refused(&mut ann, &entry, "-Step 50\n+Step fifty\n");
    assert!(message.starts_with("Agent `bob` changed") && !message.contains("Step 10"), "{message}");
    assert_eq!(read(&mut sandbox.client(), &entry)["title"], "Plan");
    assert_eq!(write(&mut ann, &entry, "Merged"), "");
}

#[test]
fn nothing_is_refused_where_nothing_would_be_lost() {
    let sandbox = sandbox();
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    let entry = add(&mut ann, "Plan", "One");
    bob.ok("entry-update", json!({"id": entry, "title": "Our plan", "content": "One"}));
    assert_eq!([write(&mut ann, &entry, "Two"), write(&mut ann, &entry, "Three")], ["", ""]);
    for (bobs, anns) in [(&["Other", "Three"][..], "Four"), (&["Five"], "Five"), (&["Five, six"], "Five, six, seven")] {
        read(&mut bob, &entry);
        bobs.iter().for_each(|content| assert_eq!(write(&mut bob, &entry, content), ""));
        assert_eq!(write(&mut ann, &entry, anns), "");
    }
    read(&mut bob, &entry);
    write(&mut bob, &entry, "Five");
    refusal(&mut ann, "entry-update", json!({"id": entry, "content": "Five, six, seven, eight"}), "reads:\nFive");
    assert_contains(&write(&mut sandbox.agent("cy"), &entry, "Never read"), "agent `bob`");
}

#[test]
fn a_summary_or_a_cut_refusal_does_not_stand_for_the_whole() {
    let sandbox = sandbox();
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    let entry = add(&mut ann, "Plan", "Short");
    write(&mut bob, &entry, &"Long. ".repeat(7000));
    ann.ok("entry-get-summary", json!({"entry_id": entry}));
    is_refused(&mut ann, &entry, "entry-get-context");
    let offset = ann.ok("entry-get-context", json!({"entry_id": entry}))["next_offset"].take();
    is_refused(&mut ann, &entry, "entry-get-context");
    ann.ok("entry-get-context", json!({"entry_id": entry, "offset": offset}));
    assert_eq!(write(&mut ann, &entry, "Merged"), "");
}

#[test]
fn of_two_servers_that_update_at_once_one_is_refused() {
    let sandbox = sandbox();
    let (mut ann, mut bob) = (sandbox.client(), sandbox.client());
    for _ in 0..10 {
        let entry = add(&mut ann, "Plan", "Ours");
        read(&mut bob, &entry);
        let first = ann.send("entry-update", json!({"id": entry, "content": "Ann's"}));
        let second = bob.send("entry-update", json!({"id": entry, "content": "Bob's"}));
        assert_ne!(ann.receive(first).is_refused(&["Bob's"]), bob.receive(second).is_refused(&["Ann's"]));
    }
}
