//! The failures that both engines have.

use std::time::Duration;

use base::{Error, ErrorKind};

pub fn timed_out(timeout: Duration) -> Error {
    Error::failed(format!("The statement ran past its timeout of {timeout:?} and was cancelled"))
        .hint("Narrow it, or raise tools.db.timeout.")
}

pub fn all_connections_busy(pool_size: usize, timeout: Duration) -> Error {
    Error::new(ErrorKind::Busy, format!("All {pool_size} database connections stayed busy for {timeout:?}"))
        .hint("Retry, or raise tools.db.poolSize.")
}

pub fn several_statements() -> Error {
    Error::invalid("db_query takes one statement, and this is several").hint("Send each in a call of its own.")
}

/// An agent that believed in its `BEGIN` would count on a `ROLLBACK` that undoes nothing.
pub fn transaction_control() -> Error {
    Error::invalid("Each db_query call is a transaction of its own, so none can begin or end one")
        .hint("Nothing was run, and earlier calls are already committed.")
}

pub fn no_statement() -> Error {
    Error::invalid("`sql` holds no statement")
}

pub fn changes_memory() -> Error {
    Error::denied("The statement would change better-mcp's memory, so nothing was changed")
        .hint("Use the memory tools, which record each change in its audit log.")
}
