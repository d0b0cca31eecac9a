//! A statement to run, and its limits.

use std::sync::Arc;
use std::time::Duration;

use base::Error;
use serde_json::Value;

use crate::rows::Rows;

#[derive(Clone)]
pub struct Statement {
    pub sql: String,
    pub params: Arc<Vec<Value>>,
    /// Whether a write may follow the read. If so, a change that the read rolled back must not pass for a result.
    pub may_write: bool,
    /// Whether a person sees a write before it runs, and so should not be asked about one that cannot parse.
    pub needs_approval: bool,
    pub limits: Limits,
}

#[derive(Clone, Copy)]
pub struct Limits {
    /// For getting a connection, and again for the statement.
    pub timeout: Duration,
    pub max_rows: usize,
    /// For the columns and rows together, as JSON.
    pub max_chars: usize,
}

/// What came of running a statement where it can change nothing.
pub enum Reading {
    Rows(Rows),
    /// It needs more than a read may do; the error says what.
    Writes(Error),
}

impl Limits {
    pub(crate) fn empty_rows(self) -> Rows {
        Rows::new(self.max_rows, self.max_chars)
    }
}
