//! Claude Code.

use std::path::PathBuf;

use base::home::resolve_existing;
use base::repository::Linked;
use runtime::agent::Conversation;
use serde_json::{Value, json};
use tools::hooks::{ChangeKind, Outcome, Shown};

use crate::hooks::adapter::{Adapter, Moment, Verdict};
use crate::hooks::payload::Payload;

pub const ADAPTER: Adapter = Adapter {
    name: "claude-code",
    project_variable: Some("CLAUDE_PROJECT_DIR"),
    conversation: Conversation::Sole,
    moments: &[
        ("PreToolUse", Moment::BeforeTool, true),
        ("PostToolUse", Moment::AfterTool, true),
        ("PostToolUseFailure", Moment::AfterFailure, true),
        ("SessionStart", Moment::BetweenTurns, true),
        ("UserPromptSubmit", Moment::BetweenTurns, true),
        ("Stop", Moment::BetweenTurns, false),
        ("SubagentStart", Moment::BetweenTurns, true),
        ("SubagentStop", Moment::SubAgentEnd, false),
    ],
    own_tools: Some("mcp__better-mcp__"),
    sends_call_ids: true,
    entered_worktree,
    action: |payload| match payload.tool_name.as_str() {
        "Read" => payload.read("file_path", "offset"),
        "Edit" | "MultiEdit" => payload.change("file_path", ChangeKind::Edited),
        "NotebookEdit" => payload.change("notebook_path", ChangeKind::Edited),
        "Write" => payload.change("file_path", ChangeKind::Written),
        "Bash" => payload.command(&[]),
        _ => None,
    },
    outcome,
    answer,
};

/// Claude Code is left to make them, since it neither checks nor removes one that a `WorktreeCreate` hook has made.
fn entered_worktree(payload: &Payload) -> Option<PathBuf> {
    let event = (payload.hook_event_name.as_str(), payload.tool_name.as_str());
    let is_start = matches!(event, ("SessionStart" | "SubagentStart", _) | ("PostToolUse", "EnterWorktree"));
    let Linked { top, main } = Linked::around(&resolve_existing(payload.cwd.as_deref().filter(|_| is_start)?))?;
    top.starts_with(main.join(".claude/worktrees")).then_some(top)
}

fn outcome(Payload { tool_response: response, .. }: &Payload) -> Outcome {
    if matches!(response["type"].as_str(), Some("image" | "notebook" | "pdf")) {
        return Outcome { failed: false, shown: Shown::WholeFile };
    }
    // Of output that is saved to a file, the model gets only a few lines.
    let output = response["stdout"].as_str().filter(|_| response["persistedOutputPath"].is_null());
    Outcome::success(response["file"]["content"].as_str().or(output))
}

pub fn answer(payload: &Payload, verdict: Verdict) -> Value {
    let mut specific = match verdict {
        Verdict::Nothing => return json!({}),
        Verdict::Notice(text) => json!({"additionalContext": text}),
        Verdict::Refusal(reason) => json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
    };
    specific["hookEventName"] = payload.hook_event_name.as_str().into();
    json!({"hookSpecificOutput": specific})
}
