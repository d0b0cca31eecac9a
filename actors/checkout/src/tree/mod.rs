//! The files of a checkout: a watched list of them, and finding and searching in it.
//!
//! A [`Tracker`] keeps the list. Its `refresh` is the barrier: it returns a [`Snapshot`] that has every change made
//! before it was called, and that can say which paths changed since an earlier one. A snapshot holds [`Folder`]s, which
//! are immutable, so any number of calls read them at once.
//!
//! [`find`] and [`Search`] work on a folder, whether from a snapshot or from [`read_folder`]. An [`Indexer`] only
//! narrows which files a search reads.

mod changes;
mod find;
mod folder;
mod glob;
mod index;
mod location;
mod path_list;
mod reading;
pub(crate) mod regexes;
mod scan;
mod search;
mod snapshot;
mod survey;
mod targets;
mod tracker;
mod unlisted;
pub(crate) mod watcher;

pub use changes::ChangeKind;
pub use find::{QUICK_TO_FIND_IN, find};
pub use folder::{Folder, Node, Totals};
pub use glob::FileGlob;
pub use index::{IndexState, Indexer, OpenShards};
pub use location::Location;
pub(crate) use search::line_around;
pub use search::{Hit, PatternFlags, RecentPatterns, Search, Searched};
pub use snapshot::Snapshot;
pub use tracker::Tracker;
pub use unlisted::{Reach, read_folder};
