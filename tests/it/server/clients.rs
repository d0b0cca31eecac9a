//! The official clients, on every transport they have.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{BINARY, HttpServer, Sandbox, assert_contains};

const CLIENTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clients");

fn client(sandbox: &Sandbox, interpreter: &str, script: &str) -> Command {
    let mut command = sandbox.program(interpreter);
    command.arg(format!("{CLIENTS}/{script}")).env("BETTER_MCP_TOKEN", HttpServer::TOKEN);
    command
}

#[track_caller]
fn check(interpreter: &str, script: &str, variants: &[&str], http_kinds: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.write("README.md", "Hello\n");
    let http = HttpServer::start(&mut sandbox.command(&["run"]));
    let url = format!("{}/mcp", http.url);
    let stdio = [vec!["stdio", BINARY, "run"], vec!["stdio", BINARY, "run", "--workspace"]];
    for transport in stdio.into_iter().chain(http_kinds.iter().map(|kind| vec![*kind, &url])) {
        for variant in variants {
            sandbox.write("README.md", "Hello\n");
            let output = client(&sandbox, interpreter, script).arg(variant).args(&transport).output().unwrap();
            assert!(output.status.success(), "{variant} {transport:?}: {}", String::from_utf8_lossy(&output.stderr));
            assert!(!String::from_utf8_lossy(&output.stderr).contains("termination failed"), "{variant} {transport:?}");
            let seen: Value = serde_json::from_slice(&output.stdout).unwrap();
            assert!(seen["tools"].as_array().unwrap().contains(&json!("fs_search")), "{seen}");
            assert_eq!(seen["edit"]["isError"], false, "{variant} {transport:?}: {seen}");
            assert_contains(seen["read"]["text"].as_str().unwrap(), r#""content":"Hello é\n""#);
            assert_eq!(seen["missing"]["isError"], true);
            assert_contains(seen["missing"]["text"].as_str().unwrap(), "Path not found");
            assert_eq!(seen["resource"], "Hello é\n");
        }
    }
}

#[test]
fn typescript_1() {
    check("node", "typescript.mjs", &["1"], &["http", "sse"]);
}

#[test]
fn typescript_2() {
    check("node", "typescript.mjs", &["2", "2-stateless"], &["http"]);
}

#[test]
fn python() {
    check("python", "python.py", &["legacy", "auto"], &["http"]);
}

/// Every other scenario calls a tool, prompt or resource of the suite's own example server.
#[test]
fn conformance() {
    let scenarios = [
        "server-initialize",
        "ping",
        "logging-set-level",
        "completion-complete",
        "tools-list",
        "resources-list",
        "prompts-list",
        "server-sse-multiple-streams",
        "dns-rebinding-protection",
    ];
    let sandbox = Sandbox::new();
    sandbox.write("README.md", "Hello\n");
    let http = HttpServer::start(&mut sandbox.command(&["run"]));
    let output = client(&sandbox, "node", "conformance.mjs").arg(&http.url).args(scenarios).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}
