//! Drives the real binary as a client does. Run with `tests/run`.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "tests stand outside the server")]

mod approvals;
mod code;
mod config;
mod copies;
mod dashboard;
mod db;
mod directories;
mod faults;
mod files;
mod git;
mod guard;
mod hooks;
mod layers;
mod memory;
mod overlap;
mod owners;
mod plugins;
mod released;
mod sdk;
mod secrets;
mod server;
mod shell;
mod support;
mod tree;
mod worktrees;
