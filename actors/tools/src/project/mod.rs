//! What a project is: its summary, its resources and its place in the workspace.

mod actor;
mod discovery;
mod info;
mod instructions;
mod outline;
mod resource;
mod workspace;

use runtime::entry::Entry;

pub(crate) use actor::ProjectActor;
pub use instructions::instructions;

pub(crate) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<info::Info>(),
        Entry::of::<resource::ReadResource>(),
        Entry::of::<workspace::ListProjects>(),
        Entry::of::<workspace::SetProject>(),
    ]
}
