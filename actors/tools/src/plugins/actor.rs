//! The actor that knows which folders are loaded. The folders are read outside it.

use std::sync::Arc;
use std::time::Instant;

use base::Result;
use base::settings::Project;
use base::stamps::Stamps;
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

/// Up to this many files are checked sooner than another thread would wake.
const FEW_FILES: usize = 64;

struct PluginsActor {
    server: ServerState,
    readings: Vec<Reading>,
    children: Children,
}

/// The latest reading of a loaded folder.
#[derive(Clone)]
struct Reading {
    folder: Arc<Folder>,
    stamps: Arc<Stamps>,
    began: Instant,
}

impl Owner for PluginsActor {
    const NAME: &str = "plugins";
    const TOOLSET: Toolset = Toolset::Plugins;
    const SCOPE: Scope = Scope::Workspace;

    fn new(Setup { server, myself, .. }: Setup<Self>) -> Self {
        let children = Children::default();
        let following = watch::follow_changes(server.clone(), move || Work::future(refresh(myself.clone())));
        tokio::spawn(children.stop.clone().run_until_cancelled_owned(following));
        Self { server, readings: Vec::new(), children }
    }

    fn stop(&mut self) -> Work<()> {
        self.readings.clear();
        self.children.end()
    }
}

impl PluginsActor {
    fn reading_for(&mut self, project: &Project) -> Option<&mut Reading> {
        self.readings.iter_mut().find(|reading| reading.folder.settings == project.plugins)
    }

    /// Loads the folder anew if it has changed. Calls under way keep the processes that this replaces.
    fn update(
        &mut self,
        project: &Arc<Project>,
        contents: Contents,
        stamps: Arc<Stamps>,
        began: Instant,
    ) -> Arc<Folder> {
        if let Some(last) = self.reading_for(project) {
            // A slow reading must not undo a later one.
            if last.began > began {
                return last.folder.clone();
            }
            if last.folder.contents == contents {
                (last.stamps, last.began) = (stamps, began);
                return last.folder.clone();
            }
            self.readings.retain(|reading| reading.folder.settings != project.plugins);
            self.server.announce_tools_changed();
        }
        let folder = Arc::new(Folder::load(project, contents, &self.server, &self.children, entry_of_project));
        self.readings.push(Reading { folder: folder.clone(), stamps, began });
        folder
    }

    /// Drops the folders that the config no longer names, and gives a project for each of the others.
    fn keep_configured(&mut self) -> Vec<Arc<Project>> {
        let (workspace, mut users) = (self.server.workspace(), Vec::new());
        self.readings.retain(|Reading { folder, .. }| {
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
    current_folder(&PluginsActor::serving(server, project), project.clone()).await
}

async fn current_folder(actor: &Handle<PluginsActor>, project: Arc<Project>) -> Result<Arc<Folder>> {
    let (last, project) = actor.ask(|plugins| (plugins.reading_for(&project).cloned(), project)).await?;
    if let Some(Reading { folder, stamps, .. }) = last
        && Work::blocking_unless(stamps.count() <= FEW_FILES, move || Ok(stamps.hold())).await?
    {
        return Ok(folder);
    }
    let (began, path) = (Instant::now(), project.plugins.dir.clone());
    let (contents, stamps) = Work::blocking(move || Ok(Contents::read(&path))).await?;
    actor.ask(move |plugins| plugins.update(&project, contents, Arc::new(stamps), began)).await
}

async fn refresh(actor: Handle<PluginsActor>) -> Result<()> {
    for project in actor.ask(PluginsActor::keep_configured).await? {
        current_folder(&actor, project).await?;
    }
    Ok(())
}

fn entry_of_project(call: Call, name: String) -> Work<Option<Arc<Entry>>> {
    Work::future(async move { Ok(folder_of(&call.server, &call.project).await?.entry(&name).await) })
}
