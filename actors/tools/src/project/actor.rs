//! The actor of the tools that only describe the workspace.

use base::toolset::Toolset;
use runtime::owner::{Owner, Scope, Setup};

/// Settings come with each call, so one serves the whole workspace.
pub struct ProjectActor {
    /// The cursor of the root's checkout up to which the list of projects is known to be right.
    pub(super) discovered_at: Option<u64>,
}

impl Owner for ProjectActor {
    const NAME: &str = "project";
    const TOOLSET: Toolset = Toolset::Project;
    const SCOPE: Scope = Scope::Workspace;

    fn new(_: Setup<Self>) -> Self {
        Self { discovered_at: None }
    }
}
