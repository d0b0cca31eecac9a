//! Finding the projects anew, unless the watcher shows that they cannot have changed.

use std::path::Path;
use std::sync::Arc;

use base::ignore_rules::RULE_NAMES;
use base::secrets::Witness;
use base::settings::Workspace;
use base::{Result, manifests};
use checkout::tree::{ChangeKind, Snapshot};
use runtime::Call;

use super::actor::ProjectActor;
use crate::tree;

/// The settings, with the projects that are on the disk now.
pub async fn with_all_projects(call: &Call) -> Result<Arc<Workspace>> {
    let (actor, workspace) = (call.actor::<ProjectActor>(), &call.workspace);
    let snapshot = tree::if_watched(&call.server, workspace.project_at(&workspace.root)).await;
    let discovered_at = actor.ask(|actor| actor.discovered_at).await?;
    if !snapshot.as_ref().zip(discovered_at).is_some_and(|(now, then)| are_unchanged(workspace, now, then)) {
        call.server.settings().reload().await;
    }
    actor.tell(move |actor| actor.discovered_at = snapshot.map(|snapshot| snapshot.cursor));
    Ok(call.server.workspace())
}

fn are_unchanged(workspace: &Workspace, snapshot: &Snapshot, since: u64) -> bool {
    let consulted = || workspace.projects.iter().flat_map(|project| &project.consulted);
    let is_read = |path: &Path| {
        manifests::names().chain(RULE_NAMES).any(|name| path.ends_with(name))
            || consulted().any(|file| file.ends_with(path))
    };
    let mut folders =
        workspace.projects.iter().map(|project| &*project.root).chain(consulted().filter_map(|file| file.parent()));
    let changes = snapshot.changes_since(since);
    changes.is_some_and(|all| all.iter().all(|change| change.kind == ChangeKind::Modified && !is_read(&change.path)))
        && folders.all(|folder| snapshot.watches(folder))
}
