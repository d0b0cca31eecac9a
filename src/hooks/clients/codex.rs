//! Codex. It has no tool that reads, and its calls of our tools say by themselves who makes them.

use runtime::agent::Conversation;
use tools::hooks::Outcome;

use crate::hooks::adapter::{Adapter, Moment};

pub const ADAPTER: Adapter = Adapter {
    name: "codex",
    project_variable: None,
    conversation: Conversation::Thread,
    moments: &[
        ("PreToolUse", Moment::BeforeTool, true),
        ("PostToolUse", Moment::AfterTool, true),
        ("SessionStart", Moment::BetweenTurns, true),
        ("UserPromptSubmit", Moment::BetweenTurns, true),
        ("Stop", Moment::BetweenTurns, false),
        ("SubagentStop", Moment::SubAgentEnd, false),
        ("SessionEnd", Moment::ThreadEnd, false),
    ],
    own_tools: None,
    sends_call_ids: true,
    entered_worktree: |_| None,
    action: |payload| match payload.tool_name.as_str() {
        "apply_patch" => payload.patch("command"),
        "Bash" => payload.command(&[]),
        _ => None,
    },
    outcome: |payload| Outcome::success(payload.tool_response.as_str()),
    answer: super::claude_code::answer,
};
