//! Copies: what they hold, and that nothing done in one reaches the checkout.

mod furnishings;
mod mine;
mod pool;
mod projects;
mod tracked;
mod worktrees;

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::files::writing;
use crate::support::{Client, Reply, Sandbox};

/// A repository with these files committed. Its copies have a space in their path, as on a Mac.
fn repository(files: &[(&str, &str)], commands: Value) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.state = sandbox.base.join("App Support");
    let config = json!({"tools": {"fs": {}, "git": {}, "shell": {"allowRaw": true, "wait": 85, "commands": commands}}});
    sandbox.write("better-mcp.json", config.to_string());
    sandbox.trust();
    sandbox.write_all(files);
    sandbox.commit_all("start");
    sandbox
}

/// Two agents. The second has uncommitted work, so the first one's runs need a copy.
fn team(sandbox: &Sandbox) -> [Client; 2] {
    team_of(sandbox, |_| ())
}

fn team_of(sandbox: &Sandbox, prepare: impl Fn(&mut Command)) -> [Client; 2] {
    let [ann, mut bob] = ["ann", "bob"].map(|name| {
        let mut command = sandbox.command(&["run", "--workspace"]);
        prepare(command.env("BETTER_MCP_AGENT", name));
        Client::start(&mut command)
    });
    bob.ok("fs_write", writing("bobs.txt", "unfinished\n"));
    [ann, bob]
}

fn call_mine(client: &mut Client, line: &str) -> Reply {
    client.call("shell_raw", json!({"command": line, "mine": true}))
}

/// What a line prints, which must succeed on the agent's own lines.
#[track_caller]
fn mine(client: &mut Client, line: &str) -> String {
    let reply = call_mine(client, &format!("set -e; {line}"));
    assert_eq!(reply.json()["exitCode"], 0, "{line}: {}\n{}", reply.text, reply.notices);
    reply.json()["stdout"].as_str().unwrap().into()
}

/// The folder in which the agent's next run takes place.
#[track_caller]
fn copy_of(client: &mut Client) -> PathBuf {
    mine(client, "pwd | tr / :").replace(':', "/").into()
}

/// Every file and link with its rights and content, in git's folder too, but for git's objects.
#[derive(PartialEq)]
struct Bytes(BTreeMap<PathBuf, (u32, u128)>);

impl Bytes {
    fn of(top: &Path) -> Self {
        let (mut files, mut waiting) = (BTreeMap::new(), vec![top.to_owned()]);
        while let Some(path) = waiting.pop() {
            let found = path.symlink_metadata().unwrap();
            let content = if found.is_dir() {
                let entries = path.read_dir().unwrap().map(|entry| entry.unwrap().path());
                waiting.extend(entries.filter(|entry| !entry.ends_with(".git/objects")));
                Vec::new()
            } else if found.is_symlink() {
                path.read_link().unwrap().into_os_string().into_encoded_bytes()
            } else {
                std::fs::read(&path).unwrap()
            };
            let state = (found.permissions().mode(), xxhash_rust::xxh3::xxh3_128(&content));
            files.insert(path.strip_prefix(top).unwrap().into(), state);
        }
        Self(files)
    }

    /// Fails unless exactly these paths have changed since.
    #[track_caller]
    fn assert_changed(&self, top: &Path, expected: &[&str]) {
        let now = Self::of(top);
        let mut changed =
            Vec::from_iter(self.0.keys().chain(now.0.keys()).filter(|path| self.0.get(*path) != now.0.get(*path)));
        changed.sort();
        changed.dedup();
        assert_eq!(changed, Vec::from_iter(expected.iter().map(Path::new)));
    }
}

/// A private server that can watch nothing, as on a Mac. The limit is that of a user namespace of its own.
fn unwatched_client(sandbox: &Sandbox) -> Client {
    if cfg!(not(target_os = "linux")) {
        return sandbox.client();
    }
    let script = r#"echo 0 > /proc/sys/user/max_inotify_instances && exec "$0" run"#;
    Client::start(sandbox.program("unshare").args(["--map-root-user", "sh", "-c", script, crate::support::BINARY]))
}
