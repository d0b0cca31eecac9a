//! Who is who: across connections, conversations, threads and servers.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{BINARY, Client, Sandbox, assert_contains, each, eventually};

const SHARED: &[&str] = &["run", "--workspace"];
const CODEX: &str = "codex-mcp-client";

fn repository() -> Sandbox {
    let sandbox = Sandbox::with_files(&[("README.md", "Hello\n")]);
    sandbox.commit_all("Start");
    sandbox
}

/// The binary as the child of a process of its own, which feeds it and ends with it.
fn in_new_process(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    let mut command = sandbox.program("sh");
    command.args(["-c", r#"cat | "$0" "$@""#, BINARY]).args(arguments);
    command
}

fn file(path: &str) -> Value {
    json!({"path": path, "content": "work\n"})
}

fn message() -> Value {
    json!({"message": "Mine"})
}

fn committed(sandbox: &Sandbox) -> String {
    sandbox.git(&["show", "--name-only", "--format="])
}

fn names(sandbox: &Sandbox) -> Value {
    each(&sandbox.status()["agents"], "name")
}

#[test]
fn a_connection_that_replaces_a_closed_one_is_the_same_agent() {
    for arguments in [SHARED, &["run"]] {
        let sandbox = repository();
        // A launcher stays between the client and the binary, and is a new process each time.
        let connect =
            || Client::start(sandbox.program("sh").args(["-c", r#""$0" "$@"; exit"#, BINARY]).args(arguments));
        let mut colleague = connect();
        colleague.ok("fs_write", file("theirs"));
        for (path, stops_server) in [("one", false), ("two", true)] {
            connect().ok("fs_write", file(path));
            if stops_server {
                sandbox.succeed(&["stop"]);
            }
            connect().ok("git_commit", message());
            assert_eq!(committed(&sandbox), format!("{path}\n"));
        }
        colleague.ok("git_commit", message());
        assert_eq!(committed(&sandbox), "theirs\n");
    }
}

#[test]
fn another_process_client_or_folder_is_another_agent_with_another_name() {
    let sandbox = repository();
    sandbox.write("docs/.keep", "");
    Client::start(&mut in_new_process(&sandbox, SHARED)).ok("fs_write", file("first"));
    Client::start(&mut sandbox.command(SHARED)).ok("fs_write", file("second"));
    sandbox.succeed(&["stop"]);
    let mut strangers = Vec::new();
    for (client, mut command, folder) in [
        ("test", in_new_process(&sandbox, SHARED), ""),
        ("test", sandbox.command(SHARED), "docs"),
        ("test-client", sandbox.command(SHARED), ""),
        ("Outside", sandbox.command(SHARED), ""),
    ] {
        let mut stranger = Client::start_as(client, command.current_dir(sandbox.path(folder)), json!({}));
        stranger.err("git_commit", message(), "othing to commit");
        strangers.push(stranger);
    }
    assert_eq!(names(&sandbox), json!(["outside-2", "test-3", "test-4", "test-client"]));
}

#[test]
fn a_name_is_free_again_once_its_work_is_committed() {
    let sandbox = repository();
    let mut first = Client::start(&mut in_new_process(&sandbox, SHARED));
    first.ok("fs_write", file("first"));
    first.ok("git_commit", message());
    drop(first);
    let _second = Client::start(&mut in_new_process(&sandbox, SHARED));
    eventually("the second has the name", || names(&sandbox) == json!(["test"]));
}

#[test]
fn outside_is_no_name_for_an_agent() {
    let sandbox = repository();
    sandbox.agent("a").err("fs_write", json!({"path": "a", "content": "", "agent": "outside"}), "cannot be named");
}

#[test]
fn a_session_id_in_the_environment_resumes_only_the_client_that_sets_it() {
    let sandbox = repository();
    let start = |client, session| {
        Client::start_as(client, in_new_process(&sandbox, SHARED).env("CLAUDE_CODE_SESSION_ID", session), json!({}))
    };
    start("claude-code", "s1").ok("fs_write", file("mine"));
    start("opencode", "s1").err("git_commit", message(), "othing to commit");
    start("claude-code", "s2").err("git_commit", message(), "othing to commit");
    let mut resumed = start("claude-code", "s1");
    resumed.ok("git_commit", message());
    assert_eq!(names(&sandbox), json!(["claude-code"]));
    resumed.ok("fs_write", file("more"));
    start("claude-code", "s1").err("git_commit", message(), "othing to commit");
}

#[test]
fn threads_of_one_connection_are_agents_under_any_name_and_when_resumed() {
    for (given, argument) in [("", ""), ("api", ""), ("", "helper")] {
        let sandbox = repository();
        let start =
            || Client::start_as(CODEX, in_new_process(&sandbox, SHARED).env("BETTER_MCP_AGENT", given), json!({}));
        let call = |codex: &mut Client, thread: &str, tool, mut arguments: Value| {
            arguments["agent"] = argument.into();
            codex.call_with_meta(&json!({"threadId": thread, "sessionId": thread}), tool, arguments)
        };
        let mut codex = start();
        call(&mut codex, "t1", "workspace_lease", json!({"paths": ["one"]})).ok();
        call(&mut codex, "t1", "fs_write", file("one")).ok();
        call(&mut codex, "t2", "fs_write", file("one")).err("under the lease");
        call(&mut codex, "t2", "fs_write", file("two")).ok();
        drop(codex);
        sandbox.succeed(&["stop"]);

        let mut codex = start();
        for (thread, files) in [("t2", "two\n"), ("t1", "one\n")] {
            call(&mut codex, thread, "git_commit", message()).ok();
            assert_eq!(committed(&sandbox), files, "{given}{argument}");
        }
    }
}

#[test]
fn a_sub_agent_works_under_its_parents_leases_and_not_under_its_siblings() {
    let sandbox = repository();
    let mut codex = Client::start_as(CODEX, &mut sandbox.command(SHARED), json!({}));
    let [parent, one, two] = ["top", "one", "two"].map(|thread| json!({"threadId": thread, "sessionId": "top"}));
    codex.call_with_meta(&parent, "workspace_lease", json!({"paths": ["src"]})).ok();
    codex.call_with_meta(&one, "fs_write", file("src/a")).ok();
    codex.call_with_meta(&two, "fs_write", file("src/a")).err("agent `codex/");
    codex.call_with_meta(&one, "workspace_lease", json!({"paths": ["src/b"], "agent": "tester"})).ok();
    codex.call_with_meta(&one, "fs_write", file("src/b")).ok();
    codex.call_with_meta(&two, "fs_write", file("src/b")).err("lease of agent `codex/");
    sandbox.agent("other").err("fs_write", file("src/c"), "lease of agent `codex`");
}

#[test]
fn an_agent_that_is_given_no_home_joins_the_running_server() {
    let sandbox = repository();
    let mut first = sandbox.agent("first");
    first.ok("workspace_lease", json!({"paths": ["a"]}));
    let mut second = Client::start(sandbox.command(SHARED).env_remove("BETTER_MCP_HOME"));
    second.err("fs_write", file("a"), "lease of agent `first`");
    sandbox.kill_server();
    second.err("fs_write", file("a"), "lease of agent `first`");
    assert_eq!(names(&sandbox), json!(["test"]));
}

#[test]
fn the_first_line_of_the_instructions_says_how_to_work_with_others() {
    let sandbox = repository();
    let agent = sandbox.agent("a");
    let first_line = agent.handshake["instructions"].as_str().unwrap().lines().next().unwrap();
    for part in ["Other agents", "git_commit", "fs_undo", "workspace_lease", "`app`"] {
        assert_contains(first_line, part);
    }
}

#[test]
fn a_page_of_wide_characters_fits_what_clients_pass_on() {
    let sandbox = Sandbox::with_files(&[("wide.txt", &format!("{}\n", "語".repeat(60)).repeat(400))]);
    let mut client = sandbox.client();
    assert!(client.call("fs_read", json!({"path": "wide.txt"})).ok().len() < 31_000);
    client.err("fs_write", file("wide.txt"), "never read");
}

#[test]
fn an_agent_is_shown_in_the_project_of_its_last_call() {
    let sandbox = Sandbox::with_files(&[
        ("package.json", r#"{"name": "shop", "workspaces": ["api", "web"]}"#),
        ("api/package.json", r#"{"name": "api"}"#),
        ("web/package.json", r#"{"name": "web"}"#),
    ]);
    let (mut ann, shown) = (sandbox.agent("ann"), || sandbox.status()["agents"][0]["project"].take());
    ann.ok("fs_read", json!({"path": "package.json", "project": "api"}));
    assert_eq!(shown(), "api");
    ann.ok("workspace_set_project", json!({"name": "web"}));
    assert_eq!(shown(), "web");
}
