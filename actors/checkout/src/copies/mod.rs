//! Copies of a checkout, in which commands and hooks run on a tree that the checkout itself is not.
//!
//! A copy is a folder with three parts:
//!
//! - the files of a given tree (`tracked`);
//! - a git directory of its own, which borrows the repository's objects (`git_dir`);
//! - its *furnishings*: the checkout's ignored files, such as `node_modules` and `.env` (`furnishings`).
//!
//! Wherever one of these names the checkout, it names the copy instead (`relocation`).
//!
//! Copies wait in a pool under the server's home (`pool`). [`Copies`] lends one out, and brings it up to date by what
//! has changed in it and in the checkout since its last use (`changes`). What a server knows of a copy is only a cache:
//! without it, everything is compared. A new worktree is a copy that is moved out of the pool (`worktree`).

mod cargo;
mod changes;
mod clean_up;
mod contents;
mod copy;
mod environment;
mod existing;
mod files;
mod furnishings;
mod git_dir;
mod ignored;
mod inventory;
mod lock_files;
mod mirror;
mod pool;
mod relocation;
mod removal;
mod role;
mod siblings;
mod site;
mod tracked;
mod worktree;

pub use clean_up::remove_copies;
pub use copy::{Copies, Copy};
pub use environment::lead_into_worktree;
pub use existing::is_furnished;
pub use lock_files::tell_of_installs;
pub use relocation::Relocation;
pub use removal::remove_worktree;
pub use site::Wanted;
