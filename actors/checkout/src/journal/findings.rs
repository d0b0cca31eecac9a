//! Storing what a look at the disk has found.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::Result;
use base::author::Author;
use base::os::bytes_of;
use base::text::Version;
use git2::Oid;
use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::change::{Action, ChangeId, Cursor, NewChange, StepNote};
use super::database::execute;
use super::files::{KnownFile, put_file};
use super::losses::{Concerned, LostLines, close_loss, put_loss};
use super::state::Journal;
use crate::node::Step;

/// It is stored all at once, so that owners and changes always agree.
#[derive(Default)]
pub struct Findings {
    pub changes: Vec<FoundChange>,
    pub files: HashMap<PathBuf, KnownFile>,
    pub contents: Vec<(Version, Content)>,
    /// The tools' steps that `files` now takes into account.
    pub attributed: Vec<Cursor>,
    /// Each loss with a file in which its lines are back.
    pub recovered: Vec<(ChangeId, PathBuf)>,
    /// By the top of their repository.
    pub heads: Vec<(PathBuf, Option<Oid>)>,
    pub last_save: Option<Timestamp>,
}

pub enum Content {
    /// With the file's previous version.
    Copy(Arc<Vec<u8>>, Option<Version>),
    /// In the repository at this top.
    Blob(PathBuf, Oid),
}

/// A change that has been made already.
pub struct FoundChange {
    /// For an edit by a client's own tool.
    pub author: Option<Arc<Author>>,
    pub action: Action,
    pub cause: Option<String>,
    pub part_of: Option<ChangeId>,
    pub steps: Vec<Step>,
    /// One for each step.
    pub notes: Vec<StepNote>,
    pub losses: Vec<LostLines>,
}

/// What a [`FoundChange`] was stored as.
pub struct FoundIds {
    pub change: ChangeId,
    pub losses: Vec<ChangeId>,
}

impl Findings {
    fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.files.is_empty() && self.attributed.is_empty() && self.heads.is_empty()
    }
}

impl Journal {
    pub(crate) fn store_findings(&self, project: &str, findings: &Findings) -> Result<Vec<FoundIds>> {
        if findings.is_empty() {
            return Ok(Vec::new());
        }
        findings.changes.iter().try_for_each(|change| self.make_room(&change.as_new(project)))?;
        self.database.write(|transaction| {
            for (version, content) in &findings.contents {
                match content {
                    Content::Copy(bytes, like) => self.contents.keep(transaction, *version, bytes, *like, false)?,
                    Content::Blob(top, id) => self.contents.refer(transaction, *version, top, *id)?,
                }
            }
            findings.files.iter().try_for_each(|(path, file)| put_file(transaction, path, file))?;
            findings.recovered.iter().try_for_each(|(loss, path)| close_loss(transaction, *loss, path))?;
            for Cursor { change, step } in &findings.attributed {
                execute(
                    transaction,
                    "UPDATE steps SET attributed = 1 WHERE change = ? AND number = ?",
                    [change.0, *step],
                )?;
            }
            for (top, head) in &findings.heads {
                let row = params![bytes_of(top), head.map(|id| id.to_string())];
                execute(transaction, "REPLACE INTO repositories VALUES (?, ?)", row)?;
            }
            if let Some(time) = findings.last_save {
                let sql = "INSERT INTO last_save VALUES (1, ?1) ON CONFLICT DO UPDATE SET time = max(time, ?1)";
                execute(transaction, sql, [time.as_microsecond()])?;
            }
            findings.changes.iter().map(|change| self.insert_found(transaction, project, change)).collect()
        })
    }

    fn insert_found(&self, connection: &Connection, project: &str, found: &FoundChange) -> rusqlite::Result<FoundIds> {
        let change = self.insert(connection, &found.as_new(project))?;
        // The lines of whoever ran the command are apart, so that they do not come back with a colleague's.
        let is_own = |LostLines { concerned: Concerned { victims, suspects }, .. }: &&LostLines| {
            victims.iter().all(|victim| victim.agent_id().is_some_and(|id| suspects == std::slice::from_ref(id)))
        };
        let (own, others): (Vec<_>, Vec<_>) = found.losses.iter().partition(is_own);
        let mut losses = Vec::new();
        for files in [others, own].into_iter().filter(|files| !files.is_empty()) {
            let path = around(files.iter().map(|lost| lost.path.as_path()));
            let loss = NewChange { action: Action::Loss, path, part_of: None, steps: &[], ..found.as_new(project) };
            let loss = self.insert(connection, &loss)?;
            files.iter().try_for_each(|lost| put_loss(connection, loss, lost))?;
            losses.push(loss);
        }
        Ok(FoundIds { change, losses })
    }
}

impl FoundChange {
    fn as_new<'a>(&'a self, project: &'a str) -> NewChange<'a> {
        NewChange {
            author: self.author.as_deref(),
            project,
            action: self.action,
            path: around(self.steps.iter().map(|step| step.path.as_path())),
            destination: None,
            undoes: None,
            cause: self.cause.as_deref(),
            part_of: self.part_of,
            steps: &self.steps,
            notes: Some(&self.notes),
            contents: None,
        }
    }
}

/// The one path, or the innermost folder that holds them all.
fn around<'a>(paths: impl Iterator<Item = &'a Path>) -> &'a Path {
    let wider =
        |folder: &'a Path, path: &'a Path| folder.ancestors().find(|above| path.starts_with(above)).unwrap_or(folder);
    paths.reduce(wider).unwrap_or(Path::new("/"))
}
