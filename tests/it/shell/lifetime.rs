//! However a job ends, none of its processes is left.

use serde_json::{Value, json};

use super::{AWAIT_GO, assert_ends, is_alive, line_of, outcome, project, raw};
use crate::support::{Client, Sandbox, eventually};

/// Prints, and waits for a child that ignores TERM, whose id goes to the file `pid`.
const STUBBORN: &str = r#"echo before; sh -c 'trap "" TERM; echo $$ > pid; exec sleep 600' & wait"#;

/// Starts the stubborn command by `tool`, lets `end` act on the call, and expects the child to go.
fn check(tool: &str, end: impl FnOnce(&Sandbox, Client, u64) -> Option<Client>) {
    let sandbox = project(json!({}));
    let mut client = sandbox.client();
    let id = client.send(tool, json!({"command": STUBBORN}));
    let pid = line_of(&sandbox, "pid");
    assert!(is_alive(&pid));
    let _still_connected = end(&sandbox, client, id);
    assert_ends(&pid);
}

#[test]
fn a_timeout_ends_the_group_and_keeps_the_output() {
    let sandbox = project(json!({"commands": {"hang": {"run": STUBBORN, "timeout": 2}}}));
    let result = sandbox.client().ok("shell_run", json!({"command": "hang"}));
    assert_eq!(
        (&result["stdout"], &result["timedOut"], &result["exitCode"]),
        (&json!("before"), &json!(true), &json!(124))
    );
    assert_ends(&line_of(&sandbox, "pid"));
}

#[test]
fn cancelling_ends_the_group() {
    check("shell_raw", |_, mut client, id| {
        client.cancel(id);
        Some(client)
    });
}

#[test]
fn stopping_ends_the_group() {
    check("shell_bg_start", |_, mut client, id| {
        let job = client.receive(id).json();
        let stop = client.ok("shell_bg_stop", json!({"jobId": job["jobId"]}));
        assert_eq!(stop, json!({"jobId": job["jobId"], "stopped": true, "exitCode": 143}));
        assert_eq!(outcome(&mut client, &job)["stdout"], "before");
        Some(client)
    });
}

#[test]
fn the_servers_exit_ends_the_group() {
    check("shell_bg_start", |_, _, _| None);
}

#[test]
fn killing_the_server_ends_the_group() {
    check("shell_bg_start", |_, mut client, id| {
        client.receive(id);
        // Jobs that come and go must not take the running one off the list.
        (0..5).for_each(|_| drop(raw(&mut client, "true")));
        client.process.kill().unwrap();
        None
    });
}

#[test]
fn a_restart_of_the_actor_ends_the_group() {
    check("shell_raw", |_, mut client, id| {
        client.err("shell_bg_list", json!({"agent": "panic-in-actor"}), "internal error");
        assert_eq!(client.receive(id).json()["stopped"], true);
        assert_eq!(raw(&mut client, "echo back")["stdout"], "back");
        Some(client)
    });
}

#[test]
fn term_comes_before_kill() {
    let sandbox = project(json!({}));
    let mut client = sandbox.client();
    let job =
        client.ok("shell_bg_start", json!({"command": "trap 'echo tidy; exit' TERM; echo > ready; sleep 600 & wait"}));
    line_of(&sandbox, "ready");
    client.ok("shell_bg_stop", json!({"jobId": job["jobId"]}));
    assert_eq!(outcome(&mut client, &job)["stdout"], "tidy");
}

#[test]
fn a_child_left_behind_holds_no_call_and_can_still_be_ended() {
    let sandbox = project(json!({}));
    let mut client = sandbox.client();
    let pid = |job: &Value| job["stdout"].as_str().unwrap().to_owned();
    let [stopped, left] =
        ["sleep 600 & echo $!", "sleep 600 > /dev/null 2>&1 & echo $!"].map(|line| raw(&mut client, line));
    assert_eq!(stopped["exitCode"], 0);
    assert!(is_alive(&pid(&stopped)));
    assert_eq!(client.ok("shell_bg_stop", json!({"jobId": stopped["jobId"]}))["stopped"], true);
    assert_ends(&pid(&stopped));
    assert!(is_alive(&pid(&left)));
    drop(client);
    assert_ends(&pid(&left));
}

#[test]
fn a_background_job_outlives_its_agent() {
    let sandbox = project(json!({}));
    let job = sandbox.agent("ann").ok("shell_bg_start", json!({"command": STUBBORN}));
    let mut bob = sandbox.agent("bob");
    eventually("it prints", || bob.ok("shell_bg_log", json!({"jobId": job["jobId"]}))["stdout"] == "before");
    assert_eq!(bob.ok("shell_bg_list", json!({}))[0]["agent"], "ann");
    let pid = line_of(&sandbox, "pid");
    sandbox.succeed(&["stop"]);
    assert_ends(&pid);
}

#[test]
fn a_job_is_within_reach_after_its_project_is_renamed() {
    let sandbox = Sandbox::new();
    sandbox.write("Makefile", format!("test:\n\t@{AWAIT_GO}\n"));
    sandbox.write("package.json", r#"{"name": "old"}"#);
    let mut agent = sandbox.agent("ann");
    let job = agent.ok("shell_bg_start", json!({"command": "test"}));
    sandbox.write("package.json", r#"{"name": "new"}"#);
    assert_eq!(agent.ok("project_info", json!({}))["project"], "new");
    assert_eq!(agent.ok("shell_bg_log", json!({"jobId": job["jobId"]}))["running"], true);
    assert_eq!(agent.ok("shell_bg_stop", json!({"jobId": job["jobId"]}))["stopped"], true);
}

#[test]
fn only_a_background_jobs_input_stays_open() {
    let sandbox = project(json!({}));
    let mut client = sandbox.client();
    let probe = r#"python3 -c 'import select; print("ended" if select.select([0], [], [], 0.2)[0] else "open")'"#;
    let job = client.ok("shell_bg_start", json!({"command": probe}));
    assert_eq!(outcome(&mut client, &job)["stdout"], "open");
    assert_eq!(raw(&mut client, probe)["stdout"], "ended");
}

/// Starts a child in a session of its own, which ignores TERM and writes its id to `file`.
fn launcher(file: &str, options: &str, afterwards: &str) -> Value {
    let child = format!(r#"["/bin/sh", "-c", "trap \"\" TERM; echo $$ > {file}; exec /bin/sleep 600"]"#);
    let script = format!("import subprocess; child = subprocess.Popen({child}, start_new_session=True, {options})");
    json!({"command": format!("python3 -c '{script}; {afterwards}'")})
}

#[test]
fn stopping_ends_a_detached_child_and_no_other_jobs() {
    let sandbox = project(json!({}));
    let mut client = sandbox.client();
    client.ok("shell_bg_start", launcher("bystander", "", "pass"));
    for (file, options, launcher_exits) in [("waited", "", false), ("bare", "env={}", false), ("orphan", "", true)] {
        let job =
            client.ok("shell_bg_start", launcher(file, options, if launcher_exits { "pass" } else { "child.wait()" }));
        let pid = line_of(&sandbox, file);
        if launcher_exits {
            outcome(&mut client, &job);
        }
        assert_eq!(client.ok("shell_bg_stop", json!({"jobId": job["jobId"]}))["stopped"], true, "{file}");
        assert_ends(&pid);
    }
    assert!(is_alive(&line_of(&sandbox, "bystander")));
}

#[test]
fn a_detached_child_ends_with_the_server() {
    for is_killed in [false, true] {
        let sandbox = project(json!({}));
        let mut client = sandbox.client();
        client.ok("shell_raw", launcher("pid", "", "pass"));
        let pid = line_of(&sandbox, "pid");
        if is_killed {
            client.process.kill().unwrap();
        }
        drop(client);
        assert_ends(&pid);
    }
}
