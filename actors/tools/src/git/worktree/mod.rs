//! `git_worktree`.

mod entering;
mod listing;
mod moving;
mod removal;
mod survey;
mod tool;

pub use tool::GitWorktree;
