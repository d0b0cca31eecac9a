//! Memory in one SQLite file, which any number of processes may share. No type of SQLite's leaves this folder.

mod file;
mod pool;
mod snapshot;
mod transaction;

pub use pool::Pool;
pub use snapshot::{Snapshot, Table, tables};
