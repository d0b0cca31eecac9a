//! Finding what has changed under a folder: from a watcher where one can vouch, else by comparing stamps.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use base::os::{FileFacts, FileKind, OpenFolder, Stat};
use base::stamps::{Stamp, is_recent};
use base::watches::Watches;
use rayon::prelude::*;

use super::files::{Paths, entries, kind_at};
use crate::tree::watcher::{Mark, Watcher};

/// After this long, a further change of a file leaves another stamp.
const CLOCK_TICK: Duration = Duration::from_millis(25);

/// Says which folders, by their path from the top, are not looked into.
pub type Skips<'a> = &'a mut dyn FnMut(&Path) -> bool;

/// It never looks at `.git`.
pub struct ChangeFinder {
    top: PathBuf,
    method: Method,
    found: Paths,
}

enum Method {
    Watching {
        watcher: Watcher,
        folders: Paths,
    },
    /// `None` stands for a stamp that was too recent to trust.
    Stamping(HashMap<PathBuf, Option<Stamp>>),
}

impl ChangeFinder {
    pub fn start(watches: &Watches, top: &Path, skips: Skips) -> Self {
        let is_local = OpenFolder::at(top).is_ok_and(|folder| folder.is_local());
        let watching = is_local.then(|| Watcher::start(watches, top, || ()).ok()).flatten().and_then(|watcher| {
            let mut folders = Paths::new();
            watch(&watcher, top, Path::new(""), skips, &mut folders);
            watcher.failure().is_none().then_some(Method::Watching { watcher, folders })
        });
        let method = watching.unwrap_or_else(|| {
            std::thread::sleep(CLOCK_TICK);
            Method::Stamping(stamps(top, skips))
        });
        Self { top: top.into(), method, found: Paths::new() }
    }

    /// Each path at which something has come, gone or changed since the start or [`Self::forget`]. What a folder took
    /// with it may be missing. `None` once it has lost track, after which it is of no more use.
    pub fn look(&mut self, skips: Skips) -> Option<&Paths> {
        let top = &self.top;
        match &mut self.method {
            Method::Stamping(before) => {
                let now = stamps(top, skips);
                let changed =
                    now.iter().filter(|(path, stamp)| stamp.is_none() || before.remove(*path) != Some(**stamp));
                self.found.extend(changed.map(|(path, _)| path.clone()));
                self.found.extend(std::mem::replace(before, now).into_keys());
            }
            Method::Watching { watcher, folders } => {
                let events = tokio::runtime::Handle::current().block_on(watcher.drain(|| ()))?;
                let mut new_folders = Paths::new();
                for (absolute, mark) in events {
                    let path = absolute.strip_prefix(top).ok()?;
                    let is_folder = kind_at(&absolute) == Some(FileKind::Folder);
                    if is_folder && mark == Mark::Attributes || path.ends_with(".git") {
                        continue;
                    }
                    // The top itself was moved or removed.
                    path.file_name()?;
                    let below = folders.range(path.to_owned()..).take_while(|folder| folder.starts_with(path));
                    let gone = Vec::from_iter(below.cloned());
                    watcher.unwatch(gone.iter().map(|folder| top.join(folder)).collect());
                    gone.iter().for_each(|folder| _ = folders.remove(folder));
                    new_folders.extend(is_folder.then(|| path.to_owned()));
                    self.found.insert(path.into());
                }
                for folder in new_folders {
                    if !folders.contains(&folder) && !skips(&folder) {
                        self.found.extend(watch(watcher, top, &folder, skips, folders));
                    }
                }
                if watcher.failure().is_some() {
                    return None;
                }
            }
        }
        Some(&self.found)
    }

    /// Drops what the looks so far have found.
    pub fn forget(&mut self) {
        self.found.clear();
    }

    /// Takes the folder as it is now for unchanged. Nobody else may be writing to it.
    pub fn start_over(&mut self, skips: Skips) -> Option<()> {
        if matches!(self.method, Method::Stamping(_)) {
            std::thread::sleep(CLOCK_TICK);
        }
        self.look(skips)?;
        self.forget();
        Some(())
    }
}

/// Watches a folder and those below it, each before it is listed, and returns what they hold.
fn watch(watcher: &Watcher, top: &Path, start: &Path, skips: Skips, folders: &mut Paths) -> Vec<PathBuf> {
    walk(top, start, skips, &mut |level| {
        watcher.watch(level.iter().map(|folder| top.components().chain(folder.components()).collect()).collect());
        folders.extend(level.iter().cloned());
    })
}

fn stamps(top: &Path, skips: Skips) -> HashMap<PathBuf, Option<Stamp>> {
    let now = SystemTime::now();
    let stamp = |path: PathBuf| {
        let stat = Stat::of_entry(&top.join(&path)).ok()?;
        // Each new link to a file sets its change time.
        let is_linked = stat.kind() == FileKind::File && stat.links() > 1;
        let stamp = if is_linked { Stamp::ignoring_renames(&stat) } else { Stamp::ignoring_entries(&stat) };
        Some((path, (!is_recent(&stat, now)).then_some(stamp)))
    };
    walk(top, Path::new(""), skips, &mut |_| ()).into_par_iter().filter_map(stamp).collect()
}

/// All that lies below `start`. `entering` is shown the folders of each depth before they are listed.
fn walk(top: &Path, start: &Path, skips: Skips, entering: &mut dyn FnMut(&[PathBuf])) -> Vec<PathBuf> {
    let (mut all, mut level) = (Vec::new(), vec![start.to_owned()]);
    while !level.is_empty() {
        entering(&level);
        let list = |folder: PathBuf| {
            let held = entries(&top.join(&folder)).into_iter().filter(|(name, _)| name != ".git");
            held.map(move |(name, kind)| (folder.join(name), kind))
        };
        let listed: Vec<_> = std::mem::take(&mut level).into_par_iter().flat_map_iter(list).collect();
        for (path, kind) in listed {
            if kind == FileKind::Folder && !skips(&path) {
                level.push(path.clone());
            }
            all.push(path);
        }
    }
    all
}
