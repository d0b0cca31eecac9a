//! What other parts ask of the tree: fresh snapshots, folders and changes.

use std::path::Path;
use std::sync::Arc;

use base::ignore_rules::IgnoreRules;
use base::settings::Project;
use base::work::Work;
use base::{Error, Result};
use checkout::door::Place;
use checkout::tree::{ChangeKind, Folder, Reach, Snapshot, read_folder};
use runtime::owner::Owner;
use runtime::supervisor::Handle;
use runtime::{Call, ServerState};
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

#[derive(Clone, Copy)]
enum Purpose {
    Reading,
    Recording,
}

/// The checkout with every change that finished before now, whatever that takes.
async fn snapshot(call: &Call) -> Result<Arc<Snapshot>> {
    let tree = call.actor::<TreeActor>();
    fresh(&tree, &call.project.checkout, Patience::Scan, Purpose::Reading).await?.ok_or_else(failed_scan)
}

/// The same for the recorder, which needs no search index.
pub async fn snapshot_of(server: &ServerState, project: &Arc<Project>) -> Result<Arc<Snapshot>> {
    let tree = TreeActor::serving(server, project);
    fresh(&tree, &project.checkout, Patience::Scan, Purpose::Recording).await?.ok_or_else(failed_scan)
}

/// Like [`snapshot`], but `None` at once where it would take a scan.
pub async fn watched(call: &Call) -> Result<Option<Arc<Snapshot>>> {
    let snapshot = fresh(&call.actor(), &call.project.checkout, Patience::Barrier, Purpose::Reading).await?;
    // The watcher may be lost on the way, and a survey says nothing of ignored files.
    Ok(snapshot.filter(|snapshot| snapshot.unwatched.is_none()))
}

/// Like [`watched`], for one who only saves work by it, and so starts no watcher and no index.
pub async fn if_watched(server: &ServerState, project: &Arc<Project>) -> Option<Arc<Snapshot>> {
    let checkout = project.checkout.clone();
    let ask = move |tree: &mut TreeActor| (tree.is_watched() == Some(true)).then(|| tree.refresh(checkout));
    let answer = TreeActor::serving(server, project).ask(ask).await.ok()??;
    answer.await.ok().filter(|snapshot| snapshot.unwatched.is_none())
}

/// A snapshot that is true at least of this absolute folder.
async fn fresh(
    tree: &Handle<TreeActor>,
    folder: &Path,
    patience: Patience,
    purpose: Purpose,
) -> Result<Option<Arc<Snapshot>>> {
    // Each panic of another call restarts the actor, which drops this request. The limit is for a scan that panics.
    const TRIES: usize = 10;
    for _ in 0..TRIES {
        let folder = folder.to_owned();
        let asked = tree.ask(move |tree| {
            tree.wants_index |= matches!(purpose, Purpose::Reading);
            match (patience, tree.is_watched()) {
                (Patience::Scan, _) | (_, Some(true)) => Some(tree.refresh(folder)),
                _ => {
                    tree.warm_up();
                    None
                }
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

/// Returns the tree's cursor once a watcher has moved it from `cursor`. With no watcher, that is never.
pub async fn next_events(server: &ServerState, project: &Arc<Project>, cursor: Option<u64>) -> u64 {
    let is_news = |snapshot: &Snapshot| snapshot.unwatched.is_none() && Some(snapshot.cursor) != cursor;
    // The actor may restart.
    while let Ok(mut latest) = TreeActor::serving(server, project).ask(|tree| tree.latest.subscribe()).await {
        if let Ok(latest) = latest.wait_for(|latest| latest.as_deref().is_some_and(is_news)).await {
            return latest.as_ref().map_or(0, |snapshot| snapshot.cursor);
        }
    }
    std::future::pending().await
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
        if let Some(snapshot) = fresh(&call.actor(), place.path(), patience, Purpose::Reading).await?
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
