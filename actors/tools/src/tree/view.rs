//! What other parts ask of the tree: fresh snapshots, folders and changes.

use std::path::Path;
use std::sync::Arc;

use base::ignore_rules::IgnoreRules;
use base::work::Work;
use base::{Error, Result};
use checkout::door::Place;
use checkout::tree::{ChangeKind, Folder, Reach, Snapshot, read_folder};
use runtime::Call;
use tokio::time::Instant;

use super::actor::TreeActor;
use crate::door::door_of;

/// What a caller will wait for.
#[derive(Clone, Copy)]
enum Patience {
    /// Only the watcher's pending events.
    Barrier,
    /// Also a scan or a survey of the disk.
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
    // Each panic of another call restarts the actor, which drops this request. The limit is for a scan that panics.
    const TRIES: usize = 10;
    for _ in 0..TRIES {
        let folder = folder.to_owned();
        let asked = tree.ask(move |tree| match (patience, tree.is_watched()) {
            (Patience::Scan, _) | (_, Some(true)) => Some(tree.refresh(folder)),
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
            && let Some(folder) = snapshot.folder(path)
        {
            return Ok((folder.clone(), Some(snapshot)));
        }
    }
    let tree = call.actor::<TreeActor>();
    let rules =
        if reach.include_ignored { IgnoreRules::default() } else { tree.ask(|tree| tree.ignore_rules()).await? };
    let (door, cancel) = (door_of(call), call.cancel.clone());
    Work::blocking(move || Ok((read_folder(&door, &place, reach, &rules, &cancel)?, None))).await
}
