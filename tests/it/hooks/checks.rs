//! What a hook refuses, and what it lets pass.

use serde_json::json;

use super::{BEFORE, Hooks, answer, bash, edit_by, hook_command, on_file, repository};
use crate::support::{Sandbox, assert_contains};

#[test]
fn a_lease_binds_each_clients_edit_and_is_told_in_its_format() {
    let sandbox = repository();
    let mut bob = sandbox.agent("bob");
    bob.ok("workspace_lease", json!({"paths": ["a"]}));
    let patch = "*** Begin Patch\n*** Update File: b\n*** Move to: a\n*** End Patch";
    let claude_reason = "/hookSpecificOutput/permissionDecisionReason";
    for (client, event, tool, input, reason) in [
        ("claude-code", "PreToolUse", "NotebookEdit", json!({"notebook_path": sandbox.path("a")}), claude_reason),
        ("codex", "PreToolUse", "apply_patch", json!({"command": patch}), claude_reason),
        ("gemini", "BeforeTool", "replace", json!({"file_path": "./a"}), "/reason"),
        ("opencode", "PreToolUse", "apply_patch", json!({"patchText": patch}), "/refusal"),
        ("cursor", "preToolUse", "Delete", json!({"file_path": "a"}), "/agent_message"),
        ("cursor", "preToolUse", "Shell", json!({"command": "rm -r a", "cwd": ""}), "/agent_message"),
    ] {
        let payload = json!({"hook_event_name": event, "session_id": "s", "tool_name": tool, "tool_input": input});
        let answer = answer(&mut hook_command(&sandbox, client), payload);
        assert_contains(answer.pointer(reason).and_then(|reason| reason.as_str()).unwrap_or_default(), "`bob`");
    }
}

#[test]
fn a_write_needs_a_read_of_what_it_destroys_and_an_edit_needs_none() {
    let sandbox = repository();
    let (claude, mut bob) = (Hooks::claude(&sandbox), sandbox.agent("bob"));
    edit_by(&mut bob, "a", "three", "3");
    claude.change("Write", "c", "nobody's work was here\n");
    claude.refused(&on_file("Write", "a"), "agent `bob`");
    claude.change("Edit", "a", "1\ntwo\n3\n");
    claude.read("a", "1\ntw… cut");
    claude.refused(&on_file("Write", "a"), "lines 2-3 were never read");
    claude.read("a", "1\ntwo\n3\n");
    claude.change("Edit", "a", "1\n2\n3\n");
    claude.change("Write", "a", "mine\n");
    sandbox.write("a", "mine\nby a person\n");
    claude.refused(&on_file("Write", "a"), "+by a person");
}

#[test]
fn what_a_command_has_shown_counts_as_seen_unless_the_client_has_cut_it() {
    let sandbox = repository();
    edit_by(&mut sandbox.agent("bob"), "a", "two", "by bob");
    let claude = Hooks::claude(&sandbox);
    claude.after(&bash("cat a"), json!({"stdout": sandbox.read("a"), "persistedOutputPath": "/saved"}));
    claude.refused(&on_file("Write", "a"), "agent `bob`");

    let codex = Hooks::of(&sandbox, "codex", "t1");
    let add = json!({"tool_name": "apply_patch", "tool_input": {"command": "*** Add File: a\n+mine"}});
    codex.refused(&add, "agent `bob`");
    codex.run("cat a");
    assert_eq!(codex.before(&add), "");
}

#[test]
fn the_guard_goes_by_the_commands_folder_and_by_whose_work_is_there() {
    let sandbox = repository();
    sandbox.write("docs/d", BEFORE);
    sandbox.commit_all("More");
    edit_by(&mut sandbox.agent("bob"), "a", "two", "by bob");
    let mut claude = Hooks::claude(&sandbox);
    claude.refused(&bash("git stash"), "`bob`");
    claude.refused(&bash("git checkout ."), "`bob`");
    claude.run("echo git stash");
    claude.who["cwd"] = json!(sandbox.path("docs"));
    assert_eq!(claude.before(&bash("git checkout .")), "");
}

#[test]
fn settings_that_confine_our_tools_neither_confine_nor_hide_a_clients_own() {
    let config = json!({"tools": {"fs": {"allowedPaths": ["src"]}}, "auth": {"mode": "interactive"}});
    let sandbox = Sandbox::with_config(config);
    sandbox.write("src/a", BEFORE);
    sandbox.commit_all("Start");
    let claude = Hooks::claude(&sandbox);
    for path in ["notes", ".env", "../elsewhere"] {
        claude.change("Write", path, "KEY=value\n");
    }
    Hooks::of(&sandbox, "claude-code", "s1").sub_agent("other").refused(&on_file("Write", "notes"), "`claude-code`");
}

#[test]
fn a_message_rides_on_the_next_hook_answer_once() {
    let sandbox = repository();
    let (claude, mut bob) = (Hooks::claude(&sandbox), sandbox.agent("bob"));
    assert_eq!(claude.run("true"), "");
    let sent = bob.ok("workspace_message", json!({"to": "claude-code", "text": "Leave `a` to me"}));
    assert_eq!(sent["sent"][0]["active"], true);
    assert_contains(&claude.after(&on_file("Read", "a"), json!({})), "> Leave `a` to me");
    assert_eq!(claude.run("true"), "");
}
