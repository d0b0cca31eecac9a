//! What all calls and actors of one server share, as seen from one of its worktrees.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use base::Result;
use base::process::Launcher;
use base::secrets::Vault;
use base::settings::{Project, Workspace};
use parking_lot::Mutex;
use tokio::sync::{broadcast, watch};

use crate::agent::{Agent, Caller, OwningAgents, Roster};
use crate::audit::AuditLog;
use crate::confirmation::Confirmation;
use crate::cores::Cores;
use crate::fair_queue::{Capacity, FairQueue, Turn};
use crate::metrics::Metrics;
use crate::reload::LiveSettings;
use crate::served::{Served, Worktrees};
use crate::supervisor::{ActorState, Supervisor};

/// Cheap to clone. It knows no tool, so it cannot make a call: that takes a `Server`.
#[derive(Clone)]
pub struct ServerState(pub(crate) Arc<Shared>, pub(crate) Arc<Served>);

pub(crate) struct Shared {
    pub worktrees: Worktrees,
    supervisor: Supervisor,
    pub roster: Arc<Roster>,
    cores: Cores,
    commands: FairQueue,
    metrics: Mutex<Metrics>,
    launcher: Launcher,
    audit_log: Arc<AuditLog>,
    pub tools_changed: watch::Sender<()>,
    confirmations: broadcast::Sender<Arc<Confirmation>>,
    awake: watch::Sender<usize>,
    is_stopping: AtomicBool,
}

/// Keeps a server that exits when idle from doing so.
pub struct Awake(ServerState);

impl Drop for Awake {
    fn drop(&mut self) {
        self.0.0.awake.send_modify(|holders| *holders -= 1);
    }
}

impl ServerState {
    pub(crate) async fn start(workspace: Workspace, vault: Arc<Vault>, owning_agents: OwningAgents) -> Result<Self> {
        let tools_changed = watch::Sender::new(());
        let first = Served::new(LiveSettings::new(workspace, tools_changed.clone()), vault, None);
        let workspace = first.settings.in_force();
        let shared = Shared {
            audit_log: AuditLog::new(&workspace.common_dir),
            roster: Roster::new(&workspace, owning_agents),
            worktrees: Worktrees::new(first.clone()),
            supervisor: Supervisor::start().await?,
            cores: Cores::default(),
            commands: FairQueue::default(),
            metrics: Mutex::default(),
            launcher: Launcher::default(),
            tools_changed,
            confirmations: broadcast::Sender::new(64),
            awake: watch::Sender::new(0),
            is_stopping: AtomicBool::new(false),
        };
        Ok(Self(Arc::new(shared), first))
    }

    /// Keeps an agent active in this worktree for a while, and the parent that waits for it.
    pub fn note_activity(&self, agent: &Agent) {
        let Some(activity) = &self.1.activity else { return };
        activity.note(&agent.id);
        if let Some(parent) = agent.id.parent() {
            activity.note(&parent);
        }
    }

    /// Says so if a server that shares no journal with this one works on the same checkout.
    pub async fn rival_warning(&self) -> Option<Arc<str>> {
        self.1.rivals.as_ref()?.warning().await
    }

    /// Takes an agent whose client says that it has ended off the roster, which ends its leases.
    pub fn dismiss(&self, agent: &Agent) {
        self.0.roster.dismiss(&agent.id);
    }

    /// The project that the agent chose, else the one that holds its connection's folder.
    pub fn default_project(&self, workspace: &Workspace, caller: &Caller, agent: &Agent) -> Arc<Project> {
        let mut activity = agent.activity.lock();
        let chosen = activity.chosen_project.as_ref().and_then(|name| workspace.project(name).ok());
        let project = chosen.unwrap_or_else(|| workspace.project_for(&caller.origin));
        activity.default_project.clone_from(&project.name);
        project.clone()
    }

    /// The settings in force.
    pub fn workspace(&self) -> Arc<Workspace> {
        self.1.settings.in_force()
    }

    pub fn settings(&self) -> &Arc<LiveSettings> {
        &self.1.settings
    }

    pub fn announce_tools_changed(&self) {
        self.0.tools_changed.send_replace(());
    }

    pub fn tool_changes(&self) -> watch::Receiver<()> {
        self.0.tools_changed.subscribe()
    }

    pub(crate) fn announce_confirmation(&self, confirmation: Arc<Confirmation>) {
        _ = self.0.confirmations.send(confirmation);
    }

    /// Each call that begins to wait for a person.
    pub fn confirmations(&self) -> broadcast::Receiver<Arc<Confirmation>> {
        self.0.confirmations.subscribe()
    }

    pub(crate) fn audit_log(&self) -> &Arc<AuditLog> {
        &self.0.audit_log
    }

    pub(crate) fn supervisor(&self) -> &Supervisor {
        &self.0.supervisor
    }

    pub fn actor_states(&self) -> Vec<ActorState> {
        self.0.supervisor.states()
    }

    pub fn agents(&self) -> Vec<Arc<Agent>> {
        self.0.roster.agents()
    }

    /// Also those of the repository's other servers. Of two with one name, the later has it here. It blocks.
    pub fn agents_of_all_servers(&self) -> Vec<base::author::Author> {
        self.0.roster.of_all_servers()
    }

    pub fn metrics(&self) -> &Mutex<Metrics> {
        &self.0.metrics
    }

    pub fn vault(&self) -> &Arc<Vault> {
        &self.1.vault
    }

    pub fn launcher(&self) -> &Launcher {
        &self.0.launcher
    }

    pub(crate) fn cores(&self) -> &Cores {
        &self.0.cores
    }

    /// One of the `tools.shell.maxConcurrent` places for a running command.
    pub fn command_turn(&self, agent: &Agent) -> impl Future<Output = Turn> + Send + use<> {
        let places = self.first().workspace().max_commands;
        self.0.commands.turn(&agent.id, Capacity { in_all: places, each: places })
    }

    pub fn keep_awake(&self) -> Awake {
        self.0.awake.send_modify(|holders| *holders += 1);
        Awake(self.clone())
    }

    /// The number of connections and jobs that keep the server awake.
    pub fn wakefulness(&self) -> watch::Receiver<usize> {
        self.0.awake.subscribe()
    }

    /// From now on, an agent whose connection ends keeps its leases for the next server.
    pub fn begin_stopping(&self) {
        self.0.is_stopping.store(true, Ordering::SeqCst);
    }

    pub fn is_stopping(&self) -> bool {
        self.0.is_stopping.load(Ordering::SeqCst)
    }
}
