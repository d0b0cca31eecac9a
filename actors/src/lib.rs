//! The tools of better-mcp and the actors that own their state.
//!
//! Every front end makes a [`Server`] and calls [`Server::call`]; see `docs/architecture.md`.

pub mod agent;
mod arguments;
pub mod auth;
pub mod call;
pub mod catalog;
mod cores;
pub mod db;
pub mod directories;
pub mod durable;
pub mod entry;
pub mod error;
pub mod fair_queue;
pub mod folder_watch;
pub mod fs;
pub mod git;
pub mod home;
pub mod locations;
pub mod marker;
pub mod memory;
pub mod metrics;
pub mod overview;
mod picture;
pub mod plugins;
pub mod project;
pub mod reload;
pub mod reply;
mod rivals;
pub mod schema;
pub mod secrets;
pub mod send_order;
pub mod server;
pub mod settings;
pub mod shell;
mod spelling;
mod sqlite_file;
mod stamps;
pub mod supervisor;
pub mod tool;
pub mod tree;
pub mod trust;
pub mod umask;
pub mod work;

pub use call::Call;
pub use error::{Error, ErrorKind, Result};
pub use server::Server;

/// The product's version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
