//! The real coding agents against a scripted model. The scenarios are in `tests/agents`.

use std::path::Path;

use super::{PATIENCE_VARIABLE, PATIENT};
use crate::support::{BINARY, Sandbox, succeed};

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

#[track_caller]
fn play(scenario: &str, client: &str) {
    let agents = format!("{REPOSITORY}/target/tools/agents/node_modules/.bin");
    assert!(Path::new(&agents).exists(), "tests/run installs the coding agents");
    let ours = Path::new(BINARY).parent().unwrap().display();
    let sandbox = Sandbox::new();
    let mut python = sandbox.program("python3");
    python.args(["-B", &format!("{REPOSITORY}/tests/agents/scenarios.py"), scenario, client]);
    python.env("PATH", format!("{ours}:{agents}:{}", std::env::var("PATH").unwrap()));
    succeed(python.env(PATIENCE_VARIABLE, PATIENT));
}

#[test]
fn claude_code() {
    play("built-in-tools", "claude-code");
}

#[test]
fn codex() {
    play("built-in-tools", "codex");
}

#[test]
fn gemini() {
    play("built-in-tools", "gemini");
}

#[test]
fn opencode() {
    play("built-in-tools", "opencode");
}

#[test]
fn sub_agents_of_claude_code() {
    play("sub-agents", "claude-code");
}

#[test]
fn sub_agents_of_codex() {
    play("sub-agents", "codex");
}

#[test]
fn sub_agents_of_opencode() {
    play("sub-agents", "opencode");
}

#[test]
fn two_threads_of_one_codex() {
    play("threads", "codex");
}

#[test]
fn worktrees_of_claude_code() {
    play("worktrees", "claude-code");
}
