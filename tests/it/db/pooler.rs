//! Behind PgBouncer in transaction mode, whose backends also serve the application.

use serde_json::json;

use super::Db;
use super::postgres::{Database, psql};
use crate::support::eventually;

/// Everything is there twice, so that a name resolved under the wrong path still finds something.
const TWINS: &str = "
    CREATE SCHEMA tenant;
    DO $$ DECLARE s text; BEGIN FOREACH s IN ARRAY ARRAY['public', 'tenant'] LOOP EXECUTE replace($sql$
        CREATE TYPE @.mood AS ENUM ('ok');
        CREATE TABLE @.t (id int UNIQUE DEFERRABLE INITIALLY DEFERRED, mood @.mood);
        CREATE FUNCTION @.f(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1';
        CREATE TABLE @.parts (id int) PARTITION BY LIST (id);
        CREATE TABLE @.part PARTITION OF @.parts FOR VALUES IN (1);
        CREATE PROCEDURE @.commits(n int) LANGUAGE plpgsql AS 'BEGIN COMMIT; INSERT INTO t VALUES (n); END';
    $sql$, '@', s); END LOOP; END $$";
const BACKENDS: usize = 3;

/// Opens every backend of the pool. They take turns, so no two transactions in a row share one.
fn open_backends(database: &Database) {
    let waits = "DO $$ BEGIN WHILE NOT EXISTS (TABLE public.t) LOOP PERFORM pg_sleep(0.01); END LOOP; END $$";
    let count = "SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'DO%' AND datname = current_database()";
    std::thread::scope(|scope| {
        (0..BACKENDS).for_each(|_| _ = scope.spawn(|| psql(&database.bouncer, waits)));
        eventually("all backends are open", || database.psql(count) == BACKENDS.to_string());
        database.psql("INSERT INTO public.t VALUES (0)");
    });
}

#[track_caller]
fn check_backends_are_clean(database: &Database, after: &str) {
    let state = "SELECT current_setting('search_path'), current_setting('statement_timeout'), current_user,
        (SELECT count(*) FROM pg_prepared_statements), to_regclass('pg_temp.t')";
    for _ in 0..BACKENDS {
        assert_eq!(psql(&database.bouncer, state), r#""$user", public|0|postgres|0|"#, "after {after}");
    }
}

#[test]
fn what_cannot_run_in_a_transaction_stays_in_the_urls_schema() {
    for is_pooled in [true, false] {
        let database = Database::new(TWINS);
        open_backends(&database);
        let url = if is_pooled { &database.bouncer } else { &database.plain };
        let mut db = Db::with(&format!("{url}?schema=tenant"), json!({"readOnly": false}));
        let indexes = "SELECT indexdef FROM pg_indexes WHERE indexname = 'i'";
        for (sql, question, answer) in [
            (
                "CREATE UNIQUE INDEX CONCURRENTLY i ON t (f(t.id) DESC) TABLESPACE pg_default WHERE mood = 'ok'::mood",
                indexes,
                "CREATE UNIQUE INDEX i ON tenant.t USING btree (tenant.f(id) DESC) WHERE (mood = 'ok'::tenant.mood)",
            ),
            ("REINDEX INDEX CONCURRENTLY i", "SELECT count(*) FROM pg_indexes WHERE indexname = 'i'", "1"),
            ("DROP INDEX CONCURRENTLY i", indexes, ""),
            ("CREATE INDEX CONCURRENTLY i ON public.t (id)", indexes, "CREATE INDEX i ON public.t USING btree (id)"),
            ("DROP INDEX CONCURRENTLY IF EXISTS tenant.i", indexes, "CREATE INDEX i ON public.t USING btree (id)"),
            (
                "VACUUM ANALYZE part",
                "SELECT oid::regclass FROM pg_class WHERE relname = 'part' AND reltuples = 0",
                "tenant.part",
            ),
            (
                "ALTER TABLE parts DETACH PARTITION part CONCURRENTLY",
                "SELECT inhrelid::regclass FROM pg_inherits",
                "part",
            ),
        ] {
            db.query(sql);
            assert_eq!(database.psql(question), answer, "{sql}");
            check_backends_are_clean(&database, sql);
        }
        db.refusal("CREATE INDEX CONCURRENTLY ON t (nope)", r#"column "nope" does not exist"#);
        db.refusal("VACUUM nope", "nope\" does not exist");
    }
}

#[test]
fn a_procedure_that_commits_gets_the_urls_schema_or_does_not_run() {
    let database = Database::new(TWINS);
    let writer =
        |url: &str, schema| Db::with(&format!("{url}?schema={schema}"), json!({"readOnly": false, "poolSize": 1}));
    writer(&database.bouncer, "tenant").refusal("CALL commits(1)", "pooler");
    writer(&database.bouncer, "public").query("CALL commits(2)");
    let mut direct = writer(&database.plain, "tenant");
    direct.client.ok("db_query", json!({"sql": "CALL commits($1)", "params": [3]}));
    assert_eq!(direct.value("SELECT id FROM t"), "3");
    assert_eq!(database.psql("SELECT (SELECT array_agg(id) FROM public.t), array_agg(id) FROM tenant.t"), "{2}|{3}");
}

#[test]
fn nothing_that_a_call_sets_reaches_the_application() {
    let database = Database::new(TWINS);
    open_backends(&database);
    let mut db = Db::with(&database.bouncer, json!({"readOnly": false}));
    for sql in [
        "SET search_path = tenant",
        "SET ROLE pg_read_all_data",
        "SELECT set_config('statement_timeout', '7s', false)",
        "DO $$ BEGIN SET search_path = tenant; CREATE TEMP TABLE t (); COMMIT; PERFORM pg_sleep(0.05); END $$",
    ] {
        db.query(sql);
        check_backends_are_clean(&database, sql);
    }
    let fails_at_commit = json!({"sql": "INSERT INTO t VALUES ($1)", "params": [0]});
    db.client.err("db_query", fails_at_commit, "23505");
    check_backends_are_clean(&database, "a failed commit");

    let slow = db.client.send("db_query", json!({"sql": "INSERT INTO t SELECT $1 FROM pg_sleep(60)", "params": [1]}));
    eventually("the write sleeps", || database.sleepers() == 1);
    db.client.cancel(slow);
    let busy = "SELECT count(*) FROM pg_stat_activity WHERE state <> 'idle' AND datname = current_database()";
    eventually("the write has ended", || database.psql(busy) == "1");
    check_backends_are_clean(&database, "a cancelled write");
}
