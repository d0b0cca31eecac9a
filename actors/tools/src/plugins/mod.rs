//! Plugins: child processes whose tools join the table at run time.
//!
//! One actor knows the folders, since projects share them. Each request checks the stamps of the folder's
//! files, so that the watcher only has to tell clients.

mod actor;
mod folder;
mod plugin;
mod process;
mod schema;
mod source;
mod tool;
mod watch;

use std::collections::HashSet;
use std::sync::Arc;

use base::settings::Project;
use base::toolset::Toolset;
use base::trust::Power;
use futures::StreamExt;
use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use runtime::ServerState;
use runtime::agent::Caller;
use runtime::catalog::AddedTools;
use runtime::entry::Entry;

use self::actor::folder_of;
use self::folder::{Folder, has_plugins};
use self::tool::PREFIX;

pub use self::folder::Report;
pub use self::plugin::Summary;

pub(crate) struct Plugins;

impl AddedTools for Plugins {
    /// Loads the plugins on first use. The first tool of a name wins.
    fn list<'a>(&self, server: &'a ServerState, caller: &'a Caller) -> BoxFuture<'a, Vec<Arc<Entry>>> {
        Box::pin(async {
            let (mut entries, mut names) = (Vec::new(), HashSet::new());
            for folder in folders_for(server, caller).await {
                folder.until_loaded_or_overdue().await;
                entries.extend(folder.entries().into_iter().filter(|entry| names.insert(entry.name.clone())));
            }
            entries
        })
    }

    fn find<'a>(
        &self,
        server: &'a ServerState,
        caller: &'a Caller,
        name: &'a str,
    ) -> BoxFuture<'a, Option<Arc<Entry>>> {
        Box::pin(async {
            name.strip_prefix(PREFIX)?;
            let folders = folders_for(server, caller).await;
            let lookups: FuturesUnordered<_> = folders.iter().map(|folder| folder.entry(name)).collect();
            lookups.filter_map(std::future::ready).next().await
        })
    }

    fn may_need(&self, name: &str, power: &Power) -> bool {
        name.starts_with(PREFIX) && matches!(power, Power::Plugins(..))
    }
}

/// A project's plugins. One that is slow to load counts as a problem for now.
pub async fn report(server: &ServerState, project: &Arc<Project>) -> Report {
    report_after(server, project, Folder::until_loaded_or_overdue).await
}

/// The same, once each plugin has loaded or failed.
pub async fn final_report(server: &ServerState, project: &Arc<Project>) -> Report {
    report_after(server, project, Folder::until_loaded).await
}

async fn report_after(server: &ServerState, project: &Arc<Project>, wait: impl AsyncFn(&Folder)) -> Report {
    if !has_plugins(project) {
        return Report::default();
    }
    match folder_of(server, project).await {
        Ok(folder) => {
            wait(&folder).await;
            folder.report()
        }
        Err(error) => Report { problems: vec![error.message], ..Report::default() },
    }
}

async fn folders_for(server: &ServerState, caller: &Caller) -> Vec<Arc<Folder>> {
    let workspace = server.workspace();
    let mut folders: Vec<Arc<Folder>> = Vec::new();
    for project in workspace.projects.iter().filter(|project| has_plugins(project)) {
        if workspace.serves(project, Toolset::Plugins, &caller.origin)
            && !folders.iter().any(|folder| folder.settings == project.plugins)
        {
            folders.extend(folder_of(server, project).await);
        }
    }
    folders
}
