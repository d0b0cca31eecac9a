//! Gemini CLI. Its calls have no id, and its sub-agents look like their parent.

use runtime::agent::Conversation;
use serde_json::json;
use tools::hooks::{ChangeKind, Outcome};

use crate::hooks::adapter::{Adapter, Moment, Verdict};
use crate::hooks::payload::Payload;

/// It cuts longer results after the hook has seen them.
const MOST_READ_BYTES: usize = 65_536;
const MOST_OUTPUT_BYTES: usize = 40_000;

pub const ADAPTER: Adapter = Adapter {
    name: "gemini",
    project_variable: None,
    conversation: Conversation::Sole,
    moments: &[
        ("BeforeTool", Moment::BeforeTool, false),
        ("AfterTool", Moment::AfterTool, true),
        ("SessionStart", Moment::BetweenTurns, true),
        ("BeforeAgent", Moment::BetweenTurns, true),
        ("AfterAgent", Moment::BetweenTurns, false),
    ],
    own_tools: None,
    sends_call_ids: false,
    entered_worktree: |_| None,
    action: |payload| match payload.tool_name.as_str() {
        "read_file" => payload.read("file_path", "start_line"),
        "replace" => payload.change("file_path", ChangeKind::Edited),
        "write_file" => payload.change("file_path", ChangeKind::Written),
        "run_shell_command" => payload.command(&["dir_path"]),
        _ => None,
    },
    outcome,
    answer: |payload, verdict| match verdict {
        Verdict::Refusal(reason) => json!({"decision": "deny", "reason": reason}),
        other => super::claude_code::answer(payload, other),
    },
};

fn outcome(Payload { tool_name, tool_response: response, .. }: &Payload) -> Outcome {
    let text = response["llmContent"].as_str();
    let shown = match tool_name.as_str() {
        "read_file" => text.filter(|text| text.len() <= MOST_READ_BYTES),
        _ => text.filter(|text| text.len() <= MOST_OUTPUT_BYTES).and_then(|text| Some(text.split_once("Output: ")?.1)),
    };
    if response["error"].is_null() { Outcome::success(shown) } else { Outcome::failure(shown) }
}
