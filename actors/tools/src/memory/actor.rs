//! The actor that owns one memory database: it queues the writes, and lets reads run beside them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use base::Result;
use base::toolset::Toolset;
use base::work::Work;
use memory::{Memory, Repository, Store};
use runtime::Call;
use runtime::owner::{Owner, Scope, Setup};

use super::call::MemoryCall;

pub struct MemoryActor {
    pub(super) memory: Arc<Memory>,
    /// By project root.
    repositories: HashMap<PathBuf, Arc<Repository>>,
}

impl Owner for MemoryActor {
    const NAME: &str = "memory";
    const TOOLSET: Toolset = Toolset::Memory;
    const SCOPE: Scope = Scope::Repository;

    fn new(setup: Setup<Self>) -> Self {
        let path = setup.server.workspace().locations.db.clone();
        Self { memory: Arc::new(Memory::at(path)), repositories: HashMap::new() }
    }

    fn stop(&mut self) -> Work<()> {
        Work::future(self.memory.clone().close())
    }
}

impl MemoryActor {
    pub(super) fn read<R: Send + 'static>(
        &mut self,
        call: Call,
        job: impl Fn(&Store, &MemoryCall) -> Result<R> + Send + 'static,
    ) -> Work<R> {
        let (memory, call) = (self.memory.clone(), self.with_repository(call));
        Work::future(async move {
            // A quick read stays on this thread, where git's files must not be read.
            if !call.repository.is_located() {
                let repository = call.repository.clone();
                Work::blocking(move || Ok(repository.locate().to_owned())).await?;
            }
            memory.read(call.cancel.clone(), move |store| job(store, &call)).await
        })
    }

    pub(super) fn write<R: Send + 'static>(
        &mut self,
        call: Call,
        job: impl FnOnce(&Store, &MemoryCall) -> Result<R> + Send + 'static,
    ) -> Work<R> {
        let call = self.with_repository(call);
        Work::future(self.memory.clone().write(call.agent.author.clone(), move |store| job(store, &call)))
    }

    fn with_repository(&mut self, call: Call) -> MemoryCall {
        let new = || Arc::new(Repository::of(&call.workspace.root, &call.project.root));
        let repository = self.repositories.entry(call.project.root.clone()).or_insert_with(new).clone();
        MemoryCall { call, repository }
    }
}
