//! The one way in which tools change files.
//!
//! An [`Operation`] first works out a [`Draft`]: its steps and their contents, with nothing changed yet.
//! `Access::change` does that under the write lock, checks the draft against leases, records it in the journal, and
//! only then applies it.

mod apply;
mod built_in;
mod carry;
mod change;
mod delete;
mod draft;
mod edit;
mod everywhere;
mod held_diff;
mod leases;
mod lock;
mod overlapping;
mod paused;
mod preview;
mod rename;
mod replace;
mod restore;
mod splice;
mod substitution;
mod take_back;
mod undo;
mod unseen;

pub use built_in::Expected;
pub use carry::{Carried, Collisions, carry, carry_files};
pub use change::Operation;
pub use draft::{Collision, Draft};
pub use everywhere::MOST_REPLACED_FILES;
pub use held_diff::HeldDiff;
pub use lock::{Need, sweep};
pub(crate) use paused::PausedWrites;
pub use replace::NewText;
pub use splice::Replacement;
pub use substitution::Substitution;
pub use take_back::TakeBack;
