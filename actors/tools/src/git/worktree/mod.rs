//! `git_worktree`.

mod entering;
mod listing;
mod moving;
mod removal;
mod tool;
mod worktrees;

pub use tool::GitWorktree;
