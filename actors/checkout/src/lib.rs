//! One working tree, as many agents share it.
//!
//! - [`door`] turns a caller's path into a [`door::Place`], which is the only way to its content.
//! - [`journal`] knows who changed what, who has seen what, and who holds which lease.
//! - [`owners`] records what commands and editors change, and follows who owns each uncommitted line.
//! - [`read`] shows a file, and [`mod@write`] is the one way to change one. Both work through an [`Access`].
//! - [`guard`] stops a command line that would hit someone else's work.
//! - [`overlap`] finds the lines that two worktrees have both changed.
//! - [`tree`] keeps a watched list of the files, and finds and searches in it.
//! - [`symbols`] parses code: definitions, uses, and whether an edit broke a file.
//! - [`git`] reads the repositories, [`commit`] commits to them, and [`merge`] merges their branches.
//! - [`copies`] makes folders in which commands and hooks run on another tree, and worktrees.
//!   [`branches`] says where a new one goes and starts.
//!
//! This crate knows no call, tool or actor. It is given an author, settings and a cancel token, and whoever makes one
//! of its values keeps it. Its functions block, unless they return `Work` or are `async`.

pub mod abandoned;
mod access;
pub mod branches;
pub mod commit;
pub mod copies;
mod disk;
mod disk_budget;
pub mod door;
pub mod git;
pub mod guard;
pub mod journal;
mod lock_file;
pub mod merge;
pub mod naming;
mod node;
mod notebook;
pub mod overlap;
pub mod owners;
pub mod read;
mod recording;
mod rename_plan;
pub mod symbols;
mod temporary;
pub mod tree;
pub mod write;

pub use access::Access;
pub use node::{Node, Step};
