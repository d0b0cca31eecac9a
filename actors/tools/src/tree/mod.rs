//! The tools that list and search files, and the actor that keeps each checkout's file list and index.

mod actor;
mod common;
mod find;
mod list;
mod outline;
pub(crate) mod paging;
mod search;
mod sought;
mod start;
mod state;
mod summary;
mod view;

pub use actor::TreeActor;
pub use common::CommonActor;
pub use sought::Sought;
pub use summary::summary;
pub use view::{folder, if_watched, next_change, next_events, snapshot_of, watched};

use runtime::entry::Entry;

pub(crate) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<search::Search>(),
        Entry::of::<find::Find>(),
        Entry::of::<list::List>(),
        Entry::of::<outline::Tree>(),
        Entry::of::<state::TreeState>(),
    ]
}
