//! One call: what a front end asks for, and what the tool is told about it.

use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use base::Result;
use base::error::check_cancelled;
use base::notices::Notices;
use base::secrets::Known;
use base::send_order::Ticket;
use base::settings::{AuthMode, Gate, Project, Workspace};
use base::work::Work;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::agent::{Agent, Audience, Caller, Speaker};
use crate::approval::Approval;
use crate::owner::Owner;
use crate::reply::Output;
use crate::schema::Object;
use crate::state::ServerState;
use crate::supervisor::Handle;
use crate::whereabouts::Whereabouts;

/// Tells the client that a long call is alive.
pub type Progress = Arc<dyn Fn(String) + Send + Sync>;

#[derive(Default)]
pub struct Request {
    pub tool: String,
    pub arguments: Object,
    pub speaker: Speaker,
    pub cancel: CancellationToken,
    pub progress: Option<Progress>,
    pub approval: Approval,
    /// In place of the usual one, for a reply that goes inside another.
    pub budget: Option<usize>,
    /// Whether a model reads the reply, which is then plain text where the tool has such a form.
    pub compact: bool,
    /// Whether nobody would read what waits in the agent's inbox, which then stays there.
    pub defers_notices: bool,
    /// Makes a change of files or a commit wait for those that its connection sent before it.
    pub ticket: Option<Arc<Ticket>>,
}

impl Request {
    pub fn new(tool: impl Into<String>, arguments: Object) -> Self {
        Self { tool: tool.into(), arguments, ..Self::default() }
    }
}

/// The way back into the server, by which an approved call is sent again.
pub(crate) trait CallPath: Send + Sync {
    fn send(&self, caller: Arc<Caller>, request: Request) -> BoxFuture<'_, Output>;
}

/// Cheap to clone. Its settings stay as they were when the call arrived.
#[derive(Clone)]
pub struct Call(pub(crate) Arc<Context>);

pub struct Context {
    /// As seen from the worktree that the call is for, which `workspace` and `project` belong to.
    pub server: ServerState,
    pub workspace: Arc<Workspace>,
    pub project: Arc<Project>,
    /// The connection: its folder, environment and flags.
    pub caller: Arc<Caller>,
    /// Who is calling; several agents may share a connection.
    pub agent: Arc<Agent>,
    pub whereabouts: Whereabouts,
    /// The most characters that the reply may have.
    pub budget: usize,
    /// See [`Request::compact`].
    pub compact: bool,
    /// Fires when the client cancels or leaves.
    pub cancel: CancellationToken,
    pub approval: Approval,
    pub(crate) progress: Option<Progress>,
    pub(crate) ticket: Mutex<Option<Arc<Ticket>>>,
    pub notices: Notices,
    pub(crate) path: Arc<dyn CallPath>,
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
        O::serving(&self.server, &self.project)
    }

    /// The same call in the worktree with this top, in the project of the same name if that has one.
    pub async fn in_worktree(&self, top: &Path) -> Result<Self> {
        let server = self.server.worktree(top).await?;
        if server.top() == self.server.top() {
            return Ok(self.clone());
        }
        let workspace = server.workspace();
        let usual = || workspace.project_for(&self.caller.origin);
        let project = workspace.project(&self.project.name).unwrap_or_else(|_| usual()).clone();
        server.vault().current(&workspace, &self.caller.origin).await;
        Ok(Self(Arc::new(Context {
            server,
            workspace,
            project,
            caller: self.caller.clone(),
            agent: self.agent.clone(),
            whereabouts: self.whereabouts.clone(),
            budget: self.budget,
            compact: self.compact,
            cancel: self.cancel.clone(),
            approval: self.approval.clone(),
            progress: self.progress.clone(),
            ticket: Mutex::default(),
            notices: self.notices.clone(),
            path: self.path.clone(),
        })))
    }

    /// Sends the agent's later calls to this call's worktree. It blocks.
    pub fn move_agent_here(&self) -> Result<()> {
        self.whereabouts.move_to(self.server.top(), &self.server, &self.caller, &self.agent)?;
        self.server.note_activity(&self.agent);
        Ok(())
    }

    /// Looks for secrets that are newer than the call.
    pub fn fresh_secrets(&self) -> Work<Arc<Known>> {
        self.server.vault().fresh(&self.workspace, &self.project, &self.caller.origin, None)
    }

    /// Adds a text block after the result.
    pub fn notice(&self, text: impl Into<String>) {
        self.notices.add(text);
    }

    pub fn report_progress(&self, message: impl Into<String>) {
        if let Some(progress) = &self.progress {
            progress(message.into());
        }
    }

    /// Work that keeps cores busy, which agents take turns at. It should poll [`Call::check_cancelled`].
    pub fn heavy<R: Send + 'static>(&self, work: impl FnOnce() -> Result<R> + Send + 'static) -> Work<R> {
        let turn = self.server.cores().turn(&self.agent.id);
        Work::future(async move {
            let turn = turn.await;
            Work::blocking(move || {
                let _turn = turn;
                work()
            })
            .await
        })
    }

    /// Its place among the changes that its connection has sent. Later ones wait until the taker drops it.
    pub fn take_ticket(&self) -> Option<Arc<Ticket>> {
        self.ticket.lock().take()
    }

    /// The same place, which the call keeps.
    pub fn ticket(&self) -> Option<Arc<Ticket>> {
        self.ticket.lock().clone()
    }

    /// How many threads its heavy work may use.
    pub fn threads(&self) -> usize {
        self.server.cores().threads(&self.agent.id)
    }

    pub fn check_cancelled(&self) -> Result<()> {
        check_cancelled(&self.cancel)
    }

    /// Whether a change of this kind waits for approval, so that its preview is needed.
    pub fn needs_approval(&self, gate: Gate) -> bool {
        let auth = &self.workspace.auth;
        auth.mode != AuthMode::Auto && auth.gate.contains(&gate) && self.caller.audience != Audience::Person
    }
}
