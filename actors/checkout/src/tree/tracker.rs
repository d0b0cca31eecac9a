//! Keeps the snapshot of one checkout true: by a watcher's events where they are reliable, else by a survey.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use base::Result;
use base::ignore_rules::{IgnoreRules, RULE_NAMES};
use base::os::as_path;
use base::watches::Watches;
use base::work::Work;
use tokio_util::sync::CancellationToken;

use super::changes::{Change, ChangeKind, Difference, Log};
use super::folder::{Folder, Node};
use super::scan::{Marks, Scan};
use super::snapshot::Snapshot;
use super::survey::survey;
use super::watcher::{Events, Mark, Watcher};

/// The wait before watching is tried again. It doubles with each failure, since some causes never pass.
const FIRST_WAIT: Duration = Duration::from_secs(10);
const FEW_FILES: usize = 8;

/// Keeps the file list of one checkout. It reads nothing before its first [`Self::refresh`].
pub struct Tracker {
    root: PathBuf,
    private: Vec<PathBuf>,
    on_event: Arc<dyn Fn() + Send + Sync>,
    stop: CancellationToken,
    watches: Watches,
    watcher: Option<Watcher>,
    failure: Option<Failure>,
    ignore_rules: IgnoreRules,
    latest: Option<Arc<Snapshot>>,
}

/// Why there is no watcher.
struct Failure {
    reason: String,
    when: Instant,
    wait: Duration,
}

impl Tracker {
    /// It never opens the `private` folders. `on_event` is called, on any thread, when there is something new to catch
    /// up with.
    pub fn new(
        root: PathBuf,
        private: Vec<PathBuf>,
        ignore_rules: IgnoreRules,
        watches: Watches,
        on_event: Arc<dyn Fn() + Send + Sync>,
        stop: CancellationToken,
    ) -> Self {
        Self { root, private, on_event, stop, watches, watcher: None, failure: None, ignore_rules, latest: None }
    }

    /// Whether the next refresh will try to start a watcher.
    pub fn would_start_watching(&self) -> bool {
        self.watcher.is_none() && self.failure.as_ref().is_none_or(|failure| failure.when.elapsed() > failure.wait)
    }

    pub fn has_unread_events(&self) -> bool {
        self.watcher.as_ref().is_some_and(Watcher::has_unread_events)
    }

    /// The barrier: a snapshot with every change that finished before this call, at least in these absolute folders.
    pub async fn refresh(mut self, wanted: Vec<PathBuf>) -> Result<(Self, Arc<Snapshot>)> {
        let mut rules_changed = false;
        let events = match &self.watcher {
            Some(watcher) => watcher.drain(|| rules_changed = self.ignore_rules.is_stale()).await,
            None => None,
        };
        if let Some(latest) = self.latest.clone()
            && !rules_changed
            && events.as_ref().is_some_and(Events::is_empty)
        {
            return Ok((self, latest));
        }
        let is_quick = !rules_changed && events.as_ref().is_some_and(names_few_files);
        Work::blocking_unless(is_quick, move || {
            let events = events.or_else(|| self.replace_lost_events(&wanted));
            let snapshot = self.catch_up(events, rules_changed);
            Ok((self, snapshot))
        })
        .await
    }

    /// Starts a watcher if that is due, and else finds the changes by a survey. `None` when all must be read anew.
    fn replace_lost_events(&mut self, wanted: &[PathBuf]) -> Option<Events> {
        self.replace_watcher();
        let latest = self.latest.as_ref().filter(|_| self.watcher.is_none() && !self.ignore_rules.is_stale())?;
        Some(survey(&self.root, &latest.top, wanted, &self.stop))
    }

    /// `events` is `None` when what happened is unknown.
    fn catch_up(&mut self, events: Option<Events>, rules_changed: bool) -> Arc<Snapshot> {
        let old = self.latest.clone();
        let mut marks = Marks::default();
        if events.is_none() || rules_changed {
            self.ignore_rules = self.ignore_rules.afresh();
            marks.add(Path::new(""), Mark::Entry);
        }
        let mut suspects = match (&events, &old) {
            // No stamp shows what has become of ignored files, so the whole checkout is named too.
            (None, Some(old)) => [paths_where(&old.top, |node| node.recent), vec![PathBuf::new()]].concat(),
            _ => Vec::new(),
        };
        for (path, mark) in events.iter().flatten() {
            if let Ok(path) = path.strip_prefix(&self.root) {
                marks.add(path, *mark);
                suspects.push(path.into());
            }
        }

        let (top, changes) = match &old {
            Some(old) => self.apply(&old.top, marks, suspects),
            None => (self.scan().folder(&self.root, usize::MAX), Vec::new()),
        };
        self.drop_failed_watcher();
        let log = old.map_or_else(|| Arc::new(Log::new()), |old| old.log.clone());
        let unwatched = self.failure.as_ref().map(|failure| failure.reason.clone());
        let snapshot =
            Snapshot { root: self.root.clone(), cursor: log.append(changes), top: top.into(), unwatched, log };
        self.latest.insert(Arc::new(snapshot)).clone()
    }

    /// `suspects` may have changed even if their stamps have not.
    fn apply(&self, old: &Folder, marks: Marks, mut suspects: Vec<PathBuf>) -> (Folder, Vec<Change>) {
        let scan = self.scan();
        let mut top = scan.changed_checkout(&self.root, old, &marks);
        let Difference { mut changes, unwatched, newly_linked } = Difference::of(old, &top);
        if let Some(watcher) = &self.watcher {
            watcher.unwatch(unwatched.iter().map(|path| self.root.join(path)).collect());
            if !newly_linked.is_empty() {
                // A new hard link raises no event for the file's older name, which now needs a watch too.
                let inodes = HashSet::<u64>::from_iter(newly_linked);
                let twins = paths_where(&top, |node| !node.linked && inodes.contains(&node.inode));
                let mut marks = Marks::default();
                twins.iter().for_each(|path| marks.add(path, Mark::Entry));
                top = scan.changed_checkout(&self.root, &top, &marks);
                changes = Difference::of(old, &top).changes;
            }
        }
        let logged: HashSet<_> = changes.iter().map(|change| change.path.as_os_str()).collect();
        // Also what came and went again, since a reader of the disk may have seen it.
        suspects.retain(|path| !logged.contains(path.as_os_str()) && !top.leads_into_other_worktree(path));
        changes.extend(suspects.into_iter().map(|path| Change { path, kind: ChangeKind::Touched }));
        (top, changes)
    }

    fn scan(&self) -> Scan<'_> {
        Scan {
            ignore_rules: Some(&self.ignore_rules),
            private: &self.private,
            watcher: self.watcher.as_ref(),
            cancel: &self.stop,
        }
    }

    /// A watcher that lost events is of no more use.
    fn replace_watcher(&mut self) {
        self.drop_failed_watcher();
        self.watcher = None;
        if self.would_start_watching() {
            let on_event = self.on_event.clone();
            match Watcher::start(&self.watches, &self.root, move || on_event()) {
                Ok(watcher) => self.watcher = Some(watcher),
                Err(reason) => self.fail(reason),
            }
        }
    }

    fn drop_failed_watcher(&mut self) {
        match self.watcher.as_ref().map(|watcher| watcher.failure().cloned()) {
            Some(Some(reason)) => self.fail(reason),
            Some(None) => self.failure = None,
            None => {}
        }
    }

    fn fail(&mut self, reason: String) {
        if self.failure.is_none() {
            tracing::info!("{} is surveyed for each call: {reason}", self.root.display());
        }
        self.watcher = None;
        let wait = self.failure.as_ref().map_or(FIRST_WAIT, |failure| failure.wait * 2);
        self.failure = Some(Failure { reason, when: Instant::now(), wait });
    }
}

/// Whether catching up takes no reading of a folder.
fn names_few_files(events: &Events) -> bool {
    let is_plain = |path: &PathBuf| !RULE_NAMES.iter().any(|name| path.ends_with(name)) && !path.is_dir();
    events.len() <= FEW_FILES && events.keys().all(is_plain)
}

fn paths_where(top: &Folder, wanted: impl Fn(&Node) -> bool) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    top.visit(&mut Vec::new(), &mut |path, node| {
        if wanted(node) {
            paths.push(as_path(path).into());
        }
        true
    });
    paths
}
