//! Ways to make the server's file watcher fail, each with a check that it did.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use super::{Client, Sandbox, assert_contains, eventually, ps, signal, succeed};

const LOG: &str = "server.log";

/// Makes a folder whose path is too long to watch. A test that calls this also calls [`assert_unwatched`].
pub fn defeat_watcher(sandbox: &Sandbox) {
    let path = vec!["x".repeat(200); 25].join("/");
    succeed(sandbox.program("mkdir").args(["-p", &path]));
}

/// A client of a private server whose log [`assert_unwatched`] can read.
pub fn logged_client(sandbox: &Sandbox, variables: &[(&str, &str)]) -> Client {
    let log = File::create(sandbox.base.join(LOG)).unwrap();
    Client::start(sandbox.command(&["run"]).envs(variables.iter().copied()).stderr(log))
}

/// Checks that the latest [`logged_client`], or else the shared server, has logged that it works with no watcher.
#[track_caller]
pub fn assert_unwatched(sandbox: &Sandbox) {
    let log = fs::read_to_string(sandbox.base.join(LOG));
    let log = log.unwrap_or_else(|_| sandbox.read(sandbox.workspace_state().join(LOG)));
    assert_contains(&log, "is surveyed for each call");
}

/// Stops the server, overflows the kernel's queue of file events, makes the change, and lets the server go on.
pub fn with_events_lost<R>(sandbox: &Sandbox, server: u32, change: impl FnOnce() -> R) -> R {
    // The kernel merges equal events that follow each other, so two files take turns.
    let files = ["burst1", "burst2"].map(|name| File::create(sandbox.path(name)).unwrap());
    signal(server, "STOP");
    eventually("the server has stopped", || ps("stat", server).starts_with('T'));
    overflow_queue(sandbox, |events| {
        files.iter().cycle().take(events).for_each(|file| file.write_all_at(b"x", 0).unwrap());
    });
    let outcome = change();
    signal(server, "CONT");
    outcome
}

/// Has `make_events` make more than a queue holds. A second queue on the same folder shows that they were enough.
#[cfg(target_os = "linux")]
fn overflow_queue(sandbox: &Sandbox, make_events: impl FnOnce(usize)) {
    use rustix::fs::inotify::{ReadFlags, WatchFlags};

    let capacity = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
    let witness = super::FileEvents::of(&sandbox.root, WatchFlags::MODIFY);
    make_events(capacity.trim().parse::<usize>().unwrap() + 10);
    assert_eq!(witness.take(ReadFlags::QUEUE_OVERFLOW), 1, "the queue should have overflowed");
}

/// Only Linux has a watcher.
#[cfg(not(target_os = "linux"))]
fn overflow_queue(_: &Sandbox, make_events: impl FnOnce(usize)) {
    make_events(10);
}
