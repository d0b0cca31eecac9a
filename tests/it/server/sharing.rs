//! Many agents on one server, and what happens when it dies, idles or is reconfigured.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{Client, Sandbox, as_person, assert_contains, eventually};

fn monorepo(members: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("package.json", r#"{"name": "top", "workspaces": ["packages/*"]}"#);
    for member in 0..members {
        let scripts = json!({"test": "echo tested $WHO in $(basename $PWD)"});
        sandbox.write(
            format!("packages/p{member}/package.json"),
            json!({"name": format!("p{member}"), "scripts": scripts}).to_string(),
        );
        sandbox.write(format!("packages/p{member}/index.js"), format!("export const mine = {member};\n"));
    }
    sandbox.commit_all("Start");
    sandbox
}

fn names(status: &Value) -> BTreeSet<String> {
    status["agents"].as_array().unwrap().iter().map(|agent| agent["name"].as_str().unwrap().into()).collect()
}

#[test]
fn agents_started_at_once_land_on_one_server_with_their_own_project_and_environment() {
    let sandbox = monorepo(8);
    let work = |member: usize| {
        let mut command = sandbox.command(&["run", "--workspace"]);
        let mut agent = Client::start(
            command.current_dir(sandbox.path(format!("packages/p{member}"))).env("WHO", format!("agent{member}")),
        );
        assert_contains(agent.handshake["instructions"].as_str().unwrap(), &format!("p{member}"));
        assert_eq!(agent.ok("project_info", json!({}))["project"], format!("p{member}"));
        agent.ok("fs_edit", json!({"path": "index.js", "edits": [{"oldText": "mine", "newText": "edited"}]}));
        assert_eq!(agent.ok("fs_search", json!({"pattern": "edited"}))["matches"].as_array().unwrap().len(), 1);
        assert_contains(
            agent.ok("shell_run", json!({"command": "test"}))["stdout"].as_str().unwrap(),
            &format!("tested agent{member} in p{member}"),
        );
        assert!(agent.ok("git_status", json!({}))["unstaged"].as_array().unwrap().contains(&json!("index.js")));
        agent
    };
    let agents: Vec<_> = std::thread::scope(|scope| {
        let started: Vec<_> = (0..8).map(|member| scope.spawn(move || work(member))).collect();
        started.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let status = sandbox.status();
    assert_eq!(names(&status).len(), 8, "{status}");
    assert!(names(&status).contains("test-8"));
    let socket = std::fs::metadata(status["socket"].as_str().unwrap()).unwrap();
    assert_eq!(socket.permissions().mode() & 0o777, 0o600);
    drop(agents);
    eventually("the agents have left", || names(&sandbox.status()).is_empty());
}

#[test]
fn each_agent_and_sub_agent_has_its_own_active_project() {
    let sandbox = monorepo(2);
    let (mut a, mut b) = (sandbox.agent("a"), sandbox.agent("b"));
    a.ok("workspace_set_project", json!({"name": "p1"}));
    b.ok("workspace_set_project", json!({"name": "packages/p0", "agent": "helper"}));
    assert_eq!(a.ok("project_info", json!({}))["project"], "p1");
    assert_eq!(b.ok("project_info", json!({}))["project"], "top");
    assert_eq!(b.ok("project_info", json!({"agent": "helper"}))["project"], "p0");
}

#[test]
fn flags_narrow_one_agent_only() {
    let sandbox = monorepo(1);
    let mut narrow = Client::start(&mut sandbox.command(&["run", "--workspace", "--read-only", "--tools", "fs"]));
    let mut full = sandbox.agent("full");
    assert!(narrow.tools().iter().all(|tool| tool["annotations"]["readOnlyHint"] == true));
    narrow.err("fs_write", json!({"path": "x", "content": ""}), "--read-only");
    narrow.err("git_status", json!({}), "--tools");
    full.ok("fs_write", json!({"path": "x", "content": ""}));
    full.ok("git_status", json!({}));
}

#[test]
fn a_crash_fails_the_call_in_flight_and_the_next_one_works_as_the_same_agent() {
    let sandbox = monorepo(1);
    sandbox.write("better-mcp.json", r#"{"tools": {"fs": {}, "shell": {"allowRaw": true}}}"#);
    let _first = Client::start(&mut sandbox.command(&["run", "--workspace"]));
    let mut agent = Client::start(&mut sandbox.command(&["run", "--workspace"]));
    agent.ok("workspace_set_project", json!({"name": "p0"}));
    agent.ok("fs_write", json!({"path": "mine.txt", "content": "1"}));
    let in_flight = agent.send("shell_raw", json!({"command": "echo run >> runs; sleep 60"}));
    eventually("the command runs", || sandbox.path("packages/p0/runs").exists());
    let killed = sandbox.kill_server();

    agent.receive(in_flight).err("may or may not have taken effect");
    agent.ok("fs_write", json!({"path": "mine.txt", "content": "2"}));
    assert_eq!(sandbox.read("packages/p0/mine.txt"), "2");
    assert_eq!(sandbox.read("packages/p0/runs"), "run\n");
    let status = sandbox.status();
    assert_ne!(status["pid"], killed);
    assert_eq!(names(&status), BTreeSet::from(["test-2".to_owned()]));
}

#[test]
fn a_changed_config_applies_and_a_broken_one_is_reported() {
    let sandbox = Sandbox::with_config(json!({"tools": {"fs": {}}}));
    let mut agent = sandbox.agent("a");
    assert!(!agent.tool_names().contains(&"shell_run".into()));
    sandbox.write("better-mcp.json", r#"{"tools": {"fs": {}, "shell": {"commands": {"hi": "echo hi"}}}}"#);
    agent.wait_for(|message| message["method"] == "notifications/tools/list_changed");
    eventually("the command is served", || agent.tool_names().contains(&"shell_run".into()));

    sandbox.write("better-mcp.json", r#"{"tols": {}}"#);
    eventually("the problem is reported", || {
        sandbox.status()["configProblem"].as_str().is_some_and(|problem| problem.contains("tols"))
    });
    assert_contains(as_person(&sandbox, "config_state", json!({}))["problem"].as_str().unwrap(), "tols");
    assert_eq!(agent.ok("shell_run", json!({"command": "hi"}))["stdout"], "hi");
    assert_eq!(sandbox.agent("late").ok("shell_run", json!({"command": "hi"}))["stdout"], "hi");
}

#[test]
fn a_broken_config_fails_the_start_with_its_cause() {
    let sandbox = Sandbox::with_config(json!({"tools": {"db": {"url": "sqlite:a.db", "readonly": true}}}));
    sandbox.fail(&["run", "--workspace"], "readOnly");
}

#[test]
fn the_server_exits_after_its_last_agent_and_job() {
    let sandbox = Sandbox::with_config(
        json!({"tools": {"shell": {"commands": {"wait": "while [ ! -e go ]; do sleep 0.1; done; touch done"}}}}),
    );
    let mut agent = Client::start(sandbox.command(&["run", "--workspace"]).env("BETTER_MCP_IDLE_SECONDS", "1"));
    agent.ok("shell_bg_start", json!({"command": "wait"}));
    let socket = std::path::PathBuf::from(sandbox.status()["socket"].as_str().unwrap());
    drop(agent);
    std::thread::sleep(std::time::Duration::from_millis(1500));
    sandbox.write("go", "");
    eventually("the server has exited", || !socket.exists());
    assert!(sandbox.path("done").exists());
}

#[test]
fn a_server_of_another_version_gives_way_only_when_idle() {
    let sandbox = Sandbox::new();
    let agent = sandbox.agent("a");
    let before = sandbox.status();
    let greet_as_newer = || {
        let mut socket = std::os::unix::net::UnixStream::connect(before["socket"].as_str().unwrap()).unwrap();
        writeln!(socket, "{}", json!({"version": "99.0.0", "purpose": "Status"})).unwrap();
        BufReader::new(socket).lines().next().unwrap().unwrap()
    };
    assert_contains(&greet_as_newer(), "Done");
    drop(agent);
    eventually("the server retires", || greet_as_newer().contains("Retiring"));
    let _agent = sandbox.agent("a");
    assert_ne!(sandbox.status()["pid"], before["pid"]);
}

#[test]
fn a_home_with_a_long_path_works() {
    let sandbox = Sandbox::new();
    let home = sandbox.base.join("long-".repeat(30));
    let mut agent = Client::start(sandbox.command(&["run", "--workspace"]).env("BETTER_MCP_HOME", &home));
    assert_eq!(agent.ok("project_info", json!({}))["project"], "app");
    drop(agent);
    let stopped = sandbox.command(&["stop"]).env("BETTER_MCP_HOME", &home).output().unwrap();
    assert_contains(&String::from_utf8_lossy(&stopped.stdout), "Stopped");
}

#[test]
fn the_next_call_sees_a_new_script_project_or_approval_mode() {
    let sandbox = monorepo(1);
    let (mut shared, mut private) = (sandbox.agent("a"), sandbox.client());
    for round in 0..5 {
        let scripts = json!({format!("new{round}"): "true"});
        sandbox.write(
            "package.json",
            json!({"name": "top", "workspaces": ["packages/*"], "scripts": scripts}).to_string(),
        );
        for client in [&mut shared, &mut private] {
            assert_contains(
                &client.ok("project_info", json!({}))["availableCommands"].to_string(),
                &format!("new{round}"),
            );
        }
    }
    sandbox.write("packages/named/package.json", r#"{"name": "named"}"#);
    assert_eq!(shared.ok("project_info", json!({"project": "named"}))["project"], "named");
    sandbox.write("packages/listed/package.json", r#"{"name": "listed"}"#);
    assert_contains(&shared.ok("workspace_list_projects", json!({})).to_string(), "listed");

    let write = json!({"path": "a.txt", "content": ""});
    sandbox.write("better-mcp.json", r#"{"tools": {"fs": {}}, "auth": {"mode": "confirm"}}"#);
    assert_eq!(shared.ok("fs_write", write.clone())["blocked"], true);
    assert_eq!(private.ok("fs_write", write.clone())["blocked"], true);
    std::fs::remove_file(sandbox.path("better-mcp.json")).unwrap();
    assert_eq!(shared.ok("fs_write", write)["blocked"], true);
    assert_contains(sandbox.status()["configProblem"].as_str().unwrap(), "is gone");
}

#[test]
fn an_agent_that_names_another_config_is_not_served_under_the_running_one() {
    let sandbox = Sandbox::with_config(json!({"tools": {"fs": {}}}));
    sandbox.write("strict.json", r#"{"tools": {"fs": {}}, "auth": {"mode": "confirm"}}"#);
    let _first = sandbox.agent("first");
    sandbox.fail(&["run", "--workspace", "--config", "strict.json"], "better-mcp stop");
    sandbox.succeed(&["call", "--workspace", "--config", "better-mcp.json", "project_info"]);
}
