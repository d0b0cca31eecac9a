//! The guards on the HTTP port, identity over HTTP, health, metrics and shutdown.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::support::{HttpServer, Reply, Sandbox, assert_contains, signal};

const JSON: [(&str, &str); 2] =
    [("Content-Type", "application/json"), ("Accept", "application/json, text/event-stream")];

fn bearer() -> String {
    format!("Bearer {}", HttpServer::TOKEN)
}

pub fn stateless_call(http: &HttpServer, path: &str, tool: &str, arguments: Value) -> Reply {
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"}});
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments, "_meta": meta}});
    let bearer = bearer();
    let headers = [
        JSON[0],
        JSON[1],
        ("Authorization", &bearer),
        ("MCP-Protocol-Version", "2026-07-28"),
        ("Mcp-Method", "tools/call"),
        ("Mcp-Name", tool),
    ];
    let text = http.send("POST", path, &headers, &body.to_string()).body_mut().read_to_string().unwrap();
    Reply::from_message(&serde_json::from_str(&text).unwrap_or_else(|_| panic!("not JSON: {text}")))
}

/// Opens a session as `ann`, makes one call, and returns all that the server sent.
fn session_call(http: &HttpServer, revision: &str, call: Value) -> String {
    let bearer = bearer();
    let mut headers = vec![JSON[0], JSON[1], ("Authorization", &bearer)];
    let post = |headers: &[(&str, &str)], id: Option<u8>, method: &str, params: Value| {
        let mut message = json!({"jsonrpc": "2.0", "method": method, "params": params});
        id.inspect(|id| message["id"] = json!(id));
        http.send("POST", "/mcp?agent=ann", headers, &message.to_string())
    };
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": client});
    let (greeting, mut greeted) = post(&headers, Some(1), "initialize", hello).into_parts();
    headers.push(("Mcp-Session-Id", greeting.headers["mcp-session-id"].to_str().unwrap()));
    headers.extend((revision >= "2025-06-18").then_some(("MCP-Protocol-Version", revision)));
    post(&headers, None, "notifications/initialized", json!({}));
    greeted.read_to_string().unwrap()
        + &post(&headers, Some(2), "tools/call", call).body_mut().read_to_string().unwrap()
}

#[test]
fn the_token_origin_and_host_are_checked() {
    let sandbox = Sandbox::with_config(json!({"http": {"corsOrigins": ["https://app.example"]}}));
    let http = HttpServer::start(&mut sandbox.command(&["run"]));
    let bearer = bearer();
    let token = ("Authorization", bearer.as_str());
    let cases: [(_, _, &[_], u16); _] = [
        ("GET", "/health", &[], 200),
        ("GET", "/metrics", &[], 401),
        ("GET", "/mcp", &[], 401),
        ("GET", "/sse", &[], 401),
        ("GET", "/api/projects", &[], 401),
        ("GET", "/metrics", &[("Authorization", "Bearer wrong")], 401),
        ("GET", "/metrics", &[("Authorization", "Bearer ")], 401),
        ("GET", "/metrics", &[token], 200),
        ("GET", "/api/projects/", &[token], 200),
        ("GET", "/nothing", &[token], 404),
        ("GET", "/metrics", &[token, ("Origin", "https://other.example")], 403),
        ("GET", "/metrics", &[token, ("Origin", "https://app.example")], 200),
        ("GET", "/metrics", &[token, ("Origin", &http.url)], 200),
        ("GET", "/health", &[("Host", "other.example")], 403),
        ("OPTIONS", "/mcp", &[("Origin", "https://app.example"), ("Access-Control-Request-Method", "POST")], 200),
    ];
    for (method, path, headers, status) in cases {
        assert_eq!(http.send(method, path, headers, "").status(), status, "{method} {path} {headers:?}");
    }
    assert_contains(&http.send("GET", "/metrics", &[], "").body_mut().read_to_string().unwrap(), "better-mcp token");
    let allowed = http.send("GET", "/health", &[("Origin", "https://app.example")], "");
    assert_eq!(allowed.headers()["access-control-allow-origin"], "https://app.example");
}

#[test]
fn a_stateless_caller_is_named_by_argument_or_url() {
    let sandbox = Sandbox::new();
    let http = HttpServer::start(&mut sandbox.command(&["run", "--workspace"]));
    let nameless = stateless_call(&http, "/mcp", "workspace_lease", json!({"paths": ["src/**"]}));
    nameless.err("Pass `agent`");
    stateless_call(&http, "/mcp?agent=ada", "workspace_lease", json!({"paths": ["src/**"]})).json();

    let write = json!({"path": "src/a.rs", "content": ""});
    sandbox.agent("on-the-socket").err("fs_write", write.clone(), "ada");
    stateless_call(&http, "/mcp", "fs_write", write).err("lease of agent `ada`");
    stateless_call(&http, "/mcp", "fs_write", json!({"path": "src/a.rs", "content": "", "agent": "ada"})).json();
}

#[test]
fn health_and_metrics_describe_the_server() {
    let sandbox = Sandbox::new();
    let http = HttpServer::start(&mut sandbox.command(&["run"]));
    let (_, health) = http.json("GET", "/health", Value::Null);
    assert_eq!((&health["status"], &health["project"]), (&json!("ok"), &json!("better-mcp")));
    assert!(health["uptime"].is_number() && health["timestamp"].is_string());
    stateless_call(&http, "/mcp", "fs_read", json!({"path": "missing"}));
    let metrics =
        http.send("GET", "/metrics", &[("Authorization", &bearer())], "").body_mut().read_to_string().unwrap();
    assert_contains(&metrics, "better_mcp_call_errors_total{tool=\"fs_read\"} 1\n");
    assert_contains(&metrics, "better_mcp_call_duration_seconds_bucket{tool=\"fs_read\",le=\"+Inf\"} 1\n");
}

#[test]
fn the_largest_legal_call_is_taken() {
    let sandbox = Sandbox::new();
    let http = HttpServer::start(&mut sandbox.command(&["run"]));
    let content = "line\n".repeat(2_000_000);
    assert_eq!(
        stateless_call(&http, "/mcp", "fs_write", json!({"path": "big", "content": content})).json()["bytesWritten"],
        10_000_000
    );
}

#[test]
fn the_event_stream_announces_confirmations_and_ends_at_shutdown() {
    let sandbox = Sandbox::with_config(json!({"tools": {"fs": {}}, "auth": {"mode": "interactive"}}));
    let mut http = HttpServer::start(&mut sandbox.command(&["run", "--workspace"]));
    let stream = http.send("GET", "/mcp", &[("Authorization", &bearer()), ("Accept", "text/event-stream")], "");
    let mut lines = BufReader::new(stream.into_body().into_reader()).lines().map_while(Result::ok);
    let mut event = |name: &str| lines.by_ref().skip_while(|line| *line != format!("event: {name}")).nth(1).unwrap();
    assert_contains(&event("endpoint"), "data: /mcp?sessionId=");

    let mut agent = sandbox.agent("a");
    let waiting = agent.send("fs_write", json!({"path": "a.txt", "content": ""}));
    assert_contains(&event("confirmation"), r#""tool":"fs_write""#);
    agent.cancel(waiting);

    signal(http.process.id(), "TERM");
    assert!(http.process.wait().unwrap().success());
    assert_eq!(sandbox.status()["status"], "STOPPED");
}

#[test]
fn the_lease_of_an_http_session_outlasts_a_stop() {
    let sandbox = Sandbox::new();
    let mut http = HttpServer::start(&mut sandbox.command(&["run", "--workspace"]));
    let lease = json!({"name": "workspace_lease", "arguments": {"paths": ["f"]}});
    assert_contains(&session_call(&http, "2025-11-25", lease), "expiresAt");

    signal(http.process.id(), "TERM");
    http.process.wait().unwrap();
    sandbox.agent("bob").err("fs_write", json!({"path": "f", "content": ""}), "`ann`");
}

#[test]
fn an_event_with_no_data_goes_only_to_clients_that_know_it() {
    let sandbox = Sandbox::new();
    let http = HttpServer::start(&mut sandbox.command(&["run"]));
    for (revision, has_empty) in [("2025-03-26", false), ("2025-06-18", false), ("2025-11-25", true)] {
        let streams = session_call(&http, revision, json!({"name": "project_info"}));
        let data = streams.lines().filter_map(|line| line.strip_prefix("data:"));
        let (empty, messages): (Vec<_>, Vec<_>) = data.partition(|data| data.trim().is_empty());
        assert_eq!((!empty.is_empty(), messages.len()), (has_empty, 2), "{revision}: {streams}");
    }
}

#[test]
fn arguments_may_be_a_json_string() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "found");
    let http = HttpServer::start(&mut sandbox.command(&["run"]));
    let arguments = json!(r#"{"path": "a.txt"}"#);
    assert_eq!(stateless_call(&http, "/mcp", "fs_read", arguments.clone()).json()["content"], "found");
    assert_contains(&session_call(&http, "2025-06-18", json!({"name": "fs_read", "arguments": arguments})), "found");
}
