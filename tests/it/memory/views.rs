//! Pages, budgets and formats.

use serde_json::{Value, json};

use super::{UNKNOWN, add, decide, id, link};
use crate::support::{Client, assert_contains, each, merged};

/// About 2 KB of varied words.
fn body(random: &mut fastrand::Rng) -> String {
    let words: Vec<_> = "payment retry the idempotency key is stored with each request before capture and a worker \
        reconciles ledger rows against provider webhooks so that duplicate charges are refunded within minutes"
        .split(' ')
        .collect();
    (0..300).map(|_| *random.choice(&words).unwrap()).collect::<Vec<_>>().join(" ")
}

fn add_many(client: &mut Client, count: usize) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(5);
    (0..count).map(|n| add(client, &format!("Design of payment step {n}"), &body(&mut random))).collect()
}

#[test]
fn budgets_apply_after_paging() {
    let sandbox = super::sandbox();
    let mut client = sandbox.client();
    let ids: Vec<_> = (0..5).map(|n| add(&mut client, &format!("é{n}"), "")).collect();
    // Title, short summary and dense summary, with no keywords.
    let size = 2 + 2 + "sec:plan\nst:draft\ntitle:".len() + 2;
    let cases: [(Value, &[usize], bool); 11] = [
        (json!({}), &[0, 1, 2, 3, 4], false),
        (json!({"max_items": 2}), &[0, 1], true),
        (json!({"max_items": 5}), &[0, 1, 2, 3, 4], false),
        (json!({"cursor": ids[1], "max_items": "2"}), &[2, 3], true),
        (json!({"cursor": ids[4]}), &[], false),
        (json!({"cursor": UNKNOWN, "max_items": 1}), &[0], true),
        (json!({"max_chars": 1}), &[0], true),
        (json!({"max_chars": 3 * size}), &[0, 1, 2], true),
        (json!({"max_chars": 3 * size - 1}), &[0, 1], true),
        (json!({"limit": 2, "page": 2, "cursor": ids[2]}), &[3], false),
        (json!({"limit": 2, "page": 2, "cursor": ids[0], "max_items": 1}), &[2], true),
    ];
    for (arguments, kept, truncated) in cases {
        for (tool, key, more) in
            [("entry-get", "entries", json!({})), ("entry-search", "results", json!({"query": "e"}))]
        {
            let result = client.ok(tool, merged(merged(json!({"view": "summary"}), more), arguments.clone()));
            let kept: Vec<_> = kept.iter().map(|n| &ids[*n]).collect();
            assert_eq!(each(&result[key], "id"), json!(kept), "{tool} {arguments}");
            let expected = json!([kept.len(), truncated, kept.last().filter(|_| truncated)]);
            assert_eq!(json!([result["count"], result["truncated"], result["next_cursor"]]), expected);
        }
    }
    let full = client.ok("entry-get", json!({"max_items": 1}));
    assert_eq!(full.as_object().unwrap().keys().collect::<Vec<_>>(), ["success", "count", "entries"]);
    for (page, count) in [(1, 5), (2, 0), (u64::MAX, 0)] {
        let result = client.ok("entry-get", json!({"page": page}));
        assert_eq!(result["count"], count);
        assert_eq!(result["pagination"], json!({"page": page, "limit": 50, "total": 5, "totalPages": 1}));
    }
    let batch = client.ok("entry-batch-get", json!({"entry_ids": [ids[3], UNKNOWN, ids[0], ids[3]]}));
    assert_eq!(each(&batch["entries"], "id"), json!([ids[3], ids[0]]));
    let project = client.ok("project-get", json!({"view": "compact", "entry_limit": 2, "task_limit": 900}));
    assert_eq!(each(&project["entries"], "id"), json!(ids[..2]));
}

#[test]
fn metrics_measure_the_result_without_themselves() {
    let sandbox = super::sandbox();
    let mut client = sandbox.client();
    let entry = add(&mut client, "Diseño 在庫", "text");
    for (tool, arguments) in [
        ("entry-get", json!({"view": "compact", "limit": 1})),
        ("entry-get-summary", json!({"entry_id": entry})),
        ("entry-get-context", json!({"entry_id": entry, "view": "compact", "max_items": 1})),
        ("project-get", json!({"view": "compact"})),
        ("memory-facts-get", json!({})),
    ] {
        let mut result = client.ok(tool, arguments);
        let fields = result.as_object_mut().unwrap();
        let (metrics, _) = (fields.shift_remove("metrics"), fields.shift_remove("pagination"));
        let text = result.to_string();
        let chars = text.chars().count();
        assert_eq!(metrics, Some(json!({"bytes": text.len(), "chars": chars, "estimated_tokens": chars.div_ceil(4)})));
    }
}

#[test]
fn envelopes_and_toon() {
    let sandbox = super::sandbox();
    let mut client = sandbox.client();
    let (entry, other) = (add(&mut client, "Keys", "short"), add(&mut client, "B", ""));
    let decision = decide(&mut client, &entry, "go");
    link(&mut client, &entry, "supersedes", &other);
    let task = id(&client.ok("task-create", json!({"title": "T", "priority": "critical"})));
    let project = id(&client.ok("project-get", json!({}))["project"]);
    let envelope = |format, kind, data, more| json!({"v": 1, "fmt": format, "t": kind, "ok": 1, "d": data, "m": more});
    let dense = json!([entry, project, "p", "dr", "Keys", "Keys :: short", ["keys", "short"]]);
    let one = json!({"tr": 0, "n": 1, "next": null});

    let keyed = json!({"id": entry, "p": project, "sec": "p", "st": "dr", "ttl": "Keys", "sum": "Keys :: short", "kw": ["keys", "short"]});
    let summary = client.ok("entry-get-summary", json!({"entry_id": entry, "format": "toon-r"}));
    assert_eq!(summary, envelope("toon-r", "entry_summary", keyed, one));

    let compact = |more| merged(json!({"view": "compact", "format": "toon-d"}), more);
    let list = client.ok("entry-get", compact(json!({"max_items": 1, "limit": 9})));
    assert_eq!(
        list,
        envelope("toon-d", "entry_search", json!({"es": [dense]}), json!({"tr": 1, "n": 1, "next": entry}))
    );

    let fact = json!(["section", format!("entry:{entry}"), "has_section", "plan", 1]);
    let data = json!({"e": dense, "ds": [[decision, "go", "because"]], "rs": [[entry, other, "sup"]], "fs": [fact]});
    let context = client.ok("entry-get-context", compact(json!({"entry_id": entry, "max_chars": 1})));
    assert_eq!(context, envelope("toon-d", "entry_ctx", data, json!({"tr": 1, "n": 1, "next": null})));

    let data = json!({"p": [project, "app", "active"], "es": [dense], "ts": [[task, project, null, "T", "pd", "c"]], "cs": []});
    let whole = client.ok("project-get", compact(json!({"entry_limit": 1})));
    assert_eq!(whole, envelope("toon-d", "project_compact", data, json!({"tr": 0, "n": 2, "next": null})));

    let facts = client.ok("memory-facts-get", json!({"entry_id": entry, "kind": "section", "format": "toon-d"}));
    assert_eq!((&facts["t"], &facts["d"]), (&json!("facts"), &json!({"fs": [fact]})));

    assert_eq!(client.ok("entry-get", json!({"format": "toon-d"})), client.ok("entry-get", json!({})));
    let toon = client.call("entry-get", json!({"format": "toon", "limit": 5})).text;
    assert!(toon.starts_with("success: true\ncount: 2\nentries[2]{id,project_id,section,title,"), "{toon}");
    assert_contains(&toon, "\npagination:\n  page: 1\n");
}

#[test]
fn the_dense_format_costs_a_quarter_of_the_full_view() {
    let sandbox = super::sandbox_with_config(json!({"limits": {"replyChars": 60_000}}));
    let mut client = sandbox.client();
    add_many(&mut client, 20);
    let full = client.call("entry-get", json!({}));
    let dense = client.call("entry-get", json!({"view": "compact", "format": "toon-d"}));
    assert_eq!([&full.json()["count"], &dense.json()["m"]["n"]], [20, 20]);
    assert!((1800..2200).contains(&full.json()["entries"][0]["content"].as_str().unwrap().len()));
    let [full, dense] = [full, dense].map(|reply| reply.text.chars().count());
    assert!(dense * 4 <= full, "{dense} of {full}");
}

#[test]
fn a_reply_that_is_cut_says_how_to_get_the_rest() {
    let sandbox = super::sandbox_with_config(json!({"limits": {"replyChars": 8000}}));
    let mut client = sandbox.client();
    let ids = add_many(&mut client, 30);
    client.ok("task-create", json!({"title": "still shown"}));
    for (tool, way) in [("entry-get", "`limit` of 3"), ("audit-get", "`page`"), ("project-get", "entry-get")] {
        let reply = client.call(tool, json!({}));
        assert!(reply.text.len() <= 8000 && reply.blocks.len() == 1);
        assert_eq!(reply.json()["truncated"], true);
        assert_contains(reply.json()["hint"].as_str().unwrap(), way);
    }
    assert_eq!(each(&client.ok("project-get", json!({}))["tasks"], "title"), json!(["still shown"]));
    assert_eq!(client.call("entry-get", json!({"view": "compact", "format": "toon"})).blocks.len(), 1);

    let (mut seen, mut cursor) = (Vec::new(), Value::Null);
    while seen.is_empty() || !cursor.is_null() {
        let mut result = client.ok("entry-get", json!({"view": "compact", "cursor": cursor}));
        seen.extend(result["entries"].as_array().unwrap().iter().map(id));
        cursor = result["next_cursor"].take();
    }
    assert_eq!(seen, ids);
}

#[test]
fn an_entry_larger_than_a_reply_is_read_in_parts() {
    let sandbox = super::sandbox_with_config(json!({"limits": {"replyChars": 8000}}));
    let mut client = sandbox.client();
    let content: String = (0..3000).map(|n| format!("línea \"{n}\" 🚀\n")).collect();
    let entry = add(&mut client, "large", &content);
    decide(&mut client, &entry, "kept");
    for (tool, key, arguments) in
        [("entry-get", "entries", json!({})), ("entry-search", "results", json!({"query": "linea"}))]
    {
        let mut part = client.ok(tool, arguments);
        assert_contains(part["hint"].as_str().unwrap(), "entry-get-context");
        let mut read = part[key][0]["content"].as_str().unwrap().to_owned();
        while part["truncated"] == true {
            let reply = client.call("entry-get-context", json!({"entry_id": entry, "offset": part["next_offset"]}));
            part = reply.json();
            assert_eq!((reply.blocks.len(), each(&part["context"]["decisions"], "decision")), (1, json!(["kept"])));
            read += part["context"]["entry"]["content"].as_str().unwrap();
        }
        assert_eq!(read, content);
    }
    assert_eq!(client.call("entry-get-context", json!({"entry_id": entry, "format": "toon"})).blocks.len(), 1);
}
