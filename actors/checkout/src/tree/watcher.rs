//! The watcher, and the barrier that proves it has reported every change made so far.
//!
//! One inotify queue orders the events of all its watches. So once a write to the cookie, a nameless file outside
//! the checkout, has come back as an event, every earlier event has too.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use base::error::clip;
use base::os;
use base::os::files::write_all_at;
use base::watches::{Report, Subscription, Watches};
use notify::EventKind;
use notify::event::ModifyKind;
use parking_lot::Mutex;
use tempfile::NamedTempFile;
use tokio::sync::Semaphore;

/// Past this many changed paths, reading everything again is cheaper.
const MOST_PENDING: usize = 50_000;
const COOKIE_PATIENCE: Duration = Duration::from_secs(5);

/// What must be read again at the path of an event.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mark {
    Attributes,
    /// What is there, and all below it.
    Entry,
}

/// The absolute paths that events named.
pub(crate) type Events = HashMap<PathBuf, Mark>;

pub(crate) struct Watcher {
    subscription: Subscription,
    cookie: File,
    inbox: Arc<Inbox>,
    failure: OnceLock<String>,
}

struct Inbox {
    /// `None` once events were lost.
    events: Mutex<Option<Events>>,
    cookies: Semaphore,
}

impl Watcher {
    /// `on_event` is called, on another thread, at the first event since the last [`Self::drain`].
    pub fn start(watches: &Watches, root: &Path, on_event: impl Fn() + Send + Sync + 'static) -> Result<Self, String> {
        if !os::ORDERS_FILE_EVENTS {
            return Err("this platform does not promise the order of file events".into());
        }
        // On a disk, writing the cookie could wait for the file system's journal.
        let cookie = NamedTempFile::new_in(os::FOLDER_IN_MEMORY).or_else(|_| NamedTempFile::new());
        let cookie = cookie.map_err(|cause| format!("cannot make a temporary file: {cause}"))?;
        let inbox = Arc::new(Inbox { events: Mutex::new(Some(Events::new())), cookies: Semaphore::new(0) });
        let (receiver, cookie_path) = (inbox.clone(), cookie.path().to_owned());
        let subscription = watches
            .subscribe(root, move |report| receiver.receive(report, &cookie_path, &on_event))
            .and_then(|subscription| subscription.watch(vec![cookie.path().into()]).map(|()| subscription))
            .map_err(|cause| format!("cannot start watching: {cause}"))?;
        Ok(Self { subscription, cookie: cookie.into_file(), inbox, failure: OnceLock::new() })
    }

    /// Watches files, and the entries of folders.
    pub fn watch(&self, paths: Vec<PathBuf>) {
        if self.failure().is_none()
            && let Err(cause) = self.subscription.watch(paths)
        {
            self.give_up(match cause.kind {
                notify::ErrorKind::MaxFilesWatch => {
                    "no inotify watches are left; raise fs.inotify.max_user_watches".into()
                }
                _ => format!("cannot watch: {}", clip(&cause.to_string(), 200)),
            });
        }
    }

    pub fn unwatch(&self, paths: Vec<PathBuf>) {
        self.subscription.unwatch(&paths);
    }

    pub fn give_up(&self, reason: String) {
        _ = self.failure.set(reason);
    }

    /// Why it may have missed a change.
    pub fn failure(&self) -> Option<&String> {
        self.failure.get()
    }

    pub fn has_unread_events(&self) -> bool {
        self.inbox.events.lock().as_ref().is_none_or(|events| !events.is_empty())
    }

    /// Every event up to now, or `None` when some were lost, after which the watcher is of no more use.
    /// `meanwhile` runs while the cookie is on its way. Only one call may be under way.
    pub async fn drain(&self, meanwhile: impl FnOnce()) -> Option<Events> {
        let sent = write_all_at(&self.cookie, &[0], 0).is_ok();
        meanwhile();
        if !sent {
            self.give_up("cannot write to a temporary file".into());
            return None;
        }
        match tokio::time::timeout(COOKIE_PATIENCE, self.inbox.cookies.acquire()).await {
            Ok(cookie) => cookie.ok()?.forget(),
            Err(_) => {
                self.subscription.distrust_watcher();
                self.give_up("the watcher does not answer".into());
                return None;
            }
        }
        self.inbox.events.lock().as_mut().map(std::mem::take)
    }
}

impl Inbox {
    fn receive(&self, report: Report, cookie: &Path, on_event: &impl Fn()) {
        if let Report::Change(path, kind) = report
            && path.as_os_str() == cookie.as_os_str()
        {
            self.cookies.add_permits(matches!(kind, EventKind::Modify(ModifyKind::Data(_))).into());
            return;
        }
        let mut guard = self.events.lock();
        let Some(events) = &mut *guard else { return };
        if events.is_empty() {
            on_event();
        }
        match report {
            Report::Change(path, kind) if events.len() < MOST_PENDING => {
                let mark = events.entry(path.into()).or_insert(Mark::Attributes);
                if !matches!(kind, EventKind::Modify(ModifyKind::Metadata(_))) {
                    *mark = Mark::Entry;
                }
            }
            _ => {
                *guard = None;
                self.cookies.close();
            }
        }
    }
}
