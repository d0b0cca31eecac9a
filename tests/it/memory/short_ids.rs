//! The start of an id stands for the whole.

use serde_json::{Value, json};

use super::{add, id, refusal, sandbox};
use crate::support::{assert_contains, each};

#[test]
fn every_tool_takes_the_start_of_an_id_and_stores_the_whole() {
    let sandbox = sandbox();
    let mut client = sandbox.client();
    let project = id(&client.ok("project-create", json!({"name": "shop"})));
    let [entry, other] = ["One", "Two"].map(|title| {
        id(&client.ok("entry-create", json!({"project_id": &project[..8], "section": "plan", "title": title})))
    });
    let task =
        id(&client.ok("task-create", json!({"project_id": &project[..9], "title": "t", "sdd_entry_id": &entry[..35]})));
    let with_ids = |arguments: &str, length: usize| -> Value {
        let ids = [("PROJECT", &project), ("ENTRY", &entry), ("OTHER", &other), ("TASK", &task)];
        ids.iter().fold(arguments.to_owned(), |text, (name, id)| text.replace(name, &id[..length])).parse().unwrap()
    };
    for (tool, arguments) in [
        ("entry-update", r#"{"id": "OTHER", "parent_id": "ENTRY", "content": "Child"}"#),
        ("entry-create", r#"{"project_id": "PROJECT", "section": "plan", "title": "Three", "parent_id": "ENTRY"}"#),
        ("entry-add-decision", r#"{"entry_id": "ENTRY", "decision": "d", "rationale": "r"}"#),
        (
            "entry-add-relationship",
            r#"{"source_entry_id": "ENTRY", "target_entry_id": "OTHER", "relationship_type": "implements"}"#,
        ),
        ("task-claim", r#"{"project_id": "PROJECT", "task_id": "TASK"}"#),
        ("task-update", r#"{"id": "TASK", "note": "n"}"#),
    ] {
        client.ok(tool, with_ids(arguments, 8));
    }
    refusal(&mut client, "entry-update", with_ids(r#"{"id": "ENTRY", "parent_id": "OTHER"}"#, 8), "cycle");
    for (tool, arguments, part) in [
        ("project-get", r#"{"id": "PROJECT"}"#, format!(r#""parent_id":"{entry}""#)),
        ("entry-get", r#"{"project_id": "PROJECT", "view": "compact", "cursor": "OTHER"}"#, r#""count":1"#.into()),
        ("entry-search", r#"{"project_id": "PROJECT", "query": "child"}"#, other.clone()),
        ("entry-batch-get", r#"{"entry_ids": ["OTHER", "ENTRY", "OTHER"]}"#, r#""count":2"#.into()),
        ("entry-get-summary", r#"{"entry_id": "ENTRY"}"#, format!("implements:{other}")),
        ("entry-get-context", r#"{"entry_id": "ENTRY"}"#, r#""rationale":"r""#.into()),
        ("task-list", r#"{"project_id": "PROJECT", "sdd_entry_id": "ENTRY"}"#, task.clone()),
        ("memory-facts-get", r#"{"project_id": "PROJECT", "entry_id": "ENTRY"}"#, "decides".into()),
        ("audit-get", r#"{"project_id": "PROJECT", "entity_id": "TASK"}"#, r#""count":3"#.into()),
    ] {
        let reply = client.ok(tool, with_ids(arguments, 8));
        assert_eq!(reply, client.ok(tool, with_ids(arguments, 36)), "{tool}");
        assert_contains(&reply.to_string(), &part);
    }
    assert_eq!(client.ok("entry-delete", json!({"id": &other[..8]}))["message"], format!("Entry {other} deleted"));
    let logged = client.ok("audit-get", json!({"entity_id": &other[..8]}));
    assert_eq!(each(&logged["entries"], "action"), json!(["deleted", "updated", "created"]));
}

#[test]
fn a_start_that_is_too_short_or_a_pattern_finds_nothing() {
    let sandbox = sandbox();
    let mut client = sandbox.client();
    let entry = add(&mut client, "Kept", "");
    refusal(&mut client, "entry-delete", json!({"id": &entry[..7]}), "first 8 characters");
    for given in [format!("{entry:.7}%"), "________".into(), "********".into(), format!("{entry}0")] {
        refusal(&mut client, "entry-delete", json!({"id": given}), "not found");
    }
}
