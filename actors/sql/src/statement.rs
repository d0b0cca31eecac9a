//! A statement to run, and what came of trying it as a read.

use std::sync::Arc;

use base::Error;
use serde_json::Value;

use crate::rows::{Limits, Rows};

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

/// What came of running a statement where it can change nothing.
pub enum Reading {
    Rows(Rows),
    /// It needs more than a read may do; the error says what.
    Writes(Error),
}
