//! The uncommitted work of a checkout, by whose it is.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base::Result;
use base::author::AgentId;
use base::os::into_path;
use base::text::Version;
use rusqlite::types::FromSqlError;

use super::ownership::AbsentLines;
use super::state::Journal;

/// An agent or `outside`, and the files in which it has lines.
#[derive(Default)]
pub struct Holder {
    /// `None` for `outside`, which also has the lines that are only likely an agent's.
    pub agent: Option<(String, AgentId)>,
    /// Sorted.
    pub files: Vec<HeldFile>,
}

pub struct HeldFile {
    pub path: PathBuf,
    pub is_deleted: bool,
    /// Of its content and its owners.
    state: String,
}

impl Holder {
    pub fn name(&self) -> Option<&str> {
        self.agent.as_ref().map(|(name, _)| name.as_str())
    }

    /// Differs as soon as one of its files does.
    pub fn version(&self) -> String {
        let states =
            self.files.iter().flat_map(|file| [file.path.as_os_str().as_encoded_bytes(), file.state.as_bytes()]);
        Version::of(&Vec::from_iter(states).join(&0)).to_string()
    }
}

impl Journal {
    /// As last recorded: `outside`, then the agents by name.
    pub fn holders(&self) -> Result<Vec<Holder>> {
        let sql = "SELECT iif(is_likely, NULL, agent) AS name, agent_id, path, mode IS NULL,
                          concat_ws(' ', version, stamp, ownership)
                   FROM owners JOIN files USING (path) WHERE NOT is_absent GROUP BY path, name ORDER BY path";
        let rows = self.database.rows(sql, [], |row| {
            let agent = row.get::<_, Option<String>>(0)?.zip(row.get::<_, Option<_>>(1)?.map(AgentId));
            Ok((agent, HeldFile { path: into_path(row.get(2)?), is_deleted: row.get(3)?, state: row.get(4)? }))
        })?;
        let mut holders = BTreeMap::new();
        for (agent, file) in rows {
            let name = agent.as_ref().map(|(name, _)| name.clone());
            holders.entry(name).or_insert(Holder { agent, files: Vec::new() }).files.push(file);
        }
        Ok(holders.into_values().collect())
    }

    /// The uncommitted lines of all files that an edit has removed, each run with its owners.
    pub(crate) fn replaced_lines(&self) -> Result<Vec<AbsentLines>> {
        let sql = "SELECT value FROM files, json_each(ownership, '$.absent')
                   WHERE value ->> 'reason' = 'Replaced' AND value ->> 'side' = 'Added'";
        self.database
            .rows(sql, [], |row| Ok(serde_json::from_str(row.get_ref(0)?.as_str()?).map_err(FromSqlError::other)?))
    }

    /// The agent of this name, or `outside`. It has no files if it has no uncommitted lines.
    pub fn holder(&self, name: Option<&str>) -> Result<Holder> {
        Ok(self.holders()?.into_iter().find(|holder| holder.name() == name).unwrap_or_default())
    }
}
