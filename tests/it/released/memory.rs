use serde_json::{Value, json};

use super::{FIXTURE, workspace};
use crate::memory::{URL_VARIABLE, new_memory_url};
use crate::support::{HttpServer, Sandbox, assert_contains, columns, each};

/// Today's reply may have more fields than the released one, but no other value and no other number of items.
#[track_caller]
fn assert_keeps(today: &Value, released: &Value, place: &str) {
    match (today, released) {
        (Value::Object(today), Value::Object(released)) => {
            for (key, value) in released {
                let place = format!("{place}/{key}");
                assert_keeps(today.get(key).unwrap_or_else(|| panic!("{place} is gone")), value, &place);
            }
        }
        (Value::Array(today), Value::Array(released)) if today.len() == released.len() => {
            for (index, (today, released)) in today.iter().zip(released).enumerate() {
                assert_keeps(today, released, &format!("{place}/{index}"));
            }
        }
        _ => assert_eq!(today, released, "{place}"),
    }
}

#[test]
fn every_record_reads_as_it_did_in_the_release() {
    check_replies(&workspace());
}

#[test]
fn so_does_a_copy_in_postgresql() {
    let (mut sandbox, url) = (workspace(), new_memory_url());
    sandbox.succeed(&["migrate-db", "--to", &url]);
    sandbox.environment.push((URL_VARIABLE, url));
    check_replies(&sandbox);
}

fn check_replies(sandbox: &Sandbox) {
    let mut client = sandbox.client();
    let replies = std::fs::read_to_string(format!("{FIXTURE}/memory-replies.jsonl")).unwrap();
    assert_eq!(replies.lines().count(), 15);
    for line in replies.lines() {
        let (tool, arguments, mut released): (String, Value, Value) = serde_json::from_str(line).unwrap();
        // The size of the reply is no stored data.
        released.as_object_mut().unwrap().remove("metrics");
        assert_keeps(&client.ok(&tool, arguments.clone()), &released, &format!("{tool} {arguments} "));
    }
}

#[test]
fn classifications_are_kept() {
    let sandbox = workspace();
    let server = HttpServer::start(&mut sandbox.command(&["run", "--workspace"]));
    let get = |path: &str| server.json("GET", path, Value::Null).1;
    for (query, route, expected) in
        [("stock", "", json!([["old", 1]])), ("idempotency", "/entries/ENTRY", json!([["money", 0.75]]))]
    {
        let entry = get(&format!("/api/entries/search?q={query}"))["results"][0].take();
        let [project, entry] = ["project_id", "id"].map(|key| entry[key].as_str().unwrap());
        let classified = get(&format!("/api/projects/{project}{}", route.replace("ENTRY", entry)));
        assert_eq!(columns(&classified["classifications"], &["tag", "confidence"]), expected);
    }
}

#[test]
fn search_finds_present_text_and_none_that_was_replaced_or_deleted() {
    let sandbox = workspace();
    let mut client = sandbox.client();
    for (query, view, titles) in [
        ("PAY-142", "full", json!(["Checkout"])),
        ("idem diseno", "full", json!(["Idempotency keys"])),
        ("quokka", "compact", json!(["Idempotency keys"])),
        ("注文", "full", json!(["Stock"])),
        ("first draft", "full", json!([])),
        ("ghost", "full", json!([])),
    ] {
        let found = client.ok("entry-search-global", json!({"query": query, "view": view}));
        assert_eq!(each(&found["results"], "title"), titles, "{query}");
    }
}

#[test]
fn the_repository_keeps_its_project_and_old_entries_can_be_changed() {
    let sandbox = workspace();
    let mut ann = sandbox.agent("ann");
    ann.ok("entry-create", json!({"section": "plan", "title": "New"}));
    let entries = ann.ok("entry-get", json!({"section": "plan"}))["entries"].take();
    let mut titles = each(&entries, "title").as_array().unwrap().clone();
    // Their order would depend on today's date.
    titles.sort_by_key(Value::to_string);
    assert_eq!(titles, ["Checkout", "New"]);

    let old = ann.ok("entry-search", json!({"query": "PAY-142"}))["results"][0]["id"].take();
    let update = ann.call("entry-update", json!({"id": old, "content": "Narwhal", "agent": "cat"}));
    update.ok();
    assert_contains(&update.notices, "agent `bob`");
    for (query, count) in [("narwhal", 1), ("PAY-142", 0)] {
        assert_eq!(ann.ok("entry-search", json!({"query": query}))["count"], count, "{query}");
    }
}

#[test]
fn a_claim_holds_until_it_expires_and_its_agent_can_renew_it() {
    let sandbox = workspace();
    let (mut ann, mut cat) = (sandbox.agent("ann"), sandbox.agent("cat"));
    let taken: Value = (0..3).map(|_| cat.ok("task-claim", json!({}))["task"]["title"].take()).collect();
    assert_eq!(taken, json!(["Abandoned", "Waiting", null]));

    let tasks = cat.ok("task-list", json!({}))["tasks"].take();
    let held = tasks.as_array().unwrap().iter().find(|task| task["title"] == "Held").unwrap();
    cat.err("task-claim", json!({"task_id": held["id"]}), "claimed by ann until 2999");
    ann.ok("task-claim", json!({"task_id": held["id"]}));
}

#[test]
fn old_tasks_take_blockers_and_notes() {
    let sandbox = workspace();
    let mut cat = sandbox.agent("cat");
    let tasks = cat.ok("task-list", json!({}))["tasks"].take();
    let [abandoned, waiting] = ["Abandoned", "Waiting"]
        .map(|title| tasks.as_array().unwrap().iter().find(|task| task["title"] == title).unwrap());
    assert_eq!([&waiting["blocked_by"], &waiting["notes"]], [&json!([]); 2]);
    cat.ok("task-update", json!({"id": abandoned["id"], "blocked_by": [waiting["id"]]}));
    cat.ok("task-update", json!({"id": waiting["id"], "note": "First"}));
    assert_eq!(cat.ok("task-claim", json!({}))["task"]["notes"][0]["text"], "First");
}
