//! Losses: the lines that a change took away unseen, and what brings them back.

use std::path::{Path, PathBuf};

use base::Result;
use base::author::AgentId;
use base::os::{bytes_of, into_path};
use rusqlite::types::FromSqlError;
use rusqlite::{Connection, Params, params};
use serde::{Deserialize, Serialize};

use super::change::ChangeId;
use super::database::execute;
use super::history::node;
use super::ownership::{Owners, Party};
use super::state::Journal;
use crate::node::Node;

/// What a loss took from one file: the difference between `without` and `with`.
pub struct LostLines {
    pub path: PathBuf,
    pub with: Option<Node>,
    pub without: Option<Node>,
    pub concerned: Concerned,
}

#[derive(Serialize, Deserialize)]
pub struct Concerned {
    /// None where a move of HEAD took only the lines of whoever moved it.
    pub victims: Owners,
    /// The agents whose commands ran.
    pub suspects: Vec<AgentId>,
}

/// A loss whose lines are still missing.
pub struct OpenLoss {
    pub id: ChangeId,
    pub paths: Vec<PathBuf>,
    pub victims: Owners,
}

impl Journal {
    /// Newest first. One is left out while its command, which may bring the lines back, still runs.
    pub fn open_losses(&self) -> Result<Vec<OpenLoss>> {
        let whole = |files: &[(ChangeId, LostLines)]| OpenLoss {
            id: files[0].0,
            paths: files.iter().map(|(_, lost)| lost.path.clone()).collect(),
            victims: files.iter().flat_map(|(_, lost)| lost.concerned.victims.clone()).collect(),
        };
        Ok(self.losses("is_open AND is_told", [])?.chunk_by(|a, b| a.0 == b.0).rev().map(whole).collect())
    }

    /// The agents that have lost lines by it. None for a change that is no loss.
    pub fn victims(&self, loss: ChangeId) -> Result<Vec<AgentId>> {
        let parties = Owners::from_iter(self.lost_lines(loss)?.into_iter().flat_map(|lost| lost.concerned.victims));
        Ok(parties.iter().filter_map(Party::agent_id).cloned().collect())
    }

    pub(crate) fn lost_lines(&self, loss: ChangeId) -> Result<Vec<LostLines>> {
        Ok(self.losses("change = ?", [loss.0])?.into_iter().map(|(_, lost)| lost).collect())
    }

    /// Those whose lines are still missing, in order.
    pub(crate) fn untold_losses(&self) -> Result<Vec<(ChangeId, LostLines)>> {
        self.losses("is_open AND NOT is_told", [])
    }

    /// Those whose lines this file still lacks.
    pub(crate) fn open_losses_at(&self, path: &Path) -> Result<Vec<(ChangeId, LostLines)>> {
        self.losses("path = ? AND is_open", [bytes_of(path)])
    }

    /// The losses of this file that have no open file left.
    pub(crate) fn closed_losses_at(&self, path: &Path) -> Result<Vec<(ChangeId, LostLines)>> {
        let filter = "path = ? AND NOT EXISTS (SELECT 1 FROM losses AS open WHERE change = losses.change AND is_open)";
        self.losses(filter, [bytes_of(path)])
    }

    pub(crate) fn mark_told(&self, loss: ChangeId) -> Result<()> {
        let sql = "UPDATE losses SET is_told = 1 WHERE change = ?";
        self.database.write(|transaction| execute(transaction, sql, [loss.0]).map(drop))
    }

    fn losses(&self, filter: &str, params: impl Params) -> Result<Vec<(ChangeId, LostLines)>> {
        let sql = format!(
            "SELECT change, path, with_mode, with_version, without_mode, without_version, victims FROM losses
             WHERE {filter} ORDER BY change, path"
        );
        self.database.rows(&sql, params, |row| {
            let concerned = serde_json::from_str(row.get_ref(6)?.as_str()?).map_err(FromSqlError::other)?;
            let lost =
                LostLines { path: into_path(row.get(1)?), with: node(row, 2)?, without: node(row, 4)?, concerned };
            Ok((ChangeId(row.get(0)?), lost))
        })
    }
}

pub(super) fn put_loss(connection: &Connection, loss: ChangeId, lost: &LostLines) -> rusqlite::Result<()> {
    let [with, without] = [lost.with, lost.without].map(|node| node.map(|node| (node.mode, node.version)).unzip());
    let concerned = serde_json::to_string(&lost.concerned).unwrap_or_default();
    let row = params![loss.0, bytes_of(&lost.path), with.0, with.1, without.0, without.1, concerned];
    execute(connection, "INSERT INTO losses VALUES (?, ?, ?, ?, ?, ?, ?, 1, 0)", row).map(drop)
}

pub(super) fn close_loss(connection: &Connection, loss: ChangeId, path: &Path) -> rusqlite::Result<()> {
    let sql = "UPDATE losses SET is_open = 0 WHERE change = ? AND path = ?";
    execute(connection, sql, params![loss.0, bytes_of(path)]).map(drop)
}
