//! The schema, as the steps that lead to it. The first six are those of mcp-memory 1.0.

use base::error::clip;
use base::{Error, Result};
use rusqlite::Connection;

use super::transaction::{Store, failure};

type Migration = (&'static str, &'static str);

const MIGRATIONS: [Migration; 10] = [
    ("001_initial_schema", include_str!("migrations/001_initial_schema.sql")),
    // This step and the sixth made search tables, which the tenth replaces.
    ("002_add_fts5", ""),
    ("003_add_audit_log", include_str!("migrations/003_add_audit_log.sql")),
    ("004_add_context_tables", include_str!("migrations/004_add_context_tables.sql")),
    ("005_add_compact_memory", include_str!("migrations/005_add_compact_memory.sql")),
    ("006_add_compact_memory_fts", ""),
    ("007_add_audit_agent", include_str!("migrations/007_add_audit_agent.sql")),
    ("008_add_claims", include_str!("migrations/008_add_claims.sql")),
    ("009_add_workspace_bindings", include_str!("migrations/009_add_workspace_bindings.sql")),
    ("010_replace_indexes", include_str!("migrations/010_replace_indexes.sql")),
];

/// The tables whose lists go by rowid, and the time that mcp-memory 1.0 ordered each by. Its deletions are stamped in
/// whole seconds, so within a second only the order of writing places them.
const ORDERED: [(&str, &str); 6] = [
    ("projects", "created_at"),
    ("sdd_entries", "created_at"),
    ("tasks", "created_at"),
    ("design_decisions", "created_at"),
    ("entry_relationships", "created_at"),
    ("audit_log", "datetime(timestamp)"),
];

/// The steps that the database lacks. Fails for one that is not ours to change.
pub fn pending(store: &Store) -> Result<Vec<Migration>> {
    let tables: Vec<String> = store.column("SELECT name FROM sqlite_master WHERE type = 'table'", [])?;
    if tables.is_empty() {
        return Ok(MIGRATIONS.into());
    }
    let is_ours = store.connection.column_exists(None, "_migrations", "applied_at").unwrap_or(false);
    if !is_ours {
        return Err(Error::failed("It is a SQLite file, but not a memory database"));
    }
    let applied: Vec<String> = store.column("SELECT name FROM _migrations", [])?;
    if let Some(unknown) = applied.iter().find(|name| MIGRATIONS.iter().all(|(known, _)| known != name)) {
        return Err(Error::failed(format!("A newer version wrote it (migration {})", clip(unknown, 80)))
            .hint("Upgrade better-mcp."));
    }
    Ok(MIGRATIONS.into_iter().filter(|(name, _)| !applied.iter().any(|done| done == name)).collect())
}

/// Applies what is missing and regenerates the derived rows, all or nothing.
pub fn bring_up_to_date(connection: &Connection) -> Result<()> {
    Store::writing(connection, None, |store| if apply(store)? { store.regenerate().map(drop) } else { Ok(()) })
}

/// Says whether anything was missing: another process may have been first.
pub fn apply(store: &Store) -> Result<bool> {
    let missing = pending(store)?;
    if missing.is_empty() {
        return Ok(false);
    }
    let run = |sql: &str| store.connection.execute_batch(sql).map_err(failure);
    run("CREATE TABLE IF NOT EXISTS _migrations (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, applied_at TEXT NOT NULL)")?;
    for (name, sql) in missing {
        run(sql)?;
        store.execute("INSERT INTO _migrations (name, applied_at) VALUES (?, ?)", [name, store.now()])?;
    }
    for (table, time) in ORDERED {
        run(&format!(
            "UPDATE {table} SET rowid = -place
             FROM (SELECT rowid AS old, row_number() OVER (ORDER BY {time}, rowid) AS place FROM {table})
             WHERE {table}.rowid = old AND old != place;
             UPDATE {table} SET rowid = -rowid WHERE rowid < 0"
        ))?;
    }
    Ok(true)
}
