mod differential;
mod faults;
mod ignore_rules;
mod listing;
pub mod mutations;
mod patterns;
mod search;
#[cfg(target_os = "linux")]
mod work;
mod worktrees;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Client, Sandbox, eventually};

fn strings(list: &Value) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item.as_str().unwrap().into()).collect()
}

/// Every item under `key`, page after page.
fn all_pages(client: &mut Client, tool: &str, mut arguments: Value, key: &str) -> Vec<Value> {
    let mut items = Vec::new();
    loop {
        let mut page = client.ok(tool, arguments.clone());
        items.append(page[key].as_array_mut().unwrap());
        if page.get("truncated").is_none() {
            return items;
        }
        arguments["offset"] = page["nextOffset"].take();
    }
}

fn all_files(client: &mut Client) -> Vec<String> {
    strings(&all_pages(client, "fs_find", json!({"pattern": "*", "limit": 5000}), "files").into())
}

fn files_with(client: &mut Client, pattern: &str) -> Vec<String> {
    strings(&client.ok("fs_search", json!({"pattern": pattern, "output": "files"}))["files"])
}

/// Where a test may put a worktree inside the checkout. Ripgrep would search it.
const INNER_WORKTREE: &str = "inner-worktree";

fn ripgrep(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let mut command = sandbox.program("rg");
    command.args(["-g", &format!("!/{INNER_WORKTREE}")]);
    let output = command.args(["--hidden", "-g", "!.git", "--sort", "path"]).args(arguments).output();
    String::from_utf8_lossy(&output.expect("ripgrep should be installed").stdout).into_owned()
}

/// Adds enough files for the checkout to get an index.
fn enlarge(sandbox: &Sandbox) {
    (0..900)
        .for_each(|number| sandbox.write(format!("bulk/{}/{number}.txt", number % 7), format!("filler {number}\n")));
}

fn wait_for_index(client: &mut Client) {
    eventually("the index is ready", || client.ok("project_info", json!({}))["index"] == "ready");
}

/// The files of the saved indexes that have this extension, in order.
fn saved(sandbox: &Sandbox, extension: &str) -> Vec<PathBuf> {
    let entries = |folder: PathBuf| folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    let files = entries(sandbox.state.join("indexes")).flat_map(entries);
    let mut files = Vec::from_iter(files.filter(|file| file.extension() == Some(extension.as_ref())));
    files.sort();
    files
}
