//! Every tool that changes something is gated, or is one of the few known exceptions.

use base::toolset::Toolset;
use runtime::agent::Audience;
use runtime::tool::Effect;
use serde_json::{Value, json};

use super::elicitation::{answer, eliciting, question};
use crate::support::Sandbox;

/// The tools, besides memory's, that change something and need no approval.
const UNGATED: [&str; 7] = [
    "hook",
    "workspace_lease",
    "workspace_message",
    "shell_bg_stop",
    "workspace_set_project",
    "auth_confirm",
    "auth_reject",
];

/// A call of the tool that would change something.
fn change(tool: &str) -> Value {
    match tool {
        "fs_write" | "write_file" => json!({"path": "new.txt", "content": "x"}),
        "fs_edit" => json!({"path": "a.txt", "edits": [{"oldText": "two", "newText": "three"}]}),
        "fs_replace" => json!({"pattern": "two", "replacement": "three"}),
        "fs_mkdir" | "create_directory" => json!({"path": "folder"}),
        "fs_move" => json!({"from": "a.txt", "to": "b.txt"}),
        "fs_delete" | "fs_undo" => json!({"path": "a.txt"}),
        "git_commit" => json!({"message": "Change", "paths": ["a.txt"]}),
        "git_merge" => json!({"from": "main"}),
        "git_worktree" => json!({"branch": "side"}),
        "shell_run" | "shell_bg_start" => json!({"command": "deploy"}),
        "shell_raw" => json!({"command": "touch ran"}),
        "db_query" => json!({"sql": "CREATE TABLE t (a)"}),
        other => panic!("{other} is gated: give this test a call of it"),
    }
}

#[test]
fn only_the_exceptions_change_anything_ungated() {
    for entry in tools::entries().into_iter().filter(|entry| entry.worst_effect == Effect::Ungated) {
        let excepted = entry.toolset == Toolset::Memory || UNGATED.contains(&&*entry.name);
        assert!(excepted || entry.audience == Audience::Person, "{} changes something without a gate", entry.name);
    }
}

#[test]
fn every_gated_tool_is_blocked_in_every_gating_mode() {
    for mode in ["confirm", "token", "interactive"] {
        let shell = json!({"allowRaw": true, "commands": {"deploy": "touch ran"}});
        let tools = json!({"fs": {}, "shell": shell, "db": {"url": "sqlite:app.db", "readOnly": false}});
        let config = |mode| json!({"tools": tools, "auth": {"mode": mode, "token": "the-token"}});
        let sandbox = Sandbox::with_config(config("auto"));
        sandbox.write(".gitignore", "better-mcp.json\n");
        sandbox.write("a.txt", "one\n");
        sandbox.commit_all("First");
        let edit = json!({"path": "a.txt", "edits": [{"oldText": "one", "newText": "two"}], "agent": "ann"});
        sandbox.client().ok("fs_edit", edit);
        sandbox.write("better-mcp.json", config(mode).to_string());
        let state = || {
            let files = std::fs::read_dir(&sandbox.root).unwrap().count();
            (files, sandbox.git(&["diff", "HEAD"]), sandbox.git(&["rev-parse", "HEAD"]))
        };
        let before = state();

        let mut client = eliciting(sandbox.command(&["run"]).env("ALLOWED_DIRECTORIES", &sandbox.root));
        let (for_people, for_others): (Vec<_>, Vec<_>) =
            tools::entries().into_iter().partition(|entry| entry.audience == Audience::Person);
        for entry in for_people {
            client.err(&entry.name, json!({}), "There is no tool");
        }
        for entry in for_others.iter().filter(|entry| matches!(entry.worst_effect, Effect::Gated(_))) {
            let mut arguments = change(&entry.name);
            arguments["agent"] = "ann".into();
            let call = client.send(&entry.name, arguments);
            if mode == "interactive" {
                let asked = question(&mut client);
                answer(&mut client, &asked, json!({"action": "accept", "content": {"approve": false}}));
            }
            let reply = client.receive(call).json();
            assert_eq!([&reply["blocked"], &reply["allowed"]], [true, false], "{} in {mode}", entry.name);
            assert_eq!(reply["tool"], *entry.name);
            assert_ne!(reply["preview"].as_str().unwrap(), "");
            assert_eq!(state(), before, "{} in {mode}", entry.name);
        }
    }
}
