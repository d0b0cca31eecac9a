//! One call: what a front end asks for, and what the tool is told about it.

use std::ops::Deref;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::agent::{Agent, Caller};
use crate::auth::Approval;
use crate::schema::Object;
use crate::secrets::Known;
use crate::send_order::Ticket;
use crate::settings::{AuthMode, Project, Workspace};
use crate::supervisor::{Handle, Owner};
use crate::tool::{Audience, Gate, Tool};
use crate::work::Work;
use crate::{Error, Result, Server};

/// Tells the client that a long call is alive.
pub type Progress = Arc<dyn Fn(String) + Send + Sync>;

#[derive(Default)]
pub struct Request {
    pub tool: String,
    pub arguments: Object,
    pub cancel: CancellationToken,
    pub progress: Option<Progress>,
    pub approval: Approval,
    /// Makes a change of files or a commit wait for those that its connection sent before it.
    pub ticket: Option<Arc<Ticket>>,
}

impl Request {
    pub fn new(tool: impl Into<String>, arguments: Object) -> Self {
        Self { tool: tool.into(), arguments, ..Self::default() }
    }
}

/// Cheap to clone. Its settings stay as they were when the call arrived.
#[derive(Clone)]
pub struct Call(pub(crate) Arc<Context>);

pub struct Context {
    pub server: Server,
    pub workspace: Arc<Workspace>,
    pub project: Arc<Project>,
    /// The connection: its folder, environment and flags.
    pub caller: Arc<Caller>,
    /// Who is calling; several agents may share a connection.
    pub agent: Arc<Agent>,
    /// The most characters that the reply may have.
    pub budget: usize,
    /// Fires when the client cancels or leaves.
    pub cancel: CancellationToken,
    pub approval: Approval,
    pub(crate) progress: Option<Progress>,
    pub(crate) ticket: Mutex<Option<Arc<Ticket>>>,
    pub(crate) notices: Mutex<Vec<String>>,
}

impl Deref for Call {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.0
    }
}

impl Call {
    /// The actor of this kind that serves the call's project.
    pub fn actor<O: Owner>(&self) -> Handle<O> {
        self.server.actor(&self.project)
    }

    /// Runs a tool as a part of this call, which has already passed the gate.
    pub async fn run<T: Tool>(&self, tool: T) -> Result<T::Reply> {
        let call = self.clone();
        let decide = move |owner: &mut T::Owner| {
            // How the tests see what a panic in each actor does to the real server.
            debug_assert!(call.agent.name != "panic-in-actor", "a test asked for this panic");
            tool.start(owner, call)
        };
        self.actor::<T::Owner>().ask(decide).await??.await
    }

    /// Looks for secrets that are newer than the call.
    pub(crate) fn fresh_secrets(&self) -> Work<Arc<Known>> {
        self.server.vault().fresh(&self.workspace, &self.project, &self.caller.origin)
    }

    /// Adds a text block after the result.
    pub fn notice(&self, text: impl Into<String>) {
        self.notices.lock().push(text.into());
    }

    pub fn report_progress(&self, message: impl Into<String>) {
        if let Some(progress) = &self.progress {
            progress(message.into());
        }
    }

    /// How many threads its heavy work may use.
    pub fn threads(&self) -> usize {
        self.server.cores().threads(&self.agent.id)
    }

    pub fn check_cancelled(&self) -> Result<()> {
        if self.cancel.is_cancelled() { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// Whether a change of this kind waits for approval, so that its preview is needed.
    pub fn needs_approval(&self, gate: Gate) -> bool {
        let auth = &self.workspace.auth;
        auth.mode != AuthMode::Auto && auth.gate.contains(&gate) && self.caller.audience != Audience::Person
    }

    /// The agent, for a call that makes no sense without knowing who calls.
    pub fn identity(&self) -> Result<&Arc<Agent>> {
        if self.agent.anonymous {
            return Err(Error::invalid("This call needs to know who you are, and this connection does not say")
                .hint("Pass `agent` with a name of your own, the same on every call."));
        }
        Ok(&self.agent)
    }
}
