//! Following the owners of a file's lines through one change. Nothing here touches the disk.
//!
//! A file is measured against its *base*, which is what HEAD has at its path. Each line that the base lacks has owners,
//! and so has each line of the base that the file lacks. [`follow`] works out the new owners from the old, and which
//! lines the change has taken away from whom.

mod absent;
mod alignment;
mod departures;
mod follow;
mod imports;
mod kinship;
mod maker;
mod marks;
mod passage;
mod shape;
mod share;
mod state;
mod succession;
#[cfg(test)]
mod tests;
mod window;

pub use absent::{are_in, those_in};
pub use follow::{Followed, owners_of_changed};
pub use maker::{Maker, Means};
pub use passage::Passage;
pub use share::{Fate, Share, Tangle, share};
pub use state::State;
pub use window::follow;
