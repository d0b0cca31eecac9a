//! Memory in one schema of a PostgreSQL database, which servers on several machines may share.
//!
//! Nothing is set, prepared or locked outside a transaction, so PgBouncer may move a connection between two.

mod connection;
mod pool;
mod statement;

pub use pool::Pool;
