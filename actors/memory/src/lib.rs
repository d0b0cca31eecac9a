//! Lasting memory: projects, entries and tasks, in one SQLite file or PostgreSQL schema that many servers may share.
//!
//! [`Memory`] runs a function in a transaction, which that function sees as a [`Store`]. All SQL is below the store.
//! The rules are above it: [`entries`], [`tasks`] and [`tags`] make changes, and [`DefaultProject`] says which project
//! is meant when none is named. Each change commits with its audit row and with all that is derived from it.
//!
//! This crate decodes no arguments and encodes no replies. A list loads only as much as its [`Window`] has room for.

mod binding;
mod clones;
mod cycles;
mod derived;
pub mod entries;
mod query;
mod records;
pub mod search;
mod seen;
mod store;
pub mod tags;
pub mod tasks;
mod window;
mod words;

pub use binding::{DefaultProject, Repository, carry_bindings};
pub use query::Query;
pub use records::{
    AuditRow, Audited, Classifiable, Classification, CompactEntry, CompactTask, Decision, Entry, EntryStatus, Fact,
    Note, Priority, Project, ProjectStatus, Relation, Relationship, Section, Task, TaskStatus, shortest_number,
};
pub use seen::{Seen, Shown};
pub use store::{AuditFilter, Copied, EntryFilter, Memory, Store};
pub use window::{Cut, Page, Pagination, Slice, Window};
