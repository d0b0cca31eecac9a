//! What a project is: its summary, its resources, its place in the workspace and its variables.

mod info;
mod instructions;
mod outline;
mod resource;
mod workspace;

use base::toolset::Toolset;
use runtime::entry::Entry;
use runtime::owner::{Owner, Scope, Setup};

pub use instructions::instructions;

pub(crate) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<info::Info>(),
        Entry::of::<resource::ReadResource>(),
        Entry::of::<workspace::ListProjects>(),
        Entry::of::<workspace::SetProject>(),
    ]
}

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
