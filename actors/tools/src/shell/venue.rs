//! Where a job runs, and how what it changes there is recorded.

use std::sync::Arc;

use base::Result;
use base::notices::Notices;
use base::repository::top_above;
use base::work::Work;
use checkout::Access;
use checkout::copies::{Copy, Wanted, tell_of_installs};
use checkout::git::View;
use checkout::journal::Holding;
use checkout::naming::list;
use checkout::owners::{Changed, Kind};
use checkout::write::{Collisions, carry};
use runtime::Call;
use tokio_util::sync::CancellationToken;

use super::job::Job;
use crate::copies::copies_of;
use crate::fs::{self, RunningCommand};

/// Where a job is asked to run.
pub enum Venue {
    Checkout,
    /// A copy with the caller's lines alone. What the job changes there is merged back.
    Own(Box<OwnLines>),
    /// A copy whose borrower sees to what the job changes there.
    Lent(Arc<Copy>),
}

pub struct OwnLines {
    pub view: View,
    pub access: Access,
    pub wanted: Wanted,
}

/// A venue that is ready for the command.
pub enum Stage {
    Checkout(Result<RunningCommand>),
    Own(Box<OwnLines>, Arc<Copy>),
    Lent(Arc<Copy>),
}

impl Venue {
    pub async fn prepare(self, call: &Call, job: &Job, kind: Kind) -> Result<Stage> {
        match self {
            Self::Checkout => Ok(Stage::Checkout(fs::begin_command(call, job.label.clone(), kind).await)),
            Self::Lent(copy) => Ok(Stage::Lent(copy)),
            Self::Own(own) => {
                // A job outlives its call. Stopping it ends the making of its copy, but not the merging back.
                let cancel = CancellationToken::new();
                let cancel_with_this_future = cancel.clone().drop_guard();
                let (own, copies) = (own.detached(cancel, job.notices.clone()), copies_of(call).await?);
                let borrow = move || {
                    let copy = copies.borrow(&own.view, &own.access.author.id, &own.wanted, &own.access.notices)?;
                    own.tell_of_lines_in_submodules()?;
                    Ok(Stage::Own(own, Arc::new(copy)))
                };
                Work::blocking(borrow).await.inspect(|_| _ = cancel_with_this_future.disarm())
            }
        }
    }
}

impl OwnLines {
    fn detached(self, cancel: CancellationToken, notices: Notices) -> Box<Self> {
        Box::new(Self {
            view: self.view.stopped_by(cancel.clone()),
            access: self.access.detached(cancel, notices),
            ..self
        })
    }

    fn tell_of_lines_in_submodules(&self) -> Result<()> {
        let (top, door) = (self.view.absolute(b""), self.view.door());
        let is_left_out = |file: &Holding| {
            file.owners.iter().any(|party| party.is(&self.access.author.id))
                && top_above(&file.path).is_some_and(|inner| inner != top && inner.starts_with(&top))
        };
        let files = self.access.journal.agents_holdings()?.into_iter().filter(is_left_out);
        let files = Vec::from_iter(files.map(|file| door.show(&file.path)));
        if !files.is_empty() {
            self.access.notices.add(format!(
                "This run lacks your lines in {}: a copy has each submodule at its recorded commit.",
                list(files)
            ));
        }
        Ok(())
    }

    fn merge_back(&self, copy: &Copy) -> Result<Changed> {
        let carried = carry(&self.view, &self.access, [self.wanted.tree, copy.files_tree()?], Collisions::LeaveOut)?;
        self.access.notices.add_all(carried.notice(&self.view));
        tell_of_installs(&carried.changed, &self.access.notices);
        Ok(Changed { paths: carried.changed.into_iter().collect(), id: carried.change })
    }
}

impl Stage {
    pub fn copy(&self) -> Option<&Arc<Copy>> {
        match self {
            Self::Checkout(_) => None,
            Self::Own(_, copy) | Self::Lent(copy) => Some(copy),
        }
    }

    /// What the command has changed in the checkout.
    pub async fn end(self) -> Result<Changed> {
        match self {
            Self::Checkout(recording) => recording?.end().await,
            Self::Lent(_) => Ok(Changed::default()),
            Self::Own(own, copy) => {
                let notices = own.access.notices.clone();
                let merged = Work::blocking(move || own.merge_back(&copy)).await;
                merged
                    .inspect_err(|error| notices.add(format!("What the command changed was not merged back: {error}")))
            }
        }
    }
}
