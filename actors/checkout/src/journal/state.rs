//! The parts of a journal, and the journals of its neighbours.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::time::Instant;

use base::Result;
use base::author::AgentId;
use base::settings::Workspace;
use base::text::Version;
use parking_lot::Mutex;
use tokio::sync::watch;

use super::contents::Contents;
use super::database::Database;
use super::recent_reads::RecentReads;
use super::seen::Readers;

/// Worktrees come and go, and each journal that is kept holds descriptors.
const MAX_NEIGHBOURS: usize = 16;

pub(super) type IsPresent = Arc<dyn Fn(&AgentId) -> bool + Send + Sync>;

/// Making one opens nothing. Its file is made by the first change or lease.
pub struct Journal {
    pub(super) database: Database,
    pub(super) contents: Contents,
    /// The last id given. A journal that is begun anew counts on from it, so that no old id names a new change.
    pub(super) last_id: AtomicI64,
    /// When it was last pruned, and the bytes added since.
    pub(super) growth: Mutex<Option<(Instant, usize)>>,
    pub(super) is_present: IsPresent,
    pub(crate) readers: Readers,
    pub(crate) recent_reads: Mutex<RecentReads>,
    /// The queue of this process's writers.
    pub(crate) turn: Arc<tokio::sync::Mutex<()>>,
    news: watch::Sender<()>,
    /// By their folder under the home.
    neighbours: Mutex<HashMap<PathBuf, Arc<Self>>>,
}

impl Journal {
    pub fn new(state_dir: &Path, is_present: IsPresent) -> Self {
        Self {
            database: Database::in_folder(state_dir),
            contents: Contents::in_folder(state_dir),
            last_id: AtomicI64::new(0),
            growth: Mutex::default(),
            is_present,
            readers: Readers::in_folder(state_dir.join("seen")),
            recent_reads: Mutex::default(),
            turn: Arc::default(),
            news: watch::Sender::new(()),
            neighbours: Mutex::default(),
        }
    }

    /// Fires after this server has made a change, or ended a lease early.
    pub fn news(&self) -> watch::Receiver<()> {
        self.news.subscribe()
    }

    pub(crate) fn drop_caches(&self) {
        self.contents.drop_caches();
        self.database.drop_caches();
    }

    /// Makes the calls that wait for news look again.
    pub fn announce(&self) {
        self.news.send_replace(());
    }

    pub(crate) fn content(&self, version: Version) -> Result<Option<Arc<Vec<u8>>>> {
        self.contents.get(&self.database, version)
    }

    /// The journals of the other workspaces that have any of these absolute paths: one inside this workspace, or one
    /// around it. They are only to be read.
    pub(crate) fn neighbours(&self, workspace: &Workspace, paths: &[&Path]) -> Vec<Arc<Self>> {
        let roots: BTreeSet<_> = paths.iter().flat_map(|path| path.ancestors()).map(Path::as_os_str).collect();
        let state_dirs = roots.into_iter().map(|root| workspace.home.workspace_dir(root.as_ref()));
        let others = state_dirs.filter(|folder| *folder != workspace.state_dir && folder.exists());
        others.map(|folder| self.neighbour_in(folder)).collect()
    }

    fn neighbour_in(&self, state_dir: PathBuf) -> Arc<Self> {
        let mut kept = self.neighbours.lock();
        if kept.len() >= MAX_NEIGHBOURS && !kept.contains_key(&state_dir) {
            kept.clear();
        }
        kept.entry(state_dir).or_insert_with_key(|folder| Self::new(folder, self.is_present.clone()).into()).clone()
    }
}
