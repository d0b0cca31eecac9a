//! Decides when a checkout's index is loaded, built or brought up to date, and does it in the background.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use base::os;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::cache::{Cache, OpenShards, release, sweep};
use super::churn::Churn;
use super::cost::{LARGEST_BACKLOG, SMALL_CHECKOUT, cost, whole_cost};
use super::lookup::Index;
use super::source::Reader;
use super::update::Update;
use crate::tree::snapshot::Snapshot;
use crate::tree::targets::Target;

const MOST_LOGGED_CHANGES: u64 = 200;
/// Recognising the files of a large worktree may take longer, if they have to come from the disk.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
const RETRY_AFTER: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum IndexState {
    Ready,
    Building,
    Off,
}

/// Keeps the search index of one checkout. Clones share it.
#[derive(Clone)]
pub struct Indexer {
    home: PathBuf,
    stop: CancellationToken,
    status: watch::Sender<Status>,
    churn: Arc<Mutex<Churn>>,
}

#[derive(Default)]
struct Status {
    index: Option<Arc<Index>>,
    phase: Phase,
    open: OpenShards,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Idle,
    /// Looking for a saved index, or another worktree's, which is quick enough to wait for.
    Loading,
    Building,
    Failed(Instant),
}

impl Indexer {
    pub fn new(home: &Path, stop: CancellationToken) -> Self {
        Self { home: home.into(), stop, status: watch::Sender::default(), churn: Arc::default() }
    }

    /// From now on it holds the same saved shards in memory as the others that were given `open`.
    pub fn share(&self, open: OpenShards) {
        self.status.send_modify(|status| status.open = open);
    }

    /// Whether any of those has an index.
    pub fn has_company(&self) -> bool {
        !self.status.borrow().open.is_empty()
    }

    /// Clears away caches that are of no more use, in the background.
    pub fn sweep(&self) {
        let home = self.home.clone();
        tokio::task::spawn_blocking(move || sweep(&home));
    }

    /// Frees this checkout's part of the saved index, in the background.
    pub fn release(&self, root: &Path) {
        let (home, root) = (self.home.clone(), root.to_owned());
        _ = std::thread::Builder::new().spawn(move || release(&home, &root));
    }

    pub fn state(&self) -> IndexState {
        match &*self.status.borrow() {
            Status { index: Some(_), .. } => IndexState::Ready,
            Status { phase: Phase::Loading | Phase::Building, .. } => IndexState::Building,
            _ => IndexState::Off,
        }
    }

    pub fn bytes(&self) -> u64 {
        self.status.borrow().index.iter().flat_map(|index| &index.layers).map(|layer| layer.shard.bytes).sum()
    }

    /// Starts on an index if the checkout is large and has none.
    pub fn start_if_needed(&self, snapshot: &Arc<Snapshot>) {
        if whole_cost(snapshot) < SMALL_CHECKOUT {
            self.status.send_if_modified(|status| status.index.take().is_some());
        } else if self.status.borrow().index.is_none() {
            self.update(snapshot, HashSet::new());
        }
    }

    /// Waits until a saved index, if there is one, has been opened.
    pub async fn loaded(&self) {
        if self.status.borrow().phase == Phase::Loading {
            let mut status = self.status.subscribe();
            _ = tokio::time::timeout(LONGEST_WAIT, status.wait_for(|status| status.phase != Phase::Loading)).await;
        }
    }

    /// The index and the files that it does not cover. Only searches bring an index up to date, through this,
    /// so that a checkout that nobody searches costs nothing however much it changes.
    pub(in crate::tree) fn consult(&self, snapshot: &Arc<Snapshot>) -> Option<(Arc<Index>, Vec<Target>)> {
        let index = self.status.borrow().index.clone()?;
        let backlog = index.backlog(snapshot).filter(|_| index.is_sound());
        let changing = self.churn.lock().note_search(backlog.as_deref().unwrap_or_default());
        let lags = |backlog: &Vec<Target>| {
            let stable = backlog.iter().filter(|target| !changing.contains(&target.path));
            cost(stable.map(|target| target.size)) > LARGEST_BACKLOG
        };
        if backlog.as_ref().is_none_or(lags) || snapshot.cursor > index.cursor + MOST_LOGGED_CHANGES {
            self.update(snapshot, changing);
        }
        Some((index, backlog?))
    }

    /// The files that keep `changing` are left to be searched directly.
    fn update(&self, snapshot: &Arc<Snapshot>, changing: HashSet<PathBuf>) {
        let begun = self.status.send_if_modified(|status| {
            let free = match status.phase {
                Phase::Failed(when) => when.elapsed() > RETRY_AFTER,
                phase => phase == Phase::Idle,
            };
            if free {
                status.phase = if status.index.is_none() { Phase::Loading } else { Phase::Building };
            }
            free
        });
        if !begun {
            return;
        }
        let (indexer, snapshot) = (self.clone(), snapshot.clone());
        let job = move || {
            let made = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| indexer.make(&snapshot, &changing)));
            indexer.finish(made.unwrap_or_else(|_| Err(io::Error::other("internal error"))));
        };
        if let Err(error) = std::thread::Builder::new().name("index".into()).spawn(job) {
            self.finish(Err(error));
        }
    }

    fn finish(&self, made: io::Result<Index>) {
        self.status.send_modify(|status| match made {
            Ok(index) => (status.index, status.phase) = (Some(Arc::new(index)), Phase::Idle),
            Err(error) => {
                if !self.stop.is_cancelled() {
                    tracing::warn!("Cannot build the search index, so searches are slower: {error}");
                }
                status.phase = Phase::Failed(Instant::now());
            }
        });
    }

    fn make(&self, snapshot: &Snapshot, changing: &HashSet<PathBuf>) -> io::Result<Index> {
        let (previous, open) = {
            let status = self.status.borrow();
            (status.index.clone(), status.open.clone())
        };
        let (cache, reader) =
            (Cache::new(&self.home, &snapshot.root, open), Reader { root: &snapshot.root, stop: &self.stop });
        let update = Update { snapshot, changing, cache, reader };
        let layers = match previous.filter(|index| index.is_sound()) {
            Some(index) => index.layers.clone(),
            None => {
                let layers = update.load()?;
                let index = (!layers.is_empty()).then(|| Arc::new(Index::new(layers.clone(), snapshot)));
                self.status.send_modify(|status| (status.index, status.phase) = (index, Phase::Building));
                layers
            }
        };
        os::process::lower_thread_priority();
        Ok(Index::new(update.complete(layers)?, snapshot))
    }
}
