//! When the disk, the watcher, the index or the actor fails, answers get slower but stay right.

use std::fs;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::PathBuf;

use serde_json::json;

use super::{all_files, enlarge, files_with, saved, wait_for_index};
use crate::support::watcher::{assert_unwatched, defeat_watcher, logged_client};
use crate::support::{BINARY, Client, Sandbox, assert_contains, eventually, let_timestamps_age, succeed};

fn caches(sandbox: &Sandbox) -> Vec<PathBuf> {
    fs::read_dir(sandbox.state.join("indexes")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn unreadable_folder_gives_the_other_hits_and_a_notice() {
    let sandbox = Sandbox::with_files(&[("a.txt", "hit"), ("locked/b.txt", "hit"), ("shut.txt", "hit")]);
    let chmod = |mode| {
        ["locked", "shut.txt"]
            .map(|path| fs::set_permissions(sandbox.path(path), fs::Permissions::from_mode(mode)).unwrap())
    };
    chmod(0);
    let mut command = sandbox.command(&["run"]);
    if sandbox.root.metadata().unwrap().uid() == 0 {
        command = sandbox.program("setpriv");
        command.args(["--bounding-set=-dac_override,-dac_read_search", BINARY, "run"]);
    }
    let mut client = Client::start(&mut command);
    let reply = client.call("fs_search", json!({"pattern": "hit", "output": "files"}));
    assert_eq!(reply.json()["files"], json!(["a.txt"]));
    assert_contains(&reply.notices, "locked (permission denied)");
    assert_contains(&reply.notices, "shut.txt (Permission denied");
    chmod(0o755);
    assert_eq!(files_with(&mut client, "hit"), ["a.txt", "locked/b.txt", "shut.txt"]);
    sandbox.write("locked/b.txt", "gone");
    sandbox.write("locked/c.txt", "hit");
    assert_eq!(files_with(&mut client, "hit"), ["a.txt", "locked/c.txt", "shut.txt"]);
}

#[test]
fn fifos_delay_nothing() {
    let sandbox = Sandbox::with_files(&[("a.txt", "hit")]);
    succeed(sandbox.program("mkfifo").args(["pipe", ".ignore"]));
    let mut client = sandbox.client();
    assert_eq!(files_with(&mut client, "hit"), ["a.txt"]);
    client.err("fs_search", json!({"pattern": "hit", "path": "pipe"}), "FIFO");
}

#[test]
fn root_that_is_deleted_and_made_again_is_watched_again() {
    let sandbox = Sandbox::with_files(&[("old/a", "")]);
    let mut client = sandbox.client();
    for ask_in_between in [false, true] {
        client.ok("fs_tree", json!({}));
        fs::remove_dir_all(&sandbox.root).unwrap();
        if ask_in_between {
            client.err("fs_find", json!({"pattern": "*"}), "not found");
        }
        sandbox.write("new/b", "");
        assert_eq!(all_files(&mut client), ["new/b"]);
        sandbox.write("c", "");
        assert_eq!(all_files(&mut client), ["c", "new/b"]);
    }
}

#[test]
fn write_through_another_hard_link_is_seen() {
    let sandbox = Sandbox::with_files(&[("../outside", "old"), ("inner", "old")]);
    fs::hard_link(sandbox.path("../outside"), sandbox.path("shared")).unwrap();
    enlarge(&sandbox);
    let mut client = sandbox.client();
    wait_for_index(&mut client);
    sandbox.write("../outside", "first_edit");
    assert_eq!(files_with(&mut client, "first_edit"), ["shared"]);
    fs::hard_link(sandbox.path("inner"), sandbox.path("twin")).unwrap();
    sandbox.write("twin", "second_edit");
    assert_eq!(files_with(&mut client, "second_edit"), ["inner", "twin"]);
}

#[cfg(target_os = "linux")]
#[test]
fn lack_of_descriptors_leaves_no_stale_list() {
    let sandbox = Sandbox::with_files(&[("a", "")]);
    let mut client = sandbox.client();
    assert_eq!(all_files(&mut client), ["a"]);
    let server = client.process.id().to_string();
    let limit = |files| _ = succeed(sandbox.program("prlimit").args(["--pid", &server, files]));
    limit("--nofile=3:");
    sandbox.write("new/b", "");
    client.err("fs_find", json!({"pattern": "*"}), "open files");
    limit("--nofile=1024:");
    assert_eq!(all_files(&mut client), ["a", "new/b"]);
}

#[test]
fn losing_the_watcher_midway_loses_no_change() {
    let sandbox = Sandbox::with_files(&[("a", "")]);
    let mut client = sandbox.agent("a");
    assert_eq!(all_files(&mut client), ["a"]);
    defeat_watcher(&sandbox);
    for files in [&["a", "b"][..], &["a", "b", "c"]] {
        sandbox.write(files.last().unwrap(), "");
        assert_eq!(all_files(&mut client), files);
    }
    assert_unwatched(&sandbox);
}

#[cfg(debug_assertions)]
#[test]
fn panic_of_the_actor_fails_one_call() {
    let sandbox = Sandbox::with_files(&[("a", "")]);
    let mut client = sandbox.agent("a");
    assert_eq!(all_files(&mut client), ["a"]);
    sandbox.agent("panic-in-actor").err("fs_find", json!({"pattern": "a"}), "restarted");
    sandbox.write("b", "");
    assert_eq!(all_files(&mut client), ["a", "b"]);
}

#[test]
fn damaged_index_is_built_again_and_that_of_a_vanished_checkout_removed() {
    let sandbox = Sandbox::with_files(&[("a.txt", "needle")]);
    assert_eq!(sandbox.client().ok("project_info", json!({}))["index"], "off");
    enlarge(&sandbox);
    wait_for_index(&mut sandbox.client());
    let shard = saved(&sandbox, "shard").remove(0);
    let sound = fs::read(&shard).unwrap();
    let damages: [fn(&fs::File); 2] =
        [|file| file.write_all_at(&vec![0; 1 << 20], 0).unwrap(), |file| file.set_len(100).unwrap()];
    for (damage, while_running) in damages.into_iter().flat_map(|damage| [(damage, false), (damage, true)]) {
        let mut client = sandbox.client();
        if while_running {
            wait_for_index(&mut client);
        }
        damage(&fs::File::options().write(true).open(&shard).unwrap());
        eventually("the index is whole again", || {
            assert_eq!(files_with(&mut client, "needle"), ["a.txt"]);
            fs::read(&shard).unwrap() == sound
        });
    }

    sandbox.write("../other/a", "");
    fs::remove_dir_all(&sandbox.root).unwrap();
    let mut client = Client::start(sandbox.command(&["run"]).current_dir(sandbox.base.join("other")));
    assert_eq!(all_files(&mut client), ["a"]);
    eventually("the cache is gone", || caches(&sandbox).is_empty());
}

#[test]
fn index_that_is_cut_short_during_searches_changes_no_answer() {
    let sandbox = Sandbox::with_files(&[("a.txt", "needle")]);
    enlarge(&sandbox);
    let mut client = sandbox.client();
    wait_for_index(&mut client);
    let shard = saved(&sandbox, "shard").remove(0);
    // A search that had checked the file an instant before would die on a map of it.
    #[cfg(target_os = "linux")]
    assert!(!sandbox.read(format!("/proc/{}/maps", client.process.id())).contains(shard.to_str().unwrap()));
    let searches = [(); 50].map(|()| client.send("fs_search", json!({"pattern": "needle", "output": "files"})));
    fs::File::create(shard).unwrap();
    for search in searches {
        assert_eq!(client.receive(search).json()["files"], json!(["a.txt"]));
    }
}

#[test]
fn search_works_where_no_index_can_be_saved() {
    let sandbox = Sandbox::with_files(&[("a.txt", "needle"), ("../state/indexes", "not a folder")]);
    enlarge(&sandbox);
    let mut client = sandbox.client();
    eventually("the index is given up", || client.ok("project_info", json!({}))["index"] == "off");
    assert_eq!(files_with(&mut client, "needle"), ["a.txt"]);
}

#[test]
fn rule_file_that_ignores_itself_is_followed_with_no_watcher() {
    let sandbox =
        Sandbox::with_files(&[("src/.gitignore", ".gitignore\na\n"), ("src/in/a", "hit"), ("src/in/b", "hit")]);
    defeat_watcher(&sandbox);
    let mut client = logged_client(&sandbox, &[]);
    for (rules, found) in [(".gitignore\na\n", "src/in/b"), (".gitignore\nb\n", "src/in/a")] {
        sandbox.write("src/.gitignore", rules);
        let_timestamps_age();
        let reply = client.ok("fs_search", json!({"pattern": "hit", "path": "src/in", "output": "files"}));
        assert_eq!(reply["files"], json!([found]));
    }
    assert_unwatched(&sandbox);
}
