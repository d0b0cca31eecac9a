//! The actor that owns a workspace's journal and what each agent has seen of its files.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use base::Result;
use base::author::AgentId;
use base::toolset::Toolset;
use base::work::Work;
use parking_lot::Mutex;
use runtime::agent::Agent;
use runtime::owner::{Owner, Scope, Setup};
use runtime::supervisor::Handle;
use runtime::{Call, ServerState};
use tokio::sync::watch;

use super::Door;
use super::journal::{Cursor, Journal};
use super::knowledge::{self, Copies, Knowledge};
use super::neighbours::Neighbours;

const PRUNING_INTERVAL: Duration = Duration::from_secs(3600);

/// One for all projects, since they share files. All it holds is also on disk, so a restart loses nothing.
pub struct FsActor {
    pub(super) journal: Arc<Journal>,
    neighbours: Arc<Neighbours>,
    myself: Handle<Self>,
    knowledge_dir: PathBuf,
    logs_pruned: Option<Instant>,
    visitors: HashMap<AgentId, Visitor>,
    copies: Arc<Mutex<Copies>>,
    /// Fires after a change, and when a lease is ended early.
    pub(super) news: watch::Sender<()>,
    pub(super) watched: Watched,
}

/// For each checkout, how far its watcher's log has been copied into the journal.
pub(super) type Watched = Arc<tokio::sync::Mutex<HashMap<PathBuf, Copied>>>;

#[derive(Clone, Copy)]
pub(super) struct Copied {
    pub tree_cursor: u64,
    /// Where the journal then ended.
    pub step: Cursor,
    /// Since when no change has been missed, in microseconds. A later gap in any checkout has a larger number.
    pub last_gap: i64,
}

struct Visitor {
    agent: Weak<Agent>,
    knowledge: Arc<Knowledge>,
    /// Whether a task waits to end its leases when it leaves.
    exit_awaited: bool,
}

/// What the actor hands to the work of one call.
#[derive(Clone)]
pub struct Access {
    pub call: Call,
    pub door: Door,
    pub(super) journal: Arc<Journal>,
    pub(super) neighbours: Arc<Neighbours>,
    pub(super) knowledge: Arc<Knowledge>,
    pub(super) copies: Arc<Mutex<Copies>>,
    pub(super) news: watch::Sender<()>,
}

impl Owner for FsActor {
    const NAME: &str = "fs";
    const TOOLSET: Toolset = Toolset::Fs;
    const SCOPE: Scope = Scope::Workspace;

    fn new(setup: Setup<Self>) -> Self {
        let state_dir = &setup.server.workspace().state_dir;
        Self {
            journal: Arc::new(Journal::new(state_dir)),
            neighbours: Arc::default(),
            myself: setup.myself,
            knowledge_dir: state_dir.join("seen"),
            logs_pruned: None,
            visitors: HashMap::new(),
            copies: Arc::default(),
            news: watch::Sender::new(()),
            watched: Arc::default(),
        }
    }
}

impl FsActor {
    pub fn access(&mut self, call: Call) -> Access {
        Access {
            door: Door::of(&call),
            journal: self.journal.clone(),
            neighbours: self.neighbours.clone(),
            knowledge: self.visitor(&call.agent).knowledge.clone(),
            copies: self.copies.clone(),
            news: self.news.clone(),
            call,
        }
    }

    fn visitor(&mut self, agent: &Arc<Agent>) -> &mut Visitor {
        let is_known = self.visitors.get(&agent.id).is_some_and(|known| known.agent.as_ptr() == Arc::as_ptr(agent));
        if !is_known {
            self.visitors.retain(|id, visitor| *id != agent.id && visitor.agent.strong_count() > 0);
            self.prune_logs();
        }
        self.visitors.entry(agent.id.clone()).or_insert_with(|| Visitor {
            agent: Arc::downgrade(agent),
            knowledge: Arc::new(Knowledge::new(&self.knowledge_dir, &agent.id)),
            exit_awaited: false,
        })
    }

    fn prune_logs(&mut self) {
        if self.logs_pruned.is_none_or(|when| when.elapsed() > PRUNING_INTERVAL) {
            self.logs_pruned = Some(Instant::now());
            let folder = self.knowledge_dir.clone();
            tokio::task::spawn_blocking(move || knowledge::remove_old_logs(&folder));
        }
    }

    pub(super) fn end_leases_on_exit(&mut self, server: &ServerState, agent: &Arc<Agent>) {
        if std::mem::replace(&mut self.visitor(agent).exit_awaited, true) {
            return;
        }
        let (gone, id) = (agent.gone.clone(), agent.id.clone());
        let (server, journal, myself) = (server.clone(), self.journal.clone(), self.myself.clone());
        tokio::spawn(async move {
            gone.cancelled().await;
            // It is the server that leaves, and the agent goes on with the next one.
            if server.is_stopping() {
                return;
            }
            if let Err(error) = Work::blocking(move || journal.end_leases(|lease| lease.agent_id == id)).await {
                tracing::warn!("The leases of an agent that left will last until they expire: {error}");
            }
            myself.tell(|actor| actor.news.send_replace(()));
        });
    }
}

impl Access {
    /// For work outside the actor's own tools.
    pub(super) async fn of(call: &Call) -> Result<Self> {
        let asking = call.clone();
        call.actor::<FsActor>().ask(|actor| actor.access(asking)).await
    }
}
