//! One author's way to the files.

use std::sync::Arc;

use base::Result;
use base::author::{AgentId, Author};
use base::error::check_cancelled;
use base::notices::Notices;
use base::origin::Origin;
use tokio_util::sync::CancellationToken;

use crate::door::Door;
use crate::journal::{Journal, Knowledge};
use crate::owners::{Observer, Recorder};

/// What reading and changing files takes. Cheap to make and to clone.
#[derive(Clone)]
pub struct Access {
    pub door: Door,
    pub journal: Arc<Journal>,
    pub recorder: Arc<Recorder>,
    pub author: Arc<Author>,
    /// Collects what the author should be told beside the result.
    pub notices: Notices,
    pub(crate) cancel: CancellationToken,
    pub(crate) knowledge: Arc<Knowledge>,
    pub(crate) origin: Arc<Origin>,
    /// What a read-only author reads is not recorded, since it can overwrite nothing.
    pub(crate) is_read_only: bool,
    /// The agents whose leases a person overrules.
    pub(crate) overruled: Vec<AgentId>,
}

impl Access {
    pub fn new(
        door: Door,
        recorder: Arc<Recorder>,
        author: Arc<Author>,
        origin: &Arc<Origin>,
        cancel: CancellationToken,
        notices: Notices,
    ) -> Self {
        let journal = recorder.journal.clone();
        let knowledge = journal.readers.knowledge_of(&author);
        Self {
            door,
            journal,
            recorder,
            author,
            notices,
            cancel,
            knowledge,
            origin: origin.clone(),
            is_read_only: origin.flags.read_only,
            overruled: Vec::new(),
        }
    }

    /// The same under another confinement.
    pub fn through(self, door: Door) -> Self {
        Self { door, ..self }
    }

    /// The same for a person who takes back or restores these agents' lines, which their own leases must not prevent.
    pub fn overruling(self, agents: impl IntoIterator<Item = AgentId>) -> Self {
        Self { overruled: agents.into_iter().collect(), ..self }
    }

    /// The same for work that outlives its call.
    pub fn detached(self, cancel: CancellationToken, notices: Notices) -> Self {
        Self { cancel, notices, ..self }
    }

    pub(crate) fn observer(&self) -> Observer {
        Observer { door: self.door.clone(), origin: self.origin.clone() }
    }

    pub(crate) fn check_cancelled(&self) -> Result<()> {
        check_cancelled(&self.cancel)
    }
}
