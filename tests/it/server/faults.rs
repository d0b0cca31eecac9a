//! Panics, hostile arguments and clients that misbehave: each harms its own call only.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Map, Value, json};

use super::catalog::everything;
use crate::git::commit::append;
use crate::memory::{URL_VARIABLE, new_memory_url};
use crate::support::{
    BINARY, Client, HttpServer, Sandbox, assert_contains, assert_no_panic, eventually, merged, rounds,
};

#[test]
#[cfg(debug_assertions)]
fn a_panic_in_any_actor_fails_that_call_only() {
    let sandbox = everything("confirm");
    let mut agent = sandbox.agent("a");
    let calls = [
        ("fs_read", json!({"path": "a.txt"})),
        ("fs_search", json!({"pattern": "one"})),
        ("git_status", json!({})),
        ("shell_bg_list", json!({})),
        ("db_schema", json!({})),
        ("auth_status", json!({})),
        ("project-list", json!({})),
        ("project_info", json!({})),
        ("workspace_changes", json!({})),
    ];
    for (tool, arguments) in calls {
        let mut fatal = arguments.clone();
        fatal["agent"] = "panic-in-actor".into();
        // The others are in the mailbox, or on their way, when the actor dies.
        let sent: Vec<_> = (0..12)
            .map(|position| agent.send(tool, if position % 4 == 1 { &fatal } else { &arguments }.clone()))
            .collect();
        for (position, id) in sent.into_iter().enumerate() {
            let is_refused = agent.receive(id).is_refused(&["was restarted"]);
            assert_eq!(is_refused, position % 4 == 1, "{tool} {position}");
        }
    }
}

/// A value that the tool would take, so that the call gets as far as the argument under test.
fn usual(name: &str, schema: &Value) -> Value {
    match schema["type"].as_str() {
        _ if schema.get("enum").is_some() => schema["enum"][0].clone(),
        Some("integer" | "number") => json!(1),
        Some("boolean") => json!(true),
        Some("array") => json!([usual(name, &schema["items"])]),
        Some("object") => usual_arguments(schema).into(),
        _ => match name {
            "command" => "hi",
            "sql" => "SELECT 1",
            "ref" => "HEAD",
            _ => "a.txt",
        }
        .into(),
    }
}

fn usual_arguments(schema: &Value) -> Map<String, Value> {
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    required.map(|name| (name.into(), usual(name, &schema["properties"][name]))).collect()
}

fn odd_values() -> Vec<Value> {
    let nested = (0..100).fold(json!(1), |inner, _| json!([inner]));
    let texts = ["", " ", "\0", "../..", "é\u{301}\u{202e}😀", "'\"`;--", "*{[(\\", "-1", "%", "~"];
    let numbers = [json!(0), json!(-1), json!(1.5), json!(u64::MAX), json!(i64::MAX), json!(u32::MAX), json!(1e300)];
    let shapes = [json!(true), json!([]), json!([""]), json!([null]), json!({}), json!([{}]), nested];
    let huge =
        [json!("x".repeat(300_000)), json!("a/".repeat(50_000)), json!("{a,".repeat(20_000)), json!(vec!["a"; 20_000])];
    texts.map(Value::from).into_iter().chain(numbers).chain(shapes).chain(huge).collect()
}

/// How many odd values each argument gets. `TEST_ROUNDS=0` tries them all.
fn tries(quick: usize) -> usize {
    Some(rounds(quick)).filter(|tries| *tries > 0).unwrap_or_else(|| odd_values().len())
}

#[track_caller]
fn check_odd_call(client: &mut Client, tool: &str, arguments: Value, odd: &str) {
    let reply = client.call(tool, arguments.clone());
    let most_chars = if reply.has_succeeded() { 30_000 } else { 5_000 };
    let case = format!("{tool} {odd}={:.60}: {:.300}", arguments[odd].to_string(), reply.text);
    assert!(!reply.text.contains("internal error") && !reply.text.contains("server stopped"), "{case}");
    assert!(reply.text.chars().count() <= most_chars && reply.notices.chars().count() <= 30_000, "{case}");
}

#[test]
fn no_argument_panics_hangs_or_floods_any_tool() {
    let sandbox = everything("auto");
    let capped = ["-c", r#"ulimit -d 4000000; exec "$0" run --workspace"#, BINARY];
    let mut agent = Client::start(sandbox.program("sh").args(capped));
    let mut directories = Client::start(&mut sandbox.command(&["run", "--tools", "directories"]));
    let (mut random, odd) = (fastrand::Rng::with_seed(9), odd_values());
    for client in [&mut agent, &mut directories] {
        for tool in client.tools() {
            let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
            // A huge `wait` would make workspace_changes wait that long, and rightly so.
            let arguments = schema["properties"]
                .as_object()
                .unwrap()
                .keys()
                .filter(|argument| (name, argument.as_str()) != ("workspace_changes", "wait"));
            for argument in arguments {
                for value in random.choose_multiple(&odd, tries(6)) {
                    sandbox.write("a.txt", "one\n");
                    let mut arguments = usual_arguments(schema);
                    arguments.insert(argument.clone(), value.clone());
                    check_odd_call(client, name, arguments.into(), argument);
                    if sandbox.path("a.txt").is_dir() {
                        std::fs::remove_dir_all(sandbox.path("a.txt")).unwrap();
                    }
                }
            }
        }
    }
}

/// These calls get far only with their optional arguments, a colleague and uncommitted work.
#[test]
fn no_argument_panics_or_costs_a_colleague_a_line_in_a_team() {
    let mut sandbox = everything("auto");
    sandbox.environment.push((URL_VARIABLE, new_memory_url()));
    sandbox.write("a.py", "def parse(): pass\n");
    sandbox.commit_all("Parse");
    sandbox.git(&["branch", "other"]);
    let [mut ann, mut bob] = ["ann", "bob"].map(|name| sandbox.agent(name));
    append(&mut bob, "bobs.txt", "bob");
    let [task, blocker] = [(); 2].map(|()| ann.ok("task-create", json!({"title": "Task"}))["id"].take());
    let calls = [
        ("git_commit", json!({"message": "Work", "paths": ["a.txt"], "adopt": ["outside"], "verify": "hi"})),
        ("git_diff", json!({"mine": true, "path": "a.txt", "context": 1})),
        ("git_merge", json!({"from": "other", "verify": "hi"})),
        ("git_worktree", json!({"branch": "topic", "from": "other", "move": false})),
        ("shell_run", json!({"command": "hi", "args": ["a.txt"], "mine": true})),
        ("fs_replace", json!({"pattern": "ann", "replacement": "anna", "path": "a.txt", "fileGlob": "a.*"})),
        ("fs_read", json!({"path": "a.py", "symbol": "parse", "offset": 1, "limit": 1})),
        ("code_find", json!({"name": "parse", "references": true, "path": "a.py", "limit": 1, "offset": 0})),
        ("code_outline", json!({"path": "a.py", "depth": 1, "offset": 0})),
        ("workspace_message", json!({"to": "bob", "text": "Hello"})),
        ("task-update", json!({"id": task, "blocked_by": [blocker], "note": "Note", "title": "Task"})),
        ("task-claim", json!({"task_id": blocker, "ttl": 1})),
        ("entry-create", json!({"section": "plan", "title": "Entry", "content": "Words"})),
        ("entry-search", json!({"query": "words", "limit": 1, "page": 1})),
    ];
    let (mut random, odd) = (fastrand::Rng::with_seed(10), odd_values());
    for (tool, sound) in calls {
        for argument in sound.as_object().unwrap().keys() {
            for value in random.choose_multiple(&odd, tries(2)) {
                append(&mut ann, "a.txt", "ann");
                check_odd_call(&mut ann, tool, merged(sound.clone(), json!({argument: value})), argument);
                ann.ok("git_worktree", json!({"branch": "main"}));
                let owners = bob.ok("git_status", json!({}))["owners"].take();
                assert_eq!(owners["bobs.txt"], json!(["bob"]), "{tool} {argument}={:.60}", value.to_string());
            }
        }
    }
    assert_no_panic(&sandbox);
}

#[test]
fn no_route_takes_a_huge_or_deep_body_badly() {
    let sandbox = Sandbox::new();
    let http = HttpServer::start(&mut sandbox.command(&["run"]));
    let bearer = format!("Bearer {}", HttpServer::TOKEN);
    let headers = [
        ("Authorization", bearer.as_str()),
        ("Content-Type", "application/json"),
        ("Accept", "application/json, text/event-stream"),
    ];
    let (_, description) = http.json("GET", "/openapi.json", Value::Null);
    let described = description["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
        ["POST", "PUT"]
            .into_iter()
            .filter(|method| methods.get(method.to_lowercase()).is_some())
            .map(|method| (method, path.replace(['{', '}'], "")))
    });
    let others = ["/mcp", "/dashboard/sign-in", "/dashboard/call/agents_list"].map(|path| ("POST", path.to_owned()));
    let bodies = [
        "[".repeat(30_000),
        r#"{"name":"#.repeat(5_000),
        json!({"title": vec![0; 20_000]}).to_string(),
        "\u{0}".into(),
    ];
    for (method, path) in described.chain(others) {
        for body in &bodies {
            let mut response = http.send(method, &path, &headers, body);
            let text = response.body_mut().read_to_string().unwrap();
            assert!(
                response.status().is_client_error() && text.len() < 1000,
                "{method} {path}: {} {text:.200}",
                response.status()
            );
        }
    }
}

#[test]
fn a_client_that_stops_reading_or_vanishes_delays_nobody() {
    let sandbox = Sandbox::with_config(json!({"tools": {"fs": {}, "shell": {"allowRaw": true}}}));
    sandbox.write("big.txt", format!("{}\n", "x".repeat(99)).repeat(500));
    let mut healthy = sandbox.agent("healthy");
    let mut deaf = sandbox
        .command(&["run", "--workspace"])
        .env("BETTER_MCP_AGENT", "deaf")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let hello =
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "deaf", "version": "1"}});
    let call = |tool, arguments| ("tools/call", json!({"name": tool, "arguments": arguments}));
    let first = [
        ("initialize", hello),
        call("workspace_lease", json!({"paths": ["mine"]})),
        call("shell_raw", json!({"command": "echo $$ > pid; sleep 80"})),
    ];
    let reads = std::iter::repeat_n(call("fs_read", json!({"path": "big.txt"})), 200);
    for (id, (method, params)) in first.into_iter().chain(reads).enumerate() {
        writeln!(
            deaf.stdin.as_ref().unwrap(),
            "{}",
            json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
        )
        .unwrap();
    }
    eventually("its command runs", || {
        std::fs::read_to_string(sandbox.path("pid")).is_ok_and(|pid| pid.ends_with('\n'))
    });
    eventually("its lease holds", || sandbox.status()["leases"] != json!([]));
    healthy.err("fs_write", json!({"path": "mine", "content": ""}), "deaf");

    deaf.kill().unwrap();
    deaf.wait().unwrap();
    eventually("its lease has ended", || {
        !healthy.call("fs_write", json!({"path": "mine", "content": ""})).is_refused(&["`deaf`"])
    });
    let alive = || sandbox.program("sh").args(["-c", "kill -0 $(cat pid)"]).output().unwrap().status.success();
    eventually("its command has ended", || !alive());
}

#[test]
fn too_many_calls_at_once_are_told_to_retry() {
    let sandbox = Sandbox::new();
    let (mut greedy, mut other) = (sandbox.agent("greedy"), sandbox.agent("other"));
    let cursor = greedy.ok("workspace_changes", json!({}))["cursor"].take();
    for _ in 0..257 {
        greedy.send("workspace_changes", json!({"since": cursor, "wait": 50}));
    }
    let refused = greedy.wait_for(|message| message["result"]["isError"] == true);
    assert_contains(&refused.to_string(), "busy");
    other.ok("fs_write", json!({"path": "a", "content": ""}));
}
