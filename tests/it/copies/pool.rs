//! Where copies are kept, who may see them, and when they go.

use std::fs::File;
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::{Bytes, copy_of, mine, repository, team};
use crate::support::eventually;

#[test]
fn a_copy_is_private_and_beyond_the_file_tools() {
    let sandbox = repository(&[("a", "1\n")], json!({}));
    let config = json!({"tools": {"fs": {"allowedPaths": [".."]}, "shell": {"allowRaw": true}}});
    sandbox.write("better-mcp.json", config.to_string());
    sandbox.trust();
    let [mut ann, _bob] = team(&sandbox);
    let copy = copy_of(&mut ann);
    assert_eq!(copy.parent().unwrap().metadata().unwrap().permissions().mode() & 0o077, 0);
    ann.err("fs_read", json!({"path": copy.join("a")}), "denied");
}

#[test]
fn the_copy_of_a_killed_server_is_free_and_right_again() {
    let sandbox = repository(&[("a", "1\n")], json!({}));
    let [mut ann, _bob] = team(&sandbox);
    let copy = copy_of(&mut ann);
    ann.ok("shell_bg_start", json!({"command": "echo 2 > a; touch .git/index.lock litter; sleep 600", "mine": true}));
    eventually("the job has run", || copy.join("litter").exists());
    sandbox.kill_server();
    let mut ann = sandbox.agent("ann");
    assert_eq!(copy_of(&mut ann), copy);
    assert_eq!(mine(&mut ann, "cat a; git status -s"), "1");
}

#[test]
fn copies_go_after_a_week_and_with_their_checkout() {
    let mut sandbox = repository(&[("a", "1\n")], json!({}));
    let first = sandbox.root.clone();
    let [old, orphan, fresh] = ["old", "orphan", "fresh"].map(|name| {
        sandbox.root = first.clone();
        sandbox.git(&["clone", "-q", ".", &format!("../{name}")]);
        sandbox.root = sandbox.base.join(name);
        sandbox.trust();
        sandbox.write("persons", "so that no run is in place");
        copy_of(&mut sandbox.client())
    });
    let lock = File::options().write(true).open(old.parent().unwrap().with_extension("lock")).unwrap();
    lock.set_modified(SystemTime::now() - Duration::from_hours(8 * 24)).unwrap();
    std::fs::remove_dir_all(sandbox.base.join("orphan")).unwrap();
    let mut client = sandbox.client();
    mine(&mut client, "true");
    eventually("the copies have gone", || !old.exists() && !orphan.exists());
    assert!(fresh.exists());
}

#[test]
fn forgetting_removes_the_copies_and_nothing_that_they_link_to() {
    let sandbox = repository(&[("../library/code", "beside\n"), ("../library/.git/index", "")], json!({}));
    let [mut ann, _bob] = team(&sandbox);
    assert_eq!(mine(&mut ann, "cat ../library/code"), "beside");
    let (copy, before) = (copy_of(&mut ann), Bytes::of(&sandbox.base.join("library")));
    sandbox.succeed_at_terminal(&["forget"]);
    assert!(!copy.exists());
    before.assert_changed(&sandbox.base.join("library"), &[]);
    assert_eq!(copy_of(&mut ann), copy);
}
