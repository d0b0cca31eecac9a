//! Which files become tools, how they are listed, and what they are given.

use serde_json::json;

use super::{add, assert_listed, examples, listed, module, project, text};
use crate::shell::assert_ends;
use crate::support::{Client, Sandbox, assert_contains};

#[test]
fn the_examples_work() {
    let sandbox = project(json!({"dir": examples()}));
    let mut client = sandbox.client();
    for (tool, arguments, expected) in [
        ("plugin_example-echo_echo", json!({"message": "é \"x\"\n\u{2028}"}), "é \"x\"\n\u{2028}"),
        ("plugin_example-echo_echo", json!({}), ""),
        ("plugin_example-echo_greet", json!({"name": "Ada"}), "Hello, Ada!"),
        ("plugin_example-echo_greet", json!({"name": 5}), "Hello, World!"),
        ("plugin_example-words_count", json!({"text": "a A é"}), r#"{"words": 3, "mostCommon": {"a": 2, "é": 1}}"#),
    ] {
        assert_eq!(text(&mut client, tool, arguments), expected);
    }
    client.err("plugin_example-words_count", json!({}), "must be a string");
    let tools = listed(&mut client, 3);
    assert_eq!(tools[0]["description"], "[example-echo v1.0.0] Return the message unchanged.");
    assert_eq!(tools[0]["inputSchema"]["required"], json!(["message"]));
    assert_eq!(tools[2]["description"], "Count the words of a text and name the most common.");
    let description = "An example plugin that echoes and greets";
    let summary = json!({"name": "example-echo", "version": "1.0.0", "description": description, "toolCount": 2});
    assert_eq!(client.ok("project_info", json!({}))["plugins"][0], summary);
}

#[test]
fn no_code_runs_unless_the_config_allows_it() {
    for (tools, flags) in [
        (json!({}), &["run"][..]),
        (json!({"plugins": {"enabled": false}}), &["run"]),
        (json!({"plugins": {"allowlist": ["other"]}}), &["run"]),
        (json!({"plugins": {"dir": "missing"}}), &["run"]),
        (json!({"plugins": {}, "fs": {}}), &["run", "--tools", "fs"]),
    ] {
        let sandbox = Sandbox::with_config(json!({"tools": tools}));
        add(&sandbox, "mark", "t: (fs.writeFileSync('ran', ''), say)");
        let mut client = Client::start(&mut sandbox.command(flags));
        assert_listed(&mut client, &[]);
        client.err("plugin_mark_t", json!({}), "There is no tool");
        client.ok("project_info", json!({}));
        assert!(!sandbox.path("ran").exists(), "{tools} {flags:?}");
    }
}

#[test]
fn modules_of_each_kind_load_in_name_order() {
    let sandbox = project(json!({}));
    let object = |name| {
        format!(
            "{{name: '{name}', version: '1', tools: [{{name: 't', description: '', inputSchema: {{type: 'object'}}, handler() {{}}}}]}}"
        )
    };
    sandbox.write("plugins/a.cjs", format!("module.exports = {};", object("a")));
    sandbox.write("plugins/b.js", format!("module.exports = {{plugin: {}}};", object("b")));
    sandbox.write("plugins/c #é.mjs", format!("\u{feff}export default {};\r\n", object("renamed")));
    sandbox.write("plugins/d.mjs", format!("export default {};", object("renamed")));
    sandbox.write("plugins/notes.txt", "not a plugin");
    sandbox.write("plugins/sub/e.mjs", module("e", "t: say"));
    std::os::unix::fs::symlink("sub/e.mjs", sandbox.path("plugins/e.mjs")).unwrap();
    assert_listed(&mut sandbox.client(), &["plugin_a_t", "plugin_b_t", "plugin_renamed_t"]);
}

#[test]
fn a_handler_gets_its_arguments_and_the_project_without_secrets() {
    let tools = json!({"plugins": {}, "db": {"url": "postgres://app:hunter2@127.0.0.1:1/app"}});
    let sandbox = Sandbox::with_config(json!({"project": "shop", "description": "A shop", "tools": tools}));
    add(
        &sandbox,
        "spy",
        "t: (args, context) => say(JSON.stringify({args, context, token: process.env.BETTER_MCP_TOKEN}))",
    );
    let mut client = Client::start(sandbox.command(&["run"]).env("BETTER_MCP_TOKEN", "hunter2-hunter2-hunter2"));
    let seen = client.ok("plugin_spy_t", json!({"n": "5", "none": null, "project": "shop", "confirmationToken": "x"}));
    assert_eq!(seen["args"], json!({"n": "5", "none": null}));
    let config = &seen["context"]["config"];
    assert_eq!((&seen["context"]["project"], &config["root"]), (&json!("shop"), &json!(sandbox.root)));
    assert_eq!((&config["description"], &config["tools"]["db"]["readOnly"]), (&json!("A shop"), &json!(true)));
    assert!(!seen.to_string().contains("hunter2"), "{seen}");
}

#[test]
fn each_project_calls_its_own_plugins() {
    let of = |name: &str| json!({"name": name, "root": name, "tools": {"plugins": {}}});
    let sandbox = Sandbox::with_config(json!({"projects": [of("api"), of("web")]}));
    sandbox.write("api/plugins/p.mjs", module("p", "who: () => say('api'), only: () => say('here')"));
    sandbox.write("web/plugins/p.mjs", module("p", "who: () => say('web')"));
    let mut client = sandbox.client();
    for name in ["web", "api"] {
        assert_eq!(text(&mut client, "plugin_p_who", json!({"project": name})), name);
    }
    client.err("plugin_p_only", json!({"project": "web"}), "Pass `project`: `api`");
    assert_listed(&mut client, &["plugin_p_who", "plugin_p_only"]);
}

#[test]
fn read_only_serves_only_tools_that_say_they_read() {
    let sandbox = project(json!({}));
    let source =
        module("p", "look: () => say('seen'), change: say") + "plugin.tools[0].annotations = {readOnlyHint: true};";
    sandbox.write("plugins/p.mjs", source);
    let hints =
        |tool: &serde_json::Value| ["readOnlyHint", "destructiveHint"].map(|hint| tool["annotations"][hint] == true);
    assert_eq!(listed(&mut sandbox.client(), 2).iter().map(hints).collect::<Vec<_>>(), [[true, false], [false, true]]);
    let mut client = Client::start(&mut sandbox.command(&["run", "--read-only"]));
    assert_listed(&mut client, &["plugin_p_look"]);
    assert_eq!(text(&mut client, "plugin_p_look", json!({})), "seen");
    client.err("plugin_p_change", json!({}), "--read-only");
}

#[test]
fn names_and_schemas_are_made_plain() {
    let sandbox = project(json!({}));
    let schema = json!({
        "type": "object",
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$defs": {"Node": {"type": "object", "properties": {"next": {"$ref": "#/$defs/Node"}}}},
        "properties": {
            "node": {"anyOf": [{"$ref": "#/$defs/Node"}, {"type": "null"}], "default": null, "description": "d"},
            "count": {"type": ["integer", "null"], "format": "uint32", "nullable": true},
            "nullable": {"type": "array", "items": {"type": ["string", "number"]}},
        },
        "oneOf": [
            {"properties": {"kind": {"type": "string", "const": "a"}}, "required": ["kind"]},
            {"properties": {"kind": {"type": "string", "const": "b"}}},
        ],
    });
    let long = "x".repeat(70);
    let source = module("p", &format!("'a.b c': () => say(0), {long}1: () => say(1), {long}2: () => say(2)"));
    sandbox.write("plugins/p.mjs", format!("{source} plugin.tools[0].inputSchema = {schema};"));
    let mut client = sandbox.client();
    let tools = listed(&mut client, 3);
    assert_eq!(tools[0]["name"], "plugin_p_a_b_c");
    let properties = json!({
        "node": {"description": "d", "type": "object", "properties": {"next": {}}},
        "count": {"type": "integer"},
        "nullable": {"type": "array", "items": {}},
        "kind": {"type": "string"},
    });
    assert_eq!(tools[0]["inputSchema"], json!({"type": "object", "properties": properties}));
    for (index, name) in tools.iter().map(|tool| tool["name"].as_str().unwrap()).enumerate() {
        assert!(name.len() <= 60);
        assert_eq!(text(&mut client, name, json!({})), index.to_string());
    }
}

#[test]
fn imported_code_reloads_a_plugin_and_its_own_data_does_not() {
    let sandbox = project(json!({}));
    sandbox.write("plugins/lib/deep/word.mjs", "export default 'old';");
    let handlers = "word: async () => say((await import('./lib/deep/word.mjs')).default), pid: () => say(process.pid)";
    add(&sandbox, "p", handlers);
    let mut client = sandbox.client();
    let mut answer = |tool| client.call(tool, json!({})).text;
    assert_eq!(answer("plugin_p_word"), "old");
    let pid = answer("plugin_p_pid");
    sandbox.write("plugins/lib/data.json", "{}");
    assert_eq!(answer("plugin_p_pid"), pid);
    sandbox.write("plugins/lib/deep/word.mjs", "export default 'newer';");
    assert_eq!(answer("plugin_p_word"), "newer");
}

#[test]
fn a_change_in_the_folder_reloads_it() {
    let sandbox = project(json!({}));
    let mut client = sandbox.client();
    assert_listed(&mut client, &[]);
    add(&sandbox, "p", "t: () => say(process.pid)");
    client.wait_for(|message| message["method"] == "notifications/tools/list_changed");
    let first_pid = text(&mut client, "plugin_p_t", json!({}));

    add(&sandbox, "p", "t: () => say('second')");
    assert_eq!(text(&mut client, "plugin_p_t", json!({})), "second");
    assert_ends(&first_pid);
    std::fs::remove_dir_all(sandbox.path("plugins")).unwrap();
    assert_listed(&mut client, &[]);
}

#[test]
fn check_says_why_each_plugin_was_skipped() {
    let sandbox = project(json!({}));
    add(&sandbox, "good", "t: say");
    let broken = [
        ("throws", "throw new Error('no licence');", "no licence"),
        ("syntax", "export {", "Unexpected"),
        ("exits", "console.error('bye now'); process.exit(4);", "code 4 before the MCP handshake. bye now"),
        ("version", "plugin.version = '';", "`version`"),
        ("empty", "plugin.tools = [];", "one or more tools"),
        ("schema", "plugin.tools[0].inputSchema = {};", "`tools[0].inputSchema`"),
        ("handler", "plugin.tools[0].handler = 1;", "`tools[0].handler`"),
    ];
    for (name, flaw, _) in broken {
        sandbox.write(format!("plugins/{name}.mjs"), module(name, "t: say") + flaw);
    }
    sandbox.write_program("plugins/lost", "#!/no/such/interpreter\n");
    assert_listed(&mut sandbox.client(), &["plugin_good_t"]);
    let output = sandbox.run(&["check"]);
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    broken.iter().for_each(|(_, _, problem)| assert_contains(&said, problem));
    assert_contains(&said, "#! line");
}

#[test]
fn a_missing_node_is_named() {
    let sandbox = project(json!({"dir": examples(), "allowlist": ["example-echo"]}));
    let output = sandbox.command(&["check"]).env("PATH", sandbox.path("none")).output().unwrap();
    assert_contains(&String::from_utf8([output.stdout, output.stderr].concat()).unwrap(), "no `node`");
}

#[test]
fn an_executable_may_speak_only_the_stateless_revision() {
    let sandbox = project(json!({}));
    let source = r#"#!/usr/bin/env python3
import json, sys
RESULTS = {
    "server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}},
    "tools/list": {"tools": [{"name": "t", "inputSchema": {"type": "object"}}]},
}
for line in sys.stdin:
    request = json.loads(line)
    meta = request.get("params", {}).get("_meta", {})
    reply = {"error": {"code": -32601, "message": "2026-07-28 only"}}
    if meta.get("io.modelcontextprotocol/protocolVersion") == "2026-07-28":
        result = RESULTS.get(request["method"])
        result = result or {"content": [{"type": "text", "text": meta["better-mcp/context"]["project"]}]}
        reply = {"result": {"resultType": "complete", "ttlMs": 0, "cacheScope": "private", **result}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"#;
    sandbox.write_program("plugins/new", source);
    assert_eq!(text(&mut sandbox.client(), "plugin_new_t", json!({})), "app");
}

#[test]
fn a_plugin_may_change_its_tools_as_it_runs() {
    let sandbox = project(json!({}));
    let source = r#"#!/usr/bin/env python3
import json, sys
names = ["open"]
def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
for request in map(json.loads, sys.stdin):
    if request["method"] == "initialize":
        about = {"capabilities": {"tools": {"listChanged": True}}, "serverInfo": {"name": "p", "version": "1"}}
        send(id=request["id"], result={"protocolVersion": "2025-11-25", **about})
    elif request["method"] == "tools/list":
        send(id=request["id"], result={"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in names]})
    elif request["method"] == "tools/call":
        send(id=request["id"], result={"content": [{"type": "text", "text": request["params"]["name"]}]})
        names = ["look", "close"]
        send(method="notifications/tools/list_changed")
"#;
    sandbox.write_program("plugins/p", source);
    let mut client = sandbox.client();
    assert_listed(&mut client, &["plugin_p_open"]);
    text(&mut client, "plugin_p_open", json!({}));
    client.wait_for(|message| message["method"] == "notifications/tools/list_changed");
    assert_listed(&mut client, &["plugin_p_look", "plugin_p_close"]);
    assert_eq!(text(&mut client, "plugin_p_look", json!({})), "look");
    assert_eq!(client.ok("project_info", json!({}))["plugins"][0]["toolCount"], 2);
}

#[test]
fn structured_content_is_kept_unless_the_text_repeats_it() {
    let sandbox = project(json!({}));
    add(&sandbox, "p", "t: ({text, data}) => ({...(text ? say(text) : {content: []}), structuredContent: data})");
    let mut client = sandbox.client();
    for (text, data, expected) in [
        ("Found 1", json!({"ids": [7]}), vec!["Found 1", r#"{"ids":[7]}"#]),
        ("", json!({"a": 1}), vec![r#"{"a":1}"#]),
        (r#"{ "b": 2, "a": 1 }"#, json!({"a": 1, "b": 2}), vec![r#"{ "b": 2, "a": 1 }"#]),
        ("bare", json!({"result": "bare"}), vec!["bare"]),
    ] {
        let reply = client.call("plugin_p_t", json!({"text": text, "data": data}));
        assert_eq!(Vec::from_iter(reply.blocks.iter().map(|block| block["text"].as_str().unwrap())), expected);
    }
}
