//! One author's way to the files.

use std::sync::Arc;

use base::Result;
use base::author::Author;
use base::error::check_cancelled;
use base::notices::Notices;
use base::origin::Origin;
use base::os::umask::Umask;
use tokio_util::sync::CancellationToken;

use crate::door::Door;
use crate::journal::{Journal, Knowledge};

/// What reading and changing files takes. Cheap to make and to clone.
#[derive(Clone)]
pub struct Access {
    pub door: Door,
    pub journal: Arc<Journal>,
    pub author: Arc<Author>,
    /// Collects what the author should be told beside the result.
    pub notices: Notices,
    pub(crate) cancel: CancellationToken,
    pub(crate) knowledge: Arc<Knowledge>,
    pub(crate) umask: Umask,
    /// What a read-only author reads is not recorded, since it can overwrite nothing.
    pub(crate) is_read_only: bool,
}

impl Access {
    pub fn new(
        door: Door,
        journal: Arc<Journal>,
        author: Arc<Author>,
        origin: &Origin,
        cancel: CancellationToken,
        notices: Notices,
    ) -> Self {
        let knowledge = journal.readers.knowledge_of(&author);
        Self {
            door,
            journal,
            author,
            notices,
            cancel,
            knowledge,
            umask: origin.umask,
            is_read_only: origin.flags.read_only,
        }
    }

    /// The same under another confinement.
    pub fn through(self, door: Door) -> Self {
        Self { door, ..self }
    }

    pub(crate) fn check_cancelled(&self) -> Result<()> {
        check_cancelled(&self.cancel)
    }
}
