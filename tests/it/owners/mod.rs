//! Every change has an owner and an undo, whatever made it.

mod commands;
mod commits;
mod formatters;
mod losses;
mod model;
mod moves;
mod oracle;
mod outside;
mod stashes;
mod take_back;

use serde_json::{Value, json};

use crate::files::{editing, writing};
use crate::support::{Client, Reply, Sandbox, assert_contains};

/// A repository with these files committed, in which agents may run any command.
pub fn repository(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with_config(json!({"tools": {"fs": {}, "git": {}, "shell": {"allowRaw": true}}}));
    sandbox.write_all(files);
    sandbox.commit_all("start");
    sandbox
}

/// The branches `main` and `other` have each changed `f`.
fn diverged() -> Sandbox {
    let sandbox = repository(&[("f", "one\n"), ("notes", "old\n")]);
    sandbox.git(&["switch", "-qc", "other"]);
    sandbox.write("f", "theirs\n");
    sandbox.commit_all("theirs");
    sandbox.git(&["switch", "-q", "main"]);
    sandbox.write("f", "ours\n");
    sandbox.commit_all("ours");
    sandbox
}

/// Runs a line from a script, in which neither the guard nor the recorder can see what it does.
#[track_caller]
fn script(sandbox: &Sandbox, client: &mut Client, line: &str) -> Reply {
    sandbox.write("../script", line);
    let reply = client.call("shell_raw", json!({"command": "sh ../script"}));
    assert_eq!(reply.json()["exitCode"], 0, "{}", reply.text);
    reply
}

#[track_caller]
fn owners(client: &mut Client) -> Value {
    client.ok("git_status", json!({}))["owners"].take()
}

fn commit(client: &mut Client) -> Reply {
    client.call("git_commit", json!({"message": "mine"}))
}

/// What waits for the agent once all that has happened is recorded.
fn notices(client: &mut Client) -> String {
    client.call("fs_undo", json!({})).notices
}

/// The arguments of the `fs_undo` that a notice names.
#[track_caller]
fn undo_in(notice: &str) -> Value {
    let (_, rest) = notice.split_once("fs_undo ").unwrap_or_else(|| panic!("no undo in {notice:?}"));
    serde_json::Deserializer::from_str(rest).into_iter().next().unwrap().unwrap()
}
