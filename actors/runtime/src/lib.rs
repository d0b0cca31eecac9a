//! How a call gets from a connection to a tool and back. This crate knows no tool.
//!
//! A front end starts a [`Server`] with a [`catalog::Catalog`] of tools, and passes it each [`call::Request`].
//! [`Server::call`] works out the agent, the worktree and the project, admits the call, lets it pass the approval gate, and hands a
//! [`Call`] to the [`tool::Tool`]. The tool decides inside the actor that owns its state (an [`owner::Owner`]), and
//! returns the slow part as work to be done outside it. A panic fails that one call, and the actor is started anew.
//!
//! The crate does not speak MCP or HTTP, and reads no config: the binary does both.

pub mod agent;
pub mod approval;
mod arguments;
mod arrival;
mod audit;
pub mod call;
pub mod catalog;
pub mod confirmation;
mod cores;
pub mod course;
pub mod entry;
pub mod fair_queue;
pub mod gate;
pub mod marker;
pub mod metrics;
pub mod owner;
pub mod reload;
pub mod reply;
mod rivals;
mod routing;
pub mod schema;
mod served;
mod server;
pub mod state;
pub mod supervisor;
pub mod tool;
pub mod whereabouts;
mod worktrees;

pub use call::Call;
pub use server::Server;
pub use state::ServerState;
