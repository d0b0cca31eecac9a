//! What a server holds for each worktree that it serves.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::SystemTime;

use base::Result;
use base::activity::Activity;
use base::os::{FileFacts, FileId};
use base::repository::top_of;
use base::secrets::Vault;
use base::settings::Workspace;
use parking_lot::{Mutex, RwLock};

use crate::reload::LiveSettings;
use crate::rivals::Rivals;

/// Reads the settings of the worktree with this top, given those of the first. It blocks.
pub(crate) type Load = dyn Fn(&Path, &Workspace) -> Result<Workspace> + Send + Sync;

pub(crate) struct Worktrees {
    /// The one that the server was started for: on a shared server, the main checkout. It is never closed.
    pub first: Arc<Served>,
    pub others: RwLock<BTreeMap<PathBuf, Arc<Served>>>,
    /// Unset where the server serves no other.
    pub load: OnceLock<Arc<Load>>,
    /// Held while one is opened or closed.
    pub turn: tokio::sync::Mutex<()>,
}

impl Worktrees {
    pub fn new(first: Arc<Served>) -> Self {
        Self { first, others: RwLock::default(), load: OnceLock::new(), turn: Default::default() }
    }
}

pub(crate) struct Served {
    /// The top of the working tree, or the workspace's root where that is in none.
    pub top: PathBuf,
    pub settings: Arc<LiveSettings>,
    pub vault: Arc<Vault>,
    pub rivals: Option<Arc<Rivals>>,
    /// `None` where the root is no project, so that no work has an owner.
    pub activity: Option<Activity>,
    /// The first worktree's settings, as they were when these were last read.
    pub based_on: Mutex<Weak<Workspace>>,
    identity: Option<Identity>,
    is_retired: AtomicBool,
}

/// Tells a worktree from one that has been made at its path since. An inode alone is soon used again.
type Identity = (FileId, Option<SystemTime>);

fn identity_at(top: &Path) -> Option<Identity> {
    top.join(".git").metadata().ok().map(|found| (found.id(), found.created().ok()))
}

impl Served {
    pub fn new(settings: Arc<LiveSettings>, vault: Arc<Vault>, top: Option<PathBuf>) -> Arc<Self> {
        let workspace = settings.in_force();
        let top = top.unwrap_or_else(|| top_of(&workspace.root).unwrap_or(&workspace.root).into());
        Arc::new(Self {
            rivals: Rivals::of(&workspace),
            activity: workspace.is_project.then(|| Activity::of(&workspace)),
            based_on: Mutex::default(),
            identity: identity_at(&top),
            is_retired: AtomicBool::new(false),
            top,
            settings,
            vault,
        })
    }

    /// Whether the disk still has this very worktree.
    pub fn is_in_place(&self) -> bool {
        identity_at(&self.top) == self.identity
    }

    pub fn retire(&self) {
        self.is_retired.store(true, Ordering::SeqCst);
        if let Some(rivals) = &self.rivals {
            rivals.leave();
        }
    }

    pub fn is_retired(&self) -> bool {
        self.is_retired.load(Ordering::SeqCst)
    }
}
