//! Starting commands: results, arguments, environment, refusals and background jobs.

use serde_json::json;

use super::{AWAIT_GO, line_of, outcome, project, raw};
use crate::support::{Client, Sandbox, assert_contains, eventually};

#[test]
fn a_failing_command_is_a_result() {
    let sandbox = project(json!({"commands": {"check": "echo out; echo err >&2; exit 3"}}));
    let mut client = sandbox.client();
    let result = client.ok("shell_run", json!({"command": "check"}));
    assert_eq!((&result["stdout"], &result["stderr"], &result["exitCode"]), (&json!("out"), &json!("err"), &json!(3)));
    assert!(result["duration"].is_u64());
    assert_eq!(outcome(&mut client, &result), result);
    for (line, code) in [("cat", 0), ("no-such-program", 127), ("kill -9 $$", 137), ("-x", 127), ("if", 2)] {
        assert_eq!(raw(&mut client, line)["exitCode"], code, "{line}");
    }
}

#[test]
fn args_stay_single_words() {
    let commands = json!({
        "show": {"run": "printf '[%s]'\n", "args": true},
        "placed": {"run": "printf '[%s]' \"$@\" | tr a-z A-Z", "args": true},
    });
    let sandbox = project(json!({"commands": commands}));
    let mut client = sandbox.client();
    let args = ["a b", "$(touch x)", "; touch x", "'\"", "*", "", "é\n`id`"];
    let shown = client.ok("shell_run", json!({"command": "show", "args": args}));
    assert_eq!(shown["stdout"], args.map(|arg| format!("[{arg}]")).concat());
    assert!(!sandbox.path("x").exists());
    assert_eq!(client.ok("shell_run", json!({"command": "placed", "args": ["a b"]}))["stdout"], "[A B]");
}

#[test]
fn args_never_become_a_command_or_vanish() {
    let sandbox = project(json!({}));
    let mut client = sandbox.client();
    let with_args = |line: &str| json!({"command": line, "args": ["touch", "ran"]});
    for line in ["echo hi;", "echo hi & ", "echo hi |", "true &&", "echo hi # note"] {
        client.err("shell_bg_start", with_args(line), "\"$@\"");
    }
    let job = client.ok("shell_bg_start", with_args(r"echo '# x' \;"));
    assert_eq!(outcome(&mut client, &job)["stdout"], "# x ; touch ran");
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn each_agent_has_its_own_environment_less_our_tokens() {
    let show = json!({"run": "pwd; echo $PROJECT_ROOT $WHO $FIXED ${BETTER_MCP_TOKEN-no} ${APPROVE-no}", "env": {"FIXED": "f"}});
    let auth = json!({"mode": "token", "token": "let-me-in"});
    let sandbox = Sandbox::with_config(json!({"tools": {"shell": {"commands": {"show": show}}}, "auth": auth}));
    sandbox.write("sub/file", "");
    sandbox.git(&["init", "-q"]);
    let mut agents = ["ann", "bob"].map(|who| {
        let mut command = sandbox.command(&["run", "--workspace"]);
        command.envs([("WHO", who), ("BETTER_MCP_TOKEN", who.repeat(9).as_str()), ("APPROVE", "let-me-in")]);
        (who, Client::start(command.current_dir(sandbox.path("sub"))))
    });
    let root = sandbox.root.display();
    for (who, agent) in &mut agents {
        assert_eq!(
            agent.ok("shell_run", json!({"command": "show"}))["stdout"],
            format!("{root}\n{root} {who} f no no")
        );
    }
}

#[test]
fn bad_calls_say_what_to_do() {
    let sandbox = project(json!({"commands": {"build": "touch ran", "open": {"run": "touch ran", "args": true}}}));
    let mut client = sandbox.client();
    let job = raw(&mut client, "true")["jobId"].clone();
    for (tool, arguments, part) in [
        ("shell_run", json!({"command": "biuld"}), "Did you mean `build`?"),
        ("shell_run", json!({"command": "build; touch ran"}), "no command"),
        ("shell_run", json!({"command": "x".repeat(101)}), "100"),
        ("shell_run", json!({"command": "build", "args": ["x"]}), "tools.shell.commands.build.args"),
        ("shell_run", json!({"command": "open", "args": ["a\0"]}), "null byte"),
        ("shell_run", json!({"command": "open", "args": ["a".repeat(200_000)]}), "100000"),
        ("shell_run", json!({"command": "build", "wait": -1}), "`wait`"),
        ("shell_run", json!({"command": "build", "cwd": "/"}), "Unknown argument"),
        ("shell_raw", json!({"command": " "}), "1 to 10000"),
        ("shell_raw", json!({"command": "x".repeat(10_001)}), "1 to 10000"),
        ("shell_raw", json!({"command": "touch ran\0"}), "null byte"),
        ("shell_raw", json!({"command": "touch ran", "timeout": 3601}), "3600"),
        ("shell_raw", json!({"command": "touch ran", "timeout": 0}), "1 to"),
        ("shell_bg_start", json!({"command": "build", "timeout": 86_401}), "86400"),
        ("shell_bg_start", json!({"command": "cat <<E\nE", "args": ["x"]}), "here-document"),
        ("shell_bg_status", json!({"jobId": "nope"}), "There is no job"),
        ("shell_bg_stop", json!({"jobId": "app:1"}), "no job"),
        ("shell_bg_log", json!({"jobId": job, "pattern": "("}), "regex"),
    ] {
        client.err(tool, arguments, part);
    }
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn command_lines_need_allow_raw() {
    let sandbox = Sandbox::with_config(json!({"tools": {"shell": {"commands": {"hi": "echo hi"}}}}));
    let mut client = sandbox.client();
    assert!(!client.tool_names().contains(&"shell_raw".into()));
    for tool in ["shell_raw", "shell_bg_start", "shell_run"] {
        client.err(tool, json!({"command": "touch ran"}), "tools.shell.allowRaw");
    }
    let mut reader = Client::start(&mut sandbox.command(&["run", "--read-only"]));
    reader.err("shell_run", json!({"command": "hi"}), "--read-only");
}

#[test]
fn a_job_outlives_the_wait() {
    let sandbox = project(json!({"wait": 0, "commands": {"slow": format!("printf begun; {AWAIT_GO}; echo ' done'")}}));
    let mut client = sandbox.client();
    let job = client.ok("shell_run", json!({"command": "slow"}));
    assert_eq!((&job["running"], &job["exitCode"]), (&json!(true), &json!(null)));
    eventually("it prints", || client.ok("shell_bg_status", json!({"jobId": job["jobId"]}))["stdout"] == "begun");
    let listed = &client.ok("shell_bg_list", json!({}))[0];
    assert_eq!(
        (&listed["jobId"], &listed["command"], &listed["running"]),
        (&job["jobId"], &json!("slow"), &json!(true))
    );
    sandbox.write("go", "");
    assert_eq!(outcome(&mut client, &job)["stdout"], "begun done");
    let stop = client.ok("shell_bg_stop", json!({"jobId": job["jobId"]}));
    assert_eq!(stop, json!({"jobId": job["jobId"], "stopped": false, "exitCode": 0}));
}

#[test]
fn a_waiting_call_sends_progress() {
    let sandbox = project(json!({}));
    let mut client = sandbox.client();
    let arguments = json!({"command": format!("echo step one; {AWAIT_GO}")});
    let id = client.send_request(
        "tools/call",
        json!({"name": "shell_raw", "arguments": arguments, "_meta": {"progressToken": "p"}}),
    );
    let progress =
        client.wait_for(|message| message["params"]["message"].as_str().is_some_and(|text| text.ends_with("step one")));
    assert_eq!(progress["params"]["progressToken"], "p");
    sandbox.write("go", "");
    assert_eq!(client.receive(id).json()["exitCode"], 0);
}

#[test]
fn a_job_id_finds_its_project_and_a_missing_root_fails_alone() {
    let projects = json!([{"name": "api", "root": "api"}, {"name": "@x/web", "root": "web"}]);
    let sandbox = Sandbox::with_config(json!({"projects": projects, "tools": {"shell": {"allowRaw": true}}}));
    sandbox.write("api/file", "");
    sandbox.write("web/file", "");
    let mut client = sandbox.client();
    let job = client.ok("shell_bg_start", json!({"command": "echo $$ > pid; pwd", "project": "@x/web"}));
    assert_eq!(job["pid"].to_string(), line_of(&sandbox, "web/pid"));
    assert_eq!(outcome(&mut client, &job)["stdout"], json!(sandbox.path("web")));
    assert_eq!(client.ok("shell_bg_list", json!({})), json!([]));

    std::fs::remove_dir_all(sandbox.path("web")).unwrap();
    for tool in ["shell_raw", "shell_bg_start"] {
        client.err(tool, json!({"command": "true", "project": "@x/web"}), sandbox.path("web").to_str().unwrap());
    }
    assert_eq!(raw(&mut client, "true")["exitCode"], 0);

    assert_contains(&client.ok("workspace_list_projects", json!({})).to_string(), "does not exist");
    sandbox.write("web/file", "");
    assert_eq!(client.ok("shell_raw", json!({"command": "true", "project": "@x/web"}))["exitCode"], 0);
}
