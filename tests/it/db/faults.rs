//! A database that is slow, down, restarted or full fails that call alone.

use serde_json::json;

use super::Db;
use super::postgres::{Bystander, Database, OwnServer, PASSWORD, psql, sleepers};
use crate::support::{assert_contains, eventually};

#[test]
fn a_cancelled_query_is_cancelled_on_the_server() {
    let database = Database::new("CREATE TABLE t (id int)");
    for url in database.urls() {
        let mut db = Db::with(url, json!({"timeout": 300, "poolSize": 1, "readOnly": false}));
        for sql in ["SELECT pg_sleep(200)", "INSERT INTO t SELECT 1 FROM pg_sleep(200)"] {
            let call = db.client.send("db_query", json!({"sql": sql}));
            eventually("the query runs", || database.sleepers() == 1);
            db.client.cancel(call);
            eventually("the query has stopped", || database.sleepers() == 0);
            assert_eq!(db.value("SELECT count(*) FROM t"), "0");
        }
    }
}

#[test]
fn a_query_past_the_timeout_is_stopped_even_if_it_resists() {
    let database = Database::new(
        "CREATE FUNCTION resists() RETURNS void LANGUAGE plpgsql AS
         'BEGIN PERFORM pg_sleep(200); EXCEPTION WHEN query_canceled THEN PERFORM pg_sleep(200); END'",
    );
    let mut db = Db::with(&database.superuser, json!({"timeout": 1}));
    for sql in ["SELECT set_config('statement_timeout', '0', true), pg_sleep(200)", "SELECT resists()"] {
        db.refusal(sql, "tools.db.");
        eventually("the query has stopped", || database.sleepers() == 0);
    }
}

#[test]
fn a_slow_query_delays_no_other() {
    let database = Database::new("");
    let mut db = Db::with(&database.plain, json!({"timeout": 300}));
    let slow = db.client.send("db_query", json!({"sql": "SELECT pg_sleep(200)"}));
    eventually("the query runs", || database.sleepers() == 1);
    assert_eq!(db.value("SELECT 1"), "1");
    db.client.cancel(slow);
}

#[test]
fn the_pool_recovers_from_a_restart_and_from_a_full_server() {
    let server = OwnServer::new(&["max_connections=4", "superuser_reserved_connections=3"]);
    let mut db = Db::at(&server.url);
    let cut_off = db.client.send("db_query", json!({"sql": "SELECT pg_sleep(200)"}));
    eventually("the query runs", || sleepers(&server.url) == 1);
    server.script("stop", &[]);
    assert_contains(&db.client.receive(cut_off).text, "the next call connects again");
    let down = db.refusal("SELECT 1", "Cannot connect to PostgreSQL at 127.0.0.1:");
    assert!(!down.contains(PASSWORD), "{down}");
    server.script("start", &[]);
    assert_eq!(db.value("SELECT 1"), "1");

    // The pool's connection is idle during this restart, and no call notices.
    server.script("stop", &[]);
    server.script("start", &[]);
    assert_eq!(db.value("SELECT 1"), "1");
    drop(db);

    psql(&server.url, &format!("CREATE ROLE plain LOGIN PASSWORD '{PASSWORD}'"));
    let _bystander = Bystander::new(&server.url);
    let mut db = Db::at(&server.url.replace("//postgres:", "//plain:"));
    db.refusal("SELECT 1", "(SQLSTATE 53300). Retry");
    psql(&server.url, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
    eventually("there is room", || {
        !db.client.call("db_query", json!({"sql": "SELECT 1"})).is_refused(&["SQLSTATE 53300"])
    });
}

#[test]
fn a_panic_in_the_actor_fails_one_call() {
    let mut db = Db::at(&Database::new("").plain);
    assert_eq!(db.value("SELECT 1"), "1");
    db.client.err("db_query", json!({"sql": "SELECT 1", "agent": "panic-in-actor"}), "restarted");
    assert_eq!(db.value("SELECT 1"), "1");
}
