//! Linked worktrees: one server for all of them, and the tools that make, move and merge.

mod making;
mod merging;
mod moving;
mod rules;
mod sharing;
mod team;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Client, Sandbox};

/// A repository with `a.txt`, and this config committed unless it is null.
fn repository(config: Value) -> Sandbox {
    let sandbox = Sandbox::with_files(&[("a.txt", "one\ntwo\nthree\n")]);
    if !config.is_null() {
        sandbox.write("better-mcp.json", config.to_string());
    }
    sandbox.commit_all("First");
    sandbox
}

fn with_shell() -> Value {
    json!({"tools": {"fs": {}, "shell": {"allowRaw": true}}})
}

/// Has git make a worktree at this path from the checkout, on a branch that is called after it.
fn add_worktree(sandbox: &Sandbox, path: &str) -> PathBuf {
    sandbox.git(&["worktree", "add", "-q", path]);
    sandbox.path(path).canonicalize().unwrap()
}

/// A named agent on the shared server, started in this folder.
fn agent_in(sandbox: &Sandbox, folder: impl AsRef<std::path::Path>, name: &str) -> Client {
    let mut command = sandbox.command(&["run", "--workspace"]);
    Client::start(command.current_dir(sandbox.path(folder)).env("BETTER_MCP_AGENT", name))
}

/// Moves the agent to the branch's worktree, and returns the top of that.
#[track_caller]
fn enter(agent: &mut Client, branch: &str) -> PathBuf {
    agent.ok("git_worktree", json!({"branch": branch}))["path"].as_str().unwrap().into()
}

fn edit(path: impl serde::Serialize, old: &str, new: &str) -> Value {
    json!({"path": path, "edits": [{"oldText": old, "newText": new}]})
}

fn write(path: impl serde::Serialize, content: &str) -> Value {
    json!({"path": path, "content": content})
}
