//! The actor of the tools that only describe the workspace.

use base::toolset::Toolset;
use runtime::owner::{Owner, Scope, Setup};

/// It keeps no state, as settings come with each call, so one serves the whole workspace.
pub struct ProjectActor;

impl Owner for ProjectActor {
    const NAME: &str = "project";
    const TOOLSET: Toolset = Toolset::Project;
    const SCOPE: Scope = Scope::Workspace;

    fn new(_: Setup<Self>) -> Self {
        Self
    }
}
