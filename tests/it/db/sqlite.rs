//! SQLite files.

use rusqlite::Connection;
use serde_json::{Value, json};

use super::Db;
use crate::support::{Sandbox, assert_contains, eventually};

const SETUP: &str = r#"
    CREATE TABLE "My Users" (id INTEGER PRIMARY KEY, name TEXT NOT NULL DEFAULT 'x' UNIQUE, deleted_at TEXT);
    CREATE TABLE posts (a INT, b INT, who INT REFERENCES "My Users" (id) ON DELETE CASCADE, PRIMARY KEY (a, b));
    CREATE INDEX by_who ON posts (who);
    CREATE VIEW names AS SELECT name FROM "My Users";
    CREATE VIRTUAL TABLE words USING fts5 (word);
    INSERT INTO words VALUES ('hello');
    INSERT INTO "My Users" VALUES (1, 'é', NULL), (2, 'b', NULL);"#;

fn database(settings: Value) -> Db {
    let db = Db::with("sqlite:app.db", settings);
    Connection::open(db.sandbox.path("app.db")).unwrap().execute_batch(SETUP).unwrap();
    db
}

#[test]
fn honest_queries_give_sqlites_own_text() {
    let mut db = database(json!({}));
    assert_eq!(
        db.query("-- why\nSELECT 9223372036854775807 AS a, 2.0 AS a, 1e100 AS c, x'00ff' AS d, deleted_at, name FROM \"My Users\" LIMIT 1;")["rows"],
        json!([{"a": "9223372036854775807", "a_2": "2.0", "c": "1.0e+100", "d": "X'00FF'", "deleted_at": null, "name": "é"}])
    );
    for (sql, expected) in [
        ("PRAGMA journal_mode", "delete"),
        ("PRAGMA table_info(posts)", "0"),
        ("SELECT name FROM pragma_table_info('posts')", "a"),
        ("SELECT word FROM words WHERE words MATCH 'hello'", "hello"),
        ("EXPLAIN DELETE FROM posts", "0"),
        ("VALUES ('attach; drop')", "attach; drop"),
    ] {
        assert_eq!(db.value(sql), expected, "{sql}");
    }
    let bound = db.client.ok("db_query", json!({"sql": "SELECT $2 AS a, $1 + 1 AS b, $2 AS c", "params": [1, "'x"]}));
    assert_eq!(bound["rows"], json!([{"a": "'x", "b": "2", "c": "'x"}]));
    for (sql, expected) in [
        ("SELECT 'é', nope", "position 13"),
        ("SELECT ?", "takes 1"),
        ("-- x", "no statement"),
        ("SELECT 1; SELECT 2", "one statement"),
    ] {
        db.refusal(sql, expected);
    }
}

#[test]
fn read_only_changes_no_file_and_opens_no_other() {
    let mut db = database(json!({}));
    let (before, other) = (std::fs::read(db.sandbox.path("app.db")).unwrap(), db.sandbox.path("other.db"));
    let (writes, transaction, leaves) = ("read-only here", "a transaction of its own", "stays inside the one database");
    for (sql, cause) in [
        ("DELETE FROM \"My Users\"", writes),
        ("COMMIT; DELETE FROM \"My Users\"", transaction),
        ("WITH n AS (SELECT 1) INSERT INTO posts (a) SELECT * FROM n", writes),
        ("CREATE TEMP TABLE scratch (a)", writes),
        ("VACUUM", writes),
        ("ANALYZE", writes),
        ("BEGIN EXCLUSIVE", transaction),
        ("PRAGMA user_version = 3", writes),
        ("PRAGMA journal_mode = wal", writes),
        ("PRAGMA hard_heap_limit = 1", leaves),
        ("SELECT load_extension('x')", leaves),
        (&format!("VACUUM INTO '{}'", other.display()), writes),
        (&format!("ATTACH '{}' AS other", other.display()), leaves),
    ] {
        db.refusal(sql, cause);
        assert_eq!(db.value("SELECT count(*) FROM names"), "2");
    }
    assert_eq!(std::fs::read(db.sandbox.path("app.db")).unwrap(), before);
    assert!(!other.exists());
}

#[test]
fn writes_work_and_stay_in_the_file() {
    let mut db = database(json!({"readOnly": false, "maxRows": 1}));
    let updated = db.query("UPDATE \"My Users\" SET deleted_at = 'now' RETURNING id");
    assert_eq!([&updated["rowCount"], &updated["rowsAffected"]], [1, 2]);
    assert_eq!(db.query("INSERT INTO words VALUES ('again')")["rowCount"], 1);
    db.query("PRAGMA user_version = 3");
    db.query("VACUUM");
    assert_eq!(db.value("SELECT count(deleted_at) + (SELECT * FROM pragma_user_version) FROM \"My Users\""), "5");
    db.refusal("INSERT INTO posts VALUES (1, 1, 9)", "FOREIGN KEY");
    db.refusal("BEGIN", "transaction of its own");
    let other = db.sandbox.path("other.db").display().to_string();
    for sql in [format!("VACUUM INTO '{other}'"), format!("ATTACH '{other}' || '' AS other")] {
        db.refusal(&sql, "one database file");
    }
    assert!(!db.sandbox.path("other.db").exists());
}

#[test]
fn a_missing_file_is_made_only_by_a_create() {
    let mut db = Db::with("sqlite://new.db", json!({"readOnly": false}));
    db.refusal("SELECT 1", "no SQLite file");
    assert!(!db.sandbox.path("new.db").exists());
    db.query("CREATE TABLE t (a)");
    assert_eq!(db.value("SELECT count(*) FROM t"), "0");
}

#[test]
fn the_servers_own_files_are_unreadable() {
    let mut db = Db::at("sqlite:link.db");
    let own = db.sandbox.state.join("own.db");
    std::fs::create_dir_all(&db.sandbox.state).unwrap();
    Connection::open(&own).unwrap().execute_batch("CREATE TABLE t (a)").unwrap();
    std::os::unix::fs::symlink(own, db.sandbox.path("link.db")).unwrap();
    db.refusal("SELECT * FROM t", "BETTER_MCP_HOME");
    db.client.err("db_schema", json!({}), "BETTER_MCP_HOME");
}

#[test]
fn endless_and_huge_results_are_bounded() {
    let mut db = database(json!({"timeout": 1}));
    let endless = "WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n)";
    assert_eq!(db.query(&format!("{endless} SELECT i FROM n"))["rowCount"], 500);
    db.refusal(&format!("{endless} SELECT count(*) FROM n"), "tools.db.timeout");
    db.refusal("SELECT randomblob(900000000)", "32 MB");
    assert_eq!(db.query("SELECT zeroblob(100000)")["truncated"], true);
}

#[test]
fn another_programs_commit_is_seen_at_once() {
    let mut db = database(json!({}));
    let program = Connection::open(db.sandbox.path("app.db")).unwrap();
    program.execute_batch("PRAGMA journal_mode = wal").unwrap();
    for count in 1..4 {
        program.execute("INSERT INTO posts (a) VALUES (?1)", [count]).unwrap();
        assert_eq!(db.value("SELECT count(*) FROM posts"), count.to_string());
    }
}

#[test]
fn the_schema_has_keys_indexes_and_kinds() {
    let mut db = database(json!({}));
    let mut table = |name: &str| db.client.ok("db_schema", json!({"table": name}))["tables"][0].take();
    assert_eq!(
        table("my users"),
        json!({
            "schema": "main", "name": "My Users", "kind": "table",
            "columns": [
                {"name": "id", "type": "INTEGER", "nullable": false, "default": null, "isPrimaryKey": true},
                {"name": "name", "type": "TEXT", "nullable": false, "default": "'x'", "isPrimaryKey": false},
                {"name": "deleted_at", "type": "TEXT", "nullable": true, "default": null, "isPrimaryKey": false},
            ],
            "indexes": ["UNIQUE (name)"], "foreignKeys": [], "rowCountEstimate": 2,
        })
    );
    assert_eq!(table("posts")["indexes"], json!(["CREATE INDEX by_who ON posts (who)", "PRIMARY KEY (a, b)"]));
    assert_eq!(table("posts")["foreignKeys"], json!(["FOREIGN KEY (who) REFERENCES My Users(id) ON DELETE CASCADE"]));
    assert_eq!([&table("names")["kind"], &table("words")["kind"]], ["view", "virtual table"]);
}

#[test]
fn a_commented_create_makes_the_file() {
    let mut db = Db::with("sqlite:new.db", json!({"readOnly": false}));
    db.query("-- Users\n/* first */ CREATE TABLE users (id)");
    assert_eq!(db.value("SELECT count(*) FROM users"), "0");
}

#[test]
fn the_math_functions_are_there() {
    let mut db = Db::with("sqlite:new.db", json!({"readOnly": false}));
    db.query("CREATE TABLE t (x, root AS (sqrt(x)))");
    db.query("INSERT INTO t VALUES (9)");
    for (expression, value) in [
        ("root", json!("3.0")),
        ("floor(x)", json!("9")),
        ("CEIL(-1.5)", json!("-1.0")),
        ("pow('2', 10)", json!("1024.0")),
        ("log(100) + log(2, 8)", json!("5.0")),
        ("round(pi(), 2)", json!("3.14")),
        ("coalesce(sqrt(-1), ln(0), log(1, 5), mod(1, 0), exp('x'), floor(NULL))", json!(null)),
    ] {
        assert_eq!(db.value(&format!("SELECT {expression} FROM t")), value, "{expression}");
    }
}

#[test]
fn the_inner_rows_of_a_virtual_table_are_not_counted() {
    let mut db = database(json!({"readOnly": false}));
    for (sql, count) in [
        ("CREATE VIRTUAL TABLE notes USING fts5 (note)", 0),
        ("INSERT INTO notes VALUES ('a'), ('b')", 2),
        ("ALTER TABLE notes RENAME TO texts", 0),
        ("DROP TABLE texts", 0),
    ] {
        let result = db.query(sql);
        assert_eq!([&result["rowCount"], &result["rowsAffected"]], [count, count], "{sql}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn file_tools_leave_a_running_write_its_lock() {
    for mode in ["delete", "wal"] {
        let db = json!({"url": "sqlite:app.db", "readOnly": false, "timeout": 90});
        let sandbox = Sandbox::with_config(json!({"tools": {"fs": {}, "db": db}}));
        let program = Connection::open(sandbox.path("app.db")).unwrap();
        program.execute_batch(&format!("PRAGMA journal_mode = {mode}; CREATE TABLE t (a)")).unwrap();
        program.busy_timeout(std::time::Duration::ZERO).unwrap();
        let is_locked = || program.execute_batch("BEGIN IMMEDIATE; ROLLBACK").is_err();
        let mut client = sandbox.client();
        let endless = "WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n) \
                       INSERT INTO t SELECT i FROM n WHERE i < 0";
        let write = client.send("db_query", json!({"sql": endless}));
        eventually("the write has its lock", is_locked);
        for (tool, arguments) in [
            ("fs_search", json!({"pattern": "absent"})),
            ("fs_info", json!({"path": "app.db"})),
            ("db_query", json!({"sql": "SELECT * FROM t"})),
        ] {
            client.ok(tool, arguments);
            assert!(is_locked(), "{tool} dropped the lock in {mode} mode");
        }
        client.cancel(write);
        eventually("the lock is released", || !is_locked());
    }
}

#[test]
fn calls_at_once_lose_no_write() {
    for mode in ["delete", "wal"] {
        let mut db = database(json!({"readOnly": false}));
        db.query(&format!("PRAGMA journal_mode = {mode}"));
        let statements = ["INSERT INTO posts (a) VALUES (1)", "SELECT count(*) FROM posts"].into_iter().cycle();
        let calls: Vec<_> = statements.take(40).map(|sql| db.client.send("db_query", json!({"sql": sql}))).collect();
        calls.into_iter().for_each(|call| _ = db.client.receive(call).json());
        assert_eq!(db.value("SELECT count(*) FROM posts"), "20");
        assert_eq!(db.value("PRAGMA integrity_check"), "ok");
    }
}

#[test]
fn rebuilding_a_table_keeps_the_rows_that_refer_to_it() {
    let mut db = database(json!({"readOnly": false}));
    db.query("INSERT INTO posts VALUES (1, 1, 1), (2, 2, 2)");
    db.refusal("PRAGMA foreign_keys = OFF", "rebuilt without this step");
    db.query("DROP VIEW names");
    db.query("CREATE TABLE rebuilt (id INTEGER PRIMARY KEY)");
    db.query("INSERT INTO rebuilt SELECT id FROM \"My Users\"");
    assert_contains(&db.client.call("db_query", json!({"sql": "DROP TABLE \"My Users\""})).notices, "missing: posts");
    db.query("ALTER TABLE rebuilt RENAME TO \"My Users\"");
    assert_eq!(db.value("SELECT count(*) FROM posts"), "2");
    db.query("DELETE FROM \"My Users\" WHERE id = 1");
    assert_eq!(db.value("SELECT group_concat(who) FROM posts"), "2");
}

#[test]
fn a_pragma_that_ends_with_its_call_says_so() {
    let mut db = database(json!({"readOnly": false}));
    for (pragma, ends) in [
        ("legacy_alter_table = ON", true),
        ("foreign_keys = ON", true),
        ("journal_mode = memory", true),
        ("journal_mode = WAL", false),
        ("user_version = 2", false),
        ("wal_checkpoint(TRUNCATE)", false),
    ] {
        let reply = db.client.call("db_query", json!({"sql": format!("PRAGMA {pragma}")}));
        reply.ok();
        assert_eq!(reply.notices.contains("ends with the call"), ends, "{pragma}");
    }
}

#[test]
fn a_read_leaves_no_wal_files_but_those_in_use() {
    let mut db = database(json!({}));
    let path = db.sandbox.path("app.db");
    let side_files = || ["db-wal", "db-shm"].map(|ending| path.with_extension(ending).exists());
    Connection::open(&path).unwrap().execute_batch("PRAGMA journal_mode = wal").unwrap();
    let before = std::fs::read(&path).unwrap();
    assert_eq!(db.value("SELECT count(*) FROM names"), "2");
    assert_eq!(side_files(), [false; 2]);
    assert_eq!(std::fs::read(&path).unwrap(), before);

    let program = Connection::open(&path).unwrap();
    program.execute_batch("DELETE FROM posts WHERE a = 1").unwrap();
    db.client.ok("db_schema", json!({}));
    assert_eq!(side_files(), [true; 2]);
}
