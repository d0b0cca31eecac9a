//! How much work a call takes, counted in the files that the server opens and never in time.

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Instant;

use rustix::fs::inotify::{ReadFlags, WatchFlags};
use serde_json::json;

use super::{enlarge, files_with, saved, wait_for_index};
use crate::support::watcher::{assert_unwatched, defeat_watcher, logged_client};
use crate::support::{FileEvents, Sandbox, eventually};

/// Counts how often a file, or a folder and its entries, are opened.
pub struct Openings(FileEvents);

impl Openings {
    pub fn of(path: &Path) -> Self {
        // The closings in between keep the kernel from merging equal events.
        Self(FileEvents::of(path, WatchFlags::OPEN | WatchFlags::CLOSE))
    }

    /// Those since the last call.
    pub fn take(&self) -> usize {
        self.0.take(ReadFlags::OPEN)
    }
}

#[test]
fn search_of_a_subfolder_with_no_watcher_uses_the_index_and_looks_nowhere_else() {
    let sandbox = Sandbox::with_files(&[("src/a.txt", "needle"), ("src/b.txt", "hay"), ("other/c.txt", "hay")]);
    enlarge(&sandbox);
    defeat_watcher(&sandbox);
    let mut client = logged_client(&sandbox, &[]);
    wait_for_index(&mut client);
    assert_unwatched(&sandbox);
    let [ruled_out, elsewhere] = ["src/b.txt", "other"].map(|path| Openings::of(&sandbox.path(path)));
    sandbox.write("src/new/d.txt", "needle");
    let reply = client.ok("fs_search", json!({"pattern": "needle", "path": "src", "output": "files"}));
    assert_eq!(reply["files"], json!(["src/a.txt", "src/new/d.txt"]));
    assert_eq!([ruled_out.take(), elsewhere.take()], [0, 0]);
    sandbox.write("other/c.txt", "needle");
    assert_eq!(files_with(&mut client, "needle"), ["other/c.txt", "src/a.txt", "src/new/d.txt"]);
}

#[test]
fn waiting_with_no_watcher_pauses_between_looks_and_ends_at_a_change() {
    // Two begin the wait. Two more start the recording of outside changes, at a time of the server's choosing.
    const UNPACED: usize = 4;
    let sandbox = Sandbox::with_files(&[(".gitignore", "*.tmp\n")]);
    std::fs::create_dir(sandbox.path("empty")).unwrap();
    defeat_watcher(&sandbox);
    let mut agent = sandbox.agent("ann");
    let cursor = agent.ok("workspace_changes", json!({}))["cursor"].take();
    assert_unwatched(&sandbox);
    let (looks, began) = (Openings::of(&sandbox.path("empty")), Instant::now());
    let waiting = agent.send("workspace_changes", json!({"since": cursor, "wait": 600}));
    // Ignored files keep changing, as during a build, and must not make the server look more often.
    let (mut count, mut files) = (0, 0..);
    while count <= UNPACED {
        sandbox.write(format!("{}.tmp", files.next().unwrap() % 1000), "");
        _ = std::fs::remove_file(sandbox.path(format!("{}.tmp", (files.start + 500) % 1000)));
        count += looks.take();
        std::thread::yield_now();
    }
    // A slower machine only makes this easier to meet.
    assert!(count <= UNPACED + began.elapsed().as_secs() as usize, "{count} looks in {:?}", began.elapsed());
    sandbox.write("news", "");
    assert_eq!(agent.receive(waiting).json()["changes"], json!([{"path": "news", "kind": "created", "agent": null}]));
}

#[test]
fn growing_log_is_searched_directly_and_indexed_once_it_rests() {
    const SEARCHES: usize = 30;
    let sandbox =
        Sandbox::with_files(&[("a.txt", "hay"), ("app.log", &"GET /health 200 in 3 ms, ok.\n".repeat(1_000_000))]);
    enlarge(&sandbox);
    let mut client = sandbox.client();
    wait_for_index(&mut client);
    let saved_index = || {
        Vec::from_iter(saved(&sandbox, "shard").iter().map(|shard| (shard.clone(), shard.metadata().unwrap().ino())))
    };
    let first_index = saved_index();
    let mut log = std::fs::File::options().append(true).open(sandbox.path("app.log")).unwrap();
    let [unchanged, log_reads] = ["a.txt", "app.log"].map(|path| Openings::of(&sandbox.path(path)));
    for number in 0..SEARCHES {
        log.write_all(format!("request_{number}_failed\n").as_bytes()).unwrap();
        assert_eq!(files_with(&mut client, &format!("request_{number}_failed")), ["app.log"]);
    }
    // Each search reads the log once. Two more reads index its first change, before the server knows that it grows.
    assert!(log_reads.take() <= SEARCHES + 2);
    eventually("the index rules the log out", || {
        assert!(files_with(&mut client, "absent_word").is_empty());
        log_reads.take() == 0
    });
    assert_eq!((unchanged.take(), saved_index()), (0, first_index));
}
