//! `interactive` mode, answered with `better-mcp approve` and `reject`.

use serde_json::json;

use super::{decisions, log, logs, project};
use crate::support::{BINARY, Client, assert_contains, eventually, failed};

/// The id of the agent's one pending call.
pub fn pending_id(client: &mut Client) -> String {
    eventually("the call is pending", || client.ok("auth_status", json!({}))["count"] == 1);
    client.ok("auth_status", json!({}))["pending"][0]["id"].as_str().unwrap().into()
}

#[test]
fn a_person_approves_and_rejects_on_private_and_shared_servers() {
    let sandbox = project(json!({"mode": "interactive"}));
    assert_contains(&sandbox.succeed(&["approve"]), "No calls are pending");
    for mut client in [sandbox.client(), sandbox.agent("ann"), sandbox.client()] {
        sandbox.write("log", "");
        let call = client.send("shell_raw", logs("approved"));
        let id = pending_id(&mut client);
        let listing = sandbox.succeed(&["approve"]);
        assert!(listing.contains(&id) && listing.contains("    echo approved >> log"), "{listing}");
        sandbox.succeed_at_terminal(&["approve", &id]);
        assert_eq!(client.receive(call).json()["exitCode"], 0);
        failed(sandbox.at_terminal(&["approve", &id]), "No call is pending");

        let call = client.send("shell_raw", logs("rejected"));
        sandbox.succeed_at_terminal(&["reject", &pending_id(&mut client)]);
        assert_contains(client.receive(call).json()["reason"].as_str().unwrap(), "rejected");
        assert_eq!(log(&sandbox), "approved\n");
    }
    assert_eq!(decisions(&sandbox)[..5], ["pending", "approved", "confirmed", "pending", "rejected"]);
}

#[test]
fn an_agent_cannot_approve_its_own_call() {
    let sandbox = project(json!({"mode": "interactive", "gate": ["files"]}));
    let mut client = sandbox.client();
    let write = client.send("fs_write", json!({"path": "log", "content": "written"}));
    let id = pending_id(&mut client);
    let confirm = client.send("auth_confirm", json!({"confirmationId": id}));
    let job = client.ok("shell_raw", json!({"command": format!("'{BINARY}' approve '{id}'")}));
    assert_contains(job["stderr"].as_str().unwrap(), "needs a terminal");
    client.err("approval_answer", json!({"id": id, "approve": true}), "There is no tool");
    sandbox.fail(&["call", "approval_answer", &format!("id={id}"), "approve=true"], "There is no tool");

    client.ok("auth_reject", json!({"confirmationId": id}));
    assert_eq!(client.receive(write).json()["blocked"], true);
    client.receive(confirm).err("The call was rejected");
    assert_eq!(log(&sandbox), "");
}

#[test]
fn an_approval_is_void_if_the_file_changed_while_the_person_thought() {
    let sandbox = project(json!({"mode": "interactive"}));
    sandbox.write("log", "old\n");
    let mut client = sandbox.client();
    let call = client.send("fs_write", json!({"path": "log", "content": "\u{1b}[2Jnew\n"}));
    let id = pending_id(&mut client);
    assert_contains(&sandbox.succeed(&["approve"]), "+\\u{1b}[2Jnew");
    sandbox.write("log", "the person's own\n");
    sandbox.succeed_at_terminal(&["approve", &id]);
    client.receive(call).err("changed after the preview");
    assert_eq!(log(&sandbox), "the person's own\n");
}

#[test]
fn a_cancelled_call_is_withdrawn() {
    let sandbox = project(json!({"mode": "interactive"}));
    let mut client = sandbox.client();
    let call = client.send("shell_raw", logs("cancelled"));
    let id = pending_id(&mut client);
    client.cancel(call);
    eventually("it is withdrawn", || client.ok("auth_status", json!({}))["count"] == 0);
    sandbox.fail(&["reject", &id], "No call is pending");
}
