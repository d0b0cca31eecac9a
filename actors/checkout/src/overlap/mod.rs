//! Conflicts between worktrees, seen before anyone merges.
//!
//! Two worktrees *overlap* in a file where both have changed the same or neighbouring lines of their merge base's
//! version, and not in the same way. The working files count, so it does not matter what is committed. Git's merge
//! would stop at those lines.
//!
//! [`Overlaps`] checks an edit, and [`conflicts`] compares whole worktrees. Both only read, and take no lock.

mod alterations;
mod check;
mod comparison;
mod merge_bases;
mod peers;
mod table;

pub use check::{EditedFile, OtherSide, Overlap, Overlaps};
pub use table::{Conflict, conflicts};
