//! Plugins, run by the real Node and Python.

mod faults;
mod loading;

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Client, Sandbox};

fn project(plugins: Value) -> Sandbox {
    Sandbox::with_config(json!({"tools": {"plugins": plugins}}))
}

/// A module's source. Each of `handlers`, the members of a JavaScript object, is a tool.
fn module(name: &str, handlers: &str) -> String {
    format!(
        "import fs from 'node:fs';
         const say = (value) => ({{content: [{{type: 'text', text: String(value)}}]}});
         const tool = ([name, handler]) => ({{name, handler, description: 'd', inputSchema: {{type: 'object'}}}});
         export const plugin = {{name: '{name}', version: '1', tools: Object.entries({{{handlers}}}).map(tool)}};"
    )
}

fn add(sandbox: &Sandbox, name: &str, handlers: &str) {
    sandbox.write(format!("plugins/{name}.mjs"), module(name, handlers));
}

fn examples() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("config-examples/plugins")
}

/// The plugin tools that are listed once `count` of them have loaded.
#[track_caller]
fn listed(client: &mut Client, count: usize) -> Vec<Value> {
    let mut tools = Vec::new();
    crate::support::eventually("the plugins are listed", || {
        tools = client.tools();
        tools.retain(|tool| tool["name"].as_str().unwrap().starts_with("plugin_"));
        tools.len() >= count
    });
    tools
}

#[track_caller]
fn assert_listed(client: &mut Client, names: &[&str]) {
    assert_eq!(
        listed(client, names.len()).iter().map(|tool| tool["name"].as_str().unwrap()).collect::<Vec<_>>(),
        names
    );
}

#[track_caller]
fn text(client: &mut Client, tool: &str, arguments: Value) -> String {
    client.call(tool, arguments).ok().into()
}
