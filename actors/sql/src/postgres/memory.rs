//! Keeping statements from changing the memory, where that is in the same database.
//!
//! A statement's text does not tell, since a view, a trigger or a function can write for it. Its locks do.

use tokio_postgres::{Client, Error, SimpleQueryMessage};

use crate::errors::changes_memory;

/// A memory's schema is known by its tables, since any machine may have chosen its name.
const SURVEY: &str = "
    SELECT pg_catalog.array_agg(oid), pg_catalog.array_agg(DISTINCT relnamespace::regnamespace::text)
    FROM pg_catalog.pg_class WHERE relnamespace = ANY (ARRAY(
        SELECT relnamespace FROM pg_catalog.pg_class WHERE relname IN ('sdd_entries', 'workspace_bindings')
        GROUP BY relnamespace HAVING pg_catalog.count(*) = 2))";

/// The tables of each memory in a database, as a transaction found them when it began.
pub struct MemoryTables {
    /// An array, as SQL spells it.
    ids: String,
    /// The names of their schemas, which can be changed with no lock on any table.
    names: String,
}

impl MemoryTables {
    /// Runs `begin` in the same trip. `None` if the database holds no memory.
    pub async fn at(begin: &str, client: &Client) -> Result<Option<Self>, Error> {
        let mut found = last_row(client, &format!("{begin} {SURVEY}")).await?.into_iter();
        Ok(found.next().zip(found.next()).map(|(ids, names)| Self { ids, names }))
    }

    /// The refusal, if the transaction has changed any of them.
    pub async fn refusal(&self, client: &Client) -> Result<Option<base::Error>, Error> {
        // Deferred triggers run first. The locks that are left out are those of reading and of ANALYZE.
        let check = format!(
            "SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL search_path = pg_catalog, pg_temp;
             SELECT names FROM ({SURVEY}) AS found (ids, names) WHERE NOT EXISTS (
                 SELECT FROM pg_locks WHERE pid = pg_backend_pid() AND relation = ANY ('{}'::oid[])
                     AND mode NOT IN ('AccessShareLock', 'RowShareLock', 'ShareUpdateExclusiveLock'))",
            self.ids
        );
        Ok((last_row(client, &check).await?.first() != Some(&self.names)).then(changes_memory))
    }
}

/// Its values that are not null.
async fn last_row(client: &Client, batch: &str) -> Result<Vec<String>, Error> {
    let values = |message| match message {
        SimpleQueryMessage::Row(row) => Some((0..row.len()).filter_map(|at| row.get(at).map(String::from)).collect()),
        _ => None,
    };
    Ok(client.simple_query(batch).await?.into_iter().rev().find_map(values).unwrap_or_default())
}
