//! Keeping statements from changing the memory, where that is in the same database.
//!
//! A statement's text does not tell, since a view, a trigger or a function can write for it. Its locks do.

use tokio_postgres::{Client, Error, SimpleQueryMessage};

use crate::errors::changes_memory;

/// Starts the comment on a table whose schema holds the memory.
pub const MEMORY_MARK: &str = "better-mcp memory";

/// The tables of each memory in a database, as a transaction found them when it began.
pub struct MemoryTables {
    /// An array, as SQL spells it.
    ids: String,
    /// Their schemas and comments, which can be changed with no lock on any table.
    names: String,
}

impl MemoryTables {
    /// Runs `begin` in the same trip. `None` if the database holds no memory.
    pub async fn at(begin: &str, client: &Client) -> Result<Option<Self>, Error> {
        let mut found = last_row(client, &format!("{begin} {}", survey())).await?.into_iter();
        Ok(found.next().zip(found.next()).map(|(ids, names)| Self { ids, names }))
    }

    /// The refusal, if the transaction has changed any of them.
    pub async fn refusal(&self, client: &Client) -> Result<Option<base::Error>, Error> {
        // Deferred triggers run first. The locks that are left out are those of reading and of ANALYZE.
        let check = format!(
            "SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL search_path = pg_catalog, pg_temp;
             SELECT names FROM ({}) AS found (ids, names) WHERE NOT EXISTS (
                 SELECT FROM pg_locks WHERE pid = pg_backend_pid() AND relation = ANY ('{}'::oid[])
                     AND mode NOT IN ('AccessShareLock', 'RowShareLock', 'ShareUpdateExclusiveLock'))",
            survey(),
            self.ids
        );
        Ok((last_row(client, &check).await?.first() != Some(&self.names)).then(changes_memory))
    }
}

/// Objects below 16384 are PostgreSQL's own.
fn survey() -> String {
    format!(
        "SELECT pg_catalog.array_agg(member.oid), pg_catalog.array_agg(DISTINCT nspname || ' ' || description)
         FROM pg_catalog.pg_description JOIN pg_catalog.pg_class AS marked ON marked.oid = objoid
         JOIN pg_catalog.pg_namespace ON pg_namespace.oid = marked.relnamespace
         JOIN pg_catalog.pg_class AS member ON member.relnamespace = marked.relnamespace
         WHERE objoid >= 16384 AND marked.relname = '_migrations' AND description LIKE '{MEMORY_MARK}%'"
    )
}

/// Its values that are not null.
async fn last_row(client: &Client, batch: &str) -> Result<Vec<String>, Error> {
    let values = |message| match message {
        SimpleQueryMessage::Row(row) => Some((0..row.len()).filter_map(|at| row.get(at).map(String::from)).collect()),
        _ => None,
    };
    Ok(client.simple_query(batch).await?.into_iter().rev().find_map(values).unwrap_or_default())
}
