//! Recording what editors and terminals change, when file events prompt it.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use base::folder_watch::{Depth, watch_folder_with, watch_folders};
use base::home::is_too_wide;
use base::origin::{Flags, Origin};
use base::os::ORDERS_FILE_EVENTS;
use base::repository::{GitDirs, top_of};
use base::settings::Project;
use base::work::Work;
use checkout::owners::{Observer, Recorder, warn_if_failed};
use futures::future::OptionFuture;
use runtime::ServerState;
use runtime::owner::Owner;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};

use super::resting::note_use;
use crate::door::door_at;
use crate::tree::{self, CommonActor};

/// A recording waits until the files have been left alone for this long, so that it finds no save or checkout half done.
pub(super) const QUIET: Duration = Duration::from_millis(150);
/// A log that keeps growing must not put it off forever.
const LONGEST_DELAY: Duration = Duration::from_secs(5);
/// After a recording comes a pause this many times as long, which bounds the share of a core that they take.
const PAUSE_PER_RECORDING: u32 = 10;

/// Records a checkout after its file events, until it is dropped. It never polls.
pub(super) async fn follow(server: ServerState, project: Arc<Project>, recorder: Arc<Recorder>) {
    if !is_followed(&server, &project) {
        return;
    }
    let (origin, prompt) =
        (Arc::new(Origin::of_this_process(Flags::default()).unwrap_or_default()), Arc::new(Notify::new()));
    let _watchers = watch_for_prompts(&server, &project, &prompt).await;
    // This starts the watcher.
    _ = tree::snapshot_of(&server, &project).await;
    let mut recorded = None;
    prompt.notify_one();
    loop {
        let stirred = async |cursor: Option<u64>| {
            tokio::select! {
                () = prompt.notified() => cursor,
                cursor = tree::next_events(&server, &project, cursor) => Some(cursor),
            }
        };
        let (mut cursor, first_event) = (stirred(recorded).await, Instant::now());
        while first_event.elapsed() < LONGEST_DELAY
            && let Ok(later) = tokio::time::timeout(QUIET, stirred(cursor)).await
        {
            cursor = later;
        }
        let began = Instant::now();
        recorded = record_in_background(&server, &project, &origin, recorder.clone()).await;
        note_use(&server, &project, &recorder);
        sleep((began.elapsed() * PAUSE_PER_RECORDING).min(LONGEST_DELAY)).await;
    }
}

/// Returns how far the tree's log is recorded.
async fn record_in_background(
    server: &ServerState,
    project: &Arc<Project>,
    origin: &Arc<Origin>,
    recorder: Arc<Recorder>,
) -> Option<u64> {
    let (snapshot, workspace) = (tree::snapshot_of(server, project).await.ok()?, server.workspace());
    // A state folder that someone has deleted is made again only for a call.
    if !workspace.state_dir.exists() {
        return Some(snapshot.cursor);
    }
    let project = workspace.project(&project.name).unwrap_or(project).clone();
    let (cursor, observer) = (snapshot.cursor, Observer { door: door_at(server, project), origin: origin.clone() });
    warn_if_failed(Work::blocking(move || recorder.lock(observer).catch_up(&snapshot)).await);
    Some(cursor)
}

/// A commit changes no file that the tree watches. Where the tree has no watcher at all, events still serve as a prompt.
async fn watch_for_prompts(server: &ServerState, project: &Arc<Project>, prompt: &Arc<Notify>) -> impl Send + use<> {
    let watches = CommonActor::serving(server, project).ask(|common| common.watches.clone()).await.unwrap_or_default();
    let git_dir = top_of(&project.checkout).map(|top| watch_folder_with(watches, GitDirs::of(top).own, prompt.clone()));
    let whole = || watch_folders(BTreeSet::from([project.checkout.clone()]), Depth::All, |_| true, prompt.clone());
    (OptionFuture::from(git_dir).await, OptionFuture::from((!ORDERS_FILE_EVENTS).then(whole)).await)
}

/// A whole home folder is too large to be followed.
pub(super) fn is_followed(server: &ServerState, project: &Project) -> bool {
    server.workspace().is_project && !is_too_wide(&project.checkout)
}
