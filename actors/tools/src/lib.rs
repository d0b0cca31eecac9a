//! Every tool of better-mcp, a folder for each toolset, and the actors that own their state.
//!
//! A tool is the type of its arguments. It turns a call into plain inputs for an engine, and what the engine returns
//! into a reply. [`start`] makes a server that has them all.

pub mod auth;
mod catalog;
mod children;
mod code;
mod copies;
mod db;
mod directories;
mod door;
mod fs;
mod git;
pub mod hooks;
pub mod memory;
mod mine;
mod overview;
mod plain;
pub mod plugins;
pub mod project;
mod repository;
pub mod shell;
mod short_list;
mod tree;
mod trust;

pub use catalog::{entries, start};
pub use fs::Forgotten;
pub use trust::waiting_for_trust;
