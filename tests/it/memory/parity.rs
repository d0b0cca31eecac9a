//! The same calls give the same replies on both stores, and from a copy in either direction.

use std::collections::HashMap;

use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::{database, new_memory_url, on_postgres, rows_in};
use crate::db::postgres::psql;
use crate::support::{Client, Sandbox, assert_contains, eventually, rounds};

/// Text that a database could cut, reorder, refuse or read as syntax.
const PIECES: [&str; 22] = [
    "alpha",
    "Alpha",
    "beta",
    "_z",
    "Zeta",
    "é",
    "É",
    "注文",
    "🚀",
    "\0",
    "\u{1}",
    "\u{1}\u{2}",
    "'",
    "\"",
    "\\",
    "\\u0000",
    "$1",
    "?",
    "%",
    "a&b|!c:*",
    "C++",
    "1e3",
];

/// A client whose ids are named by the order in which they first came, and whose times are all alike.
struct Recorder {
    client: Client,
    ids: Vec<String>,
    varying: Regex,
}

impl Recorder {
    fn on(sandbox: &Sandbox) -> Self {
        let varying = r"\b[0-9a-f-]{36}\b|\b[0-9a-f]{24,32}\b|\b[0-9a-f]{8}\b|\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z|#\d+#";
        Self { client: sandbox.client(), ids: Vec::new(), varying: Regex::new(varying).unwrap() }
    }

    fn call(&mut self, tool: &str, arguments: &Value) -> String {
        let real = |name: &Captures| self.ids[name[0].trim_matches('#').parse::<usize>().unwrap()].clone();
        let reply = self.client.call(tool, self.varying.replace_all(&arguments.to_string(), real).parse().unwrap());
        let named = |found: &Captures| {
            if found[0].ends_with('Z') {
                return "TIME".into();
            }
            let known = self.ids.iter().position(|id| id.starts_with(&found[0]));
            format!("#{}#", known.unwrap_or_else(|| (self.ids.len(), self.ids.push(found[0].into())).0))
        };
        self.varying.replace_all(&reply.text, named).into_owned()
    }
}

/// Makes random calls, and gives each to `call`, which returns its reply.
fn exercise(steps: usize, mut call: impl FnMut(&str, Value) -> String) {
    let mut random = fastrand::Rng::with_seed(20);
    let mut made = HashMap::<&str, Vec<Value>>::new();
    for step in 0..steps {
        let mut text = || (0..random.usize(1..4)).map(|_| random.choice(PIECES).unwrap()).collect::<Vec<_>>().join(" ");
        let (title, content, query) = (text(), text(), text());
        let mut any = |kind| made.get(kind).and_then(|ids| random.choice(ids).cloned()).unwrap_or_default();
        let [project, entry, other, task] =
            ["project-create", "entry-create", "entry-create", "task-create"].map(&mut any);
        let [view, section, priority, status] =
            [["full", "compact"], ["plan", "design"], ["low", "high"], ["pending", "completed"]]
                .map(|choices| random.choice(choices).unwrap());
        let page = random.usize(1..3);
        let calls = [
            ("project-create", json!({"name": title, "description": content})),
            ("entry-create", json!({"project_id": project, "section": section, "title": title, "content": content})),
            ("entry-create", json!({"project_id": project, "section": section, "title": title, "parent_id": other})),
            ("task-create", json!({"project_id": project, "title": title, "priority": priority})),
            ("task-create", json!({"project_id": project, "title": title, "sdd_entry_id": entry})),
            ("task-create", json!({"project_id": project, "title": title, "blocked_by": [task]})),
            ("entry-update", json!({"id": entry, "content": content, "parent_id": other, "agent": view})),
            ("entry-add-decision", json!({"entry_id": entry, "decision": title, "rationale": content})),
            (
                "entry-add-relationship",
                json!({"source_entry_id": entry, "target_entry_id": other, "relationship_type": "depends_on"}),
            ),
            ("task-update", json!({"id": task, "status": status, "note": content})),
            ("task-claim", json!({"project_id": project, "agent": view})),
            ("entry-delete", json!({"id": if step % 3 == 0 { entry.clone() } else { title.clone().into() }})),
            ("project-list", json!({"limit": 2, "page": page})),
            ("project-get", json!({"id": project, "view": view})),
            ("entry-get", json!({"project_id": project, "view": "compact", "cursor": entry, "max_items": 3})),
            ("entry-search", json!({"project_id": project, "query": query, "view": view})),
            ("entry-search-global", json!({"query": query, "limit": 3, "page": page})),
            ("entry-batch-get", json!({"entry_ids": [other, title, entry, other]})),
            ("entry-get-context", json!({"entry_id": entry, "view": view})),
            ("task-list", json!({"project_id": project})),
            ("memory-facts-get", json!({"project_id": project, "limit": 20, "page": page})),
            ("audit-get", json!({"project_id": project, "limit": 10})),
        ];
        // Two projects come first, and no more, so that each fills up.
        let (tool, arguments) = calls[if step < 2 { 0 } else { random.usize(1..calls.len()) }].clone();
        let reply: Value = call(tool, arguments).parse().unwrap();
        made.entry(tool).or_default().extend(reply.get("id").cloned());
    }
}

#[test]
fn random_calls_get_the_same_replies_from_both_stores() {
    let sandboxes = [Sandbox::new(), on_postgres(&new_memory_url())];
    let [mut sqlite, mut postgres] = sandboxes.each_ref().map(Recorder::on);
    let mut successes = 0;
    let mut on_both = |tool: &str, arguments: Value| {
        let reply = sqlite.call(tool, &arguments);
        assert_eq!(
            postgres.call(tool, &arguments),
            reply,
            "{tool} {}",
            arguments.to_string().chars().take(300).collect::<String>()
        );
        successes += usize::from(reply.contains(r#""success":true"#));
        reply
    };
    exercise(500 + rounds(0), &mut on_both);

    // More than a B-tree key, a lexeme or a tsvector of PostgreSQL's can hold.
    let mut random = fastrand::Rng::with_seed(1);
    let mut word = |length| (0..length).map(|_| random.char('g'..='z')).collect::<String>();
    let (long, many) = (word(9000), (0..40_000).map(|_| word(30) + " ").collect::<String>());
    assert_contains(&on_both("project-create", json!({"name": long})), "created");
    for content in [&long, &many] {
        on_both("entry-create", json!({"project_id": "#0#", "section": "plan", "title": "t", "content": content}));
        let query = content.split_whitespace().next_back().unwrap();
        assert_contains(&on_both("entry-search-global", json!({"query": query, "view": "compact"})), r#""count":1"#);
    }
    assert!(successes > 300, "{successes}");
}

/// Every row of every table that is no search index, in its order.
fn contents(sandbox: &Sandbox) -> Vec<(String, Vec<Vec<rusqlite::types::Value>>)> {
    let connection = rusqlite::Connection::open(database(sandbox)).unwrap();
    let rows = |sql: &str| {
        let mut statement = connection.prepare(sql).unwrap();
        let width = statement.column_count();
        let rows = statement.query_map([], |row| (0..width).map(|at| row.get(at)).collect()).unwrap();
        rows.collect::<Result<Vec<Vec<rusqlite::types::Value>>, _>>().unwrap()
    };
    let sql = "SELECT group_concat(name) FROM sqlite_schema WHERE type = 'table'
               AND name NOT GLOB 'fts_*' AND name NOT IN ('_migrations', 'sqlite_sequence', 'workspace_bindings')";
    let mut tables: Vec<_> = super::sql::<String>(sandbox, sql).split(',').map(String::from).collect();
    tables.sort();
    tables.into_iter().map(|table| (table.clone(), rows(&format!("SELECT * FROM {table} ORDER BY rowid")))).collect()
}

#[test]
fn migrate_db_copies_every_row_to_postgresql_and_back() {
    let laptop = Sandbox::new();
    laptop.write(database(&laptop), include_bytes!("mcp-memory-1.0.db"));
    laptop.commit_all("first");
    let mut client = laptop.client();
    exercise(300, |tool, arguments| client.call(tool, arguments).text);
    super::add(&mut client, "bound", "");
    let orphan = "PRAGMA foreign_keys = OFF;
        INSERT INTO file_changes VALUES ('f', 'gone', 'a.rs', 'added', 1, NULL, 's', '2027-01-02 07:29:42')";
    rusqlite::Connection::open(database(&laptop)).unwrap().execute_batch(orphan).unwrap();
    let original = contents(&laptop);
    assert!(original.iter().all(|(_, rows)| !rows.is_empty()), "the calls leave no table empty");

    let url = new_memory_url();
    assert!(!laptop.succeed(&["migrate-db", "--to", &url]).contains("password"));
    let [mut team, back] = [on_postgres(&url), Sandbox::new()];
    for clone in [&team, &back] {
        clone.git(&["clone", "-q", laptop.root.to_str().unwrap(), "."]);
    }
    back.succeed(&["migrate-db", "--from", &url]);
    assert!(contents(&back) == original && contents(&laptop) == original);
    for mut copy in [team.client(), back.client()] {
        for (tool, arguments) in [("project-get", json!({})), ("entry-search-global", json!({"query": "alpha"}))] {
            assert_eq!(copy.ok(tool, arguments.clone()), client.ok(tool, arguments));
        }
    }

    laptop.fail(&["migrate-db", "--to", &url], "already holds entries or tasks");
    laptop.fail(&["migrate-db", "--from", &url], "already holds entries or tasks");
    assert_contains(&team.succeed(&["rebuild-memory"]), &format!("{} entries", rows_in(&laptop, "sdd_entries")));
    team.environment.clear();
    team.fail(&["migrate-db", "--from", &new_memory_url()], "There is no memory in");
    for other in ["mysql://user@host/name", "sqlite:file.db"] {
        team.fail(&["migrate-db", "--to", other], "must be a PostgreSQL URL");
    }
    assert!(!database(&team).exists());
}

#[test]
fn a_killed_copy_leaves_the_target_as_it_was_and_a_whole_one_keeps_what_it_held() {
    let url = new_memory_url();
    let team = on_postgres(&url);
    let mut client = team.client();
    let gone = super::add(&mut client, "gone", "");
    client.ok("entry-delete", json!({"id": gone}));
    team.write("old.db", include_bytes!("mcp-memory-1.0.db"));
    let (server, schema) = url.split_once("?schema=").unwrap();
    let pause = "LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(90); RETURN NULL; END'";
    psql(server, &format!("CREATE FUNCTION {schema}.pause() RETURNS trigger {pause}"));
    psql(server, &format!("CREATE TRIGGER pause AFTER INSERT ON {schema}.tasks EXECUTE FUNCTION {schema}.pause()"));

    let mut copy = team.command(&["migrate-db", "--from", "old.db"]).spawn().unwrap();
    let paused = "FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()";
    eventually("the copy is half done", || psql(server, &format!("SELECT count(*) {paused}")) == "1");
    copy.kill().unwrap();
    copy.wait().unwrap();
    psql(server, &format!("SELECT pg_cancel_backend(pid) {paused}"));
    psql(server, &format!("DROP FUNCTION {schema}.pause() CASCADE"));
    let counts = || ["projects", "sdd_entries", "audit_log"].map(|table| rows_in(&team, table));
    assert_eq!(counts(), [1, 0, 2]);

    team.succeed(&["migrate-db", "--from", "old.db"]);
    assert_eq!(counts(), [3, 3, 12]);
    let facts = rows_in(&team, "memory_facts");
    client.ok("entry-delete", json!({"id": "2bbc4052-a0df-458a-9caf-d3d73c8086df"}));
    assert_eq!((rows_in(&team, "design_decisions"), rows_in(&team, "memory_facts") < facts), (0, true));
}
