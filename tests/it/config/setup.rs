//! `setup`, and what `check` says of it.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{BINARY, Client, Sandbox, assert_contains, failed, succeed};

const CLIENTS: [&str; 5] = ["claude-code", "codex", "gemini", "opencode", "cursor"];

/// A team's own settings, written in many styles.
const THEIRS: [(&str, &str); 7] = [
    (".mcp.json", "{\r\n\t\"mcpServers\": {\r\n\t\t\"other\": { \"command\": \"x\" }\r\n\t}\r\n}\r\n"),
    (
        ".claude/settings.json",
        r#"{
  "permissions": { "allow": ["Bash(ls)"] },
  "hooks": {
    "PreToolUse": [
      { "matcher": "Bash", "hooks": [{ "type": "command", "command": "./audit" }] }
    ]
  }
}
"#,
    ),
    (".codex/config.toml", "# Ours\nmodel = 'o'  # fast\nsince = 2024-01-02\n\n[mcp_servers.other]\ncommand = \"x\"\n"),
    (".codex/hooks.json", "\u{feff}{\n  \"description\": \"caf\\u00e9\",\n  \"big\": 1.50\n}"),
    (".gemini/settings.json", "// Ours\n{\n    /* dark */\n    \"theme\": \"Dracula\", // at night\n}\n"),
    ("opencode.jsonc", "{\n  // Ours\n  \"permission\": {\n    \"bash\": \"ask\"\n  }\n}\n"),
    (
        ".cursor/hooks.json",
        "{\n  \"version\": 1,\n  \"hooks\": {\n    \"stop\": [\n      { \"command\": \"./done\" }\n    ]\n  }\n}\n",
    ),
];

/// The binary, with itself and nothing else on `PATH`.
fn installed(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    let mut command = sandbox.command(arguments);
    command.env("PATH", Path::new(BINARY).parent().unwrap());
    command
}

fn set_up_all(sandbox: &Sandbox, flags: &[&str]) -> String {
    succeed(installed(sandbox, &["setup"]).args(CLIENTS).args(flags))
}

fn files(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let paths = ignore::WalkBuilder::new(&sandbox.root).standard_filters(false).build();
    let paths = paths.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    paths.map(|path| (path.strip_prefix(&sandbox.root).unwrap().display().to_string(), sandbox.read(path))).collect()
}

fn parsed(sandbox: &Sandbox, file: &str) -> Value {
    let text = sandbox.read(file);
    if file.ends_with(".toml") {
        return toml::from_str(&text).unwrap();
    }
    jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{feff}'), &Default::default()).unwrap()
}

#[test]
fn it_keeps_what_was_there_changes_nothing_the_second_time_and_can_be_undone() {
    for theirs in [&THEIRS[..], &[]] {
        let sandbox = Sandbox::with_files(theirs);
        let before = files(&sandbox);
        assert_contains(&set_up_all(&sandbox, &["--dry-run"]), "+[mcp_servers.better-mcp]");
        assert_eq!(files(&sandbox), before);

        assert_contains(&set_up_all(&sandbox, &[]), "trust each hook in /hooks");
        let after = files(&sandbox);
        assert_eq!(after.len(), 9);
        // opencode would add it to a new file at its first start.
        assert_eq!(after.values().any(|text| text.contains("https://opencode.ai/config.json")), theirs.is_empty());
        assert!(theirs.iter().all(|(file, text)| after[*file].len() > text.len()));
        assert_eq!(parsed(&sandbox, ".mcp.json")["mcpServers"]["better-mcp"]["command"], "better-mcp");
        assert_eq!(set_up_all(&sandbox, &[]).matches("up to date").count(), 5);
        assert_eq!(files(&sandbox), after);

        set_up_all(&sandbox, &["--trust"]);
        succeed(&mut installed(&sandbox, &["setup", "--remove"]));
        assert_eq!(files(&sandbox), before);
        assert_eq!(sandbox.path(".codex").exists(), !theirs.is_empty());
    }
}

#[test]
fn only_trust_approves_our_tools() {
    let sandbox = Sandbox::new();
    let approvals = || {
        json!([
            parsed(&sandbox, ".claude/settings.json")["permissions"]["allow"],
            parsed(&sandbox, ".claude/settings.json")["enabledMcpjsonServers"],
            parsed(&sandbox, ".codex/config.toml")["mcp_servers"]["better-mcp"]["default_tools_approval_mode"],
            parsed(&sandbox, ".gemini/settings.json")["mcpServers"]["better-mcp"]["trust"],
            parsed(&sandbox, "opencode.json")["permission"]["better-mcp_*"],
        ])
    };
    set_up_all(&sandbox, &[]);
    assert_eq!(approvals(), json!([null, null, null, null, "ask"]));
    for flags in [&["--trust"][..], &[]] {
        set_up_all(&sandbox, flags);
        assert_eq!(approvals(), json!([["mcp__better-mcp"], ["better-mcp"], "approve", true, "allow"]));
    }
}

#[test]
fn a_file_that_cannot_be_used_is_kept_whole_and_other_clients_are_set_up() {
    for (client, file, content, cause) in [
        ("claude-code", ".claude/settings.json", &b"{\n  \"a\": 1\n  \"b\": 2\n}"[..], "line 2"),
        ("claude-code", ".claude/settings.json", b"{\"hooks\": {\"Stop\": {}}}", "`hooks.Stop` should be a list"),
        ("claude-code", ".mcp.json", b"[]", "it should be an object"),
        ("codex", ".codex/config.toml", b"a = 1\n<<<<<<< HEAD\n", "line 2"),
        ("gemini", ".gemini/settings.json", b"{\"a\": \"\xe9\"}", "UTF-8"),
        ("opencode", ".opencode/plugins/better-mcp.js", b"// Mine\n", "setup did not write it"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(file, content);
        assert_contains(&sandbox.fail(&["setup", client, "cursor"], cause), file);
        assert_eq!(std::fs::read(sandbox.path(file)).unwrap(), content);
        std::fs::remove_file(sandbox.path(file)).unwrap();
        assert_eq!(Vec::from_iter(files(&sandbox).into_keys()), [".cursor/hooks.json", ".cursor/mcp.json"]);
    }
}

#[test]
fn it_writes_only_in_a_project() {
    let sandbox = Sandbox::with_files(&[("../home/.gemini/settings.json", "{}")]);
    failed(sandbox.command(&["setup", "gemini"]).current_dir(&sandbox.user_home).output().unwrap(), "is no project");
    std::os::unix::fs::symlink(sandbox.user_home.join(".gemini"), sandbox.path(".gemini")).unwrap();
    sandbox.fail(&["setup", "gemini"], "leads out of the project");
    assert_eq!(sandbox.read("../home/.gemini/settings.json"), "{}");
}

#[test]
fn with_no_name_it_takes_the_clients_that_are_installed() {
    let sandbox = Sandbox::new();
    failed(installed(&sandbox, &["setup"]).output().unwrap(), "No client was found");
    sandbox.write("../home/.gemini/settings.json", "{}");
    sandbox.write("../bin/codex", "");
    succeed(sandbox.command(&["setup"]).env("PATH", sandbox.base.join("bin")));
    let written = Vec::from_iter(files(&sandbox).into_keys());
    assert_eq!(written, [".codex/config.toml", ".codex/hooks.json", ".gemini/settings.json"]);
}

#[test]
fn an_entry_that_is_there_keeps_its_arguments() {
    let entry = "[mcp_servers]\nbetter-mcp = { command = '/gone/better-mcp', args = ['run', '--read-only'], env_vars = ['A'] }\n";
    let sandbox = Sandbox::with_files(&[(".codex/config.toml", entry)]);
    assert_contains(&succeed(&mut installed(&sandbox, &["setup", "codex"])), "Add --workspace");
    let entry = &parsed(&sandbox, ".codex/config.toml")["mcp_servers"]["better-mcp"];
    assert_eq!((&entry["command"], &entry["args"]), (&json!("better-mcp"), &json!(["run", "--read-only"])));
    assert_eq!((&entry["env_vars"][0], &entry["env_vars"][1]), (&json!("A"), &json!("BETTER_MCP_HOME")));
}

#[test]
fn check_says_whose_hooks_are_installed() {
    let sandbox = Sandbox::with_files(&[(".cursor/hooks.json", "{")]);
    sandbox.succeed(&["setup", "claude", "gemini", "opencode"]);
    sandbox.write(".gemini/settings.json", sandbox.read(".gemini/settings.json").replace("BeforeTool", "Gone"));
    let states = || {
        let report = sandbox.succeed(&["check"]);
        CLIENTS.map(|client| {
            let row = report.lines().find_map(|line| line.trim().strip_prefix(client));
            row.unwrap().split_whitespace().next().unwrap().to_owned()
        })
    };
    assert_eq!(states(), ["on", "off", "warning", "on", "warning"]);
    sandbox.succeed(&["setup", "gemini"]);
    assert_eq!(states()[2], "on");
    assert!(!sandbox.read(".gemini/settings.json").contains("Gone"));
}

/// Plays opencode: one edit by a sub-agent. It prints the refusal, if any, and the tool's output.
const PLAY_OPENCODE: &str = r#"
const { BetterMcp } = await import("./.opencode/plugins/better-mcp.js");
const client = { session: { get: async ({ path }) => ({ data: { parentID: path.id === "sub" ? "top" : undefined } }) } };
const hooks = await BetterMcp({ directory: process.cwd(), client });
const [call, output] = [{ tool: "edit", sessionID: "sub", callID: "1", args: { filePath: "a" } }, { output: "done" }];
await hooks["tool.execute.before"](call, call).catch((error) => console.log(error.message));
await hooks["tool.execute.after"](call, output);
console.log(output.output);"#;

#[test]
fn hooks_forward_to_the_program_and_block_nobody_who_lacks_it() {
    let sandbox = Sandbox::with_files(&[("package.json", r#"{"type": "module"}"#)]);
    set_up_all(&sandbox, &[]);
    let node = succeed(sandbox.program("node").args(["-p", "process.execPath"]));
    let run = |program: &str, arguments: &[&str]| {
        succeed(sandbox.program(program).args(arguments).env("PATH", sandbox.base.join("bin")))
    };
    let hook =
        |file, pointer| run("/bin/sh", &["-c", parsed(&sandbox, file).pointer(pointer).unwrap().as_str().unwrap()]);
    let answers = || {
        [
            hook(".gemini/settings.json", "/hooks/BeforeTool/0/hooks/0/command"),
            hook(".cursor/hooks.json", "/hooks/preToolUse/0/command"),
            run(node.trim(), &["--input-type=module", "-e", PLAY_OPENCODE]),
        ]
    };
    assert_eq!(answers(), ["", "{}\n", "done\n"]);

    let stand_in =
        "#!/bin/sh\n/bin/cat > payload\necho \"{\\\"refusal\\\": \\\"$*\\\", \\\"notice\\\": \\\"told\\\"}\"\n";
    sandbox.write_program("../bin/better-mcp", stand_in);
    let [gemini, cursor, opencode] = answers();
    assert!(gemini.contains("hook gemini") && cursor.contains("hook cursor"));
    assert_eq!(opencode, "hook opencode\ndone\n\ntold\n");
    let expected = json!({
        "hook_event_name": "PostToolUse", "session_id": "top", "agent_id": "sub", "cwd": sandbox.root,
        "tool_name": "edit", "tool_use_id": "1", "tool_input": {"filePath": "a"}, "tool_response": "done",
    });
    assert_eq!(parsed(&sandbox, "payload"), expected);
}

#[test]
fn the_entry_starts_a_server_that_takes_geminis_extra_argument() {
    let sandbox = Sandbox::new();
    sandbox.succeed(&["setup", "gemini"]);
    let entry = &parsed(&sandbox, ".gemini/settings.json")["mcpServers"]["better-mcp"];
    let arguments = entry["args"].as_array().unwrap().iter().map(|argument| argument.as_str().unwrap());
    let mut client = Client::start(sandbox.program(entry["command"].as_str().unwrap()).args(arguments));
    client.call("fs_write", json!({"path": "a", "content": "x", "wait_for_previous": true})).ok();
    let read = client.call("fs_read", json!({"path": "a", "wait_for_previous": false}));
    assert_eq!((read.ok(), &*read.notices), ("x", ""));
}
