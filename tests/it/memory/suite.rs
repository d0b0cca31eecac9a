//! The tests that run on both stores: this file is both `memory::sqlite` and `memory::postgres`.

#[path = "claims.rs"]
mod claims;
#[path = "derived.rs"]
mod derived;
#[path = "kills.rs"]
mod kills;
#[path = "person.rs"]
mod person;
#[path = "questions.rs"]
mod questions;
#[path = "rest.rs"]
mod rest;
#[path = "search.rs"]
mod search;
#[path = "short_ids.rs"]
mod short_ids;
#[path = "tools.rs"]
mod tools;
#[path = "unseen.rs"]
mod unseen;
#[path = "views.rs"]
mod views;
#[path = "waiting.rs"]
mod waiting;

use super::*;

/// A sandbox whose servers keep memory in this suite's store.
fn sandbox() -> Sandbox {
    if module_path!().ends_with("postgres") { on_postgres(&new_memory_url()) } else { Sandbox::new() }
}

fn sandbox_with_config(config: Value) -> Sandbox {
    let sandbox = sandbox();
    sandbox.write("better-mcp.json", config.to_string());
    sandbox
}
