//! Leases. They are stored, so that private servers respect them and restarts keep them.

use std::path::PathBuf;

use base::Result;
use base::author::AgentId;
use base::os::process::Pid;
use base::os::{bytes_of, into_path};
use jiff::Timestamp;
use rusqlite::{Transaction, params};

use super::database::{execute, time_of};
use super::pattern::Pattern;
use super::state::Journal;

/// One path or glob that an agent holds.
pub struct Lease {
    pub id: i64,
    pub(crate) pattern: Pattern,
    /// The pattern as an absolute path.
    pub path: PathBuf,
    pub agent_id: AgentId,
    pub agent: String,
    /// The holder's process, by which its exit is known even if the server that granted the lease was killed.
    pub(crate) process: u32,
    pub reason: Option<String>,
    pub expires: Timestamp,
}

impl Lease {
    /// For a holder whose exit only the server can see.
    pub(crate) const NO_PROCESS: u32 = 0;

    pub fn is_granted_with(&self, other: &Self) -> bool {
        self.agent_id == other.agent_id && self.expires == other.expires
    }
}

impl Journal {
    /// The leases that hold now. Those of one call are together.
    pub fn leases(&self) -> Result<Vec<Lease>> {
        Ok(self.stored_leases()?.into_iter().filter(|lease| self.holds(lease)).collect())
    }

    pub(crate) fn holds(&self, lease: &Lease) -> bool {
        let has_exited = || Pid::new(lease.process).is_some_and(Pid::has_exited);
        lease.expires > Timestamp::now() && (!has_exited() || (self.is_present)(&lease.agent_id))
    }

    /// Whether they still hold or not.
    pub fn stored_leases(&self) -> Result<Vec<Lease>> {
        let sql = "SELECT id, pattern, path, agent_id, agent, process, reason, expires FROM leases";
        let mut leases = self.database.rows(sql, [], |row| {
            let pattern = serde_json::from_str(row.get_ref(1)?.as_str()?);
            Ok(Lease {
                id: row.get(0)?,
                pattern: pattern.map_err(rusqlite::types::FromSqlError::other)?,
                path: into_path(row.get(2)?),
                agent_id: AgentId(row.get(3)?),
                agent: row.get(4)?,
                process: row.get(5)?,
                reason: row.get(6)?,
                expires: time_of(row.get(7)?),
            })
        })?;
        leases.sort_by(|a, b| (&a.agent, b.expires, a.id).cmp(&(&b.agent, a.expires, b.id)));
        Ok(leases)
    }

    /// A pattern that the agent already holds is renewed, and keeps its id.
    pub(crate) fn grant(&self, leases: &[Lease]) -> Result<()> {
        let sql = "INSERT INTO leases (pattern, path, agent_id, agent, process, reason, expires)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
                   ON CONFLICT DO UPDATE SET process = ?5, reason = ifnull(?6, reason), expires = ?7";
        self.database.write(|transaction| {
            leases.iter().try_for_each(|Lease { pattern, path, agent_id, agent, process, reason, expires, .. }| {
                let pattern = serde_json::to_string(pattern).unwrap_or_default();
                let row =
                    params![pattern, bytes_of(path), agent_id.0, agent, process, reason, expires.as_microsecond()];
                execute(transaction, sql, row).map(drop)
            })
        })
    }

    /// Returns how many it ended.
    pub fn end_leases(&self, ends: impl Fn(&Lease) -> bool) -> Result<usize> {
        let ended: Vec<_> = self.stored_leases()?.into_iter().filter(ends).collect();
        if ended.is_empty() {
            return Ok(0);
        }
        let sql = "DELETE FROM leases WHERE id = ?";
        let end = |transaction: &Transaction| ended.iter().map(|lease| execute(transaction, sql, [lease.id])).sum();
        let count = self.database.write(end);
        self.announce();
        count
    }
}
