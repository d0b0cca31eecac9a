//! The one call path: the choice of worktree and project, admission, gating, cancellation, the reply budget and metrics.

use std::ops::Deref;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Instant;

use base::error::clip;
use base::inbox::Inbox;
use base::notices::Notices;
use base::secrets::{Known, Vault};
use base::settings::{Gate, Workspace};
use base::toolset::Toolset;
use base::{Error, ErrorKind, Result};
use futures::FutureExt;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::agent::{Agent, Audience, CALLS_PER_AGENT, Caller, OwningAgents};
use crate::call::{Call, CallPath, Context, Request};
use crate::catalog::{self, Catalog, Listing};
use crate::entry::{Entry, Invocation};
use crate::reply::{Block, Output, PROGRAM_BUDGET};
use crate::routing::{self, Destination};
use crate::schema::Object;
use crate::state::ServerState;
use crate::tool::{Effect, Plan};
use crate::whereabouts::Whereabouts;
use crate::{arguments, gate};

const CALLS_IN_ALL: usize = 4096;
const ADDED_BY_GEMINI: &str = "wait_for_previous";

/// Takes the calls of every front end. Cheap to clone.
#[derive(Clone)]
pub struct Server(Arc<Inner>);

struct Inner {
    state: ServerState,
    catalog: Catalog,
    admission: Semaphore,
}

impl Deref for Server {
    type Target = ServerState;

    fn deref(&self) -> &ServerState {
        &self.0.state
    }
}

impl CallPath for Server {
    fn send(&self, caller: Arc<Caller>, request: Request) -> BoxFuture<'_, Output> {
        Box::pin(async move { self.call(&caller, request).await })
    }
}

impl Server {
    pub async fn start(
        workspace: Workspace,
        vault: Arc<Vault>,
        catalog: Catalog,
        owners: OwningAgents,
    ) -> Result<Self> {
        let state = ServerState::start(workspace, vault, owners).await?;
        Ok(Self(Arc::new(Inner { state, catalog, admission: Semaphore::new(CALLS_IN_ALL) })))
    }

    /// With `compact`, only those that everyday work needs.
    pub async fn tools(&self, caller: &Caller, compact: bool) -> Vec<Listing> {
        let (Catalog { built_in, added }, here) = (&self.0.catalog, self.worktree_of(caller).await);
        let added = added.list(&here, caller).await;
        let workspace = here.workspace();
        let listed = built_in.iter().chain(&added).filter_map(|entry| catalog::listing(entry, &workspace, caller));
        if compact { listed.filter_map(Listing::shortened).collect() } else { listed.collect() }
    }

    /// Where the connection's own agent works, or the first worktree if that cannot be served.
    pub async fn worktree_of(&self, caller: &Caller) -> ServerState {
        let own = caller.known_agent().map(|agent| Whereabouts::of(self, caller, &agent, None).own);
        let top = own.unwrap_or_else(|| self.top_for(&caller.origin));
        self.worktree(&top).await.unwrap_or_else(|_| self.first())
    }

    /// Every call of every front end. A failure is an output too.
    pub async fn call(&self, caller: &Arc<Caller>, mut request: Request) -> Output {
        let started = Instant::now();
        let takes_write_lock = |entry: &Arc<Entry>| {
            entry.name == request.tool && matches!(entry.worst_effect, Effect::Gated(Gate::Files | Gate::Commit))
        };
        request.ticket.take_if(|_| !self.0.catalog.built_in.iter().any(takes_write_lock));
        let entry = match self.find(caller, &request.tool).await {
            Ok(entry) => entry,
            Err(error) => return Output { failure: Some(error.kind), ..Output::text(error.message) },
        };
        let (cancel, given_budget, compact) = (request.cancel.clone(), request.budget, request.compact);
        let mut here = self.first();
        // The future is large. Boxed, it is not copied each time a front end moves its own.
        let work = AssertUnwindSafe(Box::pin(self.admit(&entry, caller, request, &mut here))).catch_unwind();
        let result = match cancel.run_until_cancelled(work).await {
            Some(Ok(result)) => result,
            Some(Err(_)) => Err(Error::failed(format!("{} hit an internal error", entry.name))
                .hint("Other calls are not affected; the server's log has the details.")),
            None => Err(Error::cancelled()),
        };
        let mut output = result.unwrap_or_else(|error| failure(&entry, &error, compact));
        if entry.worst_effect != Effect::Reads {
            self.audit_log().flush();
        }
        output.mask(&self.vault().known().everywhere);
        if !here.is_first() {
            output.mask(&here.vault().known().everywhere);
        }
        output.enforce(budget(given_budget, caller, &here.workspace()));
        let took = started.elapsed();
        tracing::debug!(tool = %entry.name, agent = caller.known_agent().map(|agent| agent.name.clone()), ?took, failure = ?output.failure);
        if caller.audience != Audience::Person {
            self.metrics().lock().record(&entry.name, took, output.failure.is_some());
        }
        output
    }

    async fn find(&self, caller: &Caller, name: &str) -> Result<Arc<Entry>> {
        let Catalog { built_in, added } = &self.0.catalog;
        if let Some(entry) = built_in.iter().find(|entry| entry.name == name && entry.audience <= caller.audience) {
            return Ok(entry.clone());
        }
        let here = self.worktree_of(caller).await;
        if let Some(entry) = added.find(&here, caller, name).await {
            return Ok(entry);
        }
        let listed = self.tools(caller, false).await;
        let unknown = Error::not_found(format!("There is no tool `{}`", clip(name, 100)))
            .suggest(name, listed.iter().map(|listing| &*listing.entry.name));
        Err(here.workspace().explain(unknown, |power| added.may_need(name, power)))
    }

    /// Works out who calls, in which worktree and project, and runs the call if there is room. `here` becomes that worktree.
    async fn admit(
        &self,
        entry: &Entry,
        caller: &Arc<Caller>,
        request: Request,
        here: &mut ServerState,
    ) -> Result<Output> {
        let Request { mut arguments, mut speaker, defers_notices, cancel, progress, mut approval, ticket, .. } =
            request;
        let (given_budget, compact) = (request.budget, request.compact);
        let announced = caller.announced(&mut speaker, &entry.name, &arguments).transpose()?;
        let named = take_text(&mut arguments, "project")?;
        approval.token = take_text(&mut arguments, "confirmationToken")?;
        let client_folder = speaker.folder.take();
        let agent = caller.agent_for(speaker, announced, take_agent(entry, &mut arguments)?).await?;
        let _places = self.take_places(&agent)?;
        let unknown = normalize(entry, &mut arguments);
        let whereabouts = Whereabouts::of(self, caller, &agent, client_folder.as_deref());
        *here = match &approval.approved {
            Some(stored) => self.worktree(&stored.worktree).await?,
            None => {
                routing::choose_worktree(self, entry, caller, &agent, &whereabouts, named.as_deref(), &mut arguments)
                    .await?
            }
        };
        let to_store = gate::stores_calls(&here.workspace(), entry).then(|| arguments.clone());
        let invocation = (entry.parse)(arguments).map_err(|error| match &unknown {
            Some(unknown) => error.hint(&unknown.message),
            None => error,
        })?;
        if caller.audience != Audience::Person {
            self.cores().note_call(&agent.id);
            here.note_activity(&agent);
        }
        agent.activity.lock().last_call = Some((entry.name.to_string(), jiff::Timestamp::now()));

        let destination = Destination { routed: invocation.route().map(String::from), named };
        let (workspace, project) = routing::choose_project(here, entry.freshness, caller, &agent, &destination).await?;
        agent.activity.lock().last_project = Some(project.name.clone());
        catalog::check_served(entry, &workspace, &project, caller)?;
        let needs_project = !entry.workspace_wide && entry.audience != Audience::Person;
        if let Some(problem) = project.broken.as_ref().filter(|_| needs_project) {
            return Err(Error::failed(format!("Project `{}` is unusable: {problem}", project.name)));
        }

        let secrets = here.vault().current(&workspace, &caller.origin).await;
        let (effect, notices) = ((entry.effect)(&project, caller), Notices::default());
        match unknown {
            Some(unknown) if effect != Effect::Reads => return Err(unknown.hint("Nothing was changed.")),
            Some(unknown) => notices.add(unknown.hint("It was ignored.").message),
            None => {}
        }
        if entry.audience == Audience::Agents && !entry.outlives_worktree && approval.approved.is_none() {
            whereabouts.news(&agent, here.top(), &project.root).into_iter().for_each(|news| notices.add(news));
        }
        let call = Call(Arc::new(Context {
            server: here.clone(),
            budget: budget(given_budget, caller, &workspace),
            compact,
            workspace,
            project,
            caller: caller.clone(),
            agent: agent.clone(),
            whereabouts,
            cancel,
            approval,
            progress,
            ticket: Mutex::new(ticket),
            notices,
            path: Arc::new(self.clone()),
        }));
        let outcome = match effect {
            Effect::Gated(gate) => run_gated(invocation, &call, entry, gate, &secrets, to_store).await,
            Effect::Reads | Effect::Ungated => invocation.run(call.clone()).await,
        };
        // The call may have taken long.
        if caller.audience != Audience::Person && !here.is_gone() {
            here.note_activity(&agent);
        }
        let mut output = match outcome {
            Ok(mut output) => {
                if !defers_notices {
                    warn_of_rivals(&call).await;
                }
                output.blocks.extend(call.notices.take().into_iter().map(Block::Text));
                output
            }
            Err(error) => failure(entry, &error, compact),
        };
        if !defers_notices {
            output.blocks.extend(waiting_notices(entry, &call).into_iter().map(Block::Text));
        }
        Ok(output)
    }

    /// One of the agent's places for calls under way, and one of the server's.
    fn take_places<'a>(&'a self, agent: &'a Agent) -> Result<(SemaphorePermit<'a>, SemaphorePermit<'a>)> {
        agent.admission.try_acquire().ok().zip(self.0.admission.try_acquire().ok()).ok_or_else(|| {
            let limits = format!("{CALLS_PER_AGENT} calls at once for an agent and {CALLS_IN_ALL} in all");
            Error::new(ErrorKind::Busy, format!("The server is busy: it takes {limits}. Retry shortly."))
        })
    }

    /// Whether an exit now would cut short no call and end no process of a job.
    pub async fn is_at_rest(&self) -> bool {
        !self.supervisor().is_any_busy(None).await && self.0.admission.available_permits() == CALLS_IN_ALL
    }

    /// Ends jobs and plugins, and lets every actor finish.
    pub async fn shut_down(&self) {
        self.begin_stopping();
        self.supervisor().stop_all().await;
        self.audit_log().flush();
        self.open_worktrees()
            .iter()
            .filter_map(|worktree| worktree.served().rivals.as_ref())
            .for_each(|rivals| rivals.leave());
    }
}

/// Tells each agent once.
async fn warn_of_rivals(call: &Call) {
    if call.caller.audience == Audience::Person {
        return;
    }
    let warning = call.server.rival_warning().await;
    let told = std::mem::replace(&mut *call.agent.warned_of.lock(), warning.clone());
    if let Some(news) = warning.filter(|warning| told.as_ref() != Some(warning)) {
        call.notice(&*news);
    }
}

fn budget(given: Option<usize>, caller: &Caller, workspace: &Workspace) -> usize {
    given.unwrap_or(if caller.program { PROGRAM_BUDGET } else { workspace.reply_chars })
}

fn failure(entry: &Entry, error: &Error, compact: bool) -> Output {
    let text = if compact { error.message.clone() } else { (entry.render_failure)(error) };
    Output { failure: Some(error.kind), missing: error.missing, ..Output::text(text) }
}

/// Empties the agent's inbox, unless the reply goes where no notice is shown: to nobody, or through REST.
fn waiting_notices(entry: &Entry, call: &Call) -> Vec<String> {
    let may_be_rest = call.caller.audience != Audience::Agents && entry.toolset == Toolset::Memory;
    match may_be_rest || call.cancel.is_cancelled() {
        true => Vec::new(),
        false => Inbox::of(&call.workspace, &call.agent.id).take(&call.project.root),
    }
}

/// A plugin's tool checks its own arguments, and they mean what the plugin says.
fn is_foreign(entry: &Entry) -> bool {
    entry.toolset == Toolset::Plugins
}

fn take_agent(entry: &Entry, arguments: &mut Object) -> Result<Option<String>> {
    let is_tools_own = is_foreign(entry) && entry.signature.declares("agent");
    if is_tools_own { Ok(None) } else { take_text(arguments, "agent") }
}

/// Brings the arguments into the tool's own form. Returns the complaint about one that it does not take.
fn normalize(entry: &Entry, arguments: &mut Object) -> Option<Error> {
    // Gemini CLI adds this to every tool's schema for its own scheduler, and then sends it on.
    if arguments.contains_key(ADDED_BY_GEMINI) && !entry.signature.declares(ADDED_BY_GEMINI) {
        arguments.shift_remove(ADDED_BY_GEMINI);
    }
    match is_foreign(entry) {
        true => None,
        false => arguments::normalize(arguments, &entry.signature.arguments, entry.keeps_null),
    }
}

/// Asks the tool what the call would do, and runs it if that passes the gate.
async fn run_gated(
    invocation: Box<dyn Invocation>,
    call: &Call,
    entry: &Entry,
    gate: Gate,
    secrets: &Known,
    to_store: Option<Object>,
) -> Result<Output> {
    // What waits for approval holds up nothing else.
    call.ticket.lock().take_if(|_| call.needs_approval(gate));
    let (invocation, plan) = invocation.plan(call.clone()).await?;
    let reply_instead = match plan {
        Plan::Free => None,
        Plan::Answered(output) => Some(output),
        Plan::Gated(mut intent) => {
            // These reach the audit log and the client's own prompt, which are no replies.
            secrets.everywhere.mask_in_place(&mut intent.target);
            secrets.everywhere.mask_in_place(&mut intent.preview);
            gate::gate(call, entry, gate, intent, to_store).await?
        }
    };
    match reply_instead {
        Some(output) => Ok(output),
        None => {
            call.server.audit_log().flush();
            invocation.run(call.clone()).await
        }
    }
}

fn take_text(arguments: &mut Object, name: &str) -> Result<Option<String>> {
    match arguments.shift_remove(name) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text).filter(|text| !text.is_empty())),
        Some(_) => Err(Error::invalid(format!("`{name}` must be a string"))),
    }
}
