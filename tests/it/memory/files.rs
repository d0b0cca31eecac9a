//! Databases that come from elsewhere: mcp-memory 1.0, a newer version, a broken disk.

use std::path::Path;

use rusqlite::Connection;
use rusqlite::config::DbConfig;
use serde_json::json;

use super::{add, alone, database, refusal, sql};
use crate::support::{Client, Sandbox, assert_contains, each};

const SAMPLE: &[u8] = include_bytes!("mcp-memory-1.0.db");
const CHECKOUT: &str = "0813f5d2-c8f3-4b77-8717-e5e0ce8df8f0";
const PLAN: &str = "59f1366a-90e8-4941-b653-6ba26e34ee5c";
const KEYS: &str = "2bbc4052-a0df-458a-9caf-d3d73c8086df";
const STOCK: &str = "ee7e0f22-6cc3-4fde-a174-c7193427daaf";

/// Writes the sample, then runs `changes` so that they stay in the WAL, as after a crash.
fn place_sample(sandbox: &Sandbox, path: &Path, changes: &str) {
    sandbox.write(path, SAMPLE);
    if !changes.is_empty() {
        let connection = Connection::open(path).unwrap();
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
        connection.execute_batch(&format!("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = OFF; {changes}")).unwrap();
    }
}

/// The file and its WAL.
fn bytes(path: &Path) -> [Vec<u8>; 2] {
    [std::fs::read(path).unwrap(), std::fs::read(format!("{}-wal", path.display())).unwrap_or_default()]
}

fn late_and_stale_rows() -> String {
    format!(
        "INSERT INTO sdd_entries (id, project_id, section, title, created_at, updated_at)
             VALUES ('late', '{CHECKOUT}', 'plan', 'Walrus', '2020-01-01T00:00:00.000Z', '2020-01-01T00:00:00.000Z');
         INSERT INTO file_changes VALUES ('f', '{KEYS}', 'a.rs', 'added', 1, 2, 's', '2027-01-02T07:29:42.000Z');
         UPDATE entry_summaries SET summary_short = 'stale';
         UPDATE memory_facts SET entry_id = 'gone' WHERE kind = 'status';
         DELETE FROM fts_entries WHERE entry_id = '{PLAN}';
         INSERT INTO fts_entries VALUES ('gone', 'plan', 'ghost', '')"
    )
}

fn check_sample(sandbox: &Sandbox, late: usize) {
    let mut client = Client::start(&mut alone(sandbox, &["run"]));
    assert_eq!(each(&client.ok("project-list", json!({}))["projects"], "name"), json!(["almacén", "checkout"]));
    let project = client.ok("project-get", json!({"id": CHECKOUT}));
    assert_eq!(each(&project["entries"], "id"), json!(["late", PLAN, KEYS][1 - late..]));
    assert_eq!(project["entries"][1 + late]["metadata"], json!({"ticket": "PAY-142"}));
    assert_eq!(each(&project["tasks"], "status"), json!(["in_progress"]));
    for (query, hits) in [("quokka", 1), ("PAY-142", 1), ("diseno 注文", 1), ("walrus", late), ("ghost", 0)] {
        assert_eq!(client.ok("entry-search-global", json!({"query": query}))["count"], hits, "{query}");
    }
    let stock = &client.ok("entry-get-context", json!({"entry_id": STOCK, "view": "compact"}))["context"];
    assert_contains(
        stock["entry"]["summary_dense"].as_str().unwrap(),
        &format!("[<-depends_on:{PLAN}]\nkw:[confirmar|diseño|"),
    );
    let ids = json!(["0a250b9c146d0d3afea402a9", "61cbe187e1ab8b1e7a9bc6a4", "c630bdf8f216cdbb6b5f3402"]);
    assert_eq!(each(&stock["facts"], "id"), ids);
    let scratch = client.ok("audit-get", json!({"entity_id": "33860c7a-c63d-4654-9495-bdfee673ff8b"}));
    assert_eq!(each(&scratch["entries"], "timestamp"), json!(["2027-01-02 07:29:42", "2027-01-02T07:29:42.475Z"]));
    for (table, rows) in [
        ("sdd_entries", 3 + late),
        ("tasks", 2),
        ("design_decisions", 1),
        ("entry_relationships", 2),
        ("classifications", 1),
        ("file_changes", late),
        ("memory_facts", 11 + 2 * late),
        ("audit_log", 10 + late),
    ] {
        assert_eq!(sql::<i64>(sandbox, &format!("SELECT count(*) FROM {table}")), rows as i64, "{table}");
    }

    client.ok("entry-update", json!({"id": PLAN, "status": "done"}));
    let audit = client.ok("audit-get", json!({}))["entries"].take();
    assert_eq!(audit.as_array().unwrap().len(), 11 + late);
    assert_eq!(audit[10 + late]["entity_id"], if late == 1 { "late" } else { PLAN });
    assert_eq!(client.ok("entry-search-global", json!({"query": "quokka"}))["count"], 1);
    assert_eq!(sql::<String>(sandbox, "PRAGMA journal_mode"), "wal");
}

#[test]
fn a_database_of_mcp_memory_opens_in_place() {
    for (changes, late) in [(String::new(), 0), (late_and_stale_rows(), 1)] {
        let sandbox = Sandbox::new();
        place_sample(&sandbox, &database(&sandbox), &changes);
        check_sample(&sandbox, late);
    }
}

#[test]
fn migrate_db_copies_it_and_leaves_the_source_alone() {
    for (changes, late) in [(String::new(), 0), (late_and_stale_rows(), 1)] {
        let sandbox = Sandbox::new();
        let source = sandbox.path("old ones/it's.db");
        place_sample(&sandbox, &source, &changes);
        let before = bytes(&source);
        assert_eq!(before[1].is_empty(), late == 0);
        let command = ["migrate-db", "--from", "old ones/it's.db"];
        assert_contains(&sandbox.succeed(&command), &format!("{} entries", 3 + late));
        assert!(bytes(&source) == before);
        sandbox.fail(&command, "already holds entries or tasks");
        check_sample(&sandbox, late);
    }
}

#[test]
fn a_database_from_before_the_later_migrations_gets_them() {
    let sandbox = Sandbox::new();
    let older = "DELETE FROM _migrations WHERE id > 4;
        DROP TABLE entry_summaries; DROP TABLE memory_facts; DROP TABLE fts_entry_summaries";
    place_sample(&sandbox, &database(&sandbox), older);
    check_sample(&sandbox, 0);
}

#[test]
fn a_newer_damaged_or_foreign_file_is_refused_untouched() {
    let scribbled = [&SAMPLE[..6 * 4096], &[0xAB; 4096], &SAMPLE[7 * 4096..]].concat();
    let newer = "INSERT INTO _migrations (name, applied_at) VALUES ('099_future', 'later')";
    let cases: [(&[u8], &str, &str); 5] = [
        (b"These are words, and no database, however long one looks at them.", "", "damaged"),
        (&SAMPLE[..SAMPLE.len() / 2], "", "damaged"),
        (&scribbled, "", "damaged"),
        (SAMPLE, newer, "newer version"),
        (SAMPLE, "DROP TABLE _migrations", "not a memory database"),
    ];
    for (content, changes, cause) in cases {
        let sandbox = Sandbox::new();
        let path = database(&sandbox);
        if changes.is_empty() {
            sandbox.write(&path, content)
        } else {
            place_sample(&sandbox, &path, changes)
        }
        let before = bytes(&path);
        let mut client = sandbox.client();
        refusal(&mut client, "project-list", json!({}), cause);
        refusal(&mut client, "project-create", json!({"name": "n"}), cause);
        drop(client);
        sandbox.fail(&["rebuild-memory"], cause);

        let elsewhere = Sandbox::new();
        elsewhere.fail(&["migrate-db", "--from", path.to_str().unwrap()], cause);
        assert!(!database(&elsewhere).exists());
        assert!(bytes(&path) == before, "{cause}");
    }
    let sandbox = Sandbox::new();
    sandbox.write("empty.db", "");
    sandbox.fail(&["migrate-db", "--from", "empty.db"], "not a memory database");
    sandbox.fail(&["migrate-db", "--from", "missing.db"], "no file missing.db");
}

#[test]
fn rebuild_memory_regenerates_derived_rows_beside_a_running_server() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.client();
    add(&mut client, "first", "quokka");
    add(&mut client, "second", "");
    let search = json!({"query": "quokka", "view": "compact"});
    let before = client.ok("entry-search", search.clone());
    let wipe = "DELETE FROM entry_summaries; DELETE FROM memory_facts; DELETE FROM fts_entries";
    Connection::open(database(&sandbox)).unwrap().execute_batch(wipe).unwrap();
    assert_contains(&sandbox.succeed(&["rebuild-memory"]), "2 entries");
    assert_eq!(client.ok("entry-search", search), before);
    assert_eq!(client.ok("memory-facts-get", json!({}))["count"], 4);
    assert_eq!(client.ok("audit-get", json!({}))["count"], 2);
}

#[test]
fn entries_that_already_depend_on_each_other_hold_up_only_each_others_tasks() {
    let sandbox = Sandbox::new();
    let changes = format!(
        "DELETE FROM tasks;
         INSERT INTO entry_relationships VALUES ('back', '{STOCK}', '{PLAN}', 'depends_on', '2027-01-03'),
             ('self', '{PLAN}', '{PLAN}', 'depends_on', '2027-01-03')"
    );
    place_sample(&sandbox, &database(&sandbox), &changes);
    let mut client = Client::start(&mut alone(&sandbox, &["run"]));
    let task = client.ok("task-create", json!({"project_id": CHECKOUT, "title": "t", "sdd_entry_id": PLAN}));
    assert_eq!(client.ok("task-claim", json!({"project_id": CHECKOUT}))["task"]["id"], task["id"]);
}

#[test]
fn a_copy_and_a_rebuild_keep_what_tasks_wait_for() {
    let (source, target) = (Sandbox::new(), Sandbox::new());
    let mut client = source.client();
    let later = client.ok("task-create", json!({"title": "Later"}))["id"].take();
    let first = client.ok("task-create", json!({"title": "First"}))["id"].take();
    client.ok("task-update", json!({"id": later, "blocked_by": [first], "note": "Soon"}));
    let tasks = client.ok("task-list", json!({}))["tasks"].take();
    target.succeed(&["migrate-db", "--from", database(&source).to_str().unwrap()]);
    Connection::open(database(&source)).unwrap().execute_batch("DELETE FROM task_blockers").unwrap();
    source.succeed(&["rebuild-memory"]);
    for sandbox in [&source, &target] {
        let (mut client, scope) = (sandbox.client(), json!({"project_id": tasks[0]["project_id"]}));
        assert_eq!(client.ok("task-list", scope.clone())["tasks"], tasks);
        assert_eq!(client.ok("task-claim", scope.clone())["task"]["id"], first);
        client.ok("task-update", json!({"id": first, "status": "completed"}));
        assert_eq!(client.ok("task-claim", scope)["task"]["id"], later);
    }
}

#[test]
fn a_start_that_two_ids_share_names_both() {
    let sandbox = Sandbox::new();
    let twin = format!("{PLAN:.9}0000-4000-8000-000000000000");
    let insert = format!(
        "INSERT INTO sdd_entries (id, project_id, section, title, created_at, updated_at)
         VALUES ('{twin}', '{CHECKOUT}', 'plan', 'Twin', '2027-01-03', '2027-01-03')"
    );
    place_sample(&sandbox, &database(&sandbox), &insert);
    let mut client = Client::start(&mut alone(&sandbox, &["run"]));
    for (tool, argument) in [("entry-delete", "id"), ("audit-get", "entity_id")] {
        refusal(&mut client, tool, json!({argument: &PLAN[..8]}), &format!("{twin}, {PLAN}"));
    }
    assert_eq!(client.ok("entry-get-summary", json!({"entry_id": &PLAN[..10]}))["entry"]["id"], PLAN);
}
