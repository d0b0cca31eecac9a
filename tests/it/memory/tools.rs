//! The result and the errors of each tool.

use serde_json::{Value, json};

use super::{UNKNOWN, add, alone, decide, id, link, refusal};
use crate::support::{Client, each};

#[test]
fn stand_alone_mode_lists_the_twenty_tools_and_needs_a_project() {
    let sandbox = super::sandbox();
    let mut client = Client::start(&mut alone(&sandbox, &["run"]));
    let tools = client.tools();
    assert_eq!(tools.len(), 20);
    let claim = tools.iter().find(|tool| tool["name"] == "task-claim").unwrap();
    let arguments: Vec<_> = claim["inputSchema"]["properties"].as_object().unwrap().keys().collect();
    assert_eq!(arguments, ["task_id", "project_id", "ttl", "agent"]);
    for (name, required) in [
        ("entry-create", json!(["project_id", "section", "title"])),
        ("entry-get", json!(["project_id"])),
        ("entry-search", json!(["project_id", "query"])),
        ("task-create", json!(["project_id", "title"])),
        ("task-list", json!(["project_id"])),
        ("project-get", json!(["id"])),
    ] {
        assert_eq!(tools.iter().find(|tool| tool["name"] == name).unwrap()["inputSchema"]["required"], required);
    }
    for (tool, arguments) in [
        ("entry-create", json!({"section": "plan", "title": "t"})),
        ("entry-get", json!({})),
        ("project-get", json!({})),
        ("task-claim", json!({})),
    ] {
        refusal(&mut client, tool, arguments, "`project_id`");
    }
    for name in ["a", "b"] {
        let project = id(&client.ok("project-create", json!({"name": name})));
        client.ok("entry-create", json!({"project_id": project, "section": "plan", "title": name}));
    }
    assert_eq!(client.ok("audit-get", json!({}))["count"], 2);
    assert_eq!(client.ok("memory-facts-get", json!({}))["count"], 4);
}

#[test]
fn projects_entries_and_tasks_come_back_as_they_were_written() {
    let sandbox = super::sandbox();
    let mut client = sandbox.client();
    client.ok("project-create", json!({"name": "older"}));
    let created = client.ok("project-create", json!({"name": "shop", "description": "The shop"}));
    let project = id(&created);
    assert_eq!(created, json!({"success": true, "id": project, "message": "Project \"shop\" created"}));
    assert_eq!(each(&client.ok("project-list", json!({}))["projects"], "name"), json!(["shop", "older"]));

    let text = "'); DROP TABLE tasks; -- \u{0} $& \r\n é";
    let created = client
        .ok("entry-create", json!({"project_id": project, "section": "design", "title": "Keys", "content": text}));
    assert_eq!(created["message"], "Entry \"Keys\" created in design");
    let entry = id(&created);
    let created = client.ok("task-create", json!({"project_id": project, "title": "Do", "sdd_entry_id": entry}));
    assert_eq!(created["message"], "Task \"Do\" created");
    let task = id(&created);
    client.ok("task-create", json!({"project_id": project, "title": "Other", "priority": "low"}));

    let whole = client.ok("project-get", json!({"id": project}));
    let (time, task_time) = (&whole["entries"][0]["created_at"], &whole["tasks"][0]["created_at"]);
    assert_eq!(time.as_str().unwrap().len(), "2027-01-02T07:29:42.426Z".len());
    assert_eq!(
        whole["entries"],
        json!([{"id": entry, "project_id": project, "section": "design", "title": "Keys", "content": text,
            "status": "draft", "parent_id": null, "created_at": time, "updated_at": time}])
    );
    assert_eq!(
        client.ok("task-list", json!({"project_id": project, "sdd_entry_id": entry})),
        json!({"success": true, "count": 1, "tasks": [{"id": task, "project_id": project, "sdd_entry_id": entry,
            "title": "Do", "description": null, "status": "pending", "priority": "medium", "created_at": task_time,
            "updated_at": task_time, "claimed_by": null, "claim_expires_at": null, "blocked_by": [], "notes": []}]})
    );
    assert_eq!((&whole["project"]["status"], &whole["classifications"]), (&json!("active"), &json!([])));
    assert_eq!(client.ok("entry-get", json!({"project_id": project, "section": "plan"}))["count"], 0);

    let updated = client.ok("entry-update", json!({"id": entry, "content": "", "section": "plan", "status": "done"}));
    assert_eq!(updated["message"], format!("Entry {entry} updated"));
    assert_eq!(
        client.ok("entry-get", json!({"project_id": project, "section": "plan"}))["entries"][0],
        updated["entry"]
    );
    assert_eq!([&updated["entry"]["title"], &updated["entry"]["content"]], ["Keys", ""]);
    let updated = client.ok("task-update", json!({"id": task, "status": "completed"}));
    assert_eq!(updated["message"], format!("Task {task} updated to completed"));
    assert_eq!(client.ok("entry-delete", json!({"id": entry}))["message"], format!("Entry {entry} deleted"));
    assert_eq!(client.ok("entry-get", json!({"project_id": project}))["count"], 0);
}

#[test]
fn a_context_has_decisions_and_both_directions() {
    let sandbox = super::sandbox();
    let mut client = sandbox.client();
    let [a, b, c] = ["a", "b", "c"].map(|title| add(&mut client, title, ""));
    let arguments = json!({"entry_id": b, "decision": "Use X", "rationale": "Fast", "alternatives_considered": "Y"});
    assert_eq!(client.ok("entry-add-decision", arguments)["message"], "Decision \"Use X\" recorded");
    let arguments = json!({"source_entry_id": a, "target_entry_id": b, "relationship_type": "implements"});
    assert_eq!(client.ok("entry-add-relationship", arguments)["message"], "Relationship \"implements\" created");
    link(&mut client, &b, "depends_on", &c);
    link(&mut client, &b, "related_to", &b);

    let context = &client.ok("entry-get-context", json!({"entry_id": b}))["context"];
    assert_eq!(context.as_object().unwrap().keys().collect::<Vec<_>>(), ["entry", "decisions", "relationships"]);
    assert_eq!(each(&context["decisions"], "alternatives_considered"), json!(["Y"]));
    assert_eq!(each(&context["relationships"], "source_entry_id"), json!([a, b, b]));
}

#[test]
fn bad_calls_name_their_cause_and_change_nothing() {
    let sandbox = super::sandbox();
    let mut client = sandbox.client();
    let parent = add(&mut client, "parent", "");
    let child = id(&client.ok("entry-create", json!({"section": "plan", "title": "child", "parent_id": parent})));
    let other = id(&client.ok("project-create", json!({"name": "other"})));
    let foreign = id(&client.ok("entry-create", json!({"project_id": other, "section": "plan", "title": "far"})));
    let task = id(&client.ok("task-create", json!({"title": "t"})));
    let before = client.ok("audit-get", json!({}));

    let missing = |noun: &str, id: &str| format!("{noun} {id} not found");
    let (no_project, no_entry) = (missing("Project", UNKNOWN), missing("Entry", UNKNOWN));
    let relation = |source: &str, target: &str, kind: &str| json!({"source_entry_id": source, "target_entry_id": target, "relationship_type": kind});
    let cases: Vec<(&str, Value, String)> = vec![
        ("project-create", json!({"name": ""}), "`name`".into()),
        ("project-list", json!({"limit": 201}), "`limit` from 1 to 200".into()),
        ("project-list", json!({"page": 0}), "`page`".into()),
        ("project-get", json!({"id": UNKNOWN}), no_project.clone()),
        ("entry-create", json!({"section": "plan"}), "`title`".into()),
        ("entry-create", json!({"section": "notes", "title": "t"}), "`general`".into()),
        ("entry-create", json!({"section": "plan", "title": "t", "body": "x"}), "`body`".into()),
        ("entry-create", json!({"section": "plan", "title": "t", "content": "x".repeat(8_000_001)}), "8000000".into()),
        ("entry-create", json!({"section": "plan", "title": "t", "project_id": UNKNOWN}), no_project.clone()),
        ("entry-create", json!({"section": "plan", "title": "t", "parent_id": foreign}), missing("Entry", &foreign)),
        ("entry-get", json!({"project_id": UNKNOWN}), no_project.clone()),
        ("entry-get", json!({"view": "tiny"}), "`compact`".into()),
        ("entry-get", json!({"max_chars": 0}), "`max_chars`".into()),
        ("entry-search", json!({"query": "x", "project_id": UNKNOWN}), no_project.clone()),
        ("entry-search", json!({"query": "x ".repeat(6000)}), "10000".into()),
        ("entry-search-global", json!({"query": ""}), "`query`".into()),
        ("entry-batch-get", json!({"entry_ids": []}), "1 to 200".into()),
        ("entry-batch-get", json!({"entry_ids": vec![UNKNOWN; 201]}), "1 to 200".into()),
        ("entry-get-summary", json!({"entry_id": UNKNOWN, "format": "toon"}), no_entry.clone()),
        ("entry-get-context", json!({"entry_id": UNKNOWN}), no_entry.clone()),
        ("entry-update", json!({"id": UNKNOWN, "title": "t"}), no_entry.clone()),
        ("entry-update", json!({"id": parent, "title": "new", "parent_id": child}), "cycle".into()),
        ("entry-update", json!({"id": parent, "parent_id": parent}), "cycle".into()),
        ("entry-update", json!({"id": parent, "parent_id": foreign}), missing("Entry", &foreign)),
        ("entry-delete", json!({"id": UNKNOWN}), no_entry.clone()),
        ("entry-add-decision", json!({"entry_id": UNKNOWN, "decision": "d", "rationale": "r"}), no_entry.clone()),
        ("entry-add-decision", json!({"entry_id": parent, "decision": "d"}), "`rationale`".into()),
        ("entry-add-relationship", relation(UNKNOWN, &child, "implements"), missing("Source entry", UNKNOWN)),
        ("entry-add-relationship", relation(&child, UNKNOWN, "implements"), missing("Target entry", UNKNOWN)),
        ("entry-add-relationship", relation(&child, &parent, "likes"), "`supersedes`".into()),
        ("task-create", json!({"title": "t", "sdd_entry_id": foreign}), missing("Entry", &foreign)),
        ("task-list", json!({"project_id": UNKNOWN}), no_project.clone()),
        ("task-update", json!({"id": UNKNOWN, "status": "pending"}), missing("Task", UNKNOWN)),
        ("task-update", json!({"id": task, "status": "done"}), "`completed`".into()),
        ("task-claim", json!({"task_id": task, "project_id": other}), missing("Task", &task)),
        ("task-claim", json!({"ttl": 0}), "`ttl`".into()),
        ("memory-facts-get", json!({"max_items": 201}), "`max_items`".into()),
        ("audit-get", json!({"entity_type": "project"}), "`entity_type`".into()),
    ];
    for (tool, arguments, cause) in cases {
        refusal(&mut client, tool, arguments, &cause);
    }
    assert_eq!(client.ok("audit-get", json!({})), before);
    for tool in ["audit-get", "memory-facts-get"] {
        assert_eq!(client.ok(tool, json!({"project_id": UNKNOWN}))["count"], 0);
    }
    assert_eq!(client.ok("entry-update", json!({"id": child, "parent_id": ""}))["entry"]["parent_id"], Value::Null);
}

#[test]
fn every_change_is_one_audit_row_with_its_agent() {
    let sandbox = super::sandbox();
    let mut client = sandbox.client();
    let entry =
        id(&client.ok("entry-create", json!({"section": "plan", "title": "A", "content": "c", "agent": "ann"})));
    decide(&mut client, &entry, "no row");
    client.ok("entry-update", json!({"id": entry, "title": "B"}));
    let child = id(&client.ok("entry-create", json!({"section": "plan", "title": "child", "parent_id": entry})));
    let task = id(&client.ok("task-create", json!({"title": "T", "sdd_entry_id": entry})));
    client.ok("task-claim", json!({"agent": "bob"}));
    client.ok("entry-delete", json!({"id": entry}));

    let rows = &client.ok("audit-get", json!({"entity_id": entry}))["entries"];
    let state = |title| json!({"title": title, "content": "c", "section": "plan", "status": "draft"});
    let changes = [json!({"title": "B"}), json!({"old": state("A"), "new": state("B")}), state("A")];
    assert_eq!(each(rows, "changes"), json!(changes.map(|change| change.to_string())));
    assert_eq!(each(rows, "action"), json!(["deleted", "updated", "created"]));
    assert_eq!(each(rows, "agent"), json!(["test", "test", "ann"]));

    let rows = &client.ok("audit-get", json!({"entity_type": "task"}))["entries"];
    assert_eq!(each(rows, "entity_id"), json!([task, task, task]));
    assert_eq!(each(rows, "agent"), json!(["test", "bob", "test"]));
    assert_eq!(rows[2]["changes"], r#"{"title":"T","status":"pending","priority":"medium"}"#);
    assert_eq!(client.ok("audit-get", json!({"entity_id": child, "entity_type": "entry"}))["count"], 2);
    assert_eq!(each(&client.ok("entry-get", json!({}))["entries"], "parent_id"), json!([null]));
    assert_eq!(each(&client.ok("task-list", json!({}))["tasks"], "sdd_entry_id"), json!([null]));
}

#[test]
fn a_model_is_told_a_failure_once() {
    let sandbox = super::sandbox();
    let mut model = Client::start(&mut sandbox.command(&["run", "--compact"]));
    assert_eq!(model.err("entry-delete", json!({"id": UNKNOWN}), "not found"), format!("Entry {UNKNOWN} not found"));
}
