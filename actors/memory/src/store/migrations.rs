//! The schema, as the steps that lead to it. The first six are those of mcp-memory 1.0.

use base::error::clip;
use base::{Error, Result};

use super::transaction::Store;

/// A name, the script for SQLite and that for PostgreSQL, whose schema starts at the tenth.
type Migration = (&'static str, &'static str, &'static str);

const MIGRATIONS: &[Migration] = &[
    ("001_initial_schema", include_str!("migrations/sqlite/001_initial_schema.sql"), ""),
    // This step and the sixth made search tables, which the tenth replaces.
    ("002_add_fts5", "", ""),
    ("003_add_audit_log", include_str!("migrations/sqlite/003_add_audit_log.sql"), ""),
    ("004_add_context_tables", include_str!("migrations/sqlite/004_add_context_tables.sql"), ""),
    ("005_add_compact_memory", include_str!("migrations/sqlite/005_add_compact_memory.sql"), ""),
    ("006_add_compact_memory_fts", "", ""),
    ("007_add_audit_agent", include_str!("migrations/sqlite/007_add_audit_agent.sql"), ""),
    ("008_add_claims", include_str!("migrations/sqlite/008_add_claims.sql"), ""),
    ("009_add_workspace_bindings", include_str!("migrations/sqlite/009_add_workspace_bindings.sql"), ""),
    (
        "010_replace_indexes",
        include_str!("migrations/sqlite/010_replace_indexes.sql"),
        include_str!("migrations/postgres/010_replace_indexes.sql"),
    ),
    (
        "011_add_blockers_and_notes",
        include_str!("migrations/sqlite/011_add_blockers_and_notes.sql"),
        include_str!("migrations/postgres/011_add_blockers_and_notes.sql"),
    ),
    ("012_index_rationales", "", ""),
];

/// The newest step that changed how summaries or facts are derived.
const LAST_TO_REGENERATE: &str = "010_replace_indexes";
/// The same for the search index.
const LAST_TO_REINDEX: &str = "012_index_rationales";
pub const COUNT: usize = MIGRATIONS.len();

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
    let columns = store.dialect(
        "SELECT tables.name, columns.name FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns
         WHERE tables.type = 'table' AND tables.rootpage > 0",
        "SELECT relname, attname FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
         JOIN pg_namespace ON pg_namespace.oid = relnamespace WHERE relkind = 'r' AND nspname = current_schema()",
    );
    let columns = store.all(columns, (), |row| Ok(format!("{}.{}", row.text(0)?, row.text(1)?)))?;
    if columns.is_empty() {
        return Ok(MIGRATIONS.into());
    }
    if !columns.iter().any(|column| column == "_migrations.applied_at") {
        return Err(Error::failed(store.dialect(
            "It is a SQLite file, but not a memory database",
            "It holds another program's tables. Name a schema of its own in the URL, as in ?schema=memory",
        )));
    }
    let applied: Vec<String> = store.column("SELECT name FROM _migrations", ())?;
    if let Some(unknown) = applied.iter().find(|name| MIGRATIONS.iter().all(|(known, ..)| known != name)) {
        return Err(Error::failed(format!("A newer version wrote it (migration {})", clip(unknown, 80)))
            .hint("Upgrade better-mcp."));
    }
    Ok(MIGRATIONS.iter().filter(|(name, ..)| !applied.iter().any(|done| done == name)).copied().collect())
}

pub fn any_applied(store: &Store) -> Result<bool> {
    Ok(pending(store)?.len() < MIGRATIONS.len())
}

/// Applies what is missing. Nothing may be: another process may have been first.
pub fn bring_up_to_date(store: &Store) -> Result<()> {
    let missing = pending(store)?;
    if missing.is_empty() {
        return Ok(());
    }
    let id = store.dialect("INTEGER PRIMARY KEY AUTOINCREMENT", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY");
    store.execute_script(&format!(
        "CREATE TABLE IF NOT EXISTS _migrations (id {id}, name TEXT NOT NULL UNIQUE, applied_at TEXT NOT NULL)"
    ))?;
    for &(name, sqlite, postgres) in &missing {
        store.execute_script(store.dialect(sqlite, postgres))?;
        store.execute("INSERT INTO _migrations (name, applied_at) VALUES (?, ?)", [name, store.now()])?;
        if name == "010_replace_indexes" && !store.is_shared() {
            number_rows_by_time(store)?;
        }
    }
    let was_missing = |step: &str| missing.iter().any(|(name, ..)| *name == step);
    if was_missing(LAST_TO_REGENERATE) {
        store.regenerate()?;
    } else if was_missing(LAST_TO_REINDEX) {
        store.reindex()?;
    }
    Ok(())
}

fn number_rows_by_time(store: &Store) -> Result<()> {
    ORDERED.iter().try_for_each(|(table, time)| {
        store.execute_script(&format!(
            "UPDATE {table} SET rowid = -place
             FROM (SELECT rowid AS old, row_number() OVER (ORDER BY {time}, rowid) AS place FROM {table})
             WHERE {table}.rowid = old AND old != place;
             UPDATE {table} SET rowid = -rowid WHERE rowid < 0"
        ))
    })
}
