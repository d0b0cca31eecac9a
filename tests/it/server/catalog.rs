//! Rules that hold for every tool, checked on the whole table, and the reference generated from it.

use std::collections::BTreeMap;
use std::fmt::Write;

use base::toolset::Toolset;
use serde_json::{Value, json};

use super::reply_shapes::{Records, shape_of};
use crate::support::{Client, Sandbox, check_generated};

/// A workspace in which every toolset but plugins and `directories` is on.
pub fn everything(auth_mode: &str) -> Sandbox {
    let tools = json!({"fs": {}, "shell": {"allowRaw": true, "commands": {"hi": "echo hi"}}, "db": {"url": "sqlite:app.db", "readOnly": false}});
    let sandbox =
        Sandbox::with_config(json!({"tools": tools, "auth": {"mode": auth_mode}, "resources": {"readme": "a.txt"}}));
    sandbox.write("a.txt", "one\n");
    rusqlite::Connection::open(sandbox.path("app.db")).unwrap().execute_batch("CREATE TABLE t (n)").unwrap();
    sandbox.commit_all("Start");
    sandbox
}

#[track_caller]
fn assert_plain(schema: &Value) {
    for keyword in ["$ref", "$defs", "anyOf", "oneOf", "allOf", "nullable", "format"] {
        assert!(schema.get(keyword).is_none(), "{keyword} in {schema}");
    }
    assert!(schema.is_object() && !schema["type"].is_array(), "{schema}");
    assert_eq!(schema["type"] == "array", schema.get("items").is_some(), "{schema}");
    schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(|properties| properties.values())
        .chain(schema.get("items"))
        .for_each(assert_plain);
}

#[test]
fn schemas_are_plain_and_small() {
    let sandbox = everything("confirm");
    sandbox.write("web/package.json", r#"{"name": "web"}"#);
    let tools = sandbox.agent("a").tools();
    for tool in &tools {
        assert!(tool["name"].as_str().unwrap().len() <= 60 && tool["description"] != "", "{tool}");
        assert!(
            tool["annotations"]["readOnlyHint"].is_boolean() && tool["annotations"]["destructiveHint"].is_boolean(),
            "{tool}"
        );
        assert!(tool.get("outputSchema").is_none() && tool["inputSchema"]["type"] == "object", "{tool}");
        assert_eq!(tool["inputSchema"]["properties"]["project"]["type"], "string", "{tool}");
        assert_plain(&tool["inputSchema"]);
    }
    let average = json!(tools).to_string().len() / tools.len();
    assert!(average <= 450, "{average} bytes a tool");
}

const REFERENCE_HEAD: &str = "\
# Tools

<!-- Generated from the tool table: UPDATE_GENERATED=1 tests/run -->

Call any tool over MCP, or from a terminal:

```sh
better-mcp call fs_info path=README.md
```

Every tool also takes `project` and `agent`, and follows [the rules for calls](calls.md). A `?` marks an optional argument, or
a field that may be absent. Brackets are a list, and a capitalised name is a record that is listed below its table.
";

#[test]
fn the_tool_reference_is_current() {
    let sandbox = everything("confirm");
    let mut tools = sandbox.agent("a").tools();
    let directories =
        Client::start(sandbox.command(&["run"]).current_dir(&sandbox.base).env("ALLOWED_DIRECTORIES", &sandbox.root))
            .tools();
    tools.extend(directories);
    let entries = tools::entries();
    let mut sections = BTreeMap::<Toolset, (String, Records)>::new();
    for tool in &tools {
        let entry = entries.iter().find(|entry| tool["name"] == *entry.name).unwrap();
        let (rows, records) = sections.entry(entry.toolset).or_default();
        rows.push_str(&row(tool, &shape_of(&(entry.reply_schema)(), records)));
    }
    let mut page = String::from(REFERENCE_HEAD);
    for (toolset, (rows, records)) in sections {
        write!(page, "\n## `{}`\n\n| Tool | Does | Arguments | Result |\n|-|-|-|-|\n{rows}", toolset.key()).unwrap();
        if !records.is_empty() {
            page.push('\n');
        }
        for (name, fields) in records {
            writeln!(page, "- {name}: `{fields}`").unwrap();
        }
    }
    check_generated("docs/tools.md", &page);
}

fn row(tool: &Value, result: &str) -> String {
    let (schema, hints) = (&tool["inputSchema"], &tool["annotations"]);
    let properties = schema["properties"].as_object().unwrap();
    let own = properties.iter().filter(|(name, _)| !["project", "agent"].contains(&name.as_str()));
    let arguments: Vec<_> = own.map(|(name, property)| describe(name, property, &schema["required"])).collect();
    let effect = match (hints["readOnlyHint"] == true, hints["destructiveHint"] == true) {
        (true, _) => "reads",
        (false, false) => "changes",
        (false, true) => "may destroy",
    };
    let cells = [
        format!("`{}`<br>{effect}", tool["name"].as_str().unwrap()),
        tool["description"].as_str().unwrap().into(),
        arguments.join("<br>"),
        format!("`{result}`"),
    ];
    format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
}

fn describe(name: &str, property: &Value, required: &Value) -> String {
    let optional = if required.as_array().is_some_and(|names| names.contains(&json!(name))) { "" } else { "?" };
    let kind = match property["enum"].as_array() {
        Some(names) => names.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" | "),
        None => property["type"].as_str().unwrap_or("any").into(),
    };
    let default = property.get("default").map(|default| format!(" = {default}")).unwrap_or_default();
    let description = property["description"].as_str().map(|text| format!(". {text}")).unwrap_or_default();
    format!("`{name}{optional}` {kind}{default}{description}")
}
