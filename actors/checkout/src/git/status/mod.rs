//! What differs between HEAD, the index and the working tree.

mod cache;
mod changes;
mod index;
mod spellings;

pub use cache::StatusCache;
pub use changes::{Changes, Unstaged};
