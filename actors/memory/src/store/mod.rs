//! The storage: all SQL is in this folder.
//!
//! `sqlite` and `postgres` each give a [`transaction::Transaction`]. Everything else is written once, in the SQL that
//! both speak, with SQLite's placeholders. On PostgreSQL each table has a column `rowid` and compares text by its
//! bytes, so that order is the same too. There a query costs a trip over the network, and `execute` none.

mod audit;
mod entries;
mod ids;
mod listing;
mod maintenance;
mod memory;
mod migrations;
mod postgres;
mod projects;
mod queue;
mod refresh;
mod rows;
mod search;
mod sqlite;
mod tasks;
mod transaction;
mod values;
mod waiting;

pub use audit::AuditFilter;
pub(crate) use audit::MissedChange;
pub use listing::EntryFilter;
pub use maintenance::Copied;
pub use memory::Memory;
pub use transaction::Store;
pub(crate) use waiting::Dependencies;
