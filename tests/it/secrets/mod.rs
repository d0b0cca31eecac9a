//! The one policy on secrets, as each tool, the dashboard and the logs apply it.

mod committed;
mod names;
mod values;

use serde_json::{Value, json};

use crate::files::{content, editing};
use crate::support::{Client, Sandbox};

const TOKEN: &str = "ghp_0123456789abcdefghijABCDEFGHIJ";

fn project(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with_config(json!({"tools": {"fs": {}, "shell": {"allowRaw": true}}}));
    sandbox.write_all(files);
    sandbox
}

/// The text of a reply with its notices, whether or not the call failed.
fn all_of(client: &mut Client, tool: &str, arguments: Value) -> String {
    let reply = client.call(tool, arguments);
    reply.text + &reply.notices
}
