//! The files of a checkout: the watched list of them, their ignore rules, and the tools that list and search them.

mod actor;
mod changes;
mod find;
mod folder;
mod glob;
mod ignored_folders;
mod index;
mod lazy_regex;
mod list;
mod location;
mod outline;
mod paging;
mod rules;
mod scan;
mod search;
mod stamp;
mod start;
mod state;
mod survey;
mod tracker;
mod view;
mod watcher;

pub use changes::{Change, ChangeKind};
pub use folder::{Folder, Kind, Node, Totals};
pub use ignored_folders::IgnoredFolders;
pub use index::IndexState;
pub use rules::is_ignored;
pub use tracker::Snapshot;
pub use view::{Reach, Summary, folder, next_change, read_folder, snapshot, summary, watched};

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
