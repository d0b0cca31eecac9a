//! `db_schema` against `psql`'s `\d`.

use serde_json::{Value, json};

use super::Db;
use super::postgres::Database;
use crate::support::{Sandbox, assert_contains};

const SETUP: &str = r#"
    CREATE SCHEMA other;
    CREATE TYPE other.mood AS ENUM ('sad', 'ok');
    CREATE TYPE pair AS (a int, b text);
    CREATE TABLE "Users" (
        org int, id bigint GENERATED ALWAYS AS IDENTITY, gone int, "Full Name" varchar(80) NOT NULL DEFAULT 'x',
        moods other.mood[], pair pair, price numeric(8, 2) CHECK (price > 0), twice int GENERATED ALWAYS AS (org * 2) STORED,
        PRIMARY KEY (org, id));
    ALTER TABLE "Users" DROP gone;
    COMMENT ON TABLE "Users" IS 'People';
    CREATE UNIQUE INDEX by_name ON "Users" (lower("Full Name")) WHERE org > 0;
    CREATE TABLE events (id serial, day date, org int, who bigint, PRIMARY KEY (id, day),
        FOREIGN KEY (org, who) REFERENCES "Users" ON DELETE CASCADE) PARTITION BY RANGE (day);
    CREATE TABLE events_2025 PARTITION OF events FOR VALUES FROM ('2025-01-01') TO ('2026-01-01');
    CREATE TABLE notes (event int, day date, FOREIGN KEY (event, day) REFERENCES events);
    INSERT INTO events (day) SELECT '2025-02-02' FROM generate_series(1, 30);
    ANALYZE events_2025;
    CREATE VIEW names AS SELECT "Full Name" FROM "Users";
    CREATE MATERIALIZED VIEW totals AS SELECT count(*) FROM events;
    CREATE TABLE other.apart (id int)"#;

fn field<'a>(items: &'a Value, name: &str) -> Vec<&'a str> {
    items.as_array().unwrap().iter().map(|item| item[name].as_str().unwrap()).collect()
}

/// The lines under a heading of `\d`.
fn section(description: &str, heading: &str) -> Vec<String> {
    let lines = description.lines().skip_while(|line| *line != heading).skip(1);
    lines.map_while(|line| Some(line.strip_prefix("    ")?.to_owned())).collect()
}

#[test]
fn it_agrees_with_psql() {
    let database = Database::new(SETUP);
    let schema = Db::at(&database.plain).client.ok("db_schema", json!({}));
    let tables = &schema["tables"];
    assert_eq!(field(tables, "name"), ["Users", "events", "events_2025", "names", "notes", "totals"]);
    assert_eq!(
        field(tables, "kind"),
        ["table", "partitioned table", "partition", "view", "table", "materialized view"]
    );
    for table in tables.as_array().unwrap() {
        let command = format!("\\d \"{}\"", table["name"].as_str().unwrap());
        let columns = table["columns"].as_array().unwrap().iter().map(|column| {
            let [name, kind, default] = ["name", "type", "default"].map(|key| column[key].as_str().unwrap_or_default());
            format!("{name}|{kind}||{}|{default}", if column["nullable"] == true { "" } else { "not null" })
        });
        assert_eq!(columns.collect::<Vec<_>>().join("\n"), database.psql(&command));

        let description = database.psql_with_footers(&command);
        for (key, heading, start) in [
            ("indexes", "Indexes:", "btree"),
            ("foreignKeys", "Foreign-key constraints:", "FOREIGN KEY"),
            ("checks", "Check constraints:", "CHECK"),
        ] {
            let definition = |text: &str| text[text.find(start).unwrap()..].to_owned();
            let ours = table[key].as_array().into_iter().flatten().map(|text| definition(text.as_str().unwrap()));
            let theirs: Vec<_> = section(&description, heading).iter().map(|line| definition(line)).collect();
            assert_eq!(ours.collect::<Vec<_>>(), theirs, "{command}");
        }
    }
    let keys = tables[0]["columns"].as_array().unwrap().iter().filter(|column| column["isPrimaryKey"] == true);
    assert_eq!(field(&keys.cloned().collect(), "name"), ["org", "id"]);
    assert_eq!((&tables[0]["comment"], &tables[1]["rowCountEstimate"]), (&json!("People"), &json!(30)));
    assert_eq!(tables[1]["foreignKeys"].as_array().unwrap().len(), 1);
    assert_contains(tables[2]["partitioning"].as_str().unwrap(), "PARTITION OF events FOR VALUES FROM");
    assert_eq!(schema["enums"], json!([{"schema": "other", "name": "mood", "values": ["sad", "ok"]}]));
    assert_eq!(Db::at(&database.bouncer).client.ok("db_schema", json!({})), schema);
}

#[test]
fn tables_are_chosen_by_schema_and_name() {
    let mut db = Db::at(&Database::new(SETUP).superuser);
    for (arguments, names) in [
        (json!({"schemas": ["other"]}), ["apart"]),
        (json!({"table": "apart"}), ["apart"]),
        (json!({"table": "other.apart"}), ["apart"]),
        (json!({"table": "users"}), ["Users"]),
        (json!({"table": "public.\"Users\""}), ["Users"]),
    ] {
        assert_eq!(field(&db.client.ok("db_schema", arguments)["tables"], "name"), names);
    }
    db.client.err("db_schema", json!({"table": "note"}), "Did you mean `notes`?");
    db.client.err("db_schema", json!({"schemas": ["x'); --"]}), "other, pg_catalog, public");
}

#[test]
fn over_budget_it_gives_the_names() {
    let database = Database::new(
        "DO $$ BEGIN FOR n IN 1..400 LOOP EXECUTE format('CREATE VIEW %I AS SELECT 1', 'v' || n); END LOOP; END $$",
    );
    let sandbox =
        Sandbox::with_config(json!({"tools": {"db": {"url": database.plain}}, "limits": {"replyChars": 4000}}));
    let (mut client, mut names) = (sandbox.client(), Vec::new());
    while names.len() < 400 {
        let reply = client.call("db_schema", json!({"offset": names.len()}));
        assert!(reply.text.len() <= 4000 && reply.json()["truncated"] == true);
        names.extend(reply.json()["names"].as_array().unwrap().clone());
        assert_eq!(reply.notices.contains(&format!("offset={}", names.len())), names.len() < 400);
    }
    assert_eq!(client.ok("db_schema", json!({"table": names[399]}))["tables"][0]["name"], "v99");
}
