//! The tests that run on both stores: this file is both `memory::sqlite` and `memory::postgres`.

#[path = "claims.rs"]
mod claims;
#[path = "derived.rs"]
mod derived;
#[path = "kills.rs"]
mod kills;
#[path = "rest.rs"]
mod rest;
#[path = "search.rs"]
mod search;
#[path = "tools.rs"]
mod tools;
#[path = "views.rs"]
mod views;

use super::*;

/// A sandbox whose servers keep memory in this suite's store.
fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::new();
    if module_path!().ends_with("postgres") {
        sandbox.environment.push((URL_VARIABLE, new_memory_url()));
    }
    sandbox
}

fn sandbox_with_config(config: Value) -> Sandbox {
    let sandbox = sandbox();
    sandbox.write("better-mcp.json", config.to_string());
    sandbox
}
