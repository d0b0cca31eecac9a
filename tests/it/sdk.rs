//! The Python SDK's generated methods follow the tool table. Its own tests are in `packaging/python/tests`.

use std::io::Seek;
use std::process::Command;

use base::toolset::Toolset;
use runtime::agent::Audience;
use runtime::tool::Effect;
use serde_json::{Value, json};

use crate::support::check_generated;

#[test]
fn the_generated_module_is_current() {
    let served = tools::entries()
        .into_iter()
        .filter(|tool| tool.audience == Audience::Agents && tool.toolset != Toolset::Directories);
    let tools = served.map(|tool| {
        json!({
            "name": tool.name,
            "description": tool.signature.description,
            "arguments": tool.signature.arguments,
            "reply": (tool.reply_schema)(),
            "gated": matches!(tool.worst_effect, Effect::Gated(_)),
        })
    });
    let mut table = tempfile::tempfile().unwrap();
    serde_json::to_writer(&table, &tools.collect::<Value>()).unwrap();
    table.rewind().unwrap();

    let generator = concat!(env!("CARGO_MANIFEST_DIR"), "/packaging/python/generate.py");
    let output = Command::new("python3").arg(generator).stdin(table).output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "the generator needs pydantic and ruff, which tests/run installs:\n{complaint}");
    check_generated("packaging/python/better_mcp/catalog.py", &String::from_utf8(output.stdout).unwrap());
}
