//! Git's index file, as `gitformat-index` describes it.
//!
//! Entries stay in the bytes in which git stores them, so that two indexes compare at the speed of memory and a new one
//! is mostly a copy of the old. Libraries decode every entry, which alone takes longer than a status may.

mod cache_tree;
mod entry;
mod file;
mod lock;
mod locked;
mod reader;
mod rewrite;
pub mod through_git;

pub use entry::Entry;
pub use file::IndexFile;
pub use locked::{IndexChange, LockedIndex};
