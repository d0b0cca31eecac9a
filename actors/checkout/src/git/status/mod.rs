//! What differs between HEAD, the index and the working tree.

mod cache;
mod changes;
mod index;
mod position;
mod spellings;
mod staged;
mod watched;
mod working_files;

pub use cache::StatusCache;
pub use changes::{Changes, Unstaged};
