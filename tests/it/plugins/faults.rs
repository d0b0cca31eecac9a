//! A plugin that prints, throws, hangs or crashes harms only its own calls.

use serde_json::json;

use super::{add, assert_listed, examples, module, project, text};
use crate::shell::{assert_ends, line_of};
use crate::support::{Client, assert_contains};

#[test]
fn a_client_gets_only_the_kinds_of_block_that_its_revision_has() {
    let sandbox = project(json!({}));
    let blocks = json!([
        {"type": "audio", "data": "AA==", "mimeType": "audio/wav"},
        {"type": "resource_link", "uri": "file:///report", "name": "report"},
    ]);
    add(&sandbox, "p", &format!("media: () => ({{content: {blocks}}}),"));
    for (revision, kinds) in [
        ("2024-11-05", ["text", "text"]),
        ("2025-03-26", ["audio", "text"]),
        ("2025-06-18", ["audio", "resource_link"]),
    ] {
        let mut client = Client::spawn(&mut sandbox.command(&["run"]));
        let client_info = json!({"name": "test", "version": "1"});
        client
            .request("initialize", json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": client_info}));
        let reply = client.call("plugin_p_media", json!({}));
        assert_eq!(Vec::from_iter(reply.blocks.iter().map(|block| &block["type"])), kinds, "{revision}");
        assert_contains(&reply.blocks[1].to_string(), "file:///report");
    }
}

#[test]
fn results_are_passed_on_and_bad_ones_are_errors() {
    let sandbox = project(json!({}));
    let handlers = r#"
        pid: () => say(process.pid),
        noisy() {
            console.log('{"jsonrpc":"2.0","id":2,"result":{}}');
            fs.writeSync(1, 'no newline');
            console.error('x'.repeat(1e6));
            return say('heard ' + fs.readFileSync(0).length);
        },
        half: () => say('😀'.slice(0, 1) + '\\ud83d'),
        mixed: async () => ({content: [{type: 'text', text: 'a'}, {type: 'image', data: 'AA==', mimeType: 'image/png'}]}),
        long: () => say('x'.repeat(1e5)),
        declines: () => ({...say('not today'), isError: true}),
        throws() { throw new Error('boom'); },
        rejects: () => Promise.reject('plain'),
        nothing() {},
        odd: () => ({content: [{type: 'text', text: 5}]}),
        big: () => ({content: [1n]}),
        huge: () => say('x'.repeat(2e7)),
    "#;
    add(&sandbox, "p", handlers);
    let mut client = sandbox.client();
    let pid = text(&mut client, "plugin_p_pid", json!({}));
    assert_eq!(text(&mut client, "plugin_p_noisy", json!({})), "heard 0");
    assert_eq!(text(&mut client, "plugin_p_half", json!({})), "\u{fffd}\\ud83d");
    assert_eq!(
        client.call("plugin_p_mixed", json!({})).blocks[1],
        json!({"type": "image", "data": "AA==", "mimeType": "image/png"})
    );
    assert_contains(&client.call("plugin_p_long", json!({})).notices, "limits.replyChars");
    assert_eq!(client.err("plugin_p_throws", json!({}), "boom"), "boom");
    for (tool, part) in [
        ("declines", "not today"),
        ("rejects", "plain"),
        ("nothing", "must return {content"),
        ("odd", "not an MCP tool result"),
        ("big", "BigInt"),
        ("huge", "over the limit"),
    ] {
        client.err(&format!("plugin_p_{tool}"), json!({}), part);
    }
    assert_eq!(text(&mut client, "plugin_p_pid", json!({})), pid);
}

#[test]
fn a_crash_or_a_hang_restarts_only_that_plugin() {
    let sandbox = project(json!({"timeout": 6}));
    add(
        &sandbox,
        "bad",
        "pid: () => say(process.pid), crash: () => process.exit(7), spin() { fs.writeFileSync('spins', '\\n'); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0); }",
    );
    add(&sandbox, "good", "pid: () => say(process.pid)");
    let mut client = sandbox.client();
    let good = text(&mut client, "plugin_good_pid", json!({}));
    client.err("plugin_bad_crash", json!({}), "exited with code 7");
    let restarted = text(&mut client, "plugin_bad_pid", json!({}));

    let spinning = client.send("plugin_bad_spin", json!({}));
    line_of(&sandbox, "spins");
    assert_eq!(text(&mut client, "plugin_good_pid", json!({})), good);
    let reply = client.receive(spinning);
    assert_eq!(reply.blocks.len(), 1);
    reply.err("tools.plugins.timeout");
    assert_ends(&restarted);
    assert_ne!(text(&mut client, "plugin_bad_pid", json!({})), restarted);
    assert_eq!(text(&mut client, "plugin_good_pid", json!({})), good);
}

#[test]
fn a_plugin_stuck_in_loading_delays_no_other_and_is_announced_later() {
    let sandbox = project(json!({"timeout": 300}));
    let wait = "while (!fs.existsSync('go')) await new Promise((wake) => setTimeout(wake, 20));";
    sandbox.write("plugins/late.mjs", module("late", "t: say") + wait);
    add(&sandbox, "prompt", "t: () => say('here')");
    let mut client = sandbox.client();
    assert_eq!(text(&mut client, "plugin_prompt_t", json!({})), "here");
    assert_listed(&mut client, &["plugin_prompt_t"]);
    sandbox.write("go", "");
    client.wait_for(|message| message["method"] == "notifications/tools/list_changed");
    assert_listed(&mut client, &["plugin_late_t", "plugin_prompt_t"]);
}

#[test]
fn loading_is_bounded_by_the_timeout() {
    let sandbox = project(json!({"timeout": 1}));
    sandbox.write_program("plugins/mute", "#!/bin/sh\nexec sleep 600\n");
    let output = sandbox.run(&["check"]);
    assert_contains(&String::from_utf8([output.stdout, output.stderr].concat()).unwrap(), "did not load within 1 s");
}

#[test]
fn garbage_from_an_executable_is_skipped() {
    let sandbox = project(json!({}));
    let server = examples().join("example-words.py");
    let script = format!("#!/bin/sh\nprintf 'Starting…\\n\\377\\n{{\"level\":1}}\\n'\nexec '{}'\n", server.display());
    sandbox.write_program("plugins/wrapped.sh", &script);
    assert_eq!(sandbox.client().ok("plugin_wrapped_count", json!({"text": "a b"}))["words"], 2);
}

#[test]
fn no_plugin_outlives_the_server() {
    for killed in [false, true] {
        let sandbox = project(json!({}));
        let stuck = "process.on('SIGTERM', () => {}); fs.writeFileSync('pid', process.pid + '\\n'); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);";
        add(&sandbox, "p", &format!("t() {{ {stuck} }}"));
        let mut client = sandbox.client();
        let id = client.send("plugin_p_t", json!({}));
        let pid = line_of(&sandbox, "pid");
        if killed {
            client.process.kill().unwrap()
        } else {
            client.cancel(id)
        }
        drop(client);
        assert_ends(&pid);
    }
}
