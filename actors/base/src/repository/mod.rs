//! The little that every layer needs to know of git: where a repository is, its worktrees, and what its HEAD holds.

mod head;
mod locate;
mod worktrees;

pub use head::{HeadReader, Heads};
pub use locate::{GitDirs, has_repository, is_linked_worktree, is_worktree_of, main_checkout_of, top_above, top_of};
pub(crate) use worktrees::listing_git_dir;
pub use worktrees::{
    Linked, Worktree, common_dir, leading_worktree, main_checkout, note_main_checkout, transposed, vanishing_worktrees,
    worktrees,
};
