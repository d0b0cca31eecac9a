//! Reloads plugin folders when they change, so that clients hear of it without asking.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use base::folder_watch::watch_folders;
use notify::RecommendedWatcher;
use runtime::ServerState;
use runtime::supervisor::Handle;
use tokio::sync::Notify;

use super::PluginsActor;

/// Lets an editor or a checkout finish writing.
const SETTLING: Duration = Duration::from_millis(100);

pub async fn follow_changes(server: ServerState, actor: Handle<PluginsActor>) {
    let mut reconfigured = server.tool_changes();
    loop {
        let workspace = server.workspace();
        let projects = workspace.projects.iter().filter(|project| super::has_plugins(project));
        let changed = Arc::new(Notify::new());
        // Made anew each time, since a folder may have come or gone.
        let _watcher = watch(projects.map(|project| project.plugins.dir.clone()).collect(), changed.clone())
            .inspect_err(|error| tracing::warn!("Plugin changes will show only at the next call: {error}"));
        actor.tell(PluginsActor::refresh);
        tokio::select! {
            () = changed.notified() => tokio::time::sleep(SETTLING).await,
            _ = reconfigured.changed() => {}
        }
    }
}

fn watch(folders: BTreeSet<PathBuf>, changed: Arc<Notify>) -> notify::Result<RecommendedWatcher> {
    // The nearest folder above sees this one being made or replaced.
    let parents = folders.iter().filter_map(|folder| folder.ancestors().skip(1).find(|path| path.is_dir()));
    let existing = folders.iter().map(PathBuf::as_path).filter(|folder| folder.is_dir());
    let watched: BTreeSet<_> = parents.chain(existing).map(Path::to_owned).collect();
    let matters = move |path: &Path| folders.iter().any(|folder| path.starts_with(folder) || folder.starts_with(path));
    watch_folders(&watched, matters, changed)
}
