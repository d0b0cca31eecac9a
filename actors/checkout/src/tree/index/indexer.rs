//! Decides when a checkout's index is loaded, built or brought up to date, and does it in the background.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use base::os::{self, Stat};
use base::stamps::ChangeTime;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::build::{Source, build};
use super::cache::{Cache, sweep};
use super::churn::Churn;
use super::lookup::{Index, uncovered};
use super::shard::Shard;
use crate::tree::snapshot::Snapshot;
use crate::tree::targets::Target;

/// Opening a file takes about as long as searching this many bytes.
const COST_OF_OPENING: u64 = 16 << 10;
/// A checkout that costs less to search, a few milliseconds, gets no index.
const SMALL_CHECKOUT: u64 = 12 << 20;
/// What every search may have to read directly before the overlay is made anew.
const LARGEST_BACKLOG: u64 = 1 << 20;
const MOST_LOGGED_CHANGES: u64 = 200;
/// The base is made anew when more than one part in this many has changed.
const OUTDATED_PART: u64 = 8;
/// No file counts for more than one part in this many, so that a few large ones never outdate the base.
const LARGEST_FILES_PART: u64 = 64;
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
    cache: Cache,
    home: PathBuf,
    stop: CancellationToken,
    status: watch::Sender<Status>,
    churn: Arc<Mutex<Churn>>,
}

#[derive(Default)]
struct Status {
    index: Option<Arc<Index>>,
    phase: Phase,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Idle,
    /// Looking for a saved index, which is quick enough to wait for.
    Loading,
    Building,
    Failed(Instant),
}

fn cost(sizes: impl Iterator<Item = u64>) -> u64 {
    sizes.map(|size| size + COST_OF_OPENING).sum()
}

fn whole_cost(snapshot: &Snapshot) -> u64 {
    snapshot.top.totals.bytes + snapshot.top.totals.files * COST_OF_OPENING
}

impl Indexer {
    pub fn new(home: &Path, root: &Path, stop: CancellationToken) -> Self {
        let cache = Cache::new(home, root);
        Self { cache, home: home.into(), stop, status: watch::Sender::default(), churn: Arc::default() }
    }

    /// Clears away caches that are of no more use, in the background.
    pub fn sweep(&self) {
        let home = self.home.clone();
        tokio::task::spawn_blocking(move || sweep(&home));
    }

    pub fn state(&self) -> IndexState {
        match &*self.status.borrow() {
            Status { index: Some(_), .. } => IndexState::Ready,
            Status { phase: Phase::Loading | Phase::Building, .. } => IndexState::Building,
            _ => IndexState::Off,
        }
    }

    pub fn bytes(&self) -> u64 {
        self.status.borrow().index.iter().flat_map(|index| &index.shards).map(|shard| shard.bytes()).sum()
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
        _ = self.status.subscribe().wait_for(|status| status.phase != Phase::Loading).await;
    }

    /// The index and the files that it does not cover. Only searches bring an index up to date, through this,
    /// so that a checkout that nobody searches costs nothing however much it changes.
    pub(in crate::tree) fn consult(&self, snapshot: &Arc<Snapshot>) -> Option<(Arc<Index>, Vec<Target>)> {
        let index = self.status.borrow().index.clone()?;
        let backlog = index.backlog(snapshot).filter(|_| index.shards.iter().all(|shard| shard.parts().is_some()));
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
            Ok(index) => *status = Status { index: Some(Arc::new(index)), phase: Phase::Idle },
            Err(error) => {
                if !self.stop.is_cancelled() {
                    tracing::warn!("Cannot build the search index, so searches are slower: {error}");
                }
                status.phase = Phase::Failed(Instant::now());
            }
        });
    }

    fn make(&self, snapshot: &Snapshot, changing: &HashSet<PathBuf>) -> io::Result<Index> {
        let previous = self.status.borrow().index.clone();
        let mut shards = previous.map_or_default(|index| index.shards.clone());
        if shards.is_empty() || shards.iter().any(|shard| shard.parts().is_none()) {
            shards = Vec::from_iter(self.cache.load().map(Arc::new));
            let index = (!shards.is_empty()).then(|| Arc::new(Index::new(shards.clone(), snapshot)));
            self.status.send_replace(Status { index, phase: Phase::Building });
        }
        os::process::lower_thread_priority();

        let missing = |shards: &[Arc<Shard>]| {
            let mut sources = uncovered(snapshot, shards);
            sources.retain(|source| !changing.contains(&source.path));
            sources
        };
        if !shards.is_empty() && cost(missing(&shards).iter().map(|source| source.size)) <= LARGEST_BACKLOG / 2 {
            return Ok(Index::new(shards, snapshot));
        }
        let is_outdated = |base: &[Arc<Shard>]| {
            let counted = |source: &Source| source.size.min(whole_cost(snapshot) / LARGEST_FILES_PART);
            base.is_empty() || cost(missing(base).iter().map(counted)) > whole_cost(snapshot) / OUTDATED_PART
        };
        shards.truncate(1);
        if is_outdated(&shards) {
            let _lock = self.cache.lock()?;
            // Another server may just have built it.
            shards = Vec::from_iter(self.cache.load().map(Arc::new));
            if is_outdated(&shards) {
                let sources = missing(&[]);
                shards = vec![Arc::new(self.cache.save(|file| self.write(snapshot, &sources, file))?)];
            }
        }
        let changed = missing(&shards);
        if !changed.is_empty() {
            shards.push(Arc::new(self.cache.temporary(|file| self.write(snapshot, &changed, file))?));
        }
        Ok(Index::new(shards, snapshot))
    }

    fn write(&self, snapshot: &Snapshot, sources: &[Source], file: &std::fs::File) -> io::Result<()> {
        // Once the clock has moved on, any write that comes after a file is read gives it another stamp.
        std::thread::sleep(ChangeTime::of(&Stat::at(&snapshot.root)?).tick());
        build(&snapshot.root, sources, file, &self.stop)
    }
}
