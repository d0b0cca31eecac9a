//! URLs, passwords, TLS, and whose environment names the database.

use serde_json::json;

use super::Db;
use super::postgres::{Database, PASSWORD, psql, service};
use crate::support::{Client, Sandbox, assert_contains, let_timestamps_age};

#[test]
fn a_password_with_symbols_connects_and_is_never_shown() {
    let database = Database::new("");
    psql(&database.plain, "ALTER ROLE CURRENT_USER PASSWORD 'sec@ret#wo%rd/?'");
    for password in ["sec@ret#wo%rd/?", "sec%40ret%23wo%25rd%2F%3F"] {
        assert_eq!(Db::at(&database.plain.replace(PASSWORD, password)).value("SELECT 1"), "1");
    }
    for (url, expected) in [
        (database.plain.replace(PASSWORD, "sec@ret%41"), "percent-encode"),
        (database.plain.replace(&format!("{PASSWORD}@"), "secret/"), "bad port"),
        (database.plain.replace(PASSWORD, "secret") + "?sslmod=require", "TLS parameter"),
    ] {
        let error = Db::at(&url).refusal("SELECT 1", expected);
        assert!(!error.contains("sec@") && !error.contains("secret") && !error.contains("ret%"), "{error}");
    }
}

#[test]
fn tls_is_as_sslmode_says() {
    let database = Database::new("");
    let (by_address, root) = (&database.superuser, service("TEST_POSTGRES_CA"));
    let by_name = &by_address.replace("127.0.0.1", "localhost");
    for (url, parameters, expected) in [
        (by_address, String::new(), Ok("t")),
        (by_address, "sslmode=disable".into(), Ok("f")),
        (by_address, "sslmode=require&channel_binding=require".into(), Ok("t")),
        (by_address, format!("sslmode=verify-ca&sslrootcert={root}"), Ok("t")),
        (by_name, format!("sslmode=verify-full&sslrootcert={root}"), Ok("t")),
        (by_address, format!("sslmode=verify-full&sslrootcert={root}"), Err("not valid for name")),
        (by_name, "sslmode=verify-full".into(), Err("UnknownIssuer")),
        (by_name, "sslaccept=strict&sslmode=require".into(), Err("UnknownIssuer")),
        (by_name, "sslrootcert=system&sslmode=require".into(), Err("UnknownIssuer")),
        (by_name, "sslmode=verify-full&ssl=true".into(), Err("UnknownIssuer")),
        (by_name, format!("hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert={root}"), Ok("t")),
        (
            by_address,
            format!("hostaddr=127.0.0.1&host=db.invalid&sslmode=verify-full&sslrootcert={root}"),
            Err("not valid for name"),
        ),
        (by_name, "sslmode=require&sslrootcert=missing.crt".into(), Err("missing.crt")),
        (&database.bouncer, "sslmode=require".into(), Err("offers no TLS")),
    ] {
        let mut db = Db::at(&format!("{url}?{parameters}"));
        let sql = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
        match expected {
            Ok(encrypted) => assert_eq!(db.value(sql), encrypted, "{parameters}"),
            Err(cause) => _ = db.refusal(sql, cause),
        }
    }
}

#[test]
fn other_programs_parameters_work() {
    let database = Database::new("CREATE SCHEMA \"App\"; CREATE TABLE \"App\".t AS SELECT 7");
    let socket = format!("host={}", service("TEST_POSTGRES_CA").rsplit_once('/').unwrap().0);
    let prisma = "schema=App&pgbouncer=true&connection_limit=1&pool_timeout=0&connect_timeout=30&supa=base-pooler.x";
    for url in [format!("{}?{prisma}", database.bouncer), format!("{}?{prisma}&{socket}", database.plain)] {
        let mut db = Db::at(&url.replace("postgres://", "postgresql://"));
        assert_eq!(db.value("TABLE t"), "7");
        assert_eq!(db.client.ok("db_schema", json!({}))["tables"][0]["schema"], "App");
    }
}

#[test]
fn pgbouncer_may_move_every_transaction() {
    let database = Database::new("CREATE TABLE t (id int)");
    let mut db = Db::with(&database.bouncer, json!({"readOnly": false, "poolSize": 8}));
    let calls: Vec<_> = (0..90)
        .map(|n| {
            let sql = ["SELECT $1::int AS n", "INSERT INTO t VALUES ($1) RETURNING id AS n"][n % 2];
            db.client.send("db_query", json!({"sql": sql, "params": [n]}))
        })
        .collect();
    for (n, call) in calls.into_iter().enumerate() {
        assert_eq!(db.client.receive(call).json()["rows"][0]["n"], n.to_string());
    }
    assert_eq!(database.psql("SELECT count(*) FROM t"), "45");
}

#[test]
fn each_agent_gets_the_database_of_its_own_environment() {
    let (first, second) = (Database::new(""), Database::new(""));
    let sandbox = Sandbox::with_config(json!({"tools": {"db": {"url": "${DATABASE_URL}"}}}));
    let mut with_variable = Client::start(sandbox.command(&["run", "--workspace"]).env("DATABASE_URL", &first.plain));
    let mut without = sandbox.agent("without");
    let which = json!({"sql": "SELECT current_database() AS name"});
    assert_eq!(with_variable.ok("db_query", which.clone())["rows"][0]["name"], first.name);
    without.err("db_query", which.clone(), "DATABASE_URL");
    sandbox.write(".env", format!("\u{feff}DATABASE_URL=\"{}\"\r\n", second.plain));
    assert_eq!(without.ok("db_query", which.clone())["rows"][0]["name"], second.name);
    assert_eq!(with_variable.ok("db_query", which)["rows"][0]["name"], first.name);
}

#[test]
fn the_next_call_follows_a_change_to_the_env_files() {
    let (first, second) = (Database::new(""), Database::new(""));
    let sandbox = Sandbox::with_config(json!({"tools": {"db": {"url": "${DATABASE_URL}"}}}));
    let mut client = sandbox.client();
    for (file, database) in [(".env", &first), (".env", &second), (".env.local", &first)] {
        sandbox.write(file, format!("DATABASE_URL={}", database.plain));
        // The server remembers only what it read from files that are not brand new.
        let_timestamps_age();
        let reply = client.ok("db_query", json!({"sql": "SELECT current_database() AS name"}));
        assert_eq!(reply["rows"][0]["name"], database.name, "{file}");
    }
}

#[test]
fn projects_with_one_url_share_its_pool() {
    let database = Database::new("");
    let projects = json!([{"name": "a", "root": "a"}, {"name": "b", "root": "b"}]);
    let sandbox = Sandbox::with_config(json!({"tools": {"db": {"url": database.plain}}, "projects": projects}));
    sandbox.write("a/file", "");
    sandbox.write("b/file", "");
    let mut client = sandbox.client();
    let backends =
        ["a", "b"].map(|name| client.ok("db_query", json!({"sql": "SELECT pg_backend_pid()", "project": name})));
    assert_eq!(backends[0], backends[1]);
}

#[test]
fn libpqs_variables_say_where_to_connect_only_where_the_url_does_not() {
    let (named, other) = (Database::new(""), Database::new(""));
    let port = other.plain.rsplit([':', '/']).nth(1).unwrap();
    let sandbox = Sandbox::with_config(json!({"tools": {"db": {"url": "${URL}"}}}));
    let ask = |url: &str, host: &str| {
        let mut command = sandbox.command(&["run", "--workspace"]);
        command.envs([("URL", url), ("PGHOST", host), ("PGPORT", port), ("PGPASSWORD", PASSWORD)]);
        let mut agent = Client::start(command.envs([("PGDATABASE", &other.name), ("PGUSER", &other.name)]));
        agent.call("db_query", json!({"sql": "SELECT current_user || '@' || current_database()"})).text
    };
    let no_socket = sandbox.root.to_str().unwrap();
    assert_contains(&ask("postgresql://", "127.0.0.1"), &format!("{0}@{0}", other.name));
    assert_contains(&ask("postgresql://", no_socket), &format!("{no_socket}:{port}"));
    assert_contains(&ask(&named.plain, no_socket), &format!("{0}@{0}", named.name));
}

#[test]
fn libpqs_variables_are_each_agents_own() {
    let database = Database::new("");
    let url = database.plain.replace(&format!(":{PASSWORD}"), "") + "?${PARAMETERS:-}";
    let sandbox = Sandbox::with_config(json!({"tools": {"db": {"url": url}}}));
    let (password, root) = (("PGPASSWORD", PASSWORD), service("TEST_POSTGRES_CA"));
    for (variables, expected) in [
        (vec![password], r#""ssl":"t""#),
        (vec![], "password"),
        (vec![password, ("PGSSLMODE", "disable")], r#""ssl":"f""#),
        (vec![password, ("PGSSLMODE", "verify-ca")], "UnknownIssuer"),
        (vec![password, ("PGSSLMODE", "verify-ca"), ("PGSSLROOTCERT", &root)], r#""ssl":"t""#),
        (vec![password, ("PGSSLMODE", "verify-ca"), ("PARAMETERS", "sslmode=require")], r#""ssl":"t""#),
        (vec![password, ("PGSSLROOTCERT", "system"), ("PARAMETERS", "sslmode=disable")], r#""ssl":"f""#),
        (vec![password, ("PGSSLROOTCERT", "missing.pem")], r#""ssl":"t""#),
        (vec![password, ("PGSSLMODE", "strict")], "PGSSLMODE"),
    ] {
        let mut agent = Client::start(sandbox.command(&["run", "--workspace"]).envs(variables));
        let sql = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
        assert_contains(&agent.call("db_query", json!({"sql": sql})).text, expected);
    }
}
