//! The actor that knows which folders are loaded. The folders are read outside it.

use std::sync::Arc;
use std::time::Instant;

use base::Result;
use base::settings::Project;
use base::toolset::Toolset;
use base::work::Work;
use runtime::entry::Entry;
use runtime::owner::{Owner, Scope, Setup};
use runtime::supervisor::Handle;
use runtime::{Call, ServerState};

use super::folder::{Folder, has_plugins};
use super::source::Contents;
use super::watch;
use crate::children::Children;

struct PluginsActor {
    server: ServerState,
    /// Each with the time at which its reading began.
    folders: Vec<(Arc<Folder>, Instant)>,
    children: Children,
}

impl Owner for PluginsActor {
    const NAME: &str = "plugins";
    const TOOLSET: Toolset = Toolset::Plugins;
    const SCOPE: Scope = Scope::Workspace;

    fn new(Setup { server, myself, .. }: Setup<Self>) -> Self {
        let children = Children::default();
        let following = watch::follow_changes(server.clone(), move || Work::future(refresh(myself.clone())));
        tokio::spawn(children.stop.clone().run_until_cancelled_owned(following));
        Self { server, folders: Vec::new(), children }
    }

    fn stop(&mut self) -> Work<()> {
        self.folders.clear();
        self.children.end()
    }
}

impl PluginsActor {
    /// Loads the folder anew if it has changed. Calls under way keep the processes that this replaces.
    fn update(&mut self, project: &Project, contents: Contents, read_from: Instant) -> Arc<Folder> {
        if let Some(index) = self.folders.iter().position(|(folder, _)| folder.settings == project.plugins) {
            let (known, known_from) = &self.folders[index];
            // A slow reading must not undo a later one.
            if known.contents == contents || *known_from > read_from {
                return known.clone();
            }
            self.folders.swap_remove(index);
            self.server.announce_tools_changed();
        }
        let folder = Arc::new(Folder::load(project, contents, &self.server, &self.children, entry_of_project));
        self.folders.push((folder.clone(), read_from));
        folder
    }

    /// Drops the folders that the config no longer names, and gives a project for each of the others.
    fn keep_configured(&mut self) -> Vec<Arc<Project>> {
        let (workspace, mut users) = (self.server.workspace(), Vec::new());
        self.folders.retain(|(folder, _)| {
            let user =
                workspace.projects.iter().find(|project| has_plugins(project) && project.plugins == folder.settings);
            users.extend(user.cloned());
            user.is_some()
        });
        users
    }
}

/// The project's plugins as its folder is now.
pub async fn folder_of(server: &ServerState, project: &Arc<Project>) -> Result<Arc<Folder>> {
    read_folder(&PluginsActor::serving(server, project), project.clone()).await
}

async fn read_folder(actor: &Handle<PluginsActor>, project: Arc<Project>) -> Result<Arc<Folder>> {
    let (read_from, path) = (Instant::now(), project.plugins.dir.clone());
    let contents = Work::blocking(move || Ok(Contents::of(&path))).await?;
    actor.ask(move |plugins| plugins.update(&project, contents, read_from)).await
}

async fn refresh(actor: Handle<PluginsActor>) -> Result<()> {
    for project in actor.ask(PluginsActor::keep_configured).await? {
        read_folder(&actor, project).await?;
    }
    Ok(())
}

fn entry_of_project(call: Call, name: String) -> Work<Option<Arc<Entry>>> {
    Work::future(async move { Ok(folder_of(&call.server, &call.project).await?.entry(&name).await) })
}
