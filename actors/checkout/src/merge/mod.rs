//! Merging into a checkout that holds uncommitted work, with nothing stashed.
//!
//! 1. [`combine`] works the merge out among git's objects, where it can fail or be killed with no harm.
//! 2. [`follow`] moves a checkout to the result: first its files, each with its uncommitted lines, then its branch.
//!    Or [`leave_conflict`] puts the markers there, as `git merge` does.
//!
//! Functions block unless they return `Work` or are `async`.

mod combine;
mod conflict;
mod files;
mod follow;
mod note;
mod preview;
mod queue;
mod tip;

pub use combine::{Combined, Conflict, Parents, combine, has_post_merge_hook, run_post_merge_hook};
pub use conflict::leave_conflict;
pub use follow::{Destination, follow, rehearse};
pub use preview::preview;
pub use queue::LandingTurn;
pub use tip::Tip;
