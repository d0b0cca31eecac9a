//! Patches between commits, the index and the working tree.

mod comparison;
mod patch;
mod patches;
mod plain;
mod printed;

pub use comparison::{Comparison, State};
pub use patch::FilePatch;
pub use patches::has_untracked;
pub use plain::QUICK_TO_DIFF;
