//! What a person can do about any agent's jobs.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use super::{assert_ends, line_of, outcome, project};
use crate::support::Sandbox;

/// Calls a tool on the sandbox's shared server as the terminal commands do.
fn as_person(sandbox: &Sandbox, tool: &str, arguments: Value) -> Value {
    let origin = json!({"process": std::process::id(), "folder": sandbox.root, "environment": [], "flags": {"read_only": false}});
    let call = json!({"origin": origin, "audience": "Person", "tool": tool, "arguments": arguments});
    let mut socket = UnixStream::connect(sandbox.status()["socket"].as_str().unwrap()).unwrap();
    writeln!(socket, "{}", json!({"version": env!("CARGO_PKG_VERSION"), "purpose": {"Call": call}})).unwrap();
    let answer: Value = serde_json::from_str(&BufReader::new(socket).lines().next().unwrap().unwrap()).unwrap();
    serde_json::from_str(answer["Done"]["blocks"][0]["Text"].as_str().unwrap()).unwrap()
}

#[test]
fn a_person_sees_and_stops_a_job() {
    let sandbox = project(json!({}));
    let mut ann = sandbox.agent("ann");
    let job = ann.ok("shell_bg_start", json!({"command": "echo up; echo $$ > pid; sleep 600"}));
    let (id, pid) = (json!({"jobId": job["jobId"]}), line_of(&sandbox, "pid"));
    let listed = &sandbox.status()["jobs"][0];
    assert_eq!((&listed["jobId"], &listed["agent"], &listed["running"]), (&job["jobId"], &json!("ann"), &json!(true)));
    ann.err("job_stop", id.clone(), "no tool");

    assert_eq!(as_person(&sandbox, "job_stop", id.clone())["stopped"], true);
    assert_ends(&pid);
    assert_eq!(as_person(&sandbox, "job_output", id)["stdout"], "up");
    assert_eq!(outcome(&mut ann, &job)["stopped"], true);
}
