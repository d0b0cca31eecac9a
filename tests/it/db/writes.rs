//! PostgreSQL with `readOnly: false`.

use serde_json::json;

use super::Db;
use super::postgres::Database;
use crate::support::{Sandbox, assert_contains};

const SETUP: &str = "
    CREATE TYPE mood AS ENUM ('sad', 'ok');
    CREATE TABLE t (id int UNIQUE DEFERRABLE INITIALLY DEFERRED, note text, mood mood);
    CREATE SEQUENCE counter;
    CREATE FUNCTION adds() RETURNS int LANGUAGE sql AS 'INSERT INTO t VALUES (99) RETURNING id';
    CREATE FUNCTION delete_nothing() RETURNS int LANGUAGE sql AS 'SELECT 1';
    CREATE PROCEDURE commits(n int) LANGUAGE plpgsql AS 'BEGIN INSERT INTO t VALUES (n); COMMIT; END'";

#[test]
fn writes_commit_and_report_their_rows() {
    let database = Database::new(SETUP);
    for url in database.urls() {
        let mut db = Db::with(url, json!({"readOnly": false, "maxRows": 2}));
        let inserted = db.query("INSERT INTO t SELECT generate_series(1, 5);");
        assert_eq!(inserted, json!({"columns": [], "rows": [], "rowCount": 5, "truncated": false, "rowsAffected": 5}));
        let updated = db.query("UPDATE t SET note = 'a;b' RETURNING id");
        assert_eq!([&updated["rowCount"], &updated["rowsAffected"]], [2, 5]);

        let note = "'); DROP TABLE t; -- \\' é";
        let insert = json!({"sql": "INSERT INTO t VALUES ($1, $2, $3) RETURNING *", "params": [6, note, "ok"]});
        assert_eq!(db.client.ok("db_query", insert.clone())["rows"], json!([{"id": "6", "note": note, "mood": "ok"}]));
        let duplicate = db.client.err("db_query", insert, "SQLSTATE 23505");
        assert!(!duplicate.contains("may or may not"), "{duplicate}");
        db.client.ok("db_query", json!({"sql": "CALL commits($1)", "params": [7]}));
        assert_eq!(db.value("SELECT adds()"), "99");
        assert_eq!(database.psql("SELECT count(*), count(note) FROM t"), "8|6");

        db.query("CREATE INDEX CONCURRENTLY by_note ON t (note)");
        db.query("DROP INDEX by_note");
        db.query("VACUUM t");
        assert_eq!(db.value("WITH d AS (DELETE FROM t RETURNING 1) SELECT count(*) FROM d"), "8");
        let object = db.value("SELECT lo_create(0)");
        assert_eq!(
            database.psql("SELECT lo_unlink(oid), oid FROM pg_largeobject_metadata"),
            format!("1|{}", object.as_str().unwrap())
        );
    }
}

#[test]
fn a_write_leaves_nothing_in_its_session() {
    let database = Database::new(SETUP);
    for url in database.urls() {
        let mut db = Db::with(url, json!({"readOnly": false, "poolSize": 1}));
        assert_contains(&db.client.call("db_query", json!({"sql": "SET search_path = nowhere"})).notices, "no effect");
        db.query("CREATE TEMP TABLE t AS SELECT 1");
        for sql in ["BEGIN", "ROLLBACK"] {
            db.refusal(sql, "transaction of its own");
        }
        db.refusal("INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)", "one statement");
        db.refusal("SELECT pg_notify('a', 'b'); INSERT INTO t VALUES (2)", "one statement");
        db.refusal("COPY t FROM STDIN", "INSERT");
        db.refusal("INSERT INTO t VALUES (nope)", "position 23");
        for _ in 0..4 {
            assert_eq!(db.value("SELECT count(*) FROM t"), "0");
        }
    }
}

#[test]
fn the_database_decides_what_is_gated() {
    let database = Database::new(SETUP);
    let db = json!({"url": database.superuser, "readOnly": false});
    let sandbox = Sandbox::with_config(json!({"tools": {"db": db}, "auth": {"mode": "confirm"}}));
    let mut client = sandbox.client();
    for (sql, gated) in [
        ("SELECT delete_nothing(), 'DROP TABLE t' AS update", false),
        ("EXPLAIN DELETE FROM t", false),
        ("SELECT adds()", true),
        ("SELECT nextval('counter')", true),
        ("SELECT lo_create(0)", true),
        ("SELECT pg_notify('a', 'b')", true),
        ("SELECT 1 INTO copied", true),
        ("EXPLAIN ANALYZE INSERT INTO t VALUES (1)", true),
        ("EXPLAIN ANALYZE CREATE TABLE copied AS SELECT 1", true),
        ("/* SELECT */ DROP TABLE t", true),
    ] {
        assert_eq!(client.ok("db_query", json!({"sql": sql}))["blocked"] == true, gated, "{sql}");
    }
    client.err("db_query", json!({"sql": "INSRT INTO t VALUES (1)"}), "42601");
    assert_eq!(database.psql("SELECT (SELECT count(*) FROM t), is_called FROM counter"), "0|f");

    let blocked = client.ok("db_query", json!({"sql": "INSERT INTO t VALUES ($1)", "params": [4]}));
    assert_eq!(blocked["preview"], "INSERT INTO t VALUES ($1)\n-- $1 = 4");
    let confirmed = client.ok("auth_confirm", json!({"confirmationId": blocked["confirmationId"]}));
    assert_eq!(confirmed["result"]["rowsAffected"], 1);
    assert_eq!(database.psql("SELECT id FROM t"), "4");
}

#[test]
fn an_array_is_json_where_the_column_is() {
    let database = Database::new("CREATE TABLE lists (doc jsonb, tags text[])");
    for url in database.urls() {
        let mut db = Db::with(url, json!({"readOnly": false}));
        for (list, doc, tags) in [(json!([]), "[]", "{}"), (json!(["a", 1]), r#"["a", 1]"#, "{a,1}")] {
            let mut run = |sql| db.client.ok("db_query", json!({"sql": sql, "params": [list, list]}))["rows"][0].take();
            let row = json!({"doc": doc, "tags": tags});
            assert_eq!(run("INSERT INTO lists VALUES ($1, $2) RETURNING *"), row);
            assert_eq!(run("SELECT * FROM lists WHERE doc = $1 AND tags = $2"), row);
        }
        db.client.err("db_query", json!({"sql": "SELECT nope, $1", "params": [[]]}), "position 8");
    }
}

#[test]
fn explaining_a_write_with_params_gives_its_plan() {
    let database = Database::new(SETUP);
    for url in database.urls() {
        let mut db = Db::with(url, json!({"readOnly": false}));
        let explain = json!({"sql": "EXPLAIN ANALYZE INSERT INTO t VALUES ($1, $2)", "params": [1, "a"]});
        let plan = db.client.ok("db_query", explain);
        assert_contains(plan["rows"][0]["QUERY PLAN"].as_str().unwrap_or_default(), "Insert on t");
        assert_eq!(database.psql("DELETE FROM t RETURNING id, note"), "1|a");
    }
}

const CATCHERS: &str = "
    CREATE FUNCTION try_add() RETURNS text LANGUAGE plpgsql SECURITY DEFINER AS
        $$ BEGIN PERFORM adds(); DELETE FROM t; RETURN 'done'; EXCEPTION WHEN OTHERS THEN RETURN sqlerrm; END $$;
    CREATE VIEW tried AS SELECT try_add();
    CREATE FUNCTION rewords() RETURNS text LANGUAGE plpgsql AS
        $$ BEGIN PERFORM adds(); RETURN 'done'; EXCEPTION WHEN OTHERS THEN RAISE 'no luck'; END $$;
    CREATE FUNCTION safe_int(t text) RETURNS int LANGUAGE plpgsql AS
        $$ BEGIN RETURN t::int; EXCEPTION WHEN OTHERS THEN RETURN NULL; END $$";

#[test]
fn a_function_that_catches_errors_still_writes() {
    let database = Database::new(&format!("{SETUP}; {CATCHERS}"));
    for url in database.urls() {
        let mut db = Db::with(url, json!({"readOnly": false}));
        for sql in ["SELECT try_add()", "TABLE tried", "SELECT rewords()"] {
            assert_eq!(db.value(sql), "done", "{sql}");
        }
        assert_eq!(database.psql("DELETE FROM t RETURNING id"), "99");
        for sql in ["SELECT safe_int('x')", "EXPLAIN SELECT try_add()"] {
            assert_eq!(db.query(sql).get("rowsAffected"), None, "{sql} is a read");
        }
    }
}

#[test]
fn a_functions_temporary_table_ends_with_the_call() {
    let database = Database::new(
        "CREATE FUNCTION makes() RETURNS int LANGUAGE plpgsql AS 'BEGIN CREATE TEMP TABLE scratch (); RETURN 1; END'",
    );
    for url in database.urls() {
        let mut db = Db::with(url, json!({"readOnly": false, "poolSize": 1}));
        for _ in 0..2 {
            assert_eq!(db.value("SELECT makes()"), "1");
            assert_eq!(database.psql("SELECT count(*) FROM pg_class WHERE relname = 'scratch'"), "0");
        }
    }
}

#[test]
fn a_call_with_params_gives_its_output() {
    let database = Database::new(&format!(
        "{SETUP}; CREATE PROCEDURE bump(INOUT n int, INOUT note text, INOUT m mood, INOUT label text)
             LANGUAGE plpgsql AS 'BEGIN n := n + 1; END'"
    ));
    for url in database.urls() {
        let mut db = Db::with(url, json!({"readOnly": false}));
        let (sql, note) = ("CALL bump($2::int, $1, $3, /* $4 */ '$1')", "it's \\ $2");
        let called = db.client.ok("db_query", json!({"sql": sql, "params": [note, 1, "ok"]}));
        assert_eq!(called["rows"], json!([{"n": "2", "note": note, "m": "ok", "label": "$1"}]));
        db.client.err("db_query", json!({"sql": sql, "params": [note, 1]}), "parameter");
    }
}
