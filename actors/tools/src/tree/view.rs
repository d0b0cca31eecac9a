//! What other parts ask of the tree: fresh snapshots, folders, counts and changes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::work::Work;
use base::{Error, Result};
use checkout::door::Place;
use runtime::Call;
use tokio::time::Instant;

use super::actor::TreeActor;
use super::changes::ChangeKind;
use super::folder::Folder;
use super::index::IndexState;
use super::rules::Loader;
use super::scan::Scan;
use super::start::Start;
use super::tracker::Snapshot;
use crate::door::door_of;

/// How much of a folder is wanted.
#[derive(Clone, Copy)]
pub struct Reach {
    /// 1 gives its own entries, `usize::MAX` all.
    pub depth: usize,
    pub include_ignored: bool,
}

impl Reach {
    pub const fn whole(include_ignored: bool) -> Self {
        Self { depth: usize::MAX, include_ignored }
    }
}

pub struct Summary {
    pub files: u64,
    pub folders: u64,
    pub bytes: u64,
    pub index: IndexState,
}

/// What a caller will wait for.
#[derive(Clone, Copy)]
enum Patience {
    Barrier,
    Scan,
}

/// The checkout with every change that finished before now, whatever that takes.
pub async fn snapshot(call: &Call) -> Result<Arc<Snapshot>> {
    fresh(call, &call.project.checkout, Patience::Scan).await?.ok_or_else(failed_scan)
}

/// Like [`snapshot`], but `None` at once where it would take a scan.
pub async fn watched(call: &Call) -> Result<Option<Arc<Snapshot>>> {
    // The watcher may be lost on the way, and a survey says nothing of ignored files.
    Ok(fresh(call, &call.project.checkout, Patience::Barrier).await?.filter(|snapshot| snapshot.unwatched.is_none()))
}

/// A snapshot that is true at least of this absolute folder.
async fn fresh(call: &Call, folder: &Path, patience: Patience) -> Result<Option<Arc<Snapshot>>> {
    let tree = call.actor::<TreeActor>();
    // A second try, since another call's panic restarts the actor.
    for _ in 0..2 {
        let folder = folder.to_owned();
        let asked = tree.ask(move |tree| match (patience, tree.is_watched()) {
            (Patience::Scan, _) | (_, Some(true)) => Some(tree.refresh_folder(folder)),
            _ => {
                tree.warm_up();
                None
            }
        });
        let Some(answer) = asked.await? else { return Ok(None) };
        if let Ok(snapshot) = answer.await {
            return Ok(Some(snapshot));
        }
    }
    Err(failed_scan())
}

fn failed_scan() -> Error {
    Error::failed("Reading the checkout hit an internal error").hint("Retry; the server's log has the details.")
}

/// Returns once a file that is not ignored has changed since `cursor`, or the log no longer tells.
pub async fn next_change(call: &Call, mut cursor: u64) -> Result<()> {
    loop {
        let snapshot = next_look(call, cursor).await?;
        let changes = snapshot.changes_since(cursor);
        if changes.is_none_or(|changes| changes.iter().any(|change| change.kind != ChangeKind::Touched)) {
            return Ok(());
        }
        cursor = snapshot.cursor;
    }
}

/// A snapshot from after the watcher's next events, or with no watcher from the next survey, which all waiters share.
async fn next_look(call: &Call, cursor: u64) -> Result<Arc<Snapshot>> {
    let tree = call.actor::<TreeActor>();
    let (mut latest, is_watched, next_poll) =
        tree.ask(|tree| (tree.latest.subscribe(), tree.is_watched(), tree.next_poll)).await?;
    if is_watched == Some(false) {
        tokio::time::sleep_until(next_poll).await;
        let surveyed_meanwhile =
            tree.ask(|tree| tree.latest.borrow().clone().filter(|_| Instant::now() < tree.next_poll));
        if let Some(snapshot) = surveyed_meanwhile.await? {
            return Ok(snapshot);
        }
    } else {
        let is_quiet = |snapshot: &Snapshot| snapshot.cursor == cursor && snapshot.unwatched.is_none();
        _ = latest.wait_for(|latest| !latest.as_deref().is_some_and(is_quiet)).await;
    }
    snapshot(call).await
}

/// Counts what is not ignored below an absolute path.
pub async fn summary(call: &Call, path: &Path) -> Result<Summary> {
    let start = Start::of(call, Some(&door_of(call).show(path)))?;
    let totals = start.open(call, Reach::whole(false)).await?.0.totals;
    let index = call.actor::<TreeActor>().ask(|tree| tree.indexer.state()).await?;
    Ok(Summary { files: totals.files, folders: totals.folders, bytes: totals.bytes, index })
}

/// A folder as it is now: from the file list where that has it, and then with all its depth, else from the disk.
pub async fn folder(call: &Call, place: Place, reach: Reach) -> Result<Arc<Folder>> {
    Ok(view(call, place, reach).await?.0)
}

/// [`folder`], and the snapshot that it is a part of.
pub(super) async fn view(call: &Call, place: Place, reach: Reach) -> Result<(Arc<Folder>, Option<Arc<Snapshot>>)> {
    if let Ok(path) = place.path().strip_prefix(&call.project.checkout)
        && !reach.include_ignored
        && place.existing()?.is_dir()
    {
        let patience = if reach.depth == usize::MAX { Patience::Scan } else { Patience::Barrier };
        if let Some(snapshot) = fresh(call, place.path(), patience).await?
            && let Some(folder) = snapshot.top.descend(path)
            && folder.unreadable.is_none()
            && folder.rules.is_in_plain_view()
        {
            return Ok((folder.clone(), Some(snapshot)));
        }
    }
    let call = call.clone();
    Work::blocking(move || Ok((read_folder(&call, &place, reach)?, None))).await
}

/// Reads a folder from the disk, blocking.
pub fn read_folder(call: &Call, place: &Place, reach: Reach) -> Result<Arc<Folder>> {
    let loader = (!reach.include_ignored).then(Loader::default);
    let private = &call.workspace.private_folders().map(PathBuf::from);
    let scan = Scan { loader: loader.as_ref(), private, watcher: None, cancel: &call.cancel };
    // For its errors, which say what to do.
    place.open_dir()?;
    let folder = scan.folder(place.path(), reach.depth);
    call.check_cancelled()?;
    match folder.unreadable {
        Some(cause) => Err(Error::failed(format!("Cannot read the folder `{}`: {cause}", place.shown()))),
        None => Ok(Arc::new(folder)),
    }
}
