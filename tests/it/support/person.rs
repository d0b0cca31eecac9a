use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use base::origin::Origin;
use serde_json::{Value, json};

use super::Sandbox;

/// Calls a tool on the sandbox's shared server as the terminal commands do.
pub fn as_person(sandbox: &Sandbox, tool: &str, arguments: Value) -> Value {
    let environment = sandbox.environment.iter().map(|(name, value)| (name.into(), value.into())).collect();
    let origin = Origin { process: std::process::id(), folder: sandbox.root.clone(), environment, ..Origin::default() };
    let call = json!({"origin": origin, "audience": "Person", "tool": tool, "arguments": arguments});
    let mut socket = UnixStream::connect(sandbox.status()["socket"].as_str().unwrap()).unwrap();
    writeln!(socket, "{}", json!({"version": env!("CARGO_PKG_VERSION"), "purpose": {"Call": call}})).unwrap();
    let answer: Value = serde_json::from_str(&BufReader::new(socket).lines().next().unwrap().unwrap()).unwrap();
    serde_json::from_str(answer["Done"]["blocks"][0]["Text"].as_str().unwrap()).unwrap()
}
