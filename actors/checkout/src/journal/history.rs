//! Questions to the journal about past changes.

use std::path::{Path, PathBuf};

use base::Result;
use base::author::AgentId;
use base::os::{bytes_of, into_path};
use jiff::Timestamp;
use rusqlite::{Params, Row, params};

use super::change::{Action, ChangeId, Cursor};
use super::database::time_of;
use super::state::Journal;
use crate::node::{Node, Step, rebased};

pub struct Change {
    pub id: ChangeId,
    pub time: Timestamp,
    /// `None` for one that was found on the disk.
    pub agent_id: Option<AgentId>,
    /// Its author, or the agent whose command surely made a part of it, or `outside`.
    pub agent: String,
    /// The commands that ran while it was made.
    pub cause: Option<String>,
    pub project: String,
    pub action: Action,
    pub path: PathBuf,
    pub destination: Option<PathBuf>,
    pub undone: bool,
}

impl Change {
    /// Its path, and where that was moved to.
    pub fn subjects(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.path].into_iter().chain(&self.destination)
    }
}

/// A step, and who took it.
pub struct Record {
    pub cursor: Cursor,
    pub step: Step,
    pub agent_id: Option<AgentId>,
    pub agent: Option<String>,
    pub action: Action,
    /// For a step that was found on the disk: the agent whose command surely took it.
    pub maker: Option<String>,
    pub(crate) follows_head: bool,
    /// Where a move brought the file from.
    pub source: Option<PathBuf>,
    /// Where a move took the file.
    pub target: Option<PathBuf>,
}

impl Journal {
    fn changes(&self, filter: &str, params: impl Params) -> Result<Vec<Change>> {
        let sql = format!(
            "SELECT id, time, coalesce(agent, (SELECT max(maker) FROM steps WHERE change = id), 'outside') AS author,
                    project, action, path, destination, undone, agent_id, cause
             FROM changes WHERE NOT pending AND {filter}"
        );
        self.database.rows(&sql, params, |row| {
            Ok(Change {
                id: ChangeId(row.get(0)?),
                time: time_of(row.get(1)?),
                agent: row.get(2)?,
                project: row.get(3)?,
                action: row.get(4)?,
                path: into_path(row.get(5)?),
                destination: row.get::<_, Option<_>>(6)?.map(into_path),
                undone: row.get(7)?,
                agent_id: row.get::<_, Option<_>>(8)?.map(AgentId),
                cause: row.get(9)?,
            })
        })
    }

    fn records(&self, filter: &str, params: impl Params) -> Result<Vec<Record>> {
        let sql = format!(
            "SELECT change, number, steps.path, before_mode, before_version, after_mode, after_version,
                    agent_id, agent, action, changes.path, destination, maker, follows_head
             FROM steps CROSS JOIN changes ON id = change WHERE {filter}"
        );
        self.database.rows(&sql, params, |row| {
            let path = into_path(row.get(2)?);
            let (subject, destination) = (into_path(row.get(10)?), row.get::<_, Option<_>>(11)?.map(into_path));
            let carried = |from: &Path, to: &Path| Some(rebased(to, path.strip_prefix(from).ok()?));
            Ok(Record {
                source: destination.as_ref().and_then(|top| carried(top, &subject)),
                target: destination.as_ref().and_then(|top| carried(&subject, top)),
                maker: row.get(12)?,
                follows_head: row.get(13)?,
                cursor: Cursor { change: ChangeId(row.get(0)?), step: row.get(1)? },
                step: Step { path, before: node(row, 3)?, after: node(row, 5)? },
                agent_id: row.get::<_, Option<_>>(7)?.map(AgentId),
                agent: row.get(8)?,
                action: row.get(9)?,
            })
        })
    }

    pub fn change(&self, id: ChangeId) -> Result<Change> {
        self.changes("id = ?", [id.0])?.pop().ok_or_else(|| ChangeId::unknown(&id.to_string()))
    }

    /// Newest first. The parts of a change count as one, and a loss only while its lines are missing.
    pub fn recent_changes(&self, limit: u32, before: Option<ChangeId>, by: Option<&str>) -> Result<Vec<Change>> {
        let is_open = "EXISTS (SELECT 1 FROM losses WHERE change = id AND is_open)";
        let filter = format!(
            "id < ?2 AND part_of IS NULL AND (action != 'loss' OR {is_open}) AND (?3 IS NULL OR author = ?3)
             ORDER BY id DESC LIMIT ?1"
        );
        self.changes(&filter, params![limit, before.unwrap_or(ChangeId::NEXT).0, by])
    }

    pub(crate) fn newest_change(&self) -> Result<Option<ChangeId>> {
        let sql = "SELECT id FROM changes ORDER BY id DESC LIMIT 1";
        Ok(self.database.rows(sql, [], |row| row.get(0).map(ChangeId))?.pop())
    }

    /// The steps of a change and of its later parts, in order.
    pub(crate) fn steps_from(&self, id: ChangeId) -> Result<Vec<Record>> {
        let filter = "change IN (SELECT ?1 UNION SELECT id FROM changes WHERE id > ?1
                                 AND part_of = (SELECT ifnull(part_of, id) FROM changes WHERE id = ?1))
                      ORDER BY change, number";
        self.records(filter, [id.0])
    }

    pub(crate) fn has_unattributed_steps(&self) -> Result<bool> {
        Ok(!self.database.rows("SELECT 1 FROM steps WHERE NOT attributed LIMIT 1", [], |_| Ok(()))?.is_empty())
    }

    /// The finished steps of tools that the owners do not yet take into account, in order.
    pub(crate) fn unattributed_steps(&self) -> Result<Vec<Record>> {
        let changes = "SELECT change FROM steps INDEXED BY unattributed_steps WHERE NOT attributed";
        self.records(&format!("change IN ({changes}) AND NOT attributed AND NOT pending ORDER BY change, number"), [])
    }

    /// The last steps at a path, newest first.
    pub(crate) fn last_steps(&self, path: &Path, limit: u32) -> Result<Vec<Record>> {
        self.records("steps.path = ? ORDER BY change DESC LIMIT ?", params![bytes_of(path), limit])
    }

    /// Undos are passed over, so that asking again goes further back.
    pub(crate) fn last_change_in_force(&self, path: &Path, agent: &AgentId) -> Result<Option<Change>> {
        let filter = "id IN (SELECT change FROM steps WHERE path = ?) AND agent_id = ?
                      AND NOT undone AND action != 'undo' ORDER BY id DESC LIMIT 1";
        Ok(self.changes(filter, params![bytes_of(path), agent.0])?.pop())
    }

    /// The agent that, after this change, deleted what was at the path, moved it away or moved another file over it.
    pub(crate) fn later_remover(&self, path: &Path, change: ChangeId) -> Result<Option<String>> {
        let filter = "steps.path = ? AND change > ? AND agent IS NOT NULL AND NOT undone AND action != 'undo'
                      AND (after_mode IS NULL OR destination = steps.path) LIMIT 1";
        Ok(self.records(filter, params![bytes_of(path), change.0])?.pop().and_then(|record| record.agent))
    }

    pub fn pending(&self) -> Result<Vec<ChangeId>> {
        self.database.rows("SELECT id FROM changes WHERE pending", [], |row| row.get(0).map(ChangeId))
    }

    pub(crate) fn steps(&self, id: ChangeId) -> Result<Vec<Step>> {
        Ok(self.records("change = ? ORDER BY number", [id.0])?.into_iter().map(|record| record.step).collect())
    }

    pub(crate) fn last_step(&self, path: &Path) -> Result<Option<Record>> {
        Ok(self.last_steps(path, 1)?.pop())
    }

    /// The name of the last agent but this one to change the file, under an earlier name too.
    /// A deletion ends the search, unless this agent has brought the file back.
    pub(crate) fn last_other_writer(&self, path: &Path, agent: &AgentId) -> Result<Option<String>> {
        let filter = "steps.path = ? AND change < ? AND NOT pending
                      AND (agent_id != ? OR destination IS NOT NULL OR action = 'undo') ORDER BY change DESC LIMIT 1";
        let (mut path, mut before, mut is_restored) = (path.to_owned(), i64::MAX, false);
        while let Some(last) = self.records(filter, params![bytes_of(&path), before, agent.0])?.pop() {
            match last.step.after {
                Some(_) if last.agent_id.as_ref() != Some(agent) => return Ok(last.agent),
                Some(_) => is_restored |= last.action == Action::Undo,
                None if is_restored => {}
                None => break,
            }
            (path, before) = (last.source.unwrap_or(path), last.cursor.change.0);
        }
        Ok(None)
    }

    /// The last step before any that is unfinished.
    pub fn end(&self) -> Result<Cursor> {
        let filter = "change < ifnull((SELECT min(id) FROM changes WHERE pending), 1 << 62)
                      ORDER BY change DESC, number DESC LIMIT 1";
        Ok(self.records(filter, [])?.pop().map(|last| last.cursor).unwrap_or_default())
    }

    pub fn steps_between(&self, after: Cursor, end: Cursor, limit: u32) -> Result<Vec<Record>> {
        let filter = "(change, number) > (?, ?) AND (change, number) <= (?, ?) ORDER BY change, number LIMIT ?";
        self.records(filter, params![after.change.0, after.step, end.change.0, end.step, limit])
    }

    /// Where the last `count` steps begin.
    pub fn before_last(&self, count: u32) -> Result<Cursor> {
        let filter = "1 ORDER BY change DESC, number DESC LIMIT 1 OFFSET ?";
        Ok(self.records(filter, [count])?.pop().map(|record| record.cursor).unwrap_or_default())
    }

    /// The last step that an agent took at the path before this change.
    fn step_before(&self, path: &Path, change: ChangeId) -> Result<Option<Record>> {
        let filter = "steps.path = ? AND change < ? AND agent IS NOT NULL ORDER BY change DESC LIMIT 1";
        Ok(self.records(filter, params![bytes_of(path), change.0])?.pop())
    }

    /// Where a file is after every move since, if the last that an agent did at `path` is a move away.
    pub fn moved_to(&self, path: &Path) -> Result<Option<PathBuf>> {
        let next_departure =
            "steps.path = ? AND change > ? AND agent IS NOT NULL AND after_mode IS NULL ORDER BY change LIMIT 1";
        let (mut departure, mut place) = (self.step_before(path, ChangeId::NEXT)?, None);
        while let Some(Record { cursor, target, .. }) = departure {
            let Some(target) = target else { return Ok(None) };
            departure = self.records(next_departure, params![bytes_of(&target), cursor.change.0])?.pop();
            place = Some(target);
        }
        Ok(place)
    }
}

pub(super) fn node(row: &Row, mode_column: usize) -> rusqlite::Result<Option<Node>> {
    let mode: Option<u32> = row.get(mode_column)?;
    mode.map(|mode| Ok(Node { mode, version: row.get(mode_column + 1)? })).transpose()
}
