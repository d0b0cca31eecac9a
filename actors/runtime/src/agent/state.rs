//! One agent, as a server knows it.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;

use base::author::{AgentId, Author};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

/// How many calls one agent may have under way.
pub(crate) const CALLS_PER_AGENT: usize = 256;

pub struct Agent {
    pub author: Arc<Author>,
    /// Fires when the agent's last connection closes, or its client says that it has ended.
    pub gone: CancellationToken,
    pub(crate) admission: Semaphore,
    pub(crate) activity: Mutex<Activity>,
    /// What it was last told of other servers on its checkout.
    pub(crate) warned_of: Mutex<Option<Arc<str>>>,
}

#[derive(Clone, Default)]
pub struct Activity {
    /// What `workspace_set_project` chose.
    pub chosen_project: Option<String>,
    /// The project of a call that names none.
    pub default_project: String,
    /// The project of its last call, unless it has chosen one since.
    pub last_project: Option<String>,
    /// The top of the worktree that it works in.
    pub worktree: PathBuf,
    /// The one that it knows itself to be in.
    pub(crate) told_worktree: PathBuf,
    /// Another one that its last call reached by a path.
    pub(crate) visited_worktree: Option<PathBuf>,
    pub last_call: Option<(String, Timestamp)>,
}

impl Deref for Agent {
    type Target = Author;

    fn deref(&self) -> &Author {
        &self.author
    }
}

impl Agent {
    pub(super) fn new(id: AgentId, name: String, anonymous: bool) -> Arc<Self> {
        Arc::new(Self {
            author: Arc::new(Author { id, name, anonymous }),
            gone: CancellationToken::new(),
            admission: Semaphore::new(CALLS_PER_AGENT),
            activity: Mutex::default(),
            warned_of: Mutex::default(),
        })
    }

    pub fn activity(&self) -> Activity {
        self.activity.lock().clone()
    }

    pub fn chosen_project(&self) -> Option<String> {
        self.activity.lock().chosen_project.clone()
    }

    pub fn choose_project(&self, name: &str) {
        let mut activity = self.activity.lock();
        activity.chosen_project = Some(name.into());
        activity.default_project = name.into();
        activity.last_project = None;
    }
}
