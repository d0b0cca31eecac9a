//! Committing one agent's lines from a checkout that others have changed too. All of it blocks.
//!
//! 1. Find the [`destination`], and work out the tree of the commit: [`Chosen::make`].
//! 2. Run git's hooks on that tree, in a copy unless the checkout is that tree already: [`Committer::run_hooks`].
//! 3. Make the commit, and move the branch if nobody else has: [`Committer::land`].
//!
//! Only the last step changes the repository, and none keeps anyone from writing for longer than it takes to hash files.

mod asking;
mod chosen;
mod committer;
mod destination;
mod hooks;
mod landing;
mod operation;
mod preview;
mod refusals;
mod request;
mod respelling;
mod store;
mod uncommitted;

pub use chosen::Chosen;
pub use committer::{Committer, Proposal};
pub use destination::{as_submodule, destination};
pub(crate) use hooks::HookSite;
pub use landing::{Landed, advance};
pub(crate) use operation::Operation;
pub(crate) use preview::patches;
pub use preview::{Preview, preview};
pub use request::{Purpose, Request};
