//! Which commands need approval.

use serde_json::json;

use crate::support::Sandbox;

#[test]
fn risky_commands_are_gated_in_the_background_too() {
    let commands = json!({
        "db:reset": "touch ran",
        "ship": "touch ran; echo ./DEPLOY.sh",
        "careful": {"run": "touch ran", "confirm": true},
        "preset": {"run": "echo dropdown", "args": true},
    });
    let shell = json!({"allowRaw": true, "commands": commands});
    let sandbox = Sandbox::with_config(json!({"tools": {"shell": shell}, "auth": {"mode": "confirm"}}));
    let mut client = sandbox.client();
    for (tool, arguments, preview) in [
        ("shell_run", json!({"command": "db:reset"}), "touch ran"),
        ("shell_run", json!({"command": "ship"}), "touch ran; echo ./DEPLOY.sh"),
        ("shell_run", json!({"command": "careful"}), "touch ran"),
        ("shell_run", json!({"command": "preset", "args": ["drop it"]}), "echo dropdown 'drop it'"),
        ("shell_raw", json!({"command": "touch ran"}), "touch ran"),
    ] {
        for tool in [tool, "shell_bg_start"] {
            let reply = client.ok(tool, arguments.clone());
            assert_eq!((&reply["blocked"], &reply["preview"]), (&json!(true), &json!(preview)), "{tool} {arguments}");
        }
    }
    assert_eq!(client.ok("shell_bg_list", json!({})), json!([]));
    assert_eq!(client.ok("shell_run", json!({"command": "preset"}))["stdout"], "dropdown");

    let blocked = client.ok("shell_run", json!({"command": "careful"}));
    assert_eq!(
        client.ok("auth_confirm", json!({"confirmationId": blocked["confirmationId"]}))["result"]["exitCode"],
        0
    );
    assert!(sandbox.path("ran").exists());
}

#[test]
fn a_here_document_runs_and_the_gate_sees_all_of_it() {
    let sandbox = Sandbox::with_config(json!({"tools": {"shell": {"allowRaw": true}}, "auth": {"mode": "confirm"}}));
    let mut client = sandbox.client();
    let script = "cat > notes.md <<'END'\nRun `make`.\r\n$HOME\nEND\necho `echo last`";
    let blocked = client.ok("shell_raw", json!({"command": script}));
    assert_eq!(blocked["preview"], script);
    assert!(!sandbox.path("notes.md").exists());
    let confirmed = client.ok("auth_confirm", json!({"confirmationId": blocked["confirmationId"]}));
    assert_eq!(confirmed["result"]["stdout"], "last");
    assert_eq!(sandbox.read("notes.md"), "Run `make`.\r\n$HOME\n");
}

#[test]
fn a_named_command_that_destroys_work_is_gated() {
    let commands = json!({"tidy": "true\ngit -C . clean -fdx", "db-wipe": "true", "look": "echo git; echo clean"});
    let sandbox =
        Sandbox::with_config(json!({"tools": {"shell": {"commands": commands}}, "auth": {"mode": "confirm"}}));
    let mut client = sandbox.client();
    let blocked =
        ["tidy", "db-wipe", "look"].map(|name| client.ok("shell_run", json!({"command": name}))["blocked"] == true);
    assert_eq!(blocked, [true, true, false]);
}
