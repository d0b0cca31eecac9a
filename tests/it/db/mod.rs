//! `db_query` and `db_schema` on real PostgreSQL, PgBouncer and SQLite.

mod connecting;
mod faults;
mod pooler;
pub mod postgres;
mod queries;
mod read_only;
mod schema;
mod sqlite;
mod state;
mod urls;
mod writes;

use serde_json::{Value, json};

use crate::support::{Client, Sandbox};

/// A private server on one database.
pub struct Db {
    pub client: Client,
    pub sandbox: Sandbox,
}

impl Db {
    pub fn at(url: &str) -> Self {
        Self::with(url, json!({}))
    }

    pub fn with(url: &str, mut settings: Value) -> Self {
        settings["url"] = url.into();
        let sandbox = Sandbox::with_config(json!({"tools": {"db": settings}}));
        Self { client: sandbox.client(), sandbox }
    }

    #[track_caller]
    pub fn query(&mut self, sql: &str) -> Value {
        self.client.ok("db_query", json!({"sql": sql}))
    }

    /// The first value of the first row.
    #[track_caller]
    pub fn value(&mut self, sql: &str) -> Value {
        self.query(sql)["rows"][0].as_object().and_then(|row| row.values().next().cloned()).expect("a value")
    }

    #[track_caller]
    pub fn refusal(&mut self, sql: &str, cause: &str) -> String {
        self.client.err("db_query", json!({"sql": sql}), cause)
    }
}
