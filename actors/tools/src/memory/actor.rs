//! The actor that owns one memory database: it queues the writes, and lets reads run beside them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use base::Result;
use base::toolset::Toolset;
use base::work::Work;
use runtime::Call;
use runtime::owner::{Owner, Setup};

use super::scope::{Repository, Scope};
use super::store::{Database, Store};

pub struct MemoryActor {
    database: Arc<Database>,
    /// By project root.
    repositories: HashMap<PathBuf, Repository>,
}

impl Owner for MemoryActor {
    const NAME: &str = "memory";
    const TOOLSET: Toolset = Toolset::Memory;
    const SCOPE: runtime::owner::Scope = runtime::owner::Scope::Workspace;

    fn new(setup: Setup<Self>) -> Self {
        let path = setup.server.workspace().locations.db.clone();
        Self { database: Arc::new(Database::at(path)), repositories: HashMap::new() }
    }

    fn stop(&mut self) -> Work<()> {
        Work::future(self.database.clone().close())
    }
}

impl MemoryActor {
    /// Runs `job` on one snapshot. It may be started twice.
    pub(super) fn read<R: Send + 'static>(
        &mut self,
        call: Call,
        job: impl Fn(&Store, &Scope) -> Result<R> + Send + 'static,
    ) -> Work<R> {
        let (cancel, scope) = (call.cancel.clone(), self.scope_of(call));
        Work::future(self.database.clone().read(cancel, move |store| job(store, &scope)))
    }

    /// Runs `job` in a transaction of its own, after the writes that came before it.
    pub(super) fn write<R: Send + 'static>(
        &mut self,
        call: Call,
        job: impl FnOnce(&Store, &Scope) -> Result<R> + Send + 'static,
    ) -> Work<R> {
        let agent = (!call.agent.anonymous).then(|| call.agent.name.clone());
        let scope = self.scope_of(call);
        Work::future(self.database.clone().write(agent, move |store| job(store, &scope)))
    }

    fn scope_of(&mut self, call: Call) -> Scope {
        let repository = self.repositories.entry(call.project.root.clone()).or_default().clone();
        Scope { call, repository }
    }
}
