//! The one call path: project choice, admission, gating, cancellation, the reply budget and metrics.

use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use arc_swap::ArcSwap;
use futures::FutureExt;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::{Semaphore, watch};

use crate::agent::{Agent, Arrival, CALLS_PER_AGENT, Caller, Roster};
use crate::call::{Context, Request};
use crate::catalog::{self, CATALOG, Listing};
use crate::cores::Cores;
use crate::entry::Entry;
use crate::error::clip;
use crate::fair_queue::{Capacity, FairQueue, Turn};
use crate::metrics::Metrics;
use crate::reload::{Basis, Reloader};
use crate::reply::{Block, Output, PROGRAM_BUDGET};
use crate::rivals::Rivals;
use crate::schema::Object;
use crate::secrets::{self, Vault};
use crate::settings::{Project, Toolset, Workspace};
use crate::supervisor::{ActorState, Handle, Owner, Supervisor};
use crate::tool::{Audience, Effect, Gate, Plan};
use crate::trust::Power;
use crate::{Call, Error, ErrorKind, Result, arguments, auth, plugins};

const CALLS_IN_ALL: usize = 4096;

#[derive(Clone)]
pub struct Server(Arc<Shared>);

struct Shared {
    workspace: ArcSwap<Workspace>,
    reloader: OnceLock<Arc<Reloader>>,
    supervisor: Supervisor,
    roster: Roster,
    rivals: Option<Arc<Rivals>>,
    admission: Semaphore,
    cores: Cores,
    commands: FairQueue,
    metrics: Mutex<Metrics>,
    vault: Arc<Vault>,
    tools_changed: watch::Sender<()>,
    awake: watch::Sender<usize>,
    is_stopping: AtomicBool,
}

/// Keeps a server that exits when idle from doing so.
pub struct Awake(Server);

impl Drop for Awake {
    fn drop(&mut self) {
        self.0.0.awake.send_modify(|holders| *holders -= 1);
    }
}

impl Server {
    pub async fn start(workspace: Workspace) -> Result<Self> {
        crate::fs::sweep(&workspace);
        Ok(Self(Arc::new(Shared {
            rivals: Rivals::of(&workspace),
            workspace: ArcSwap::from_pointee(workspace),
            reloader: OnceLock::new(),
            supervisor: Supervisor::start().await?,
            roster: Roster::new(),
            admission: Semaphore::new(CALLS_IN_ALL),
            cores: Cores::default(),
            commands: FairQueue::default(),
            metrics: Mutex::default(),
            vault: Arc::default(),
            tools_changed: watch::Sender::new(()),
            awake: watch::Sender::new(0),
            is_stopping: AtomicBool::new(false),
        })))
    }

    pub fn connect(&self, arrival: Arrival) -> Result<Arc<Caller>> {
        let caller = Caller::arrive(&self.0.roster, arrival)?;
        self.default_project(&self.workspace(), &caller, &caller.agent);
        Ok(Arc::new(caller))
    }

    pub async fn tools(&self, caller: &Caller) -> Vec<Listing> {
        self.reload_if_config_changed().await;
        let added = plugins::entries(self, caller).await;
        let workspace = self.workspace();
        CATALOG.iter().chain(&added).filter_map(|entry| catalog::listing(entry, &workspace, caller)).collect()
    }

    /// Every call of every front end. A failure is an output too.
    pub async fn call(&self, caller: &Arc<Caller>, mut request: Request) -> Output {
        let started = Instant::now();
        let takes_write_lock = |entry: &Arc<Entry>| {
            entry.name == request.tool && matches!(entry.worst_effect, Effect::Gated(Gate::Files | Gate::Commit))
        };
        request.ticket.take_if(|_| !CATALOG.iter().any(takes_write_lock));
        self.reload_if_config_changed().await;
        let entry = match self.find(caller, &request.tool).await {
            Ok(entry) => entry,
            Err(error) => return Output { failure: Some(error.kind), ..Output::text(error.message) },
        };
        let budget = if caller.program { PROGRAM_BUDGET } else { self.workspace().reply_chars };
        let cancel = request.cancel.clone();
        let work = AssertUnwindSafe(self.admit(&entry, caller, request, budget)).catch_unwind();
        let result = match cancel.run_until_cancelled(work).await {
            Some(Ok(result)) => result,
            Some(Err(_)) => Err(Error::failed(format!("{} hit an internal error", entry.name))
                .hint("Other calls are not affected; the server's log has the details.")),
            None => Err(Error::cancelled()),
        };
        let mut output = result.unwrap_or_else(|error| Output {
            failure: Some(error.kind),
            ..Output::text((entry.render_failure)(&error))
        });
        if self.0.vault.known().everywhere.mask_reply(&mut output) {
            output.blocks.push(Block::Text(secrets::MASKED.into()));
        }
        output.enforce(budget);
        let took = started.elapsed();
        tracing::debug!(tool = %entry.name, agent = caller.agent.name, ?took, failure = ?output.failure);
        if caller.audience != Audience::Person {
            self.0.metrics.lock().record(&entry.name, took, output.failure.is_some());
        }
        output
    }

    async fn find(&self, caller: &Caller, name: &str) -> Result<Arc<Entry>> {
        let matches = |entry: &&Arc<Entry>| entry.name == name && entry.audience <= caller.audience;
        if let Some(entry) = CATALOG.iter().find(matches) {
            return Ok(entry.clone());
        }
        if let Some(entry) = plugins::entry(self, caller, name).await {
            return Ok(entry);
        }
        let listed = self.tools(caller).await;
        let unknown = Error::not_found(format!("There is no tool `{}`", clip(name, 100)))
            .suggest(name, listed.iter().map(|listing| &*listing.entry.name));
        let is_cause = |power: &Power| name.starts_with(plugins::PREFIX) && matches!(power, Power::Plugins(..));
        Err(self.workspace().explain(unknown, is_cause))
    }

    /// Works out who calls and in which project, and runs the call if there is room.
    async fn admit(&self, entry: &Entry, caller: &Arc<Caller>, request: Request, budget: usize) -> Result<Output> {
        let Request { mut arguments, cancel, progress, mut approval, ticket, .. } = request;
        let named_project = take_text(&mut arguments, "project")?;
        approval.token = take_text(&mut arguments, "confirmationToken")?;
        // A plugin's own `agent` argument means what the plugin says it does.
        let foreign = entry.toolset == Toolset::Plugins;
        let named_agent =
            if foreign && entry.signature.declares("agent") { None } else { take_text(&mut arguments, "agent")? };
        let agent = named_agent.map_or_else(|| Ok(caller.agent.clone()), |name| caller.agent_named(&name))?;
        let (Ok(_own_place), Ok(_place)) = (agent.admission.try_acquire(), self.0.admission.try_acquire()) else {
            let limits = format!("{CALLS_PER_AGENT} calls at once for an agent and {CALLS_IN_ALL} in all");
            return Err(Error::new(ErrorKind::Busy, format!("The server is busy: it takes {limits}. Retry shortly.")));
        };

        let unknown = if foreign {
            None
        } else {
            arguments::normalize(&mut arguments, &entry.signature.arguments, entry.keeps_null)
        };
        let stored_arguments = auth::stores_calls(&self.workspace(), entry).then(|| arguments.clone());
        let mut invocation = (entry.parse)(arguments).map_err(|error| match &unknown {
            Some(unknown) => error.hint(&unknown.message),
            None => error,
        })?;
        if caller.audience != Audience::Person {
            self.0.cores.note_call(&agent.id);
        }
        agent.activity.lock().last_call = Some((entry.name.to_string(), jiff::Timestamp::now()));
        let routed = invocation.route().map(String::from);
        let (workspace, project) = self.locate(entry.basis, caller, &agent, routed, named_project).await?;
        catalog::check_served(entry, &workspace, &project, caller)?;
        if let Some(problem) =
            project.broken.as_ref().filter(|_| !entry.workspace_wide && entry.audience != Audience::Person)
        {
            return Err(Error::failed(format!("Project `{}` is unusable: {problem}", project.name)));
        }

        let known = self.0.vault.current(&workspace, &caller.origin).await;
        let effect = (entry.effect)(&project, caller);
        let notices = match unknown {
            Some(unknown) if effect != Effect::Reads => return Err(unknown.hint("Nothing was changed.")),
            Some(unknown) => vec![unknown.hint("It was ignored.").message],
            None => Vec::new(),
        };
        let (server, caller, agent, notices) = (self.clone(), caller.clone(), agent.clone(), Mutex::new(notices));
        let call = Call(Arc::new(Context {
            server,
            workspace,
            project,
            caller,
            agent,
            budget,
            cancel,
            approval,
            progress,
            ticket: Mutex::new(ticket),
            notices,
        }));

        let mut early = None;
        if let Effect::Gated(gate) = effect {
            // What waits for approval holds up nothing else.
            call.ticket.lock().take_if(|_| call.needs_approval(gate));
            let plan;
            (invocation, plan) = invocation.plan(call.clone()).await?;
            early = match plan {
                Plan::Free => None,
                Plan::Answered(output) => Some(output),
                Plan::Gated(mut intent) => {
                    // These reach the audit log and the client's own prompt, which are no replies.
                    known.everywhere.mask_in_place(&mut intent.target);
                    known.everywhere.mask_in_place(&mut intent.preview);
                    auth::gate(&call, entry, gate, intent, stored_arguments).await?
                }
            };
        }
        let mut output = match early {
            Some(output) => output,
            None => invocation.run(call.clone()).await?,
        };
        self.warn_of_rivals(&call).await;
        output.blocks.extend(call.notices.lock().drain(..).map(Block::Text));
        Ok(output)
    }

    /// Tells each agent once.
    async fn warn_of_rivals(&self, call: &Call) {
        if call.caller.audience == Audience::Person {
            return;
        }
        let warning = self.rival_warning().await;
        let told = std::mem::replace(&mut *call.agent.warned_of.lock(), warning.clone());
        if let Some(news) = warning.filter(|warning| told.as_ref() != Some(warning)) {
            call.notice(&*news);
        }
    }

    /// Says so if a server that shares no journal with this one works on the same checkout.
    pub async fn rival_warning(&self) -> Option<Arc<str>> {
        self.0.rivals.as_ref()?.warning().await
    }

    /// The call's project: that of an id among its arguments, else the one it names, else the agent's own.
    async fn locate(
        &self,
        basis: Basis,
        caller: &Caller,
        agent: &Agent,
        routed: Option<String>,
        named: Option<String>,
    ) -> Result<(Arc<Workspace>, Arc<Project>)> {
        let look = || {
            let workspace = self.workspace();
            let own = self.default_project(&workspace, caller, agent);
            let routed = routed.as_ref().map(|name| workspace.project(name).cloned());
            let named = || named.as_ref().map_or(Ok(own), |name| workspace.project(name).cloned());
            let is_known = !matches!(routed, Some(Err(_)));
            let project = routed.and_then(Result::ok).map_or_else(named, Ok);
            (is_known, project.map(|project| (workspace, project)))
        };
        if let (true, Ok((workspace, project))) = look()
            // What was wrong with it may have been mended.
            && (project.broken.is_none() || caller.audience == Audience::Person)
            && (basis == Basis::Config || (basis != Basis::Projects && !self.project_changed(&workspace, &project, basis)))
        {
            return Ok((workspace, project));
        }
        self.reload().await;
        look().1
    }

    /// The project that the agent chose, else the one that holds its connection's folder.
    pub fn default_project(&self, workspace: &Workspace, caller: &Caller, agent: &Agent) -> Arc<Project> {
        let mut activity = agent.activity.lock();
        let chosen = activity.chosen_project.as_ref().and_then(|name| workspace.project(name).ok());
        let project = chosen.unwrap_or_else(|| workspace.project_at(&caller.origin.folder));
        activity.default_project.clone_from(&project.name);
        project.clone()
    }

    pub fn workspace(&self) -> Arc<Workspace> {
        self.0.workspace.load_full()
    }

    pub(crate) fn reloader(&self) -> &OnceLock<Arc<Reloader>> {
        &self.0.reloader
    }

    pub(crate) fn reconfigure(&self, workspace: Workspace) {
        if *self.workspace() != workspace {
            self.0.workspace.store(Arc::new(workspace));
            self.announce_tools_changed();
        }
    }

    pub fn announce_tools_changed(&self) {
        self.0.tools_changed.send_replace(());
    }

    pub fn tool_changes(&self) -> watch::Receiver<()> {
        self.0.tools_changed.subscribe()
    }

    /// The actor of this kind that serves `project`. It starts with its first message.
    pub fn actor<O: Owner>(&self, project: &Arc<Project>) -> Handle<O> {
        self.0.supervisor.handle(self, project)
    }

    /// The actors of this kind that have been used.
    pub fn started_actors<O: Owner>(&self) -> Vec<Handle<O>> {
        self.0.supervisor.started()
    }

    pub fn actor_states(&self) -> Vec<ActorState> {
        self.0.supervisor.states()
    }

    pub fn agents(&self) -> Vec<Arc<Agent>> {
        self.0.roster.agents()
    }

    pub fn metrics(&self) -> Metrics {
        self.0.metrics.lock().clone()
    }

    pub fn vault(&self) -> &Arc<Vault> {
        &self.0.vault
    }

    pub(crate) fn cores(&self) -> &Cores {
        &self.0.cores
    }

    /// One of the `tools.shell.maxConcurrent` places for a running command.
    pub(crate) fn command_turn(&self, agent: &Agent) -> impl Future<Output = Turn> + Send + use<> {
        let places = self.workspace().max_commands;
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

    /// Whether an exit now would cut short no call and end no process of a job.
    pub async fn is_at_rest(&self) -> bool {
        !crate::shell::has_processes(self).await && self.0.admission.available_permits() == CALLS_IN_ALL
    }

    /// From now on, an agent whose connection ends keeps its leases for the next server.
    pub fn begin_stopping(&self) {
        self.0.is_stopping.store(true, Ordering::SeqCst);
    }

    /// Ends jobs and plugins, and lets every actor finish.
    pub async fn shut_down(&self) {
        self.begin_stopping();
        self.0.supervisor.stop_all().await;
        self.0.rivals.as_ref().inspect(|rivals| rivals.leave());
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.0.is_stopping.load(Ordering::SeqCst)
    }
}

fn take_text(arguments: &mut Object, name: &str) -> Result<Option<String>> {
    match arguments.shift_remove(name) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text).filter(|text| !text.is_empty())),
        Some(_) => Err(Error::invalid(format!("`{name}` must be a string"))),
    }
}
