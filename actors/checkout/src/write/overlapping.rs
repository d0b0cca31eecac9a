//! Asking whether a change that was just made collides with another worktree's work.

use super::built_in::Expected;
use super::draft::Draft;
use crate::access::Access;
use crate::git::Requester;
use crate::overlap::{EditedFile, Overlap};

impl Access {
    /// Those that the author has not been told of. It blocks.
    pub fn overlaps_of(&self, made: &Draft) -> Vec<Overlap> {
        // Git's merge follows a file that has moved.
        let steps = made.steps.iter().filter(|step| !step.is_of_folder() && made.destination.is_none());
        self.overlaps(
            steps.map(|step| EditedFile { path: step.path.clone(), before: step.before.map(|node| node.version) }),
        )
    }

    /// The same for a client's own edit, once it is recorded.
    pub fn overlaps_of_built_in(&self, made: &Expected) -> Vec<Overlap> {
        self.overlaps(made.0.iter().map(|(file, before)| EditedFile { path: file.path.clone(), before: *before }))
    }

    fn overlaps(&self, files: impl Iterator<Item = EditedFile>) -> Vec<Overlap> {
        let requester = Requester { door: self.door.clone(), origin: self.origin.clone(), cancel: self.cancel.clone() };
        let found = self.recorder.overlaps.check(
            files,
            &self.author.id,
            (&self.journal, &self.recorder.repositories),
            requester,
        );
        found
            .inspect_err(|error| tracing::debug!("Cannot compare an edit with other worktrees: {error}"))
            .unwrap_or_default()
    }
}
