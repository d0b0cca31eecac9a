//! An author's way to the recorder. All of it blocks.

use std::path::{Path, PathBuf};

use base::Result;

use crate::access::Access;
use crate::journal::Holding;
use crate::owners::{Changed, Command, CommandId, Kind, Recording, warn_if_failed};
use crate::tree::Snapshot;

impl Access {
    pub fn recording(&self) -> Recording<'_> {
        self.recorder.lock(self.observer())
    }

    /// Records what has happened to these absolute paths alone.
    pub fn record_files<'a>(&self, paths: impl IntoIterator<Item = &'a Path>) -> Result<()> {
        self.recording().look_at(paths)
    }

    /// Makes the owners take in all that tools have done. It takes no lock if they have.
    pub fn replay_steps(&self) -> Result<()> {
        if self.journal.has_unattributed_steps()? { self.record_files([]) } else { Ok(()) }
    }

    /// The absolute paths in which the author had uncommitted lines when they were last recorded.
    pub fn uncommitted_paths(&self) -> Result<Vec<PathBuf>> {
        self.replay_steps()?;
        let is_own = |file: &Holding| file.owners.iter().any(|party| party.is(&self.author.id));
        Ok(self.journal.agents_holdings()?.into_iter().filter(is_own).map(|file| file.path).collect())
    }

    /// Records all up to the snapshot, and takes what follows for the command's work.
    pub fn begin_command(&self, snapshot: Option<&Snapshot>, label: String, kind: Kind) -> CommandId {
        let mut recording = self.recording();
        if let Some(snapshot) = snapshot {
            warn_if_failed(recording.catch_up(snapshot));
        }
        recording.begin(self.command(label, kind))
    }

    pub(crate) fn command(&self, mut label: String, kind: Kind) -> Command {
        self.door.vault.known().everywhere.mask_in_place(&mut label);
        Command {
            author: self.author.clone(),
            knowledge: self.knowledge.clone(),
            label,
            kind,
            lock: None,
            operation: None,
        }
    }

    pub fn end_command(&self, snapshot: Option<&Snapshot>, command: CommandId) -> Changed {
        let mut recording = self.recording();
        if let Some(snapshot) = snapshot {
            warn_if_failed(recording.catch_up(snapshot));
        }
        recording.end(command)
    }

    /// The lines in a command's output count as seen. It does not block.
    pub fn shown_by_command(&self, output: &str) {
        self.knowledge.shown.lock().add(output);
    }
}
