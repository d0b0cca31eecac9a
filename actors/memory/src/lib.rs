//! Lasting memory: projects, entries and tasks, in one SQLite file that any number of processes may share.
//!
//! [`Memory`] runs a function in a transaction, which that function sees as a [`Store`]. All SQL is below the store.
//! The rules are above it: [`entries`], [`tasks`] and [`tags`] make changes, and [`DefaultProject`] says which project
//! is meant when none is named. Each change commits with its audit row and with all that is derived from it.
//!
//! This crate decodes no arguments and encodes no replies. A list loads only as much as its [`Window`] has room for.

mod binding;
mod derived;
pub mod entries;
mod query;
mod records;
mod store;
pub mod tags;
pub mod tasks;
mod window;
mod words;

pub use binding::{DefaultProject, Repository};
pub use query::Query;
pub use records::{
    AuditRow, Audited, Classifiable, Classification, CompactEntry, CompactTask, Decision, Entry, EntryStatus, Fact,
    Priority, Project, ProjectStatus, Relation, Relationship, Section, Task, TaskStatus, shortest_number,
};
pub use store::{AuditFilter, EntryFilter, Memory, Store, import, rebuild};
pub use window::{Cut, Page, Pagination, Slice, Window};
