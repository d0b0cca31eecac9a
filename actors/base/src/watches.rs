//! One watcher for many subscribers. On Linux each watcher takes a thread, and one of a user's 128 inotify instances.

use std::collections::HashMap;
use std::io::ErrorKind::{NotADirectory, PermissionDenied};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use notify::event::ModifyKind;
use notify::{ErrorKind, Event, EventKind, EventKindMask, PathOp, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;

/// The watches that are removed in one go, while other subscribers wait.
const BATCH: usize = 256;

/// What a subscriber is told, in the order in which it happened.
pub enum Report<'a> {
    /// At a path that it watches, or at an entry of such a folder.
    Change(&'a Path, EventKind),
    /// It may have missed changes, and may miss more.
    Loss,
}

/// Starts a watcher for the first subscriber, and ends it after the last. Clones share it.
#[derive(Clone, Default)]
pub struct Watches(Arc<Mutex<Weak<Shared>>>);

struct Shared {
    /// Held from deciding on a watch until it is placed or removed. It is locked before `routes`.
    watcher: Mutex<RecommendedWatcher>,
    routes: Arc<Routes>,
}

#[derive(Default)]
struct Routes {
    subscribers: Mutex<Vec<Arc<Subscriber>>>,
    by_path: Mutex<HashMap<PathBuf, Vec<Arc<Subscriber>>>>,
    /// A watcher that lost events may have lost track of its own watches, so it takes no more subscribers.
    is_spent: AtomicBool,
}

struct Subscriber {
    root: PathBuf,
    listen: Box<dyn Fn(Report) + Send + Sync>,
}

/// Dropping it removes its watches.
pub struct Subscription {
    shared: Arc<Shared>,
    subscriber: Arc<Subscriber>,
}

impl Watches {
    /// For watches at and below `root`, which has no link in it. `listen` runs on the watcher's thread. It blocks.
    pub fn subscribe(
        &self,
        root: &Path,
        listen: impl Fn(Report) + Send + Sync + 'static,
    ) -> notify::Result<Subscription> {
        let mut current = self.0.lock();
        let shared = match current.upgrade().filter(|shared| !shared.routes.is_spent.load(Ordering::SeqCst)) {
            Some(shared) => shared,
            None => Arc::new(Shared::start()?),
        };
        *current = Arc::downgrade(&shared);
        let subscriber = Arc::new(Subscriber { root: root.into(), listen: Box::new(listen) });
        shared.routes.subscribers.lock().push(subscriber.clone());
        Ok(Subscription { shared, subscriber })
    }
}

impl Shared {
    fn start() -> notify::Result<Self> {
        let routes = Arc::<Routes>::default();
        let receiver = routes.clone();
        // Closing is the only event of a write through a memory map.
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let watcher =
            RecommendedWatcher::new(move |event| receiver.deliver(event), config.with_follow_symlinks(false))?;
        Ok(Self { watcher: Mutex::new(watcher), routes })
    }

    fn unwatch(&self, subscriber: &Arc<Subscriber>, paths: &[PathBuf]) {
        for paths in paths.chunks(BATCH) {
            let mut watcher = self.watcher.lock();
            let unwanted = paths.iter().filter(|path| self.routes.remove(path, subscriber));
            _ = update(&mut watcher, unwanted.cloned().map(PathOp::Unwatch).collect());
        }
    }
}

impl Subscription {
    /// Watches files, and the entries of folders. No link is followed, and what cannot be read is passed over.
    pub fn watch(&self, paths: Vec<PathBuf>) -> notify::Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let mut watcher = self.shared.watcher.lock();
        paths.iter().for_each(|path| self.shared.routes.add(path, &self.subscriber));
        let config = notify::WatchPathConfig::new(RecursiveMode::NonRecursive).with_dereference_symlinks(false);
        update(&mut watcher, paths.into_iter().map(|path| PathOp::Watch(path, config.clone())).collect())
    }

    pub fn unwatch(&self, paths: &[PathBuf]) {
        self.shared.unwatch(&self.subscriber, paths);
    }

    /// Makes later subscribers start another watcher.
    pub fn distrust_watcher(&self) {
        self.shared.routes.is_spent.store(true, Ordering::SeqCst);
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let (shared, subscriber) = (self.shared.clone(), self.subscriber.clone());
        let mut subscribers = shared.routes.subscribers.lock();
        subscribers.retain(|other| !Arc::ptr_eq(other, &subscriber));
        if subscribers.is_empty() {
            // The watches go with the watcher.
            return self.distrust_watcher();
        }
        drop(subscribers);
        // Thousands of watches take too long for the actor that may be dropping this.
        _ = std::thread::Builder::new()
            .spawn(move || shared.unwatch(&subscriber, &shared.routes.paths_of(&subscriber)));
    }
}

fn update(watcher: &mut RecommendedWatcher, mut operations: Vec<PathOp>) -> notify::Result<()> {
    while !operations.is_empty() {
        let Err(failed) = watcher.update_paths(operations) else { break };
        match (&failed.origin, &failed.source.kind) {
            (Some(PathOp::Unwatch(_)), _) | (_, ErrorKind::PathNotFound) => {}
            // What cannot be watched for these reasons cannot be read, and its parent reports when that ends.
            (_, ErrorKind::Io(cause)) if matches!(cause.kind(), PermissionDenied | NotADirectory) => {}
            _ => return Err(failed.source),
        }
        operations = failed.remaining;
    }
    Ok(())
}

impl Routes {
    fn add(&self, path: &Path, subscriber: &Arc<Subscriber>) {
        let mut by_path = self.by_path.lock();
        let subscribers = by_path.entry(path.into()).or_insert_with(|| Vec::with_capacity(1));
        if !includes(subscribers, subscriber) {
            subscribers.push(subscriber.clone());
        }
    }

    /// Returns whether nobody watches the path any more.
    fn remove(&self, path: &Path, subscriber: &Arc<Subscriber>) -> bool {
        let mut by_path = self.by_path.lock();
        let Some(subscribers) = by_path.get_mut(path) else { return false };
        subscribers.retain(|other| !Arc::ptr_eq(other, subscriber));
        subscribers.is_empty() && by_path.remove(path).is_some()
    }

    fn paths_of(&self, subscriber: &Arc<Subscriber>) -> Vec<PathBuf> {
        let by_path = self.by_path.lock();
        by_path
            .iter()
            .filter(|(_, subscribers)| includes(subscribers, subscriber))
            .map(|(path, _)| path.clone())
            .collect()
    }

    fn deliver(&self, event: notify::Result<Event>) {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            self.is_spent.store(true, Ordering::SeqCst);
            return self.report_loss(|_| true);
        };
        for path in &event.paths {
            // With a folder that goes, `notify` drops all watches below it, whoever asked for them.
            if matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))) {
                self.report_loss(|root| root.parent().is_some_and(|parent| parent.starts_with(path)));
            }
            let by_path = self.by_path.lock();
            let [own, of_parent] = [Some(path.as_path()), path.parent()]
                .map(|watched| watched.and_then(|watched| by_path.get(watched)).map_or_default(Vec::as_slice));
            for subscriber in own.iter().filter(|subscriber| !includes(of_parent, subscriber)).chain(of_parent) {
                (subscriber.listen)(Report::Change(path, event.kind));
            }
        }
    }

    fn report_loss(&self, concerns: impl Fn(&Path) -> bool) {
        for subscriber in self.subscribers.lock().iter().filter(|subscriber| concerns(&subscriber.root)) {
            (subscriber.listen)(Report::Loss);
        }
    }
}

fn includes(subscribers: &[Arc<Subscriber>], subscriber: &Arc<Subscriber>) -> bool {
    subscribers.iter().any(|other| Arc::ptr_eq(other, subscriber))
}
