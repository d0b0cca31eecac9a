//! The little that every layer needs to know of git: where a repository is, and what its HEAD holds.

mod head;
mod locate;

pub use head::{HeadReader, Heads};
pub use locate::{GitDirs, has_repository, is_linked_worktree, main_checkout_of, top_above, top_of};
