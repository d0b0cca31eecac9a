//! `better-mcp hook`: tells the shared server what a client's own tools are doing, and gives the client its verdict.
//!
//! An adapter in `clients` turns the payload into an event, which goes to the server as a call of the `hook` tool.

mod adapter;
mod clients;
mod notes;
mod patch;
mod payload;
mod run;

pub use notes::last_arrival;
pub use run::{FURNISHING_SECONDS, answer};
