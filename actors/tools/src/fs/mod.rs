//! The tools of the `fs` actor, one to a file.

mod actor;
pub mod change;
mod changes;
mod delete;
mod edit;
mod info;
mod lease;
mod mkdir;
mod oversight;
pub mod read;
mod rename;
mod undo;
mod write;

use runtime::entry::Entry;

pub use self::actor::{FsActor, access_for};
pub use self::mkdir::Mkdir;
pub use self::write::Write;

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
