//! Cursor. This follows published descriptions of its hooks, and has not been run against it.

use runtime::agent::Conversation;
use serde_json::{Value, json};
use tools::hooks::{ChangeKind, Outcome, Shown};

use crate::hooks::adapter::{Adapter, Moment, Verdict};
use crate::hooks::payload::Payload;

pub const ADAPTER: Adapter = Adapter {
    name: "cursor",
    project_variable: Some("CURSOR_PROJECT_DIR"),
    conversation: Conversation::Thread,
    moments: &[
        ("preToolUse", Moment::BeforeTool, false),
        ("postToolUse", Moment::AfterTool, true),
        ("postToolUseFailure", Moment::AfterFailure, false),
        ("sessionStart", Moment::BetweenTurns, true),
        ("stop", Moment::BetweenTurns, false),
    ],
    // It does not say whose tool it is.
    own_tools: Some("MCP:"),
    sends_call_ids: false,
    entered_worktree: |_| None,
    action: |payload| {
        let path = if payload.argument("file_path").is_some() { "file_path" } else { "path" };
        match payload.tool_name.as_str() {
            "Read" => payload.read(path, "offset"),
            "StrReplace" | "Edit" => payload.change(path, ChangeKind::Edited),
            "Write" => payload.change(path, ChangeKind::Written),
            "Delete" => payload.change(path, ChangeKind::Deleted),
            "Shell" => payload.command(&["working_directory", "cwd"]),
            _ => None,
        }
    },
    outcome,
    answer: |_, verdict| match verdict {
        Verdict::Nothing => json!({}),
        Verdict::Notice(text) => json!({"additional_context": text}),
        Verdict::Refusal(reason) => json!({"permission": "deny", "agent_message": reason, "user_message": reason}),
    },
};

fn outcome(Payload { tool_name, tool_input, tool_response, .. }: &Payload) -> Outcome {
    if tool_name == "Read" && tool_input["offset"].is_null() && tool_input["limit"].is_null() {
        return Outcome { failed: false, shown: Shown::WholeFile };
    }
    // The result is JSON inside a string.
    let result: Value = tool_response.as_str().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
    Outcome::success(["stdout", "output", "content"].iter().find_map(|key| result[key].as_str()))
}
