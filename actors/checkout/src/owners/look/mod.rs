//! One look: bringing the journal's picture of some files up to date.
//!
//! `replay` takes in the steps of file tools, and `examine` what else the disk shows. Both end in [`Look::advance`].

mod context;
mod examine;
mod held_lines;
mod moves;
mod portion;
mod renames;
mod replay;
mod survey;
mod waiting;

pub use context::{Look, Observer};
pub use held_lines::HeldLines;
pub use portion::{Part, Portion};
