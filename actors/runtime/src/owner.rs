//! How an actor is declared. Its state is an [`Owner`], which the supervisor keeps and makes anew after a panic.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::sync::Arc;

use base::settings::Project;
use base::toolset::Toolset;
use base::work::Work;

use crate::state::ServerState;
use crate::supervisor::{Handle, Supervised};

/// How wide the state of an actor is. Projects that share it share the actor.
#[derive(Clone, Copy)]
pub enum Scope {
    /// All worktrees. Each narrower actor belongs to one, and stops when that is gone.
    Repository,
    Workspace,
    Checkout,
    Project,
}

/// The state of one actor.
pub trait Owner: Sized + Send + 'static {
    const NAME: &str;
    /// The toolset of the tools it owns, unless they say otherwise.
    const TOOLSET: Toolset;
    const SCOPE: Scope;

    /// Makes the state, at first use and after a panic. It opens nothing: later settings come with each call.
    fn new(setup: Setup<Self>) -> Self;

    /// What must finish before the server exits, or once the worktree is gone.
    fn stop(&mut self) -> Work<()> {
        Work::done(())
    }

    /// Whether it runs something that the server's exit would cut short.
    fn is_busy(&mut self) -> Work<bool> {
        Work::done(false)
    }

    /// The actor of this kind that serves `project`. It starts with its first message.
    fn serving(server: &ServerState, project: &Arc<Project>) -> Handle<Self> {
        let server = if matches!(Self::SCOPE, Scope::Repository) { server.first() } else { server.clone() };
        let workspace = server.workspace();
        let scope: Cow<OsStr> = match Self::SCOPE {
            Scope::Repository | Scope::Workspace => workspace.root.as_os_str().into(),
            Scope::Checkout => project.checkout.as_os_str().into(),
            Scope::Project if server.is_first() => OsStr::new(&project.name).into(),
            Scope::Project => Cow::Owned(format!("{} in {}", project.name, server.top().display()).into()),
        };
        server.supervisor().find(&scope).unwrap_or_else(|| {
            let (state, project) = (server.clone(), project.clone());
            let make = move |myself| Self::new(Setup { server: state.clone(), project: project.clone(), myself });
            server.supervisor().add(Self::NAME, &scope, server.served(), make)
        })
    }

    /// The actors of this kind that have been used, in all worktrees.
    fn started(server: &ServerState) -> Vec<Handle<Self>> {
        server.supervisor().started()
    }
}

impl<O: Owner> Supervised for O {
    fn stop(&mut self) -> Work<()> {
        Owner::stop(self)
    }

    fn is_busy(&mut self) -> Work<bool> {
        Owner::is_busy(self)
    }
}

/// What an actor is given when it starts.
pub struct Setup<O> {
    pub server: ServerState,
    /// The project whose call first needed the actor.
    pub project: Arc<Project>,
    /// For work that reports back.
    pub myself: Handle<O>,
}
