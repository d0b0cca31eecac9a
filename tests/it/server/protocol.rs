//! Messages and arguments, right and wrong, on a private server and through the pipe.

use serde_json::{Value, json};

use crate::support::{Client, Reply, Sandbox, assert_contains};

fn on_both(check: impl Fn(&Sandbox, &mut Client)) {
    let sandbox = Sandbox::new();
    for mut client in [sandbox.client(), sandbox.agent("a")] {
        sandbox.write("a.txt", "one\ntwo\nthree\n");
        check(&sandbox, &mut client);
    }
}

#[test]
fn a_broken_line_gets_an_error_and_the_next_is_answered() {
    let call = |arguments: &str| {
        format!(
            r#"{{"jsonrpc":"2.0","id":"x","method":"tools/call","params":{{"name":"fs_read","arguments":{arguments}}}}}"#
        )
    };
    let cases = [
        ("plain words".into(), Value::Null, -32700),
        ("[1, 2]".into(), Value::Null, -32600),
        (r#"{"jsonrpc":"2.0","id":"x","method":"tools/call"}"#.into(), json!("x"), -32602),
        (r#"{"jsonrpc":"2.0","id":"x","method":"no/such"}"#.into(), json!("x"), -32601),
        (call(r#"{"path":"\ud800"}"#), json!("x"), -32700),
        (call("7"), json!("x"), -32602),
        (call(&format!(r#"{{"path":{}{}}}"#, "[".repeat(50_000), "]".repeat(50_000))), json!("x"), -32700),
    ];
    on_both(|_, client| {
        for (line, id, code) in &cases {
            client.write(line);
            let answer = client.wait_for(|message| message.get("error").is_some());
            assert_eq!((&answer["id"], &answer["error"]["code"]), (id, &json!(code)), "{answer}");
            assert_eq!(client.ok("fs_read", json!({"path": "a.txt"}))["totalLines"], 3);
        }
    });
}

#[test]
fn an_oversize_message_is_refused_wherever_its_id_is() {
    let params =
        format!(r#""params":{{"name":"fs_write","arguments":{{"path":"big","content":"{}"}}}}"#, "x".repeat(65 << 20));
    on_both(|sandbox, client| {
        client.write(&format!(r#"{{"method":"tools/call",{params},"jsonrpc":"2.0","id":900}}"#));
        assert_contains(client.response(900)["error"]["message"].as_str().unwrap(), "64 MiB");
        assert!(!sandbox.path("big").exists());
        client.ok("fs_read", json!({"path": "a.txt"}));
    });
}

#[test]
fn a_bom_and_crlf_around_a_message_do_no_harm() {
    on_both(|_, client| {
        client.write(&"\u{feff}{\"jsonrpc\":\"2.0\",\"id\":77,\"method\":\"ping\"}\r\n\r");
        assert_eq!(client.response(77)["result"], json!({}));
    });
}

#[test]
fn arguments_sent_as_strings_work_as_the_native_forms() {
    on_both(|sandbox, client| {
        assert_eq!(client.ok("fs_read", json!({"path": "a.txt", "limit": "1", "offset": null}))["content"], "one\n");
        assert_eq!(client.ok("fs_read", json!({"path": "a.txt", "limit": 1.0, "offset": "2"}))["content"], "two\n");
        client.ok(
            "fs_edit",
            json!({"path": "a.txt", "edits": r#"[{"oldText":"one","newText":"[1]","all":"true"}]"#, "dryRun": "false"}),
        );
        assert_eq!(sandbox.read("a.txt"), "[1]\ntwo\nthree\n");
    });
}

#[test]
fn an_unknown_argument_stops_a_write_and_is_noted_on_a_read() {
    on_both(|sandbox, client| {
        let edits = json!([{"oldText": "one", "newText": "1"}]);
        client.err("fs_edit", json!({"path": "a.txt", "edits": edits, "dry_run": true}), "Did you mean `dryRun`?");
        let nested = json!([{"oldText": "one", "newText": "1", "replaceAll": true}]);
        client.err("fs_edit", json!({"path": "a.txt", "edits": nested}), "replaceAll");
        assert_eq!(sandbox.read("a.txt"), "one\ntwo\nthree\n");
        let read = client.call("fs_read", json!({"path": "a.txt", "lines": 1}));
        assert_eq!(read.json()["totalLines"], 3);
        assert_contains(&read.notices, "Unknown argument `lines`");
    });
}

#[test]
fn a_wrong_call_is_a_tool_error_that_says_what_to_do() {
    on_both(|_, client| {
        client.err("fs_raed", json!({}), "Did you mean `fs_read`?");
        client.err("fs_read", json!({"file": "a.txt"}), "missing argument `path`");
        client.err("fs_read", json!({"path": "a.txt", "limit": -1}), "Bad argument `limit`");
        client.err("fs_read", json!({"path": "a.txt", "project": "ap"}), "Did you mean `app`?");
        client.err("agents_list", json!({}), "There is no tool");
    });
}

#[test]
fn requests_are_answered_after_stdin_has_closed() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "one\n");
    let hello =
        json!({"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "script", "version": "1"}});
    let call = json!({"name": "fs_read", "arguments": {"path": "a.txt"}});
    let request = |id, method, params| json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
    sandbox.write("../requests", format!("{}\n{}", request(1, "initialize", hello), request(2, "tools/call", call)));
    for arguments in [&[][..], &["stdio"], &["run", "--workspace"]] {
        let output = sandbox
            .command(arguments)
            .stdin(std::fs::File::open(sandbox.base.join("requests")).unwrap())
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        let last = String::from_utf8(output.stdout).unwrap().lines().last().unwrap().to_owned();
        assert_eq!(Reply::from_message(&serde_json::from_str(&last).unwrap()).json()["content"], "one\n");
    }
}

#[test]
fn the_handshake_that_asks_for_roots_takes_pings_and_any_version() {
    let sandbox = Sandbox::new();
    for (arguments, version) in [(&["run"][..], "2026-07-28"), (&["run", "--workspace"], "2099-01-01")] {
        let mut client = Client::spawn(sandbox.command(arguments).current_dir(&sandbox.user_home));
        assert_eq!(client.request("ping", json!({}))["result"], json!({}));
        let info = json!({"name": "test", "version": "1"});
        let hello = json!({"protocolVersion": version, "capabilities": {"roots": {}}, "clientInfo": info});
        assert_eq!(client.request("initialize", hello)["result"]["protocolVersion"], "2025-11-25");
        client.write(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        let asked = client.wait_for(|message| message["method"] == "roots/list");
        assert_eq!(client.request("ping", json!({}))["result"], json!({}));
        let roots = json!({"roots": [{"uri": format!("file://{}", sandbox.root.display())}]});
        client.write(&json!({"jsonrpc": "2.0", "id": asked["id"], "result": roots}));
        assert_eq!(client.request("ping", json!({}))["result"], json!({}));
    }
}

#[test]
fn in_the_home_folder_the_clients_root_is_served_instead() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "one\n");
    for arguments in [&["run"][..], &["run", "--workspace"]] {
        let mut client =
            Client::start_with(sandbox.command(arguments).current_dir(&sandbox.user_home), json!({"roots": {}}));
        let early = client.send("fs_read", json!({"path": "a.txt"}));
        let asked = client.wait_for(|message| message["method"] == "roots/list");
        let roots = json!({"roots": [{"uri": format!("file://{}", sandbox.root.display())}]});
        client.write(&json!({"jsonrpc": "2.0", "id": asked["id"], "result": roots}));
        assert_eq!(client.receive(early).json()["content"], "one\n");

        let mut rootless = Client::spawn(sandbox.command(arguments).current_dir(&sandbox.user_home));
        let refusal = rootless.request("initialize", json!({"capabilities": {}}));
        assert_contains(refusal["error"]["message"].as_str().unwrap(), "--root");
    }
}
