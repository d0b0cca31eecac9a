//! Every format that the server parses, mangled. It may be refused, but nothing panics or hangs.

use std::process::Output;

use serde_json::{Value, json};

use super::mangler::Mangler;
use crate::db::postgres::Database;
use crate::files::{editing, writing};
use crate::git::commit::append;
use crate::hooks::{Hooks, bash, feed, hook_command};
use crate::memory::{URL_VARIABLE, new_memory_url};
use crate::support::{Client, Reply, Sandbox, assert_no_panic, merged, rounds};

/// A call that may fail for any cause but a fault of the server's.
#[track_caller]
fn attempt(client: &mut Client, tool: &str, arguments: Value) -> Reply {
    let reply = client.call(tool, arguments.clone());
    let is_fault = ["internal error", "server stopped"].iter().any(|sign| reply.text.contains(sign));
    assert!(!is_fault, "{tool} {arguments}: {}", reply.text);
    reply
}

/// A panic exits with 101.
#[track_caller]
fn assert_orderly(output: &Output, input: &[u8]) {
    let [input, said] = [input, &output.stderr].map(String::from_utf8_lossy);
    assert!(matches!(output.status.code(), Some(0 | 1)) && !said.contains("panicked"), "{input}: {said}");
}

/// A repository in which a colleague has a line in `a` and a lease on `d`, so that every check has work to do.
fn with_colleague() -> (Sandbox, Client) {
    let sandbox = Sandbox::with_files(&[("a", "one\ntwo\n"), ("b", "one\ntwo\n"), ("d/é", "one\n")]);
    sandbox.commit_all("Start");
    let mut bob = sandbox.agent("bob");
    append(&mut bob, "a", "bob");
    bob.ok("workspace_lease", json!({"paths": ["d"], "ttl": 3600}));
    (sandbox, bob)
}

#[test]
fn mangled_settings_files_never_panic_the_server() {
    let files = [
        (
            "better-mcp.json",
            r#"{"tools": {"fs": {"secrets": ["*.k"]}, "shell": {}}, /* é */ "resources": {"r": "${DOC:-a.txt}"}}"#,
        ),
        (".env", "export DOC='a.txt' # é\nAPI_KEY=\"one\\n${DOC}\ntwo\"\n"),
        (".npmrc", "; é\n//registry.example/:_authToken=abcDEF123456\nurl = https://me:pa%20ss@example/\n"),
        (".gitignore", "/target\n**/é*.log\n![a-c].log\n"),
        ("Makefile", ".PHONY: é test\nX := 1\ninclude é.mk\ntest lint: a \\\n b\n\techo $(X)\n"),
        ("justfile", "set shell := [\"sh\"]\n[private]\n@é x='a:b' *rest: dep\n  echo {{x}}\n"),
        ("package.json", r#"{"name": "é", "scripts": {"a": "b && c | d"}, "workspaces": ["{a,b}/*", "!c"]}"#),
        ("go.work", "use (\n ./é // a\n \"./b\"\n)\n"),
        ("pnpm-workspace.yaml", "packages:\n  - 'é/**'\n"),
        ("pom.xml", "<project><!-- é --><artifactId>a</artifactId><modules><module>é</module></modules></project>"),
        ("settings.gradle", "/* é */ include ':a:é', \"b\" // c\nproject(':b').projectDir = file('é')\n"),
        ("Cargo.toml", "[workspace]\nmembers = [\"é/*\"]\nexclude = ['b']\n"),
        ("pyproject.toml", "[project]\nname = \"é\"\n[tool.uv.workspace]\nmembers = [\"é/*\"]\n"),
    ];
    let sandbox = Sandbox::new();
    let (mut agent, mut mangler) = (sandbox.agent("a"), Mangler::with_seed(6));
    for _ in 0..rounds(100) {
        files.iter().for_each(|(name, text)| sandbox.write(name, mangler.bytes(text)));
        if mangler.0.bool() {
            sandbox.write(files[0].0, files[0].1);
        }
        agent.ok("workspace_list_projects", json!({}));
        attempt(&mut agent, "fs_read", json!({"path": mangler.pick(&[".env", ".npmrc"])}));
        attempt(&mut agent, "fs_find", json!({"pattern": "a"}));
    }
    assert_no_panic(&sandbox);
}

#[test]
fn mangled_messages_never_end_the_session() {
    let sandbox = Sandbox::new();
    let call = r#"{"jsonrpc":"2.0","id":"f","method":"tools/call","params":{"name":"fs_read","arguments":{"path":"a\u00e9","limit":"[1]"},"_meta":{}}}"#;
    let mut mangler = Mangler::with_seed(4);
    for mut client in [sandbox.client(), sandbox.agent("a")] {
        for _ in 0..rounds(500) {
            client.write(&mangler.text(call).replace('\n', " "));
        }
        assert_eq!(client.request("ping", json!({}))["result"], json!({}));
    }
}

const PATCH: &str =
    "*** Begin Patch\n*** Update File: b\n*** Move to: é\n@@\n-one\n+1\n*** Delete File: a\n*** End Patch";

/// Each client's events before and after a call, and its tools that read, edit, write and run.
const CLIENTS: [(&str, [&str; 2], [&str; 4]); 5] = [
    ("claude-code", ["PreToolUse", "PostToolUse"], ["Read", "Edit", "Write", "Bash"]),
    ("codex", ["PreToolUse", "PostToolUse"], ["Bash", "apply_patch", "apply_patch", "Bash"]),
    ("gemini", ["BeforeTool", "AfterTool"], ["read_file", "replace", "write_file", "run_shell_command"]),
    ("opencode", ["PreToolUse", "PostToolUse"], ["read", "edit", "apply_patch", "bash"]),
    ("cursor", ["preToolUse", "postToolUse"], ["Read", "StrReplace", "Delete", "Shell"]),
];

fn sound_call(client: &str, tool: &str, file: &str) -> Value {
    let shown = "one\ntwo\nbob\n";
    let path = if client == "opencode" { "filePath" } else { "file_path" };
    let input = match tool {
        "apply_patch" => json!({if client == "codex" { "command" } else { "patchText" }: PATCH}),
        "Read" | "read" | "read_file" => {
            json!({path: file, if client == "gemini" { "start_line" } else { "offset" }: 2})
        }
        "Bash" | "bash" | "Shell" | "run_shell_command" => json!({"command": format!("cat {file} > b")}),
        _ => json!({path: file, "new_string": "1\n"}),
    };
    let response = match client {
        "claude-code" => json!({"file": {"content": shown}, "stdout": shown}),
        "gemini" => json!({"llmContent": format!("Output: {shown}")}),
        "cursor" => json!({"output": shown}).to_string().into(),
        _ => shown.into(),
    };
    json!({"tool_name": tool, "tool_input": input, "tool_response": response})
}

#[test]
fn mangled_hook_payloads_are_answered_and_cost_no_colleague_a_line() {
    let ((sandbox, mut bob), mut mangler) = (with_colleague(), Mangler::with_seed(7));
    for round in 0..rounds(100) {
        let (client, events, tools) = mangler.pick(&CLIENTS);
        let mut call = sound_call(client, mangler.pick(tools), mangler.pick(&["a", "b", "d/é"]));
        let mut who = json!({"session_id": "s", "agent_id": "", "tool_use_id": round.to_string(), "cwd": sandbox.root});
        let part = if mangler.0.u8(..4) == 0 { &mut who } else { &mut call };
        mangler.json(part);
        for event in events {
            let mut payload = json!({"hook_event_name": event});
            for part in [&who, &call].into_iter().filter(|part| part.is_object()) {
                payload = merged(payload, part.clone());
            }
            let payload = if round % 10 == 0 { mangler.text(&payload.to_string()) } else { payload.to_string() };
            let output = feed(&mut hook_command(&sandbox, client), &payload);
            assert_orderly(&output, payload.as_bytes());
            assert_eq!(serde_json::from_slice::<Value>(&output.stdout).is_ok(), output.status.success(), "{payload}");
            sandbox.write("b", format!("one\n{round} {event}\n"));
        }
    }
    assert_eq!(bob.ok("git_status", json!({}))["owners"]["a"], json!(["bob"]));
    assert_no_panic(&sandbox);
}

/// A hook gives its verdict and runs nothing.
#[test]
fn mangled_command_lines_get_a_verdict() {
    let lines = [
        "cd d && git -c x.y=é checkout HEAD -- '../a' é* 2>&1 | tee -a log",
        "for f in {a,b} $(ls d); do sed -i -e 's/é/1/' \"${f:-a}\"; done",
        "f() { env A=é timeout 5 rm -rf -- \"$@\"; }; f a d/[é]",
        "sh -c 'git stash push -um é -- a; git stash pop stash@{0}'",
        "cat <<-EOF >> d/é\n\t$((1 + 2)) `git reset --hard`\nEOF\n",
        "if [[ -f a ]]; then git add -A; git commit -am $'é\\n'; else git clean -fdx; fi",
        "case é in a|b) mv -t d a;; *) dd of=d/é; cp <(ls) ./a;; esac & git switch -c é",
        "X=a; git restore --source=HEAD~1 -SW $X ':(glob)d/**'; echo a | xargs -I{} git rm -f {}",
    ];
    let ((sandbox, _bob), mut mangler) = (with_colleague(), Mangler::with_seed(8));
    let claude = Hooks::claude(&sandbox);
    for _ in 0..rounds(150) {
        let sound = mangler.pick(&lines);
        let line = mangler.text(sound);
        let answer = claude.before(&bash(&line));
        assert!(!answer.contains("internal error"), "{line:?}: {answer}");
    }
    assert_eq!(sandbox.git(&["status", "--short"]), " M a\n");
    assert_no_panic(&sandbox);
}

#[test]
fn mangled_sources_are_outlined_searched_edited_and_committed() {
    let examples = include_str!("../../../actors/checkout/src/symbols/queries/examples.txt").split("\n=== ").skip(1);
    let files =
        Vec::from_iter(examples.map(|example| example.split("\n--\n").next().unwrap().split_once('\n').unwrap()));
    let sandbox = Sandbox::with_files(&files);
    sandbox.commit_all("Start");
    let (mut agents, mut mangler) = (["ann", "bob"].map(|name| sandbox.agent(name)), Mangler::with_seed(9));
    for round in 0..rounds(60) {
        let ((path, sound), agent) = (*mangler.pick(&files), &mut agents[round % 2]);
        sandbox.write(path, mangler.bytes(sound));
        let outline = attempt(agent, "code_outline", json!({"path": path, "depth": 9}));
        let outline: Value = outline.text.parse().unwrap_or_default();
        let name = outline["symbols"][mangler.0.usize(..4)]["name"].as_str().unwrap_or("Parser.parse");
        for name in [name.into(), mangler.text(name)] {
            attempt(agent, "code_find", json!({"name": name, "references": mangler.0.bool()}));
            attempt(agent, "fs_read", json!({"path": path, "symbol": name}));
        }
        let line = *mangler.pick(&Vec::from_iter(sound.lines()));
        attempt(agent, "fs_edit", editing(path, line, &mangler.text(line)));
        attempt(&mut agents[1 - round % 2], "git_diff", json!({"mine": true}));
        if round % 8 == 0 {
            attempt(&mut agents[0], "git_commit", json!({"message": "Work", "paths": [path]}));
        }
    }
    assert_no_panic(&sandbox);
}

#[test]
fn mangled_notebooks_are_read_or_refused() {
    let outputs = json!([
        {"output_type": "stream", "text": ["é\n"]},
        {"output_type": "display_data", "data": {"image/png": "AAAA", "text/plain": "3"}},
        {"output_type": "error", "ename": "E", "traceback": ["\x1b[0;31mKey\x1b[0m"]},
    ]);
    let cells = json!([{"cell_type": "code", "source": ["a\n", "é"], "outputs": outputs}]);
    let sandbox = Sandbox::new();
    let (mut agent, mut mangler) = (sandbox.agent("a"), Mangler::with_seed(10));
    for _ in 0..rounds(100) {
        let mut notebook = json!({"cells": cells, "nbformat": 4});
        mangler.json(&mut notebook["cells"]);
        sandbox.write("a.ipynb", notebook.to_string());
        attempt(&mut agent, "fs_read", json!({"path": "a.ipynb"}));
    }
    assert_no_panic(&sandbox);
}

#[test]
fn mangled_patterns_and_queries_are_answered_or_refused() {
    let calls = [
        ("fs_search", json!({"pattern": r"(?i)\bé(one|t\w+){1,2}$", "fileGlob": "!{a,d/**}/[a-é]*"})),
        ("fs_replace", json!({"pattern": r"(?<é>o)(n?)e\b", "replacement": "${é}$2$$\\n", "dryRun": true})),
        ("fs_find", json!({"pattern": "**/{é,[!a]}?"})),
        ("workspace_lease", json!({"paths": ["e/**/{é,b}*.[ch]"], "ttl": 1})),
        ("git_diff", json!({"target": "HEAD^{commit}~0...main@{0}"})),
        ("entry-search", json!({"query": "\"renaming parsers\" İé-b* OR don't"})),
        ("entry-create", json!({"section": "plan", "title": "Renamed İé", "content": "# A\n\nparser's `b`. é"})),
    ];
    let (sandbox, _bob) = with_colleague();
    let on_postgres = Client::start(sandbox.command(&["run", "--workspace"]).env(URL_VARIABLE, new_memory_url()));
    let (mut agents, mut mangler) = ([sandbox.agent("a"), on_postgres], Mangler::with_seed(11));
    for round in 0..rounds(200) {
        let (tool, mut arguments) = mangler.pick(&calls).clone();
        mangler.json(&mut arguments);
        if arguments.is_object() {
            attempt(&mut agents[round % 2], tool, arguments);
        }
    }
    assert_no_panic(&sandbox);
}

#[test]
fn mangled_statements_leave_a_read_only_database_unchanged() {
    let statements = [
        "SELECT $é$a;$é$, E'\\'', U&\"n\" /* /* é */ */ FROM t WHERE n = ANY('{1}'); -- DELETE FROM t",
        "WITH gone AS (DELETE FROM t RETURNING n) SELECT * FROM gone",
        "SELECT ';'; COMMIT; UPDATE t SET n = 2",
        "EXPLAIN (ANALYZE) INSERT INTO t VALUES (3)",
    ];
    let database = Database::new("CREATE TABLE t (n int); INSERT INTO t VALUES (1)");
    let sandbox = Sandbox::with_config(json!({"tools": {"db": {"url": database.superuser}}}));
    let (mut agent, mut mangler) = (sandbox.agent("a"), Mangler::with_seed(12));
    for _ in 0..rounds(150) {
        let sound = mangler.pick(&statements);
        attempt(&mut agent, "db_query", json!({"sql": mangler.text(sound)}));
    }
    assert_eq!(crate::db::postgres::psql(&database.superuser, "SELECT n FROM t"), "1");
    assert_no_panic(&sandbox);
}

#[test]
fn mangled_files_of_git_fail_calls_only_until_they_are_sound_again() {
    let ((sandbox, mut bob), mut mangler) = (with_colleague(), Mangler::with_seed(13));
    sandbox.add_worktree("../side", &[]);
    sandbox.git(&["pack-refs", "--all"]);
    sandbox.write(".git/info/attributes", "*.é text eol=crlf\n[attr]b -diff\n\"d/*\" b\n");
    let others = ["HEAD", "packed-refs", "info/attributes", "worktrees/side/HEAD", "worktrees/side/gitdir"];
    for round in 0..rounds(40) {
        // With no checksum, damage gets as far as the entries.
        let version = (2 + round % 3).to_string();
        sandbox.git(&["-c", "index.skipHash", "update-index", "--force-write-index", "--index-version", &version]);
        let file = sandbox.path(".git").join(if round % 2 == 0 { "index" } else { mangler.pick(&others) });
        let sound = std::fs::read(&file).unwrap();
        sandbox.write(&file, mangler.bytes(&sound));
        attempt(&mut bob, "fs_write", merged(writing("a", "bob\n"), json!({"append": true})));
        for tool in ["git_status", "git_diff", "git_worktree"] {
            attempt(&mut bob, tool, json!({}));
        }
        sandbox.write(&file, sound);
        assert_eq!(bob.ok("git_status", json!({}))["owners"], json!({"a": ["bob"]}), "{round}: {file:?}");
    }
    assert_no_panic(&sandbox);
}

#[test]
fn mangled_files_of_a_client_are_set_up_once_or_left_alone() {
    let hooks = r#"{"hooks": {"PreToolUse": [{"hooks": [{"command": "é"}]}]}, /* é */ "permissions": {"allow": []},}"#;
    let files = [
        ("claude-code", ".claude/settings.json", hooks),
        ("claude-code", ".mcp.json", r#"{"mcpServers": {"better-mcp": {"command": "é", "args": ["run"]}}} // é"#),
        ("codex", ".codex/config.toml", "# é\nmodel = 'a'\n[mcp_servers]\nb = { command = \"é\", args = [] }\n"),
    ];
    let mut mangler = Mangler::with_seed(14);
    for _ in 0..rounds(30) {
        let (sandbox, (client, path, sound)) = (Sandbox::new(), mangler.pick(&files));
        let (mangled, now) = (mangler.bytes(sound), || std::fs::read(sandbox.path(path)).unwrap());
        sandbox.write(path, &mangled);
        let output = sandbox.run(&["setup", client]);
        assert_orderly(&output, &mangled);
        let settled = if output.status.success() { now() } else { mangled.clone() };
        assert_eq!(sandbox.run(&["setup", client]).status, output.status, "{}", String::from_utf8_lossy(&mangled));
        assert_eq!(now(), settled, "{}", String::from_utf8_lossy(&mangled));
    }
}
