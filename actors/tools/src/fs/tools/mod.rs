//! The tools of the `fs` actor, one to a file.

mod changes;
mod delete;
mod edit;
mod info;
mod lease;
pub mod mkdir;
mod oversight;
pub mod read;
mod rename;
mod undo;
pub mod write;

use base::settings::Workspace;
use runtime::entry::Entry;

pub(crate) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<read::Read>(),
        Entry::of::<write::Write>(),
        Entry::of::<edit::Edit>(),
        Entry::of::<info::Info>(),
        Entry::of::<mkdir::Mkdir>(),
        Entry::of::<rename::Move>(),
        Entry::of::<delete::Delete>(),
        Entry::of::<undo::Undo>(),
        Entry::of::<lease::TakeLease>(),
        Entry::of::<changes::Changes>(),
        Entry::of::<oversight::ListLeases>(),
        Entry::of::<oversight::BreakLease>(),
        Entry::of::<oversight::ListChanges>(),
        Entry::of::<oversight::ShowChange>(),
        Entry::of::<oversight::UndoChange>(),
    ]
}

fn lacks_shared_server(workspace: &Workspace) -> Option<&'static str> {
    (!workspace.shared).then_some("the shared server of `better-mcp run --workspace`")
}
