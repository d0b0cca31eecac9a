//! `DATABASE_URL` as the common ORMs spell it.

use rusqlite::Connection;
use serde_json::json;

use super::Db;
use super::postgres::{Database, PASSWORD, service};
use crate::support::{Client, Reply, Sandbox, assert_contains};

/// With no config file.
fn ask(sandbox: &Sandbox, url: &str, sql: &str) -> Reply {
    Client::start(sandbox.command(&["run"]).env("DATABASE_URL", url)).call("db_query", json!({"sql": sql}))
}

#[test]
fn postgres_is_reached_by_any_orms_url() {
    let database =
        Database::new("CREATE TABLE t AS SELECT 'public' v; CREATE SCHEMA s; CREATE TABLE s.t AS SELECT 's' v");
    let (name, sandbox) = (&database.name, Sandbox::new());
    let rest = database.plain.strip_prefix("postgres:").unwrap();
    let (host, _) = rest.split_once('@').unwrap().1.split_once('/').unwrap();
    let (port, login) = (host.split_once(':').unwrap().1, format!("{name}:{PASSWORD}"));
    let sockets = service("TEST_POSTGRES_CA").replace("/ca.crt", "");
    let jdbc = format!("jdbc:postgresql://{host}/{name}");
    for (url, schema) in [
        (format!("postgresql+asyncpg:{rest}?ssl=require&prepared_statement_cache_size=0"), "public"),
        (format!("postgresql+psycopg2:{rest}?options=-c+search_path%3Ds"), "s"),
        (format!("postgresql+psycopg://{login}@/{name}?host={host}&host={host}"), "public"),
        (format!("postgresql+pg8000://{login}@:{port}/{name}?unix_sock={sockets}/.s.PGSQL.{port}"), "public"),
        (format!("postgis:{rest}?conn_max_age=600"), "public"),
        (format!("postgresql:{rest}?serverVersion=16&charset=utf8"), "public"),
        (format!("postgres:{rest}?pool=5&schema_search_path=s,public"), "s"),
        (format!("r2dbc:postgresql:{rest}?sslMode=require"), "public"),
        (format!("{jdbc}?ApplicationName=app&currentSchema=s&user={name}&password={PASSWORD}"), "s"),
        (
            format!(
                "{jdbc}?user={name}&password={PASSWORD}&ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory"
            ),
            "public",
        ),
        (format!("jdbc:postgresql:{name}?user={name}&password={PASSWORD}&port={port}"), "public"),
    ] {
        assert_eq!(ask(&sandbox, &url, "TABLE t").json()["rows"], json!([{"v": schema}]), "{url}");
    }
    // To JDBC, this asks for the certificate to be checked.
    let checked = format!("{jdbc}?user={name}&password={PASSWORD}&ssl=true");
    assert_contains(&ask(&sandbox, &checked, "TABLE t").text, "UnknownIssuer");
}

#[test]
fn a_sqlite_url_means_the_file_that_its_orm_opens() {
    let sandbox = Sandbox::new();
    for file in ["app.db", "db/dev.sqlite3", "prisma/app.db", "instance/flask.db"] {
        sandbox.write(file, "");
        let setup = format!("CREATE TABLE t AS SELECT '{file}' AS v");
        Connection::open(sandbox.path(file)).unwrap().execute_batch(&setup).unwrap();
    }
    let root = sandbox.root.display();
    let check = |url: &str, file: &str| {
        assert_eq!(ask(&sandbox, url, "SELECT v FROM t").json()["rows"], json!([{"v": file}]), "{url}");
    };
    for (url, file) in [
        ("sqlite+aiosqlite:///./app.db", "app.db"),
        ("sqlite+pysqlite:///file:app.db?mode=ro&uri=true", "app.db"),
        (&format!("sqlite+aiosqlite:///{root}/app.db"), "app.db"),
        (&format!("sqlite://{root}/app.db"), "app.db"),
        ("sqlite:///flask.db?check_same_thread=false", "instance/flask.db"),
        ("sqlite:///%kernel.project_dir%/db/dev.sqlite3", "db/dev.sqlite3"),
        ("sqlite3:db/dev.sqlite3?pool=5", "db/dev.sqlite3"),
        ("jdbc:sqlite:app.db", "app.db"),
        ("file:./app.db?connection_limit=1", "prisma/app.db"),
        ("file:db/dev.sqlite3", "db/dev.sqlite3"),
        (&format!("file://{root}/app.db"), "app.db"),
    ] {
        check(url, file);
    }
    sandbox.write("prisma.config.ts", "");
    check("file:./app.db", "app.db");
}

#[test]
fn three_slashes_make_a_file_in_the_project() {
    let mut db = Db::with("sqlite+aiosqlite:///new.db", json!({"readOnly": false}));
    db.query("CREATE TABLE t (a)");
    assert!(db.sandbox.path("new.db").exists());
}

#[test]
fn the_urls_schema_goes_before_the_roles_own_path() {
    let database = Database::new(
        "CREATE SCHEMA extensions; CREATE FUNCTION extensions.answer() RETURNS int LANGUAGE sql AS 'SELECT 42';
         CREATE TABLE extensions.t AS SELECT 'extensions'; CREATE TABLE public.t AS SELECT 'public'",
    );
    for role in ["postgres", &database.name] {
        database.psql(&format!("ALTER ROLE {role} IN DATABASE {} SET search_path = extensions, public", database.name));
    }
    for url in database.urls() {
        let mut db = Db::at(&format!("{url}?schema=public"));
        assert_eq!([db.value("TABLE t"), db.value("SELECT answer()")], ["public", "42"]);
    }
}

#[test]
fn the_url_in_a_local_env_file_wins() {
    let sandbox = Sandbox::new();
    for name in ["shared", "local"] {
        let database = Connection::open(sandbox.path(format!("{name}.db"))).unwrap();
        database.execute_batch(&format!("CREATE TABLE t AS SELECT '{name}' v")).unwrap();
    }
    let (query, rows) = (json!({"sql": "SELECT v FROM t"}), |name| json!([{"v": name}]));
    sandbox.write(".env.local", "DATABASE_URL=sqlite:local.db\n");
    let mut agent = sandbox.agent("ann");
    assert_eq!(agent.ok("db_query", query.clone())["rows"], rows("local"));
    sandbox.write(".env", "DATABASE_URL=sqlite:shared.db\n");
    assert_eq!(agent.ok("db_query", query.clone())["rows"], rows("local"));
    std::fs::remove_file(sandbox.path(".env.local")).unwrap();
    assert_eq!(agent.ok("db_query", query)["rows"], rows("shared"));
}
