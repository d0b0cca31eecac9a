//! The one function through which tools change files: locks, leases, the journal, then the disk.

use std::path::PathBuf;
use std::sync::Arc;

use base::Result;
use base::send_order::Ticket;
use base::work::Work;

use super::apply;
use super::draft::{Draft, cannot_write};
use super::lock::Need;
use crate::access::Access;
use crate::journal::{Action, ChangeId, NewChange, Position};
use crate::node::{Step, rebased};
use crate::owners::{is_kept, warn_if_failed};

const MANY_STEPS: usize = 200;

/// One kind of change, with its arguments.
pub trait Operation: Send + 'static {
    /// The paths that are locked for it.
    fn subjects(&self, access: &Access) -> Result<Vec<PathBuf>>;

    fn need(&self) -> Need {
        Need::Writing
    }

    /// Looks at the disk and works out the change, or refuses it.
    fn draft(&self, access: &Access) -> Result<Draft>;
}

impl Access {
    /// What the operation would do now, with nothing changed.
    pub fn rehearse(&self, operation: &impl Operation) -> Result<Draft> {
        let draft = operation.draft(self);
        // A lease is the more useful of two reasons to refuse: reading again would not get past it.
        match &draft {
            Ok(draft) => self.check_leases(draft.steps.iter().map(|step| step.path.as_path()))?,
            Err(_) => self.check_leases(operation.subjects(self)?.iter().map(PathBuf::as_path))?,
        }
        draft
    }

    /// Makes the change, after those that come before `ticket`, if `approve` accepts its draft.
    ///
    /// `report` gets the change's id, unless there was nothing to do. Both run on a thread that may block.
    pub fn change<O: Operation, R: Send + 'static>(
        self,
        operation: O,
        ticket: Option<Arc<Ticket>>,
        approve: impl FnOnce(&Draft) -> Result<()> + Send + 'static,
        report: impl FnOnce(O, &Self, &Draft, Option<ChangeId>) -> R + Send + 'static,
    ) -> Work<R> {
        let need = operation.need();
        self.locked(need, ticket, move |access, mut lock| {
            lock.cover(&operation.subjects(access)?)?;
            // The wait may have outlasted the caller, who must not find the change made after giving up on it.
            access.check_cancelled()?;
            // A change that a killed server left unfinished may be the one to undo.
            if access.journal.pending().is_ok_and(|pending| !pending.is_empty()) {
                warn_if_failed(access.record_files([]));
            }
            let draft = access.rehearse(&operation)?;
            approve(&draft)?;
            if draft.steps.is_empty() {
                return Ok(report(operation, access, &draft, None));
            }
            let mut recording = access.recording();
            let files = draft.steps.iter().filter(|step| !step.is_of_folder()).map(|step| step.path.as_path());
            warn_if_failed(recording.look_at(files));
            let begun = match access.record(&draft) {
                Err(_) if need == Need::Erasing => None,
                begun => Some(begun?),
            };
            let changed_folders = apply::apply(&access.door, &draft, &lock, access.origin.umask).map_err(|error| {
                let Some(id) = begun else { return error };
                _ = recording.look_at([]);
                match access.journal.change(id) {
                    Ok(_) => error.after(format_args!("A part was done, as change {id}.")),
                    Err(_) => error,
                }
            })?;
            // The delete may have made room for its own record.
            let id = begun.or_else(|| access.record(&draft).ok());
            // The change is made. If this fails, the next holder of the lock recovers it.
            if let Some(Err(error)) = id.map(|id| access.journal.finish(id)) {
                tracing::warn!("{error}");
            }
            access.learn(&draft);
            if !access.can_be_replayed_later(&draft) {
                warn_if_failed(recording.look_at([]));
            }
            drop((recording, lock));
            access.journal.announce();
            apply::sync(changed_folders).map_err(|error| cannot_write(&access.door, &draft.path, error))?;
            Ok(report(operation, access, &draft, id))
        })
    }

    fn record(&self, draft: &Draft) -> Result<ChangeId> {
        self.journal.begin(&NewChange {
            author: Some(&self.author),
            project: &self.door.project.name,
            action: draft.action,
            path: &draft.path,
            destination: draft.destination(),
            undoes: draft.undoes,
            cause: None,
            part_of: None,
            steps: &draft.steps,
            notes: None,
            contents: draft.secret_addition.is_none().then_some(&draft.contents),
        })
    }

    /// The next look brings the owners up to date, so an edit need not wait for that. But an undo or a substitution may
    /// have someone to tell, and a file of which no content is kept must be seen before it changes again.
    fn can_be_replayed_later(&self, draft: &Draft) -> bool {
        match draft.action {
            Action::Write | Action::Append | Action::Edit => {
                is_kept(&self.door, &draft.path, draft.before_and_after()[1].len() as u64)
            }
            Action::Undo | Action::Replace => false,
            // The wait would be long, and the next look is soon.
            _ => draft.steps.len() > MANY_STEPS,
        }
    }

    /// The author has seen what it wrote itself.
    fn learn(&self, draft: &Draft) {
        for Step { path, before, after } in &draft.steps {
            let Some(after) = after.filter(|node| node.is_file() && draft.secret_addition.is_none()) else { continue };
            let moved = draft.destination.as_ref().and_then(|destination| path.strip_prefix(destination).ok());
            match (moved, draft.action, before) {
                (Some(inner), ..) => self.knowledge.moved(&rebased(&draft.path, inner), path),
                (_, Action::Write, _) | (_, Action::Append, None) => {
                    self.knowledge.saw(path, after.version, Position::WHOLE_FILE);
                }
                (.., Some(before)) if !draft.is_blind => self.knowledge.edited(path, before.version, after.version),
                _ => {}
            }
        }
    }
}
