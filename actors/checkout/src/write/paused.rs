//! What a merge needs: a pause in all writes, and merging into files as part of a move of HEAD.

use std::path::PathBuf;

use base::Result;
use base::work::Work;

use super::apply;
use super::carry::draft_leaving_out;
use super::draft::{Draft, cannot_write};
use super::lock::{Need, WriteLock};
use crate::access::Access;
use crate::git::View;
use crate::git::stored::Difference;

/// While it lives, every write to the repository through any server waits.
pub struct PausedWrites<'a> {
    access: &'a Access,
    lock: WriteLock,
}

impl Access {
    /// `top` is the repository's top folder. `work` runs on a thread that may block.
    pub(crate) fn pausing_writes<R: Send + 'static>(
        self,
        top: PathBuf,
        work: impl FnOnce(&PausedWrites) -> Result<R> + Send + 'static,
    ) -> Work<R> {
        self.locked(Need::Writing, None, move |access, mut lock| {
            lock.cover(&[top.join(".git")])?;
            access.check_cancelled()?;
            work(&PausedWrites { access, lock })
        })
    }
}

impl PausedWrites<'_> {
    /// Refuses absolute paths that another agent has leased.
    pub fn check_leases(&self, paths: &[PathBuf]) -> Result<()> {
        self.access.check_leases(paths.iter().map(PathBuf::as_path))
    }

    /// Works out how the differences merge into the working files. What collides is left out.
    pub fn draft(&self, view: &View, files: Vec<Difference>) -> Result<Draft> {
        draft_leaving_out(view, self.access, files)
    }

    /// Makes no change of the author's out of it, since that could be undone. The caller must look at the files.
    pub fn apply(&self, draft: &Draft) -> Result<()> {
        let Access { door, origin, .. } = self.access;
        apply::sync(apply::apply(door, draft, &self.lock, origin.umask)?)
            .map_err(|error| cannot_write(door, &draft.path, error))
    }

    /// Takes back what was applied of a draft, but for files that have been edited since.
    pub fn take_back(&self, draft: &Draft) -> Result<()> {
        let mut back = Draft { contents: draft.contents.clone(), ..Draft::new(draft.action, &draft.path) };
        for step in draft.steps.iter().rev() {
            let place = self.access.door.revisit(&step.path)?;
            if back.keep(&place, place.load()?) == step.after {
                back.step(&step.path, step.after, step.before);
            }
        }
        self.apply(&back)
    }
}
