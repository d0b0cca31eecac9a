//! The tree actor. It answers all who ask at about the same time with one pass of the barrier.

use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use base::Result;
use base::ignore_rules::IgnoreRules;
use base::toolset::Toolset;
use base::work::Work;
use checkout::tree::{Indexer, RecentPatterns, Snapshot, Tracker};
use futures::FutureExt;
use runtime::ServerState;
use runtime::owner::{Owner, Scope, Setup};
use runtime::supervisor::Handle;
use tokio::sync::{oneshot, watch};
use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::common::CommonActor;

/// Events that nobody asks about are gathered for this long.
const GATHER_FOR: Duration = Duration::from_millis(20);
/// The least pause between surveys of a checkout without a watcher, while someone waits for a change.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
/// On a large checkout the pause is this many times as long as the survey.
const PAUSE_PER_SURVEY: u32 = 20;
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// Someone who waits for a snapshot.
struct Asker {
    /// The absolute folder that must be fresh.
    folder: PathBuf,
    answer: oneshot::Sender<Arc<Snapshot>>,
}

pub struct TreeActor {
    root: PathBuf,
    private: Vec<PathBuf>,
    server: ServerState,
    myself: Handle<Self>,
    common: Handle<CommonActor>,
    /// Cancelled when this state is dropped, so that its work stops and does not report to a successor.
    life: DropGuard,
    /// A round is one refresh of the tracker, which is lent to a task meanwhile.
    tracker: Option<Tracker>,
    in_round: bool,
    /// Those who asked after the round under way began. `None` when no round is due.
    next_round: Option<Vec<Asker>>,
    /// When those who wait for a change should have the whole checkout surveyed again.
    pub(super) next_poll: Instant,
    pub(super) latest: watch::Sender<Option<Arc<Snapshot>>>,
    pub(super) indexer: Indexer,
    /// Whether a tool has asked for the files. Until then only the recorder has, and no index is built.
    pub(super) wants_index: bool,
    pub(super) patterns: RecentPatterns,
    ignore_rules: Arc<IgnoreRules>,
}

impl Owner for TreeActor {
    const NAME: &str = "tree";
    const TOOLSET: Toolset = Toolset::Fs;
    const SCOPE: Scope = Scope::Checkout;

    fn new(setup: Setup<Self>) -> Self {
        let (root, workspace) = (setup.project.checkout.clone(), setup.server.workspace());
        let life = CancellationToken::new();
        Self {
            indexer: Indexer::new(workspace.home.path(), life.clone()),
            wants_index: false,
            patterns: RecentPatterns::default(),
            ignore_rules: Arc::default(),
            root,
            private: workspace.private_folders().map(PathBuf::from).into(),
            common: CommonActor::serving(&setup.server, &setup.project),
            server: setup.server,
            myself: setup.myself,
            life: life.drop_guard(),
            tracker: None,
            in_round: false,
            next_round: None,
            next_poll: Instant::now(),
            latest: watch::Sender::new(None),
        }
    }

    fn stop(&mut self) -> Work<()> {
        self.life.token().cancel();
        self.next_round = None;
        if self.server.is_gone() {
            self.indexer.release(&self.root);
        }
        Work::done(())
    }
}

impl TreeActor {
    /// A reader of ignore rules that need not compile again those that the checkout has met.
    pub fn ignore_rules(&self) -> IgnoreRules {
        self.ignore_rules.afresh()
    }

    /// `None` until the first scan has ended.
    pub(super) fn is_watched(&self) -> Option<bool> {
        self.latest.borrow().as_ref().map(|snapshot| snapshot.unwatched.is_none())
    }

    /// Asks for a snapshot with every change that finished before now. Without a watcher, only this absolute folder
    /// is sure to be fresh.
    pub(super) fn refresh(&mut self, folder: PathBuf) -> oneshot::Receiver<Arc<Snapshot>> {
        let (answer, answered) = oneshot::channel();
        // Once the actor has stopped no round ends, and a job that waited for one would keep the server from exiting.
        if !self.life.token().is_cancelled() {
            self.next_round.get_or_insert_default().push(Asker { folder, answer });
            self.begin_round();
        }
        answered
    }

    /// Starts a scan in the background if that may bring a watcher.
    pub(super) fn warm_up(&mut self) {
        if !self.in_round && self.tracker.as_ref().is_none_or(Tracker::would_start_watching) {
            drop(self.refresh(self.root.clone()));
        }
    }

    fn begin_round(&mut self) {
        let Some(waiting) = self.next_round.take_if(|_| !self.in_round) else { return };
        self.in_round = true;
        let tracker = self.tracker.take().map_or_else(|| self.new_tracker(), Work::done);
        let (myself, life) = (self.myself.clone(), self.life.token().clone());
        let mut wanted: Vec<_> = waiting.iter().map(|asker| asker.folder.clone()).collect();
        wanted.sort_unstable();
        wanted.dedup_by(|inner, outer| inner.starts_with(outer));
        let began = Instant::now();
        tokio::spawn(async move {
            let round = AssertUnwindSafe(async { tracker.await?.refresh(wanted).await }).catch_unwind().await;
            myself.tell(move |tree| {
                if !life.is_cancelled() {
                    tree.end_round(round.ok().and_then(Result::ok), waiting, began);
                }
            });
        });
    }

    /// After a round that panicked, the next starts from nothing.
    fn end_round(&mut self, outcome: Option<(Tracker, Arc<Snapshot>)>, waiting: Vec<Asker>, began: Instant) {
        self.in_round = false;
        if waiting.iter().any(|asker| asker.folder == self.root) {
            self.next_poll = Instant::now() + (began.elapsed() * PAUSE_PER_SURVEY).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        }
        let (tracker, snapshot) = outcome.unzip();
        self.tracker = tracker;
        if self.latest.send_replace(snapshot.clone()).is_none() {
            self.indexer.sweep();
            // A new worktree is compared with the others' index before its agent's first search.
            self.wants_index |= self.server.workspace().linked.is_some() && self.indexer.has_company();
        }
        if let Some(snapshot) = snapshot {
            if self.wants_index {
                self.indexer.start_if_needed(&snapshot);
            }
            waiting.into_iter().for_each(|asker| _ = asker.answer.send(snapshot.clone()));
        }
        self.begin_round();
    }

    fn new_tracker(&self) -> Work<Tracker> {
        let (myself, runtime) = (self.myself.clone(), tokio::runtime::Handle::current());
        let on_event = move || {
            let myself = myself.clone();
            runtime.spawn(async move {
                tokio::time::sleep(GATHER_FOR).await;
                myself.tell(|tree| {
                    if tree.tracker.as_ref().is_none_or(Tracker::has_unread_events) {
                        drop(tree.refresh(tree.root.clone()));
                    }
                });
            });
        };
        let (myself, life) = (self.myself.clone(), self.life.token().clone());
        let (root, private) = (self.root.clone(), self.private.clone());
        let (common, indexer) = (self.common.clone(), self.indexer.clone());
        Work::future(async move {
            let CommonActor { watches, shards, ignore_rules, .. } = common.ask(|common| common.clone()).await?;
            indexer.share(shards);
            let rules = ignore_rules.afresh();
            myself.tell(move |tree| tree.ignore_rules = ignore_rules);
            Ok(Tracker::new(root, private, rules, watches, Arc::new(on_event), life))
        })
    }
}
