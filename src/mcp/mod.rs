//! MCP on rmcp: the session that answers requests, and the line transport under it.

mod elicitation;
pub mod lines;
pub mod message;
mod naming;
mod resources;
mod result;
pub mod roots;
mod session;
pub mod transport;

pub use naming::{Naming, Remembered, named_agent};
pub use session::{Session, server_config};
