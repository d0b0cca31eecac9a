//! `interactive` mode, answered at the client.

use std::process::Command;

use serde_json::{Value, json};

use super::person::pending_id;
use super::{log, logs, project};
use crate::support::{BINARY, Client, HttpServer, Reply, assert_contains};

pub fn eliciting(command: &mut Command) -> Client {
    Client::start_with(command, json!({"elicitation": {}}))
}

pub fn question(client: &mut Client) -> Value {
    client.wait_for(|message| message["method"] == "elicitation/create")
}

pub fn answer(client: &mut Client, question: &Value, result: Value) {
    client.write(&json!({"jsonrpc": "2.0", "id": question["id"], "result": result}));
}

/// One round of a call in revision 2026-07-28, which may answer an earlier round.
fn round(client: &mut Client, tool: &str, arguments: Value, answering: Option<(&Value, Value)>) -> Value {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
    });
    let mut params = json!({"name": tool, "arguments": arguments, "_meta": meta});
    if let Some((asked, result)) = answering {
        params["requestState"] = asked["result"]["requestState"].clone();
        params["inputResponses"] = json!({"approve": result});
    }
    client.request("tools/call", params)
}

#[test]
fn the_official_clients_approve_and_reject() {
    let sandbox = project(json!({"mode": "interactive"}));
    let http = HttpServer::start(&mut sandbox.command(&["run"]));
    let url = format!("{}/mcp", http.url);
    for generation in ["1", "2", "2-stateless"] {
        for transport in [&["stdio", BINARY, "run", "--workspace"][..], &["http", &url]] {
            sandbox.write("log", "");
            let mut node = sandbox.program("node");
            node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clients/elicitation.mjs"))
                .arg(generation)
                .args(transport);
            let output = node.env("BETTER_MCP_TOKEN", HttpServer::TOKEN).output().unwrap();
            assert!(output.status.success(), "{generation} {transport:?}: {}", String::from_utf8_lossy(&output.stderr));
            let seen: Value = serde_json::from_slice(&output.stdout).unwrap();
            assert_contains(seen["questions"][1].as_str().unwrap(), "echo rejected >> log");
            assert_eq!(json!([seen["replies"][0]["exitCode"], seen["replies"][1]["blocked"]]), json!([0, true]));
            assert_eq!(log(&sandbox), "approved\n");
        }
    }
}

#[test]
fn a_form_that_nobody_filled_leaves_the_call_pending() {
    let sandbox = project(json!({"mode": "interactive"}));
    let mut client = eliciting(&mut sandbox.command(&["run"]));
    for result in [Some(json!({"action": "cancel"})), Some(json!({"action": "accept", "content": {}})), None] {
        sandbox.write("log", "");
        let call = client.send("shell_raw", logs("ran"));
        let asked = question(&mut client);
        result.iter().for_each(|result| answer(&mut client, &asked, result.clone()));
        let id = pending_id(&mut client);
        assert_eq!(log(&sandbox), "");
        sandbox.succeed_at_terminal(&["approve", &id]);
        assert_eq!(client.receive(call).json()["exitCode"], 0);
        if result.is_none() {
            client.wait_for(|sent| {
                sent["method"] == "notifications/cancelled" && sent["params"]["requestId"] == asked["id"]
            });
        }
    }
}

#[test]
fn an_answer_to_a_dead_servers_form_approves_nothing() {
    let sandbox = project(json!({"mode": "interactive"}));
    let mut client = eliciting(&mut sandbox.command(&["run", "--workspace"]));
    let lost = client.send("shell_raw", logs("first"));
    let stale = question(&mut client);
    sandbox.kill_server();
    client.wait_for(|sent| sent["method"] == "notifications/cancelled" && sent["params"]["requestId"] == stale["id"]);
    client.receive(lost).err("may or may not have taken effect");

    let call = client.send("shell_raw", logs("second"));
    let asked = question(&mut client);
    answer(&mut client, &stale, json!({"action": "accept", "content": {"approve": true}}));
    answer(&mut client, &asked, json!({"action": "accept", "content": {"approve": false}}));
    assert_contains(client.receive(call).json()["reason"].as_str().unwrap(), "rejected");
    assert_eq!(log(&sandbox), "");
}

#[test]
fn a_persons_decline_rejects() {
    let sandbox = project(json!({"mode": "interactive"}));
    let mut client = eliciting(&mut sandbox.command(&["run"]));
    let call = client.send("shell_raw", logs("ran"));
    let asked = question(&mut client);
    std::thread::sleep(std::time::Duration::from_millis(600));
    answer(&mut client, &asked, json!({"action": "decline"}));
    assert_contains(client.receive(call).json()["reason"].as_str().unwrap(), "rejected");
}

#[test]
fn an_answer_counts_only_for_the_call_that_was_shown() {
    let sandbox = project(json!({"mode": "interactive"}));
    let mut client = Client::spawn(&mut sandbox.command(&["run"]));
    let asked = round(&mut client, "shell_raw", logs("shown"), None);
    let yes = json!({"action": "accept", "content": {"approve": true}});
    let swapped = round(&mut client, "shell_raw", logs("swapped"), Some((&asked, yes.clone())));
    assert_eq!(swapped["result"]["resultType"], "input_required");
    round(&mut client, "shell_raw", logs("shown"), Some((&asked, yes.clone())));
    let replayed = round(&mut client, "shell_raw", logs("shown"), Some((&asked, yes)));
    assert_eq!(replayed["result"]["resultType"], "input_required");
    assert_eq!(log(&sandbox), "shown\n");
}

#[test]
fn a_call_approved_after_its_reply_runs_on_auth_confirm() {
    let sandbox = project(json!({"mode": "interactive"}));
    let mut client = Client::spawn(&mut sandbox.command(&["run"]));
    round(&mut client, "shell_raw", logs("ran"), None);
    let id = Reply::from_message(&round(&mut client, "auth_status", json!({}), None)).json()["pending"][0]["id"].take();
    let confirm = json!({"confirmationId": id});
    assert_eq!(round(&mut client, "auth_confirm", confirm.clone(), None)["result"]["resultType"], "input_required");
    sandbox.succeed_at_terminal(&["approve", id.as_str().unwrap()]);
    assert_eq!(log(&sandbox), "");
    assert_eq!(Reply::from_message(&round(&mut client, "auth_confirm", confirm, None)).json()["confirmed"], true);
    assert_eq!(log(&sandbox), "ran\n");
}
