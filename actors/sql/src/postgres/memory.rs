//! Keeping statements from changing the memory, where that is in the same database.
//!
//! A statement's text does not tell, since a view, a trigger or a function can write for it. Its locks do.

use tokio_postgres::{Client, Error, SimpleQueryMessage};

use crate::errors::changes_memory;

/// A memory's schema is known by its tables, since any machine may have chosen its name.
const SURVEY: &str = "
    SELECT pg_catalog.array_agg(member.oid),
        pg_catalog.array_agg((nspname, nspowner, nspacl, relacl)::text ORDER BY member.oid)
    FROM pg_catalog.pg_class AS member JOIN pg_catalog.pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relnamespace = ANY (ARRAY(
        SELECT relnamespace FROM pg_catalog.pg_class WHERE relname IN ('sdd_entries', 'workspace_bindings')
        GROUP BY relnamespace HAVING pg_catalog.count(*) = 2))";

/// The tables of each memory in a database, as a transaction found them when it began.
pub struct MemoryTables {
    /// An array, as SQL spells it.
    ids: String,
    /// What can be changed with no lock on any table: who may use them, and their schemas' names and owners.
    unlocked: String,
}

impl MemoryTables {
    /// Runs `begin` in the same trip. `None` if the database holds no memory.
    pub async fn at(begin: &str, client: &Client) -> Result<Option<Self>, Error> {
        let mut found = last_row(client, &format!("{begin} {SURVEY}")).await?.into_iter();
        Ok(found.next().zip(found.next()).map(|(ids, unlocked)| Self { ids, unlocked }))
    }

    /// The refusal, if the transaction has changed any of them.
    pub async fn refusal(&self, client: &Client) -> Result<Option<base::Error>, Error> {
        // Deferred triggers run first. The locks that are left out are those of reading and of ANALYZE.
        let check = format!(
            "SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL search_path = pg_catalog, pg_temp;
             SELECT unlocked FROM ({SURVEY}) AS found (ids, unlocked) WHERE NOT EXISTS (
                 SELECT FROM pg_locks WHERE pid = pg_backend_pid() AND relation = ANY ('{}'::oid[])
                     AND mode NOT IN ('AccessShareLock', 'RowShareLock', 'ShareUpdateExclusiveLock'))",
            self.ids
        );
        Ok((last_row(client, &check).await?.first() != Some(&self.unlocked)).then(changes_memory))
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
