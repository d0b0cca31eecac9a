//! How a tool is declared.

use base::settings::{Gate, Project, Workspace};
use base::toolset::Toolset;
use base::work::Work;
use base::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Call;
use crate::agent::{Audience, Caller};
use crate::owner::Owner;
use crate::reload::Freshness;
use crate::reply::Output;
use crate::whereabouts::IdRoute;

/// What most tools call their paths.
pub const PATH_ARGUMENTS: &[&str] = &["path", "paths"];

/// Puts a reply into words.
pub type Plain<Reply> = Option<fn(Reply) -> Result<Output>>;

/// A tool is the type of its arguments; the type's doc comment is its description.
pub trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    /// The worst that a call can do.
    const EFFECT: Effect;
    const TOOLSET: Toolset = Self::Owner::TOOLSET;
    const AUDIENCE: Audience = Audience::Agents;
    /// Whether a call can remove or replace something, rather than only add.
    const DESTRUCTIVE: bool = matches!(Self::EFFECT, Effect::Gated(_));
    /// Whether the answer depends on who calls, so that a shared server lists `agent`.
    const PERSONAL: bool = matches!(Self::EFFECT, Effect::Gated(_));
    /// Whether `null` reaches the tool, to clear a field, instead of meaning absent.
    const KEEPS_NULL: bool = false;
    const FRESHNESS: Freshness = Freshness::Config;
    /// Whether it is about the whole workspace, and so works from a project that is unusable.
    const WORKSPACE_WIDE: bool = false;
    /// The arguments that hold paths. One into another worktree sends the call there.
    const PATH_ARGUMENTS: &[&str] = PATH_ARGUMENTS;
    /// The argument that does the same for an id.
    const ID_ROUTE: Option<IdRoute> = None;
    /// Whether it still works for an agent whose worktree is gone, as a call in the first worktree.
    const OUTLIVES_WORKTREE: bool =
        matches!(Self::TOOLSET, Toolset::Memory | Toolset::Auth) || matches!(Self::AUDIENCE, Audience::Person);
    /// What a model gets in place of [`Tool::render`], where JSON would cost it more than text.
    const PLAIN: Plain<Self::Reply> = None;

    type Owner: Owner;
    type Reply: Serialize + JsonSchema + Send + 'static;

    /// Runs inside the owning actor, so it only decides: slow things go in the returned work.
    fn start(self, owner: &mut Self::Owner, call: Call) -> Result<Work<Self::Reply>>;

    /// Works out what this call would do. It precedes `start` for every gated tool, and changes nothing.
    fn plan(&self, _owner: &mut Self::Owner, _call: Call) -> Result<Work<Plan<Self::Reply>>> {
        Ok(Work::done(Plan::Gated(Intent::of(Self::NAME))))
    }

    /// What these settings lack for the tool to exist, though its toolset is on. It follows "it needs".
    fn lacks(_workspace: &Workspace, _project: &Project) -> Option<&'static str> {
        None
    }

    /// The effect where settings rule out the worst case.
    fn effect(_project: &Project, _caller: &Caller) -> Effect {
        Self::EFFECT
    }

    /// The project that an id among the arguments belongs to.
    fn route(&self) -> Option<&str> {
        None
    }

    fn render(reply: Self::Reply) -> Result<Output> {
        Output::json(&reply)
    }

    /// The text of a failed call.
    fn render_failure(error: &Error) -> String {
        error.message.clone()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Changes something that needs no approval: memory, leases, job control, plugins.
    Ungated,
    Gated(Gate),
}

/// What one call of a gated tool turns out to be.
pub enum Plan<Reply> {
    /// It needs no approval, like a dry run.
    Free,
    /// Finding that it changes nothing has already produced the reply.
    Answered(Reply),
    Gated(Intent),
}

/// A change that a call is about to make.
#[derive(Clone, Debug, Default)]
pub struct Intent {
    /// The paths, command or statement, for prompts and the audit log.
    pub target: String,
    /// The diff, command line or SQL. Needed only when [`Call::needs_approval`].
    pub preview: String,
    /// Names the state the preview was made from; an approval is void once it differs.
    pub basis: String,
}

impl Intent {
    /// An intent whose target is also its preview.
    pub fn of(target: impl Into<String>) -> Self {
        let target = target.into();
        Self { preview: target.clone(), target, basis: String::new() }
    }
}
