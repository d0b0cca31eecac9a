//! The actor that owns a workspace's journal.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Instant;

use base::Result;
use base::author::AgentId;
use base::settings::Project;
use base::toolset::Toolset;
use base::work::Work;
use checkout::Access;
use checkout::journal::Journal;
use checkout::owners::Recorder;
use runtime::agent::Agent;
use runtime::owner::{Owner, Scope, Setup};
use runtime::supervisor::Handle;
use runtime::{Call, ServerState};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::following::{QUIET, follow};
use super::resting::{QUIET_FOR, note_use};
use crate::door::door_of;

/// One for all projects, since they share files. The journal is on disk, so a restart loses only which commands are
/// running, whose changes then count as `outside`'s.
pub struct FsActor {
    pub(super) journal: Arc<Journal>,
    recorder: Arc<Recorder>,
    /// The checkouts that a task records after their file events. Dropping its guard ends the task.
    followed: HashMap<PathBuf, DropGuard>,
    server: ServerState,
    myself: Handle<Self>,
    /// The agents for which a task waits, to end their leases when they leave.
    lease_holders: Vec<Weak<Agent>>,
    use_noted: Option<Instant>,
}

impl Owner for FsActor {
    const NAME: &str = "fs";
    const TOOLSET: Toolset = Toolset::Fs;
    const SCOPE: Scope = Scope::Workspace;

    fn new(Setup { server, myself, .. }: Setup<Self>) -> Self {
        let workspace = server.workspace();
        tokio::task::spawn_blocking(move || checkout::abandoned::sweep(&workspace));
        let roster = server.clone();
        let is_present = move |id: &AgentId| roster.agents().iter().any(|agent| agent.id == *id);
        let journal = Arc::new(Journal::of(&server.workspace(), Arc::new(is_present)));
        let recorder = Arc::new(Recorder::new(journal.clone()));
        Self { journal, recorder, followed: HashMap::new(), server, myself, lease_holders: Vec::new(), use_noted: None }
    }

    fn stop(&mut self) -> Work<()> {
        let (workspace, is_gone) = (self.server.workspace(), self.server.is_gone());
        if is_gone {
            self.followed.clear();
        }
        Work::blocking_unless(!is_gone, move || {
            is_gone.then(|| checkout::abandoned::clear_removed_worktree(&workspace));
            Ok(())
        })
    }
}

impl FsActor {
    pub fn access(&mut self, call: &Call) -> Access {
        self.follow(&call.project);
        if self.use_noted.is_none_or(|noted| noted.elapsed() > QUIET_FOR / 2) {
            self.use_noted = Some(Instant::now());
            note_use(&self.server, &call.project, &self.recorder);
        }
        let (author, origin) = (call.agent.author.clone(), &call.caller.origin);
        Access::new(door_of(call), self.recorder.clone(), author, origin, call.cancel.clone(), call.notices.clone())
    }

    pub(super) fn follows(&self, project: &Project) -> bool {
        self.followed.contains_key(&project.checkout)
    }

    /// A private server records only around its own calls.
    fn follow(&mut self, project: &Arc<Project>) {
        if !self.follows(project) && self.server.workspace().shared {
            let life = CancellationToken::new();
            tokio::spawn(life.clone().run_until_cancelled_owned(follow(
                self.server.clone(),
                project.clone(),
                self.recorder.clone(),
            )));
            self.followed.insert(project.checkout.clone(), life.drop_guard());
        }
    }

    pub(super) fn end_leases_on_exit(&mut self, agent: &Arc<Agent>) {
        if self.lease_holders.iter().any(|holder| holder.as_ptr() == Arc::as_ptr(agent)) {
            return;
        }
        self.lease_holders.retain(|holder| holder.strong_count() > 0);
        self.lease_holders.push(Arc::downgrade(agent));
        let (gone, id, server, myself) =
            (agent.gone.clone(), agent.id.clone(), self.server.clone(), self.myself.clone());
        tokio::spawn(async move {
            gone.cancelled().await;
            // It is the server that leaves, and the agent goes on with the next one.
            if server.is_stopping() {
                return;
            }
            // The actor may have restarted, and calls that wait listen to its present journal.
            let Ok(journal) = myself.ask(|actor| actor.journal.clone()).await else { return };
            if let Err(error) = Work::blocking(move || journal.end_leases(|lease| lease.agent_id == id)).await {
                tracing::warn!("The leases of an agent that left will last until they expire: {error}");
            }
        });
    }
}

/// For the tools of other actors.
pub async fn access_for(call: &Call) -> Result<Access> {
    let asking = call.clone();
    call.actor::<FsActor>().ask(move |actor| actor.access(&asking)).await
}

/// Makes a shared server follow its root's checkout from its first connection on. Other checkouts wait for a call.
pub fn follow_from_first_agent(server: &ServerState) {
    let server = server.clone();
    tokio::spawn(async move {
        _ = server.wakefulness().wait_for(|connections| *connections > 0).await;
        // The handshake comes first.
        tokio::time::sleep(QUIET).await;
        let workspace = server.workspace();
        let project = workspace.project_at(&workspace.root).clone();
        FsActor::serving(&server, &project).tell(move |actor| actor.follow(&project));
    });
}
