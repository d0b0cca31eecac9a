//! What a project is: its summary, its resources, its place in the workspace and its variables.

mod info;
mod instructions;
pub mod manifests;
mod outline;
mod resource;
pub mod settings_file;
pub mod variables;
mod workspace;

use std::ffi::OsStr;

pub use instructions::instructions;

use crate::entry::Entry;
use crate::settings::{Project, Toolset, Workspace};
use crate::supervisor::{Birth, Owner};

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

    fn scope<'a>(workspace: &'a Workspace, _: &'a Project) -> &'a OsStr {
        workspace.root.as_ref()
    }

    fn new(_: Birth<Self>) -> Self {
        Self
    }
}
