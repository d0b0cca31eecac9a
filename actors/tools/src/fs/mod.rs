//! The tools that read and change files and leases, one to a file.

mod actor;
mod bookmark;
pub mod change;
mod changes;
mod delete;
mod edit;
mod following;
mod forget;
mod info;
mod lease;
mod message;
mod mkdir;
mod overlap;
mod oversight;
mod owners;
pub mod read;
mod recording;
mod rename;
mod replace;
mod resting;
mod undo;
mod work;
mod write;

use runtime::entry::Entry;

pub use self::actor::{FsActor, access_for, follow_from_first_agent};
pub use self::forget::Forgotten;
pub use self::mkdir::Mkdir;
pub use self::overlap::notice_overlaps;
pub use self::recording::{RunningCommand, begin_command, record, record_with_files};
pub use self::write::Write;

pub(crate) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<read::Read>(),
        change::entry::<write::Write>(),
        change::entry::<edit::Edit>(),
        Entry::of::<replace::Replace>(),
        Entry::of::<info::Info>(),
        change::entry::<mkdir::Mkdir>(),
        change::entry::<rename::Move>(),
        change::entry::<delete::Delete>(),
        change::entry::<undo::Undo>(),
        Entry::of::<lease::TakeLease>(),
        Entry::of::<changes::Changes>(),
        Entry::of::<message::Message>(),
        Entry::of::<forget::Forget>(),
        Entry::of::<oversight::ListLeases>(),
        Entry::of::<oversight::BreakLease>(),
        Entry::of::<owners::ListOwners>(),
        Entry::of::<oversight::ListChanges>(),
        Entry::of::<oversight::ShowChange>(),
        Entry::of::<oversight::UndoChange>(),
        Entry::of::<work::ListWork>(),
        Entry::of::<work::ShowWork>(),
        Entry::of::<work::TakeBackWork>(),
    ]
}
