//! opencode, through the plugin that `setup` writes.

use runtime::agent::Conversation;
use serde_json::json;
use tools::hooks::{ChangeKind, Outcome};

use crate::hooks::adapter::{Adapter, Moment, Verdict};

pub const ADAPTER: Adapter = Adapter {
    name: "opencode",
    project_variable: None,
    conversation: Conversation::Sole,
    moments: &[
        ("PreToolUse", Moment::BeforeTool, false),
        ("PostToolUse", Moment::AfterTool, true),
        ("SessionStart", Moment::BetweenTurns, false),
        ("Stop", Moment::BetweenTurns, false),
        ("SubagentStop", Moment::SubAgentEnd, false),
    ],
    own_tools: Some("better-mcp_"),
    sends_call_ids: false,
    entered_worktree: |_| None,
    action: |payload| match payload.tool_name.as_str() {
        "read" => payload.read("filePath", "offset"),
        // With no text to match, it writes the whole file.
        "edit" if payload.argument("oldString").is_some() => payload.change("filePath", ChangeKind::Edited),
        "edit" | "write" => payload.change("filePath", ChangeKind::Written),
        "apply_patch" => payload.patch("patchText"),
        "bash" => payload.command(&["workdir"]),
        _ => None,
    },
    outcome: |payload| Outcome::success(payload.tool_response.as_str()),
    answer: |_, verdict| match verdict {
        Verdict::Nothing => json!({}),
        Verdict::Notice(text) => json!({"notice": text}),
        Verdict::Refusal(reason) => json!({"refusal": reason}),
    },
};
