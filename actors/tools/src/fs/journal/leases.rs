//! Storing leases, so that private servers respect them and restarts keep them.

use base::Result;
use base::author::AgentId;
use rusqlite::params;

use super::{Journal, bytes_of, execute, path_of, time_of};
use crate::fs::lease::Lease;

impl Journal {
    /// All that are stored, whether they still hold or not. Those of one call are together.
    pub fn leases(&self) -> Result<Vec<Lease>> {
        let sql = "SELECT id, pattern, path, agent_id, agent, process, reason, expires FROM leases";
        let mut leases = self.rows(sql, [], |row| {
            let pattern = serde_json::from_str(row.get_ref(1)?.as_str()?);
            Ok(Lease {
                id: row.get(0)?,
                pattern: pattern.map_err(rusqlite::types::FromSqlError::other)?,
                path: path_of(row.get(2)?),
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
    pub fn grant(&self, leases: &[Lease]) -> Result<()> {
        let sql = "INSERT INTO leases (pattern, path, agent_id, agent, process, reason, expires)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
                   ON CONFLICT DO UPDATE SET process = ?5, reason = ifnull(?6, reason), expires = ?7";
        self.write(|transaction| {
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
        let ended: Vec<_> = self.leases()?.into_iter().filter(ends).collect();
        if ended.is_empty() {
            return Ok(0);
        }
        let sql = "DELETE FROM leases WHERE id = ?";
        self.write(|transaction| ended.iter().map(|lease| execute(transaction, sql, [lease.id])).sum())
    }
}
