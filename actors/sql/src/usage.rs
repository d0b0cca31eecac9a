//! The state of a database and its connections.

use std::time::SystemTime;

pub struct Usage {
    pub kind: &'static str,
    /// Host, port and database, or the file; never the password.
    pub address: String,
    pub in_use: usize,
    pub idle: usize,
}

/// How the last attempt to use a database went.
#[derive(Clone)]
pub struct Health {
    pub at: SystemTime,
    pub failure: Option<String>,
}
