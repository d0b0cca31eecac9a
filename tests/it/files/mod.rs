//! The file tools, the journal and leases.

mod authorship;
mod changes;
mod crowd;
mod edit;
mod faults;
mod images;
mod leases;
mod messages;
mod model;
mod moving;
mod neighbours;
mod notebooks;
mod paths;
mod protected;
mod read;
mod replace;
mod spelling;
mod storage;
mod undo;
mod unseen;
mod write;

use serde_json::{Value, json};

use crate::support::{Client, Sandbox};

fn link(sandbox: &Sandbox, path: &str, target: impl AsRef<std::path::Path>) {
    std::os::unix::fs::symlink(target, sandbox.path(path)).unwrap();
}

fn numbered(count: usize) -> String {
    (1..=count).map(|number| format!("line {number}.\n")).collect()
}

fn at(path: &str) -> Value {
    json!({"path": path})
}

pub fn writing(path: &str, content: &str) -> Value {
    json!({"path": path, "content": content})
}

pub fn editing(path: &str, old: &str, new: &str) -> Value {
    json!({"path": path, "edits": [{"oldText": old, "newText": new}]})
}

fn undoing(change: &Value) -> Value {
    json!({"changeId": change["changeId"]})
}

#[track_caller]
pub fn content(client: &mut Client, path: &str) -> String {
    client.ok("fs_read", at(path))["content"].as_str().unwrap().into()
}

/// Every path below a folder but `.git`, sorted.
fn paths_below(folder: &std::path::Path) -> Vec<String> {
    let mut paths = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap().flatten().filter(|entry| entry.file_name() != ".git") {
        let name = entry.file_name().into_string().unwrap();
        if entry.file_type().unwrap().is_dir() {
            paths.extend(paths_below(&entry.path()).iter().map(|inner| format!("{name}/{inner}")));
        }
        paths.push(name);
    }
    paths.sort();
    paths
}

/// Calls until a new server answers, since the first call after a server's death may fail.
pub fn reconnect(client: &mut Client) {
    crate::support::eventually("a new server answers", || {
        !client.call("fs_info", at(".")).is_refused(&["server stopped"])
    });
}
