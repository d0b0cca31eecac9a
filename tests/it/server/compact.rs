//! `--compact`: the short tool list, and replies as plain text.

use base::toolset::Toolset;
use runtime::agent::Audience;
use runtime::entry::ShortListing;
use serde_json::{Value, json};

use super::http::stateless_call;
use crate::files::{editing, writing};
use crate::support::{Client, HttpServer, Sandbox, assert_contains, succeed};

fn model(sandbox: &Sandbox, name: &str) -> Client {
    Client::start(sandbox.command(&["run", "--workspace", "--compact"]).env("BETTER_MCP_AGENT", name))
}

#[track_caller]
fn text(client: &mut Client, tool: &str, arguments: Value) -> String {
    client.call(tool, arguments).ok().into()
}

fn monorepo(packages: usize) -> Sandbox {
    let sandbox = Sandbox::with_files(&[("package.json", r#"{"name": "all", "workspaces": ["packages/*"]}"#)]);
    for number in 0..packages {
        let scripts = json!({"test": "node --test", "build": "tsc", "lint": "eslint ."});
        let manifest = json!({"name": format!("plugin-{number}"), "description": "A plugin", "scripts": scripts});
        sandbox.write(format!("packages/plugin-{number}/package.json"), manifest.to_string());
    }
    sandbox.write("README.md", "# All\n");
    sandbox.commit_all("Start");
    sandbox
}

#[test]
fn the_list_of_a_monorepo_is_short_and_each_connection_has_its_own() {
    let sandbox = monorepo(3);
    let (mut ann, mut bob) = (model(&sandbox, "ann"), sandbox.agent("bob"));
    let list = json!(ann.tools()).to_string();
    assert!(list.len() <= 12_000, "{} bytes: {list}", list.len());
    let is_listed = |client: &mut Client| client.tool_names().contains(&"fs_info".into());
    assert_eq!([is_listed(&mut ann), is_listed(&mut bob)], [false, true]);
    assert_eq!(ann.ok("fs_info", json!({"path": "README.md"}))["size"], 6);
    assert_eq!(text(&mut ann, "fs_read", json!({"path": "README.md"})), "# All\n");
    assert_eq!(bob.ok("fs_read", json!({"path": "README.md"}))["content"], "# All\n");
    let unknown = "00000000-0000-4000-8000-000000000000";
    let refusal = ann.err("task-update", json!({"id": unknown, "status": "completed"}), "not found");
    assert_eq!(refusal.matches(unknown).count(), 1, "{refusal}");
    let resource = ann.request("resources/read", json!({"uri": "better-mcp://resources/all/readme"}));
    assert_eq!(resource["result"]["contents"][0]["text"], "# All\n");
}

#[test]
fn no_message_names_a_tool_that_the_list_leaves_out() {
    let source = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("actors");
    let entries = tools::entries().into_iter().filter(|entry| entry.audience == Audience::Agents);
    for entry in entries.filter(|entry| matches!(entry.short_listing, ShortListing::Absent)) {
        let in_sentence = format!(r#"^\s*[^/ ].*(" ?|[a-z,.:;] ){}[ ,.]"#, entry.name);
        let mut grep = std::process::Command::new("grep");
        grep.args(["-rnE", "--include=*.rs", "--exclude=short_list.rs", &in_sentence]).arg(&source);
        // The other memory tools name each other.
        grep.args((entry.toolset == Toolset::Memory).then_some("--exclude-dir=memory"));
        let found = grep.output().unwrap();
        assert_eq!(found.status.code(), Some(1), "{}", String::from_utf8_lossy(&found.stdout));
    }
}

#[test]
fn a_file_comes_byte_for_byte_with_its_secrets_masked() {
    let manifest = "{\n  \"token\": \"zq81kd02mvn37xla\",\n  \"tab\": \"\\t\"\r\n}";
    let sandbox = Sandbox::with_files(&[("a.json", manifest), (".env", "API_TOKEN=zq81kd02mvn37xla\n"), ("empty", "")]);
    let mut ann = model(&sandbox, "ann");
    assert_eq!(text(&mut ann, "fs_read", json!({"path": "a.json"})), manifest.replace("zq81kd02mvn37xla", "***"));
    assert_eq!(text(&mut ann, "fs_search", json!({"pattern": "token"})), "a.json\n2:\"token\": \"***\",\n");
    let page = ann.call("fs_read", json!({"path": "a.json", "limit": 1}));
    assert_eq!([page.ok(), &page.notices], ["{\n", "Of 4 lines. For more, pass offset=2."]);
    assert_eq!(text(&mut ann, "fs_read", json!({"path": "empty"})), "(no text)");
}

#[test]
fn hits_are_grouped_by_file() {
    let long = format!("{}hit{}", "-".repeat(1000), "-".repeat(1000));
    let sandbox = Sandbox::with_files(&[("a", "one\n  hit 1\nhit 2\ntwo\nthree\n"), ("b\n1:c", "hit"), ("d/e", &long)]);
    let mut ann = model(&sandbox, "ann");
    let mut search =
        |arguments: Value| text(&mut ann, "fs_search", crate::support::merged(json!({"pattern": "hit"}), arguments));
    assert_eq!(search(json!({"fileGlob": "!e"})), "a\n2:hit 1\n3:hit 2\n\"b\\n1:c\"\n1:hit\n");
    assert_eq!(search(json!({"path": "a", "context": 1})), "a\n1-one\n2:  hit 1\n3:hit 2\n4-two\n");
    assert_eq!(
        search(json!({"pattern": "2\ntwo", "multiline": true, "context": 1})),
        "a\n2-  hit 1\n3:hit 2\n4:two\n5-three\n"
    );
    assert!(search(json!({"path": "d"})).starts_with("d/e\n1:1001:…---"));
    assert_eq!(search(json!({"path": "a", "output": "count"})), "a:2\n");
    assert_eq!(search(json!({"path": "d", "output": "files"})), "d/e\n");
    assert_eq!(search(json!({"pattern": "miss"})), "No matches.");
    assert_eq!(ann.call("fs_search", json!({"pattern": "hit", "limit": 1})).notices, "There is more: pass offset=1.");
    assert_eq!(text(&mut ann, "fs_list", json!({})), "a\n\"b\\n1:c\"\nd/\n");
    assert_eq!(text(&mut ann, "fs_find", json!({"pattern": "d/"})), "d/e\n");
    assert_eq!(text(&mut ann, "fs_tree", json!({"path": "d"})).trim(), "e");
}

#[test]
fn symbols_are_grouped_by_file_and_owner() {
    let source =
        "LIMIT = 1\n\nclass Parser:\n    def parse(self):\n        return parse(LIMIT)\n\ndef parse(n):\n    pass\n";
    let sandbox = Sandbox::with_files(&[("a.py", source)]);
    let mut ann = model(&sandbox, "ann");
    let outline = text(&mut ann, "code_outline", json!({"path": "a.py"}));
    assert_eq!(outline, "a.py\n1: LIMIT = 1\n3-5: class Parser\n 4-5: def parse(self)\n7-8: def parse(n)\n");
    let found = text(&mut ann, "code_find", json!({"name": "parse"}));
    assert_eq!(found, "a.py\n4-5 in Parser: def parse(self)\n7-8: def parse(n)\n");
    let used = text(&mut ann, "code_find", json!({"name": "LIMIT", "references": true}));
    assert_eq!(used, "a.py\n5 Parser.parse:return parse(LIMIT)\n");
    let read = ann.call("fs_read", json!({"path": "a.py", "symbol": "LIMIT"}));
    assert_eq!([read.ok(), &read.notices], ["LIMIT = 1\n", "From line 1."]);

    let parameters = |count| "name func(int) int, ".repeat(count);
    sandbox.write(
        "b.go",
        format!("package b\nfunc (r *R) A({}) int {{}}\nfunc B({}) {{}}\n", parameters(5), parameters(50)),
    );
    assert_eq!(
        text(&mut ann, "code_outline", json!({"path": "b.go"})),
        "b.go\n2: func (r *R) A(…) int\n3: func B(…)\n"
    );
}

#[test]
fn an_agents_loop_reads_as_text() {
    let sandbox =
        Sandbox::with_config(json!({"tools": {"fs": {}, "shell": {"allowRaw": true, "commands": {"test": "true"}}}}));
    sandbox.write("a.txt", "one\n-- two\n");
    sandbox.commit_all("Start");
    let mut ann = model(&sandbox, "ann");
    assert_contains(&text(&mut ann, "project_info", json!({})), "\ncommands: test\n");
    assert_eq!(text(&mut ann, "git_diff", json!({})), "No changes.");
    assert_eq!(
        text(&mut ann, "fs_edit", editing("a.txt", "-- two", "\"2\"\n++ 3")),
        "Edited a.txt (+2 -1), change c1."
    );
    assert_eq!(text(&mut ann, "fs_write", writing("b.txt", "one\n")), "Wrote 4 bytes, change c2.");
    let rename = json!({"pattern": "one", "replacement": "1"});
    assert_eq!(text(&mut ann, "fs_replace", rename), "Replaced, change c3:\na.txt:1\nb.txt:1\n");

    let run = text(&mut ann, "shell_raw", json!({"command": "printf '\"out\"'; echo err >&2; echo > c.txt; exit 3"}));
    assert!(run.starts_with("\"out\"\n[stderr]\nerr\n[exit 3, ") && run.ends_with(" s]\nChange c4: c.txt\n"), "{run}");
    let running = text(&mut ann, "shell_raw", json!({"command": "sleep 600", "wait": 0.01}));
    let job = json!({"jobId": running.split_once("jobId ").unwrap().1.trim().trim_end_matches(']')});
    assert_eq!(text(&mut ann, "shell_bg_log", job.clone()), "[running, 0 lines, 0 of stderr]");
    ann.ok("shell_bg_stop", job.clone());
    assert!(text(&mut ann, "shell_bg_status", job).starts_with("[stopped, "));

    assert_contains(
        &text(&mut ann, "workspace_changes", json!({})),
        "changed by ann: a.txt, b.txt (new), c.txt (new)\n",
    );
    let status = text(&mut ann, "git_status", json!({}));
    assert!(status.ends_with(" Test: Start\nunstaged: a.txt (ann)\nuntracked: b.txt (ann), c.txt (ann)\n"), "{status}");
    let patch = text(&mut ann, "git_diff", json!({}));
    sandbox.write("../patch", &patch);
    sandbox.git(&["apply", "--reverse", "--check", "../patch"]);
    let hash = ann.ok("git_commit", json!({"message": "Count"}))["hash"].as_str().unwrap()[..12].to_owned();
    let log = text(&mut ann, "git_log", json!({"limit": 1}));
    assert!(log.starts_with(&hash) && log.ends_with(" Test: Count\n"), "{log}");
    assert!(text(&mut ann, "git_show", json!({"ref": hash})).starts_with(&format!("{log}\n{patch}")));
    assert_eq!(text(&mut ann, "git_show", json!({"ref": "HEAD~:a.txt"})), "one\n-- two\n");
}

#[test]
fn a_hand_off_needs_only_listed_tools_and_short_ids() {
    let sandbox = monorepo(1);
    let (mut ann, mut bob) = (model(&sandbox, "ann"), model(&sandbox, "bob"));
    let content = "00000000-0000-4000-8000-000000000000";
    let note = ann.ok("entry-create", json!({"section": "plan", "title": "Renaming", "content": content}))["id"].take();
    let first = ann.ok("task-create", json!({"title": "Rename"}))["id"].take();
    ann.ok("task-create", json!({"title": "Release", "priority": "critical", "blocked_by": [first]}));
    assert_eq!(first.as_str().unwrap().len(), 8);
    assert_contains(&text(&mut bob, "project_info", json!({})), &format!(r#""id":{note}"#));
    assert_eq!(bob.ok("entry-search", json!({"query": "rename"}))["results"][0]["content"], content);
    assert_contains(&text(&mut bob, "entry-get-context", json!({"entry_id": note})), content);
    assert_eq!(bob.ok("task-claim", json!({}))["task"]["id"], first);
    assert_eq!(ann.ok("task-claim", json!({})).get("task"), Some(&Value::Null));
    bob.ok("task-update", json!({"id": first, "status": "completed"}));
    assert_eq!(ann.ok("task-claim", json!({}))["task"]["title"], "Release");
}

#[test]
fn notes_that_do_not_fit_are_reached_by_a_command_in_place_of_an_unlisted_tool() {
    let sandbox = Sandbox::with_config(json!({"limits": {"replyChars": 2000}, "tools": {"memory": {}}}));
    let mut ann = model(&sandbox, "ann");
    let id = ann.ok("task-create", json!({"title": "Rename"}))["id"].take();
    for number in 0..6 {
        ann.ok("task-update", json!({"id": id, "note": format!("Step {number} {}", "x".repeat(500))}));
    }
    let notice = ann.call("task-claim", json!({})).notices;
    let command = notice.split('`').find_map(|quoted| quoted.strip_prefix("better-mcp ")).expect(&notice);
    assert_contains(&sandbox.succeed(&Vec::from_iter(command.split(' '))), "task");
}

#[test]
fn a_blocked_call_shows_its_diff_and_then_its_own_reply() {
    let sandbox = Sandbox::with_config(json!({"auth": {"mode": "confirm"}, "tools": {"fs": {}}}));
    let mut ann = model(&sandbox, "ann");
    let blocked = text(&mut ann, "fs_write", writing("a", "new\n"));
    assert!(blocked.starts_with("blocked: ") && blocked.ends_with("\n+new\n"), "{blocked}");
    let id = blocked.lines().find_map(|line| line.strip_prefix("confirmationId: "));
    assert_eq!(text(&mut ann, "auth_confirm", json!({"confirmationId": id})), "Wrote 4 bytes, change c1.");
}

#[test]
fn hundreds_of_projects_are_named_and_a_few_described() {
    let sandbox = monorepo(279);
    for mut client in [model(&sandbox, "ann"), sandbox.agent("bob")] {
        let reply = client.call("workspace_list_projects", json!({}));
        let whole = format!("{}{},", reply.ok(), reply.notices).replace(['"', '\n'], ",");
        assert!(whole.len() < 6000, "{whole}");
        assert!((0..279).all(|number| whole.contains(&format!("plugin-{number},"))), "{whole}");
        assert_contains(client.call("workspace_list_projects", json!({"filter": "278"})).ok(), "packages/plugin-278");
    }
}

#[test]
fn a_url_or_the_command_line_asks_for_it_too() {
    let sandbox = Sandbox::with_files(&[("a", "\"text\"\n")]);
    assert_eq!(succeed(&mut sandbox.command(&["call", "--compact", "fs_read", "path=a"])).trim(), "\"text\"");
    let http = HttpServer::start(&mut sandbox.command(&["run"]));
    let read = |path| stateless_call(&http, path, "fs_read", json!({"path": "a"}));
    assert_eq!(read("/mcp?agent=ann&compact").ok(), "\"text\"\n");
    assert_eq!(read("/mcp?agent=ann").json()["content"], "\"text\"\n");
}
