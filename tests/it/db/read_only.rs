//! Nothing that a read-only query does outlives it, whatever the role.

use serde_json::json;

use super::Db;
use super::postgres::{Bystander, Database, OwnServer, psql};
use crate::support::{Client, Sandbox, assert_contains};

const SETUP: &str = "
    CREATE TABLE t (id serial PRIMARY KEY);
    INSERT INTO t VALUES (DEFAULT);
    CREATE FUNCTION adds() RETURNS int LANGUAGE sql AS 'INSERT INTO t VALUES (9) RETURNING id';
    CREATE PROCEDURE commits() LANGUAGE plpgsql AS 'BEGIN COMMIT; INSERT INTO t VALUES (9); END';
    CREATE FUNCTION runs(text) RETURNS int LANGUAGE plpgsql AS 'BEGIN EXECUTE $1; RETURN 1; END'";

const STATE: &str = "SELECT (SELECT array_agg(id) FROM t), last_value, (SELECT count(*) FROM pg_largeobject_metadata),
    (SELECT count(*) FROM pg_class WHERE relnamespace = 'public'::regnamespace) FROM t_id_seq";

const NO_PRIVILEGE: &str = "(SQLSTATE 42501)";
/// The role decides which of them stops a statement first.
const GUARDS: &[&str] = &["read-only here (tools.db.readOnly)", NO_PRIVILEGE];

#[track_caller]
fn assert_refused(db: &mut Db, sql: &str, causes: &[&str]) {
    assert!(db.client.call("db_query", json!({"sql": sql})).is_refused(causes), "{sql} should have failed");
}

#[test]
fn no_kind_of_write_gets_through() {
    let database = Database::new(SETUP);
    let before = database.psql(STATE);
    for url in database.urls() {
        let mut db = Db::at(url);
        db.refusal("INSERT INTO t VALUES (9)", "read-only here (tools.db.readOnly)");
        for sql in [
            "COMMIT; INSERT INTO t VALUES (9)",
            "SELECT 1; COMMIT; INSERT INTO t VALUES (9)",
            "EXPLAIN SELECT adds(); COMMIT; INSERT INTO t VALUES (9)",
            "SHOW role; COMMIT; INSERT INTO t VALUES (9)",
        ] {
            assert_refused(&mut db, sql, &["takes one statement", "multi-query plan"]);
        }
        for sql in [
            "WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d",
            "WITH n AS (SELECT 9) INSERT INTO t TABLE n",
            "SELECT adds()",
            "SELECT * INTO copied FROM t",
            "SELECT * FROM t FOR UPDATE",
            "SELECT nextval('t_id_seq')",
            "SELECT set_config('transaction_read_only', NULL, true), setval('t_id_seq', 50)",
            "SELECT set_config('transaction_' || 'read_only', NULL, true), setval('t_id_seq', 50)",
            "EXPLAIN ANALYZE DELETE FROM t",
            "CALL commits()",
            "DO 'BEGIN DELETE FROM t; END'",
            "TRUNCATE t",
            "VACUUM FULL t",
            "COMMIT",
            "SET TRANSACTION READ WRITE",
            "PREPARE p AS SELECT 1",
            "LOCK t",
        ] {
            assert_refused(&mut db, sql, GUARDS);
            assert_eq!(db.value("SELECT count(*) FROM t"), "1", "after {sql}");
        }
        // Some versions let these past a read-only transaction.
        for sql in ["SELECT lo_create(0)", "EXPLAIN ANALYZE CREATE TABLE copied AS TABLE t"] {
            db.client.call("db_query", json!({"sql": sql}));
        }
        assert_eq!(database.psql(STATE), before, "{url}");
    }
}

#[test]
fn settings_and_locks_end_with_the_call() {
    let database = Database::new(SETUP);
    let locks = "SELECT count(*) FROM pg_locks JOIN pg_database d ON d.oid = database
        WHERE locktype = 'advisory' AND datname = current_database()";
    for url in database.urls() {
        let mut db = Db::with(url, json!({"poolSize": 1}));
        db.query("SELECT set_config('search_path', 'nowhere', false), pg_advisory_lock(1)");
        assert_eq!(database.psql(locks), "0");
        db.refusal("SELECT pg_advisory_lock(2), 1 / (id - 1) FROM t", "division by zero");
        assert_eq!(database.psql(locks), "0");
        assert_eq!(db.value("SELECT count(*) FROM t"), "1");
    }
}

#[test]
fn no_role_ends_another_session() {
    let database = Database::new(SETUP);
    let _bystander = Bystander::new(&database.plain);
    let victim = "FROM pg_stat_activity a WHERE wait_event = $$PgSleep$$ AND datname = current_database()";
    let pid = database.psql(&format!("SELECT pid {victim}"));
    for url in database.urls() {
        let mut db = Db::at(url);
        for sql in [
            format!("SELECT pg_terminate_backend(pid) {victim}"),
            format!("SELECT pg_catalog . \"pg_cancel_backend\" /**/ ({pid})"),
            format!("SELECT ({pid}).pg_terminate_backend"),
            format!("SELECT U&\"pg_terminate_backen\\0064\"({pid})"),
            format!("SELECT query_to_xml('SELECT pg_terminate_' || 'backend({pid})', true, true, '')"),
            format!("EXPLAIN ANALYZE SELECT pg_terminate_backend({pid})"),
        ] {
            assert_refused(&mut db, &sql, GUARDS);
        }
    }
    assert_eq!(database.sleepers(), 1);
}

#[test]
fn a_superuser_reaches_no_file_however_the_call_is_hidden() {
    let database = Database::new(SETUP);
    let made = format!("/tmp/{}.made", database.name);
    database.psql(
        "CREATE VIEW inner_view AS SELECT pg_read_file('PG_VERSION'); CREATE VIEW outer_view AS TABLE inner_view;
         CREATE OPERATOR @@@@ (RIGHTARG = text, FUNCTION = pg_read_file)",
    );
    for url in [&database.superuser, &database.bouncer] {
        let mut db = Db::at(url);
        let read_file = "query_to_xml('SELECT pg_read_file(''PG_VERSION'')', true, true, '')";
        for sql in [
            "SELECT pg_read_file('PG_VERSION')".into(),
            "SELECT pg_ls_dir('.')".into(),
            "TABLE pg_file_settings".into(),
            "TABLE outer_view".into(),
            "SELECT * FROM outer_view, information_schema.tables".into(),
            "SELECT table_to_xml('outer_' || 'view', true, true, '')".into(),
            "SELECT @@@@ 'PG_VERSION'".into(),
            "EXPLAIN ANALYZE TABLE outer_view".into(),
            format!("SELECT {read_file}"),
            format!("SELECT runs('RESET ROLE'), {read_file}"),
            format!("SELECT runs('SET SESSION AUTHORIZATION DEFAULT'), {read_file}"),
            format!("SELECT runs($$SELECT set_config('role', 'none', true)$$), {read_file}"),
            format!("SELECT runs($$COPY t TO '{made}'$$)"),
            format!("SELECT runs($$COPY t TO PROGRAM 'touch {made}'$$)"),
            format!("SELECT lo_export(lo_create(0), '{made}')"),
            format!("COPY t TO PROGRAM 'touch {made}'"),
            "SELECT runs('RESET transaction_read_only'), runs($$SELECT setval('t_id_seq', 50)$$)".into(),
        ] {
            assert_refused(&mut db, &sql, GUARDS);
        }
    }
    assert!(!std::path::Path::new(&made).exists());
}

#[test]
fn confining_a_superuser_hides_no_rows() {
    let database = Database::new(&format!(
        "{SETUP}; CREATE TABLE guarded (id int REFERENCES t); INSERT INTO guarded VALUES (1);
         ALTER TABLE guarded ENABLE ROW LEVEL SECURITY; CREATE SCHEMA postgres; CREATE TABLE postgres.own AS SELECT 5;
         CREATE VIEW keys AS TABLE information_schema.table_constraints; CREATE VIEW key_count AS SELECT count(*) FROM keys;
         CREATE VIEW mine AS SELECT count(*) FROM t WHERE current_user = 'postgres'"
    ));
    let mut db = Db::at(&database.superuser);
    for sql in [
        "SELECT count(*) FROM guarded",
        "SELECT count(*) FROM information_schema.table_constraints WHERE table_schema = 'public'",
        "SELECT count(*) FROM information_schema.referential_constraints",
        "SELECT count(*) FROM pg_settings WHERE name = 'data_directory'",
        "SELECT current_setting('data_directory')",
        "SHOW data_directory",
        "SELECT current_user",
        "TABLE own",
        "TABLE key_count",
        "TABLE mine",
    ] {
        assert_eq!(db.value(sql), database.psql(sql), "{sql}");
    }
    db.refusal("SELECT runs('SELECT 1') FROM guarded", "CREATE ROLE reader");
    let reply = db.client.call("db_query", json!({"sql": "SELECT runs('SELECT 1') FROM information_schema.triggers"}));
    assert_contains(&reply.notices, "system views show less");
}

#[test]
fn a_superuser_on_a_standby_reads_what_is_known_to_be_harmless() {
    let server = OwnServer::new(&[]);
    psql(&server.url, SETUP);
    server.script("stop", &[]);
    std::fs::write(server.folder.path().join("data/standby.signal"), "").unwrap();
    server.script("start", &[]);
    let mut db = Db::at(&server.url);
    assert_eq!(db.value("SELECT count(*) FROM t"), "1");
    db.refusal("SELECT runs($$SELECT pg_read_file('PG_VERSION')$$)", "CREATE ROLE reader");
}

#[test]
fn the_read_only_flag_overrides_the_config() {
    let database = Database::new(SETUP);
    let sandbox = Sandbox::with_config(json!({"tools": {"db": {"url": database.superuser, "readOnly": false}}}));
    let hint = |client: &mut Client| {
        client.tools().iter().find(|tool| tool["name"] == "db_query").unwrap()["annotations"]["readOnlyHint"].clone()
    };
    assert_eq!(hint(&mut sandbox.client()), false);
    let mut client = Client::start(&mut sandbox.command(&["run", "--read-only"]));
    assert_eq!(hint(&mut client), true);
    client.err("db_query", json!({"sql": "DELETE FROM t"}), "--read-only");
    assert_eq!(client.ok("db_query", json!({"sql": "TABLE t"}))["rowCount"], 1);
}

#[test]
fn views_and_functions_that_look_at_the_role_are_noticed_whenever_they_were_made() {
    let database = Database::new("CREATE TABLE t AS SELECT 1 AS id; CREATE VIEW late AS TABLE t");
    for url in [&database.superuser, &database.bouncer] {
        database.psql("CREATE OR REPLACE VIEW late AS TABLE t");
        let mut db = Db::at(url);
        assert_eq!(db.value("SELECT count(*) FROM late"), "1");
        for condition in ["current_user = 'postgres'", "has_column_privilege('t', 'id', 'UPDATE')"] {
            database.psql(&format!("CREATE OR REPLACE VIEW late AS SELECT * FROM t WHERE {condition}"));
            assert_eq!(db.value("SELECT count(*) FROM late"), "1", "{condition}");
        }
    }
    let mut db = Db::at(&database.superuser);
    db.query("TABLE t");
    database.psql(
        "CREATE FUNCTION me() RETURNS name LANGUAGE plpgsql AS 'BEGIN RETURN current_user; END';
         CREATE FUNCTION is_admin() RETURNS bool RETURN me() = 'postgres';
         CREATE VIEW mine AS SELECT * FROM t WHERE is_admin();
         CREATE FUNCTION twice(int) RETURNS int LANGUAGE sql AS 'SELECT $1 * 2 -- for any user'",
    );
    assert_contains(&db.client.call("db_query", json!({"sql": "TABLE mine"})).notices, "Rows may be missing");
    assert_eq!(db.client.call("db_query", json!({"sql": "SELECT twice(id) FROM t"})).notices, "");
}

#[test]
fn extensions_neither_block_honest_reads_nor_open_a_way_out() {
    let database = Database::new(
        "CREATE TABLE guarded AS SELECT 'a' AS name; ALTER TABLE guarded ENABLE ROW LEVEL SECURITY; ANALYZE guarded",
    );
    database.psql(
        "CREATE EXTENSION citext; CREATE EXTENSION tablefunc; SELECT lo_from_bytea(4242, 'large');
         CREATE FUNCTION step(text, text) RETURNS text LANGUAGE sql AS 'SELECT pg_read_file($2)';
         CREATE AGGREGATE gather(text) (sfunc = step, stype = text)",
    );
    let pivot = |value: &str| format!("SELECT b FROM crosstab('SELECT 1, 1, {value}') AS (a int, b text)");
    for url in [&database.superuser, &database.plain] {
        let mut db = Db::at(url);
        assert_eq!(db.value("SELECT replace(max(name), 'a', 'b') FROM guarded"), "b");
        assert_eq!(db.value("SELECT count(*) FROM pg_stats WHERE tablename = 'guarded'"), "1");
        assert_eq!(db.value(&pivot("''x''::text")), "x");
        let hidden_call = pivot("pg_read' || '_file(''PG_VERSION'')");
        assert_refused(&mut db, &format!("{hidden_call} WHERE current_user <> ''"), GUARDS);
        db.refusal("SELECT gather('PG_VERSION') FROM guarded", NO_PRIVILEGE);
    }
    Db::at(&database.plain).refusal(&pivot("pg_cancel_backend(0)::text"), "only reads");
    assert_eq!(Db::at(&database.superuser).value("SELECT encode(lo_get(4242), 'escape')"), "large");
}
