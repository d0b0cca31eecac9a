//! `better-mcp hook`. This process stands for the client, except in `real_clients`.

mod checks;
mod faults;
mod identity;
mod overlap;
mod real_clients;
mod recording;
mod worktrees;

use std::io::Write;
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

use crate::support::{Client, Sandbox, merged};

/// A busy machine must not make a hook give up, unless that is what a test wants.
const PATIENCE_VARIABLE: &str = "BETTER_MCP_HOOK_MILLISECONDS";
const PATIENT: &str = "60000";
const BEFORE: &str = "one\ntwo\nthree\n";

/// Has the committed files `a`, `b` and `c`.
fn repository() -> Sandbox {
    let sandbox = Sandbox::with_files(&[("a", BEFORE), ("b", BEFORE), ("c", BEFORE)]);
    sandbox.commit_all("Start");
    sandbox
}

pub fn hook_command(sandbox: &Sandbox, client: &str) -> Command {
    let mut command = sandbox.command(&["hook", client]);
    command.env(PATIENCE_VARIABLE, PATIENT);
    command
}

pub fn feed(command: &mut Command, payload: impl std::fmt::Display) -> Output {
    let mut hook = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
    hook.wait_with_output().unwrap()
}

#[track_caller]
fn answer(command: &mut Command, payload: impl std::fmt::Display) -> Value {
    let output = feed(command, payload);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn edit_by(colleague: &mut Client, path: &str, old: &str, new: &str) {
    colleague.ok("fs_edit", json!({"path": path, "edits": [{"oldText": old, "newText": new}]}));
}

fn owners(client: &mut Client) -> Value {
    client.ok("git_status", json!({}))["owners"].take()
}

/// The hooks of one conversation or sub-agent, in the format that Claude Code and Codex share.
pub struct Hooks<'a> {
    sandbox: &'a Sandbox,
    client: &'static str,
    who: Value,
}

impl<'a> Hooks<'a> {
    fn of(sandbox: &'a Sandbox, client: &'static str, session: &str) -> Self {
        Self { sandbox, client, who: json!({"session_id": session, "cwd": sandbox.root}) }
    }

    pub fn claude(sandbox: &'a Sandbox) -> Self {
        Self::of(sandbox, "claude-code", "s1")
    }

    fn sub_agent(&self, id: &str) -> Self {
        Self { who: merged(self.who.clone(), json!({"agent_id": id})), ..*self }
    }

    fn payload(&self, event: &str, details: Value) -> Value {
        merged(merged(self.who.clone(), json!({"hook_event_name": event})), details)
    }

    /// The refusal or the notice, which is empty if there is neither.
    #[track_caller]
    pub fn send(&self, event: &str, details: Value) -> String {
        let answer = answer(&mut hook_command(self.sandbox, self.client), self.payload(event, details));
        let specific = &answer["hookSpecificOutput"];
        match (specific["permissionDecision"].as_str(), specific["additionalContext"].as_str()) {
            (Some(decision), _) => format!("{decision}: {}", specific["permissionDecisionReason"].as_str().unwrap()),
            (None, Some(notice)) => notice.into(),
            (None, None) => {
                assert_eq!(answer, json!({}));
                String::new()
            }
        }
    }

    #[track_caller]
    pub fn before(&self, call: &Value) -> String {
        self.send("PreToolUse", call.clone())
    }

    #[track_caller]
    fn after(&self, call: &Value, response: Value) -> String {
        self.send("PostToolUse", merged(call.clone(), json!({"tool_response": response})))
    }

    #[track_caller]
    fn refused(&self, call: &Value, cause: &str) {
        let refusal = self.before(call);
        assert!(refusal.starts_with("deny: ") && refusal.contains(cause), "expected {cause:?} in {refusal:?}");
    }

    /// A call that must pass, and leaves this content.
    #[track_caller]
    pub fn change(&self, tool: &str, path: &str, content: &str) {
        let call = on_file(tool, path);
        assert_eq!(self.before(&call), "");
        self.sandbox.write(path, content);
        self.after(&call, json!({}));
    }

    #[track_caller]
    fn read(&self, path: &str, content: &str) {
        self.after(&on_file("Read", path), json!({"file": {"content": content}}));
    }

    /// Runs a line that must pass, and returns the notice that follows it.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        assert_eq!(self.before(&bash(line)), "");
        let printed = crate::support::succeed(self.sandbox.program("sh").args(["-c", line]));
        self.after(&bash(line), if self.client == "codex" { json!(printed) } else { json!({"stdout": printed}) })
    }
}

fn on_file(tool: &str, path: &str) -> Value {
    json!({"tool_name": tool, "tool_use_id": format!("{tool} {path}"), "tool_input": {"file_path": path}})
}

pub fn bash(line: &str) -> Value {
    json!({"tool_name": "Bash", "tool_use_id": line, "tool_input": {"command": line}})
}
