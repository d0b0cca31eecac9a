//! Work on a whole memory. All of it blocks, and is safe beside running servers.

use std::fs::File;

use base::secrets::Secrets;
use base::{Error, Result};

use super::memory::{Memory, Pool};
use super::sqlite::{self, Snapshot, Table};
use super::transaction::Store;
use super::values::Value;

const ROWS_AT_ONCE: usize = 500;

pub struct Copied {
    pub entries: usize,
    pub tasks: usize,
    pub has_masked: bool,
}

impl Memory {
    /// Regenerates summaries, facts and the search index, and returns the number of entries.
    pub fn rebuild(&self) -> Result<usize> {
        let job = |store: &Store| store.regenerate();
        match &self.pool {
            Pool::Sqlite(pool) => pool.write(job),
            Pool::Postgres(pool) => pool.write_all(job),
        }
    }

    /// All of it as a SQLite database, in a file that has no name.
    pub fn download(&self) -> Result<File> {
        let snapshot = match &self.pool {
            Pool::Sqlite(pool) => pool.snapshot(),
            Pool::Postgres(pool) => {
                Snapshot::filled(|copy| pool.read_all(|store| copy_rows(store, copy, None)).map(drop))
            }
        };
        Ok(snapshot?.into_file())
    }

    /// Adds all that `source` holds at one moment, and then runs `finish`, in one transaction. The source is only
    /// read. On their way from a file to PostgreSQL, `secrets` are masked.
    pub fn import(
        &self,
        source: &Self,
        secrets: &Secrets,
        finish: impl FnOnce(&Store) -> Result<()>,
    ) -> Result<Copied> {
        let secrets = (source.endpoint().is_none() && self.endpoint().is_some()).then_some(secrets);
        let import = |from: &Store| {
            let job = |to: &Store| {
                if to.count("SELECT EXISTS (SELECT 1 FROM sdd_entries) OR EXISTS (SELECT 1 FROM tasks)", ())? > 0 {
                    return Err(Error::conflict(format!("The target, {self}, already holds entries or tasks"))
                        .hint("Nothing was changed."));
                }
                // Its projects are empty, so a repository's notes are in the one that arrives.
                for repository in from.bound_repositories()? {
                    to.execute("DELETE FROM workspace_bindings WHERE repository = ?", [repository])?;
                }
                let copied = copy_rows(from, to, secrets)?;
                finish(to).map(|()| copied)
            };
            match &self.pool {
                Pool::Sqlite(pool) => pool.fill(job),
                Pool::Postgres(pool) => pool.fill(job),
            }
        };
        match &source.pool {
            Pool::Sqlite(pool) => Snapshot::of_file(pool.path())?.read(import),
            Pool::Postgres(pool) => pool.require_memory().and_then(|()| pool.read_all(import)),
        }
    }
}

/// Copies every table in its order, and indexes the entries.
fn copy_rows(from: &Store, to: &Store, secrets: Option<&Secrets>) -> Result<Copied> {
    let mut has_masked = false;
    for Table { name, columns } in sqlite::tables()? {
        let (names, placeholders) = (columns.join(", "), vec!["?"; columns.len()].join(", "));
        let select = format!("SELECT {names}, rowid FROM {name} WHERE rowid > ? ORDER BY rowid LIMIT {ROWS_AT_ONCE}");
        let insert = format!("INSERT INTO {name} ({names}) VALUES ({placeholders}) ON CONFLICT DO NOTHING");
        let mut copied_up_to = Some(i64::MIN);
        while let Some(start) = copied_up_to.take() {
            from.scan(&select, [start], |row| {
                let mut values = (0..columns.len()).map(|index| row.0.value(index)).collect::<Result<Vec<_>>>()?;
                for (column, value) in columns.iter().zip(&mut values) {
                    if let (Some(secrets), Value::Text(text)) = (secrets, value)
                        && column != "id"
                        && !column.ends_with("_id")
                        && secrets.occur_in(text)
                    {
                        has_masked |= mask(secrets, text.to_mut());
                    }
                }
                to.execute(&insert, &values[..])?;
                copied_up_to = Some(row.get(columns.len())?);
                Ok(true)
            })?;
        }
    }
    // A summary or a keyword can hold part of a secret.
    let entries = if has_masked { to.regenerate() } else { to.reindex() }?;
    Ok(Copied { entries, tasks: to.count("SELECT count(*) FROM tasks", ())?, has_masked })
}

/// JSON stays JSON.
fn mask(secrets: &Secrets, text: &mut String) -> bool {
    match text.parse::<serde_json::Value>() {
        Ok(mut json) if json.is_object() || json.is_array() => {
            secrets.mask_json(&mut json).then(|| *text = json.to_string()).is_some()
        }
        _ => secrets.mask_in_place(text),
    }
}
