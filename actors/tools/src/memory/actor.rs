//! The actor that owns the connections to memory: it queues the writes, and lets reads run beside them.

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
use super::memories::Memories;

pub struct MemoryActor {
    memories: Arc<Memories>,
    /// By project root.
    repositories: HashMap<PathBuf, Arc<Repository>>,
}

impl Owner for MemoryActor {
    const NAME: &str = "memory";
    const TOOLSET: Toolset = Toolset::Memory;
    const SCOPE: Scope = Scope::Repository;

    fn new(setup: Setup<Self>) -> Self {
        let path = setup.server.workspace().locations.db.clone();
        Self { memories: Memories::new(path).into(), repositories: HashMap::new() }
    }

    fn stop(&mut self) -> Work<()> {
        Work::future(self.memories.clone().close())
    }
}

impl MemoryActor {
    pub(super) fn read<R: Send + 'static>(
        &mut self,
        call: Call,
        job: impl Fn(&Store, &MemoryCall) -> Result<R> + Send + 'static,
    ) -> Work<R> {
        let (memories, call) = (self.memories.clone(), self.with_repository(call));
        Work::future(async move {
            let memory = memories.of(&call).await?;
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
        let (memories, call) = (self.memories.clone(), self.with_repository(call));
        Work::future(async move {
            memories.of(&call).await?.write(call.agent.author.clone(), move |store| job(store, &call)).await
        })
    }

    pub(super) fn memory(&mut self, call: Call) -> Work<Arc<Memory>> {
        let (memories, call) = (self.memories.clone(), self.with_repository(call));
        Work::future(async move { memories.of(&call).await })
    }

    fn with_repository(&mut self, call: Call) -> MemoryCall {
        let new = || Arc::new(Repository::of(&call.workspace.root, &call.project.root));
        let repository = self.repositories.entry(call.project.root.clone()).or_insert_with(new).clone();
        MemoryCall { call, repository }
    }
}
