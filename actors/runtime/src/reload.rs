//! Keeps the settings in step with the files that they come from.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Instant, SystemTime};

use arc_swap::ArcSwap;
use base::settings::{Project, Workspace};
use base::stamps::Stamps;
use base::work::Work;
use base::{Error, Result, manifests};
use tokio::sync::watch;

/// How much of the settings a tool's answer depends on, and so is checked against the disk before it runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Freshness {
    Config,
    /// The project's manifests too.
    Manifests,
    /// Also which other files exist, such as a README. Any file that is saved in the project's root causes a reload.
    Names,
}

/// The settings in force, which a reload replaces as a whole.
pub struct LiveSettings {
    in_force: ArcSwap<Workspace>,
    /// Unset where the settings come from no file.
    reloader: OnceLock<Arc<Reloader>>,
    replaced: watch::Sender<()>,
}

struct Reloader {
    load: Box<dyn Fn() -> Result<Workspace> + Send + Sync>,
    /// Held while loading, so that an older reading never replaces a newer one.
    turn: Arc<tokio::sync::Mutex<()>>,
    last: ArcSwap<Reading>,
}

/// One load of the settings, and the state of the files that it read.
struct Reading {
    begun: Instant,
    problem: Option<String>,
    config: Stamps,
    /// By project folder, from its first use, since a workspace may have hundreds that are never used.
    manifests: parking_lot::Mutex<HashMap<(PathBuf, Freshness), Stamps>>,
    read_from: SystemTime,
}

impl Reading {
    fn of(workspace: &Workspace, begun: Instant, read_from: SystemTime, problem: Option<String>) -> Self {
        let config_file = workspace.config_file.clone().unwrap_or_else(|| workspace.root.join(manifests::CONFIG));
        let records = workspace.grants.iter().map(|grant| grant.record.clone());
        let given = workspace.grants.iter().filter(|grant| grant.is_given).map(|grant| grant.record.clone());
        // After a failed load the old settings stay. Expecting their files, which may be deleted, would reload forever.
        let found: Vec<_> = given.chain(workspace.config_file.clone()).filter(|_| problem.is_none()).collect();
        Self {
            begun,
            problem,
            config: Stamps::take(
                records.chain([config_file]).chain(workspace.other_configs.iter().cloned()),
                read_from,
            )
            .expecting(&found),
            manifests: Default::default(),
            read_from,
        }
    }
}

impl LiveSettings {
    pub(crate) fn new(workspace: Workspace, replaced: watch::Sender<()>) -> Arc<Self> {
        Arc::new(Self { in_force: ArcSwap::from_pointee(workspace), reloader: OnceLock::new(), replaced })
    }

    pub(crate) fn in_force(&self) -> Arc<Workspace> {
        self.in_force.load_full()
    }

    /// From now on, settings come from `load` whenever their files change. Those in force were read at `read_from`.
    pub fn reload_with(&self, read_from: SystemTime, load: impl Fn() -> Result<Workspace> + Send + Sync + 'static) {
        let last = ArcSwap::from_pointee(Reading::of(&self.in_force(), Instant::now(), read_from, None));
        self.reloader.get_or_init(|| Arc::new(Reloader { load: Box::new(load), turn: Arc::default(), last }));
    }

    /// Why the settings on disk are not the ones in force.
    pub fn problem(&self) -> Option<String> {
        self.reloader.get()?.last.load().problem.clone()
    }

    pub(crate) async fn reload_if_config_changed(self: &Arc<Self>) {
        if self.reloader.get().is_some_and(|reloader| !reloader.last.load().config.hold()) {
            self.reload().await;
        }
    }

    /// Whether the part of a project's settings that a tool depends on still agrees with the disk.
    pub(crate) fn are_fresh(&self, workspace: &Workspace, project: &Project, freshness: Freshness) -> bool {
        let Some(reloader) = self.reloader.get() else { return true };
        match freshness {
            Freshness::Config => true,
            Freshness::Manifests | Freshness::Names => {
                let reading = reloader.last.load();
                let stamps = || {
                    let folders = manifests::listed_folders(&project.root).filter(|_| freshness == Freshness::Names);
                    let paths = manifests::paths(&project.root, &workspace.root).chain(folders);
                    let paths = paths.chain(project.consulted.iter().cloned());
                    Stamps::take(paths, reading.read_from).expecting(&project.manifests)
                };
                reading.manifests.lock().entry((project.root.clone(), freshness)).or_insert_with(stamps).hold()
            }
        }
    }

    /// Reads the settings again. Actors and their jobs live on, and broken settings leave the old in force.
    pub async fn reload(self: &Arc<Self>) {
        let Some(reloader) = self.reloader.get().cloned() else { return };
        let (settings, asked) = (self.clone(), Instant::now());
        let turn = reloader.turn.clone().lock_owned().await;
        // Calls that arrive together share one reading.
        if reloader.last.load().begun < asked {
            let read = move || {
                let _turn = turn;
                settings.read(&reloader);
                Ok(())
            };
            _ = Work::blocking(read).await;
        }
    }

    fn read(&self, reloader: &Reloader) {
        let (begun, read_from) = (Instant::now(), SystemTime::now());
        let problem = (reloader.load)().and_then(|loaded| self.replace(loaded)).err().map(|error| error.message);
        if let Some(new) = problem.as_ref().filter(|_| problem != self.problem()) {
            tracing::error!("The old config stays in force: {new}");
        }
        reloader.last.store(Arc::new(Reading::of(&self.in_force(), begun, read_from, problem)));
    }

    fn replace(&self, loaded: Workspace) -> Result<()> {
        let old = self.in_force();
        // Detection allows more than most configs do, and editors and git remove a file to replace it.
        if let (Some(gone), None) = (&old.config_file, &loaded.config_file) {
            return Err(Error::invalid(format!("{} is gone", gone.display())).hint("Restart to work without it."));
        }
        if *old != loaded {
            self.in_force.store(Arc::new(loaded));
            self.replaced.send_replace(());
        }
        Ok(())
    }
}
