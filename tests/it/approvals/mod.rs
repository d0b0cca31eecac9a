//! Gated calls in each `auth.mode`.

mod catalog;
mod confirm;
mod elicitation;
mod person;

use serde_json::{Value, json};

use crate::support::Sandbox;

/// A project with raw commands, under these `auth` settings.
fn project(auth: Value) -> Sandbox {
    let commands = json!({"deploy": "echo deployed >> log", "greet": "echo hello"});
    Sandbox::with_config(json!({"auth": auth, "tools": {"fs": {}, "shell": {"allowRaw": true, "commands": commands}}}))
}

/// The arguments of a `shell_raw` call that leaves a line in `log` each time it runs.
fn logs(word: &str) -> Value {
    json!({"command": format!("echo {word} >> log")})
}

fn log(sandbox: &Sandbox) -> String {
    std::fs::read_to_string(sandbox.path("log")).unwrap_or_default()
}

fn id_of(blocked: &Value) -> Value {
    json!({"confirmationId": blocked["confirmationId"].as_str().expect("a confirmationId")})
}

fn audit_path(sandbox: &Sandbox) -> std::path::PathBuf {
    sandbox.workspace_state().join("audit.log")
}

fn audit(sandbox: &Sandbox) -> Vec<Value> {
    std::fs::read_to_string(audit_path(sandbox)).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

fn decisions(sandbox: &Sandbox) -> Vec<Value> {
    audit(sandbox).iter().map(|line| line["decision"].clone()).collect()
}
