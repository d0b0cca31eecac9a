//! Nothing but a person sends memory elsewhere, and nothing but the memory tools changes it.

use serde_json::{Value, json};

use super::{add, alone, database, new_memory_url, on_postgres, refusal, rows_in};
use crate::db::Db;
use crate::db::postgres::Database;
use crate::support::{Client, Sandbox, assert_contains};

const WAITS: &str = "until a person has run `better-mcp trust`";

fn config(url: &str) -> String {
    json!({"tools": {"memory": {"url": url}}}).to_string()
}

/// The tests' own server, under an address that is not plainly this machine's.
fn as_if_remote(url: &str) -> String {
    url.replace("127.0.0.1", "127.1")
}

#[test]
fn a_repository_s_url_waits_for_trust_and_so_does_any_change_of_its_recipient() {
    let (sandbox, local) = (Sandbox::new(), new_memory_url());
    let url = as_if_remote(&local);
    sandbox.write("better-mcp.json", config(&url));
    sandbox.commit_all("first");
    let mut client = sandbox.client();
    let message = refusal(&mut client, "task-create", json!({"title": "t"}), WAITS);
    assert!(message.contains("keep memory in the database team@127.1:") && !message.contains("password"), "{message}");
    sandbox.write("old.db", include_bytes!("mcp-memory-1.0.db"));
    sandbox.fail(&["migrate-db", "--from", "old.db"], WAITS);
    add(&mut Client::start(&mut sandbox.command(&["run", "--config", "better-mcp.json"])), "named", "");

    assert_contains(&sandbox.trust(), "keep memory");
    add(&mut client, "trusted", "");
    assert_eq!(rows_in(&on_postgres(&local), "sdd_entries"), 2);
    for changed in [url.replace("//team:", "//postgres:"), format!("{url}_other")] {
        sandbox.write("better-mcp.json", config(&changed));
        refusal(&mut sandbox.client(), "entry-get", json!({}), WAITS);
    }
    sandbox.succeed(&["trust", "--revoke"]);
    refusal(&mut client, "entry-get", json!({}), WAITS);
    assert!(!database(&sandbox).exists());
}

#[test]
fn a_url_from_the_person_s_own_variables_needs_no_trust_but_a_committed_one_does() {
    let (sandbox, url) = (Sandbox::new(), as_if_remote(&new_memory_url()));
    sandbox.write("better-mcp.json", config("${TEAM}"));
    sandbox.commit_all("first");
    add(&mut Client::start(sandbox.command(&["run"]).env("TEAM", &url)), "from the environment", "");
    sandbox.write(".env", format!("TEAM={url}"));
    add(&mut sandbox.client(), "from an own file", "");
    sandbox.write(".env", format!("TEAM={url}\n{}={url}", super::URL_VARIABLE));
    sandbox.commit_all("second");
    refusal(&mut sandbox.client(), "entry-get", json!({}), WAITS);
    refusal(&mut Client::start(&mut alone(&sandbox, &["run"])), "project-list", json!({}), WAITS);
}

#[test]
fn every_worktree_and_subfolder_has_the_main_checkout_s_memory() {
    let (sandbox, team, other) = (Sandbox::new(), new_memory_url(), new_memory_url());
    sandbox.write("web/package.json", "{}");
    sandbox.commit_all("first");
    let branch = sandbox.add_worktree("../branch", &[]);
    branch.write("better-mcp.json", config(&other));
    add(&mut branch.client(), "stays on this machine", "");
    assert_eq!(rows_in(&sandbox, "sdd_entries"), 1);

    sandbox.write_all(&[("better-mcp.json", &config("${TEAM}")), (".env", &format!("TEAM={team}"))]);
    branch.write(".env", format!("TEAM={other}"));
    for own_config in [config(&other), config("${TEAM}"), "{}".into()] {
        branch.write("better-mcp.json", own_config);
        add(&mut branch.client(), "private", "");
    }
    add(&mut branch.agent("ann"), "shared", "");
    add(&mut Client::start(sandbox.command(&["run"]).current_dir(sandbox.path("web"))), "below", "");
    assert_eq!([rows_in(&on_postgres(&team), "sdd_entries"), rows_in(&sandbox, "sdd_entries")], [5, 1]);
}

#[test]
fn db_query_cannot_change_memory_in_its_own_postgresql_database() {
    let shared = Database::new("CREATE TABLE app (id int)");
    let sandbox = on_postgres(&shared.plain);
    let mut agent = sandbox.client();
    add(&mut agent, "kept", "");
    let state = |agent: &mut Client| [agent.ok("entry-get", json!({})), agent.ok("audit-get", json!({}))];
    let before: [Value; 2] = state(&mut agent);
    let mut owner = Db::with(&shared.plain, json!({"readOnly": false}));
    for setup in [
        "CREATE VIEW notes AS TABLE better_mcp.sdd_entries",
        "CREATE FUNCTION wipe() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN DELETE FROM better_mcp.audit_log; RETURN NULL; END'",
        "CREATE CONSTRAINT TRIGGER late AFTER DELETE ON app INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION wipe()",
    ] {
        owner.query(setup);
    }
    for url in shared.urls() {
        let mut db = Db::with(url, json!({"readOnly": false}));
        db.query("INSERT INTO app SELECT count(*) FROM better_mcp.sdd_entries");
        db.query("ANALYZE");
        for sql in [
            "UPDATE better_mcp.sdd_entries SET title = 'changed'",
            "DELETE FROM notes",
            "DELETE FROM app",
            "TRUNCATE better_mcp.audit_log",
            "DROP TABLE better_mcp.audit_log",
            "DROP SCHEMA better_mcp CASCADE",
            "REVOKE ALL ON better_mcp.audit_log FROM OWNER",
            "GRANT USAGE ON SCHEMA better_mcp TO PUBLIC",
            "ALTER SCHEMA better_mcp RENAME TO aside",
            "DO $$ BEGIN EXECUTE 'DELETE FROM better' || '_mcp.audit_log'; END $$",
            "DO $$ BEGIN COMMIT; DELETE FROM better_mcp.audit_log; END $$",
        ] {
            db.refusal(&sql.replace("OWNER", &shared.name), "better-mcp's memory");
        }
    }
    assert_eq!(state(&mut agent), before);
    assert_eq!(shared.psql("SELECT count(*) FROM app"), "3");
}

#[test]
fn db_query_cannot_change_a_memory_file_wherever_it_lies() {
    let mut db = Db::with("sqlite:notes.db", json!({"readOnly": false}));
    let mut stand_alone = alone(&db.sandbox, &["run"]);
    Client::start(stand_alone.env("DB_PATH", db.sandbox.path("notes.db"))).ok("project-create", json!({"name": "p"}));
    for sql in ["DELETE FROM projects", "DROP TABLE audit_log"] {
        db.refusal(sql, "better-mcp's memory");
    }
    assert_eq!(db.value("SELECT name FROM projects"), "p");

    let sandbox = Sandbox::new();
    add(&mut sandbox.client(), "kept", "");
    let db = json!({"url": format!("sqlite:{}", database(&sandbox).display()), "readOnly": false});
    sandbox.write("better-mcp.json", json!({"tools": {"db": db}}).to_string());
    sandbox.client().err("db_query", json!({"sql": "DELETE FROM audit_log"}), "better-mcp's own");
}

#[test]
fn a_mistake_in_the_workspace_s_config_sends_no_subfolder_s_memory_elsewhere() {
    let sandbox = Sandbox::with_files(&[("web/package.json", "{}")]);
    sandbox.commit_all("first");
    let call = || sandbox.command(&["call", "task-list"]).current_dir(sandbox.path("web")).output().unwrap();
    sandbox.write("better-mcp.json", config(&new_memory_url()) + "}");
    crate::support::failed(call(), "better-mcp.json");
}
