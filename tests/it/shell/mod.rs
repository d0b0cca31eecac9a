//! The shell toolset. Commands wait on files, never on the clock, so that a loaded machine changes no result.

mod gating;
mod lifetime;
mod output;
mod oversight;
mod running;
mod sharing;

use serde_json::{Value, json};

use crate::support::{Client, Sandbox, eventually, ps};

/// Holds a command until the test makes the file `go`.
const AWAIT_GO: &str = "until [ -e go ]; do sleep 0.02; done";

fn project(mut shell: Value) -> Sandbox {
    shell["allowRaw"] = true.into();
    Sandbox::with_config(json!({"tools": {"shell": shell}}))
}

#[track_caller]
fn raw(client: &mut Client, line: &str) -> Value {
    client.ok("shell_raw", json!({"command": line}))
}

#[track_caller]
fn outcome(client: &mut Client, job: &Value) -> Value {
    let result = client.ok("shell_bg_status", json!({"jobId": job["jobId"], "wait": 80}));
    assert_eq!(result["running"], false, "{result}");
    result
}

/// The line that a command writes to `file`, once it has.
#[track_caller]
pub fn line_of(sandbox: &Sandbox, file: &str) -> String {
    eventually(file, || std::fs::read_to_string(sandbox.path(file)).is_ok_and(|text| text.ends_with('\n')));
    sandbox.read(file).trim().into()
}

pub fn is_alive(pid: &str) -> bool {
    ps("stat", pid).starts_with(|state| state != 'Z')
}

#[track_caller]
pub fn assert_ends(pid: &str) {
    eventually("the process has ended", || !is_alive(pid));
}
