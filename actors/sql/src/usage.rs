//! The state of a database's connections.

pub struct Usage {
    pub kind: &'static str,
    /// Host, port and database, or the file; never the password.
    pub address: String,
    pub in_use: usize,
    pub idle: usize,
    pub connected: bool,
}
