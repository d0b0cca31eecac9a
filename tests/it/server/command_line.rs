//! `call`, and the commands that manage the shared and the stand-alone server.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{BINARY, Sandbox, assert_contains};

fn field(text: &str, label: &str) -> String {
    text.lines()
        .find_map(|line| line.strip_prefix(label))
        .unwrap_or_else(|| panic!("no {label} in {text}"))
        .trim()
        .into()
}

#[test]
fn call_takes_pairs_or_json_with_or_without_a_server() {
    let sandbox = Sandbox::new();
    sandbox.succeed(&["call", "fs_write", "path=a.txt", "content=5\nx=y\n"]);
    assert_eq!(sandbox.status()["running"], false);
    let first: Value = serde_json::from_str(&sandbox.succeed(&["call", "fs_read", "path=a.txt", "limit=1"])).unwrap();
    assert_eq!(first["content"], "5\n");
    let _agent = sandbox.agent("a");
    assert_contains(&sandbox.succeed(&["call", "fs_read", r#"{"path": "a.txt", "offset": 2}"#]), "x=y");
    assert_contains(&sandbox.status()["agents"].to_string(), "terminal");
    sandbox.fail(&["call", "fs_read", "path=b.txt"], "b.txt");
    sandbox.fail(&["call", "fs_read", "a.txt"], "key=value");
    assert_contains(&sandbox.succeed(&["call"]), "fs_read path= [symbol=] [offset=]");
    sandbox.fail(&["call", "approvals_list"], "There is no tool");
}

#[test]
fn mistakes_exit_with_1_and_explain() {
    let sandbox = Sandbox::new();
    sandbox.fail(&["stauts"], "Did you mean `status`?");
    sandbox.fail(&["run", "--tools", "fs,shel"], "Did you mean `shell`?");
    sandbox.fail(&["run", "missing.json"], "missing.json");
    assert_contains(&sandbox.succeed(&["--help"]), "--workspace");
    let at_home = sandbox.command(&["token"]).current_dir(&sandbox.user_home).output().unwrap();
    assert_eq!(String::from_utf8(at_home.stdout).unwrap(), sandbox.succeed(&["token"]));
    assert_eq!(sandbox.succeed(&["version"]).trim(), env!("CARGO_PKG_VERSION"));
    for shell in ["bash", "zsh", "fish"] {
        assert_contains(&sandbox.succeed(&["completions", shell]), "dashboard");
    }
}

#[test]
fn start_restart_status_logs_and_stop() {
    let sandbox = Sandbox::new();
    assert_contains(&sandbox.succeed(&["logs"]), "no log");
    assert_contains(&sandbox.succeed(&["status"]), "STOPPED");
    let busy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let busy_port = busy.local_addr().unwrap().port().to_string();
    sandbox.fail(&["start", "--port", &busy_port], "Cannot listen");
    assert_eq!(sandbox.status()["running"], false);

    let started =
        String::from_utf8(sandbox.command(&["start"]).env("PORT", &busy_port).output().unwrap().stdout).unwrap();
    let pid_file = field(&sandbox.succeed(&["paths"]), "PID:");
    assert_eq!(sandbox.read(&pid_file).trim(), field(&started, "PID:"));
    assert_contains(&sandbox.succeed(&["start"]), "already running");
    let token = sandbox.succeed(&["token"]);
    assert_eq!(std::fs::metadata(sandbox.state.join("token")).unwrap().permissions().mode() & 0o777, 0o600);
    let metrics = ureq::get(format!("{}/metrics", field(&started, "URL:")))
        .header("Authorization", format!("Bearer {}", token.trim()));
    assert_eq!(metrics.config().proxy(None).build().call().unwrap().status(), 200);

    let mut agent = sandbox.agent("ada");
    agent.ok("workspace_lease", json!({"paths": ["src/**"], "reason": "refactoring"}));
    let status = sandbox.succeed(&["status"]);
    ["RUNNING", "Agents: 1", "src/**  ada  refactoring"].iter().for_each(|part| assert_contains(&status, part));
    let mut logs = sandbox.command(&["logs"]).stdout(Stdio::piped()).spawn().unwrap();
    assert_ne!(field(&sandbox.succeed(&["restart", "--port", "0"]), "PID:"), field(&started, "PID:"));
    let mut followed = BufReader::new(logs.stdout.take().unwrap()).lines().map_while(Result::ok);
    let restarted = format!("PID {}", sandbox.status()["pid"]);
    assert!(followed.any(|line| line.ends_with(&restarted)));
    logs.kill().unwrap();
    logs.wait().unwrap();

    assert_contains(&sandbox.succeed(&["stop"]), "Stopped");
    assert!(!sandbox.path(&pid_file).exists());
    assert_contains(&sandbox.succeed(&["info"]), "Port: 3100");
}

#[test]
fn a_deleted_log_begins_anew() {
    let sandbox = Sandbox::new();
    let _agent = sandbox.agent("ada");
    let log = sandbox.status()["log"].as_str().unwrap().to_owned();
    assert_contains(&sandbox.read(&log), "serves");
    std::fs::remove_file(&log).unwrap();
    sandbox.succeed(&["stop"]);
    let lines = sandbox.read(&log);
    assert!(lines.contains("Stopped") && !lines.contains("serves"), "{lines}");
}

#[test]
fn restart_keeps_the_flags_that_it_is_not_given() {
    let sandbox = Sandbox::new();
    sandbox.write("other.json", r#"{"tools": {"shell": {"commands": {"hi": "echo hi"}}}}"#);
    let url = field(&sandbox.succeed(&["start", "--port", "0", "--config", "other.json"]), "URL:");
    assert_eq!(field(&sandbox.succeed(&["restart"]), "URL:"), url);
    sandbox.kill_server();
    assert_eq!(field(&sandbox.succeed(&["restart"]), "URL:"), url);
    assert_eq!(sandbox.agent("a").ok("shell_run", json!({"command": "hi"}))["stdout"], "hi");

    sandbox.succeed(&["stop"]);
    sandbox.succeed(&["restart", "--port", "0"]);
    sandbox.agent("a").err("shell_run", json!({"command": "hi"}), "There is no command `hi`");
}

#[test]
fn a_stale_pid_is_never_signalled() {
    let sandbox = Sandbox::new();
    let mut bystander = sandbox.program("sleep").arg("60").spawn().unwrap();
    let pid_file = sandbox.path(field(&sandbox.succeed(&["paths"]), "PID:"));
    sandbox.write(&pid_file, bystander.id().to_string());
    sandbox.write(pid_file.with_file_name("server.lock"), bystander.id().to_string());
    assert_contains(&sandbox.succeed(&["stop"]), "not running");
    assert!(bystander.try_wait().unwrap().is_none());
    bystander.kill().unwrap();
    bystander.wait().unwrap();
}

#[test]
fn under_the_name_mcp_memory_the_commands_manage_the_stand_alone_server() {
    let sandbox = Sandbox::new();
    let program = sandbox.base.join("mcp-memory");
    std::os::unix::fs::symlink(BINARY, &program).unwrap();
    sandbox.write(".env", "PID_PATH=run/memory.pid\nHTTP_PORT=0\n");
    let run = |arguments: &[&str]| {
        let output = sandbox.program(&program).args(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    assert_contains(&run(&[]), "STOPPED");
    let started = run(&["start"]);
    let (status, pid) = (run(&[]), sandbox.read("run/memory.pid"));
    run(&["stop"]);
    assert_contains(&status, "RUNNING");
    assert_eq!(pid.trim(), field(&started, "PID:"));
    assert!(field(&run(&["paths"]), "DB:").ends_with("mcp-memory/memory.db"));
    assert!(!sandbox.path("run/memory.pid").exists());
}
