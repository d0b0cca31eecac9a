//! The memories that one server has open: its SQLite file, and one for each PostgreSQL URL that a caller has had.

use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Duration;

use base::Result;
use base::work::Work;
use memory::Memory;
use tokio::sync::Mutex;

use super::call::MemoryCall;
use super::destination;

/// An open connection blocks `DROP DATABASE` and keeps a serverless database awake, so idle ones are closed.
const IDLE_LIFETIME: Duration = Duration::from_secs(30);

pub struct Memories {
    local: Arc<Memory>,
    /// Tokio's lock is fair, so calls keep their order while each finds its database.
    shared: Mutex<Vec<Arc<Memory>>>,
}

impl Memories {
    pub fn new(file: PathBuf) -> Self {
        Self { local: Memory::in_file(file).into(), shared: Mutex::default() }
    }

    /// A URL is looked up at each call, since `.env` and trust can change. A failure never means the file.
    pub async fn of(&self, call: &MemoryCall) -> Result<Arc<Memory>> {
        if destination::is_local(&call.project, &call.caller.origin) {
            return Ok(self.local.clone());
        }
        let mut shared = self.shared.lock().await;
        let call = call.clone();
        let find = move || {
            let endpoint = destination::find(&call.workspace, &call.project, &call.caller.origin)?;
            // Reading a long history must not happen while all the team's writes wait.
            Ok(endpoint.inspect(|_| _ = call.repository.first_commit()))
        };
        let Some(endpoint) = Work::blocking(find).await? else { return Ok(self.local.clone()) };
        if let Some(known) = shared.iter().find(|memory| memory.endpoint() == Some(&endpoint)) {
            return Ok(known.clone());
        }
        let memory = shared.push_mut(Memory::on_server(endpoint).into()).clone();
        tokio::spawn(close_idle_connections(Arc::downgrade(&memory)));
        Ok(memory)
    }

    pub async fn close(self: Arc<Self>) -> Result<()> {
        let shared = std::mem::take(&mut *self.shared.lock().await);
        futures::future::try_join_all(shared.into_iter().chain([self.local.clone()]).map(Memory::close)).await.map(drop)
    }
}

async fn close_idle_connections(memory: Weak<Memory>) {
    while memory.upgrade().inspect(|memory| memory.close_idle(IDLE_LIFETIME)).is_some() {
        tokio::time::sleep(IDLE_LIFETIME).await;
    }
}
