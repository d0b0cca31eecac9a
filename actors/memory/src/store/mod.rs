//! The storage: all SQL is in this folder, and no type of SQLite's leaves it.

mod audit;
mod connection;
mod entries;
mod listing;
mod maintenance;
mod migrations;
mod pool;
mod projects;
mod refresh;
mod rows;
mod search;
mod tasks;
mod transaction;

pub use audit::AuditFilter;
pub use listing::EntryFilter;
pub use maintenance::{import, rebuild};
pub use pool::Memory;
pub use transaction::Store;
