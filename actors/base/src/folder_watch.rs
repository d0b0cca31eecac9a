//! Watching a few folders, so that a change is noticed before the next call.
//!
//! No answer depends on it, since each call checks those files anyway.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;

use crate::Error;
use crate::home::resolve_existing;
use crate::watches::{Subscription, Watches};
use crate::work::Work;

#[derive(Clone, Copy)]
pub enum Depth {
    Entries,
    All,
}

/// Tells `changed` of each entry of the folders that changes and `matters`, until the watcher is dropped.
pub fn watch_folders(
    folders: BTreeSet<PathBuf>,
    depth: Depth,
    matters: impl Fn(&Path) -> bool + Send + 'static,
    changed: Arc<Notify>,
) -> Work<RecommendedWatcher> {
    let on_event = move |event: notify::Result<Event>| {
        if event.is_ok_and(|event| event.need_rescan() || event.paths.iter().any(|path| matters(path))) {
            changed.notify_one();
        }
    };
    let start = move || {
        let mut watcher = RecommendedWatcher::new(on_event, Config::default().with_event_kinds(EventKindMask::CORE))?;
        let mode = if matches!(depth, Depth::All) { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        folders.iter().try_for_each(|folder| watcher.watch(folder, mode))?;
        Ok(watcher)
    };
    Work::blocking(|| start().map_err(|error: notify::Error| Error::failed(error.to_string())))
}

/// Tells `changed` of each change among a folder's entries, through a watcher that others use too.
pub fn watch_folder_with(watches: Watches, folder: PathBuf, changed: Arc<Notify>) -> Work<Subscription> {
    let start = move || {
        let folder = resolve_existing(&folder);
        let subscription = watches.subscribe(&folder, move |_| changed.notify_one())?;
        subscription.watch(vec![folder]).map(|()| subscription)
    };
    Work::blocking(|| start().map_err(|error| Error::failed(error.to_string())))
}
