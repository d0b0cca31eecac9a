//! Keeps the settings in step with the files that they come from.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use arc_swap::ArcSwap;

use crate::project::manifests;
use crate::settings::{Project, Workspace};
use crate::stamps::Stamps;
use crate::work::Work;
use crate::{Error, Result, Server};

/// How much of the settings a tool's answer depends on, and so is checked against the disk before it runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Basis {
    Config,
    /// The project's manifests too.
    Manifests,
    /// Also which other files are there, like a README. Any save at the project's top puts that in doubt.
    Names,
    /// Which projects there are, which only a new discovery tells.
    Projects,
}

pub(crate) struct Reloader {
    load: Box<dyn Fn() -> Result<Workspace> + Send + Sync>,
    /// Held while loading, so that an older reading never replaces a newer one.
    turn: Arc<tokio::sync::Mutex<()>>,
    last: ArcSwap<Reading>,
}

struct Reading {
    begun: Instant,
    problem: Option<String>,
    config: Stamps,
    /// By project folder, from its first use, since a workspace may have hundreds that are never used.
    manifests: parking_lot::Mutex<HashMap<(PathBuf, Basis), Stamps>>,
    read_from: SystemTime,
}

impl Reading {
    fn of(workspace: &Workspace, begun: Instant, read_from: SystemTime, problem: Option<String>) -> Self {
        let config_file = workspace.config_file.clone().unwrap_or_else(|| workspace.root.join(manifests::CONFIG));
        let records = workspace.grants.iter().map(|grant| grant.record.clone());
        let given = workspace.grants.iter().filter(|grant| grant.is_given).map(|grant| grant.record.clone());
        // A failed reading leaves the old grants, whose records may be gone for good.
        let found: Vec<_> = given.filter(|_| problem.is_none()).collect();
        Self {
            begun,
            problem,
            config: Stamps::take(records.chain([config_file]), read_from).expecting(&found),
            manifests: Default::default(),
            read_from,
        }
    }
}

impl Server {
    /// From now on, settings come from `load` whenever their files change. Those in force were read at `read_from`.
    pub fn reload_with(&self, read_from: SystemTime, load: impl Fn() -> Result<Workspace> + Send + Sync + 'static) {
        let last = ArcSwap::from_pointee(Reading::of(&self.workspace(), Instant::now(), read_from, None));
        self.reloader().get_or_init(|| Arc::new(Reloader { load: Box::new(load), turn: Arc::default(), last }));
    }

    /// Why the settings on disk are not the ones in force.
    pub fn config_problem(&self) -> Option<String> {
        self.reloader().get()?.last.load().problem.clone()
    }

    pub(crate) async fn reload_if_config_changed(&self) {
        if self.reloader().get().is_some_and(|reloader| !reloader.last.load().config.hold()) {
            self.reload().await;
        }
    }

    pub(crate) fn project_changed(&self, workspace: &Workspace, project: &Project, basis: Basis) -> bool {
        self.reloader().get().is_some_and(|reloader| {
            let reading = reloader.last.load();
            let stamps = || {
                let folders = manifests::listed_folders(&project.root).filter(|_| basis == Basis::Names);
                let paths = manifests::paths(&project.root, &workspace.root).chain(folders);
                let paths = paths.chain(project.consulted.iter().cloned());
                Stamps::take(paths, reading.read_from).expecting(&project.manifests)
            };
            !reading.manifests.lock().entry((project.root.clone(), basis)).or_insert_with(stamps).hold()
        })
    }

    /// Reads the settings again. Actors and their jobs live on, and broken settings leave the old in force.
    pub async fn reload(&self) {
        let Some(reloader) = self.reloader().get().cloned() else { return };
        let (server, asked) = (self.clone(), Instant::now());
        let turn = reloader.turn.clone().lock_owned().await;
        // Calls that arrive together share one reading.
        if reloader.last.load().begun < asked {
            let read = move || {
                let _turn = turn;
                reloader.read(&server);
                Ok(())
            };
            _ = Work::blocking(read).await;
        }
    }
}

impl Reloader {
    fn read(&self, server: &Server) {
        let (begun, read_from) = (Instant::now(), SystemTime::now());
        let loaded =
            (self.load)().and_then(|workspace| match (&server.workspace().config_file, &workspace.config_file) {
                // Detection allows more than most configs do, and editors and git remove a file to replace it.
                (Some(gone), None) => {
                    Err(Error::invalid(format!("{} is gone", gone.display())).hint("Restart to work without it."))
                }
                _ => Ok(workspace),
            });
        let problem = loaded.map(|workspace| server.reconfigure(workspace)).err().map(|error| error.message);
        if let Some(problem) = problem.as_ref().filter(|problem| self.last.load().problem.as_ref() != Some(problem)) {
            tracing::error!("The old config stays in force: {problem}");
        }
        self.last.store(Arc::new(Reading::of(&server.workspace(), begun, read_from, problem)));
    }
}
