//! A throw-away project, and clients for the real binary.

mod client;
#[cfg(target_os = "linux")]
mod file_events;
mod http;
mod json;
mod person;
mod sandbox;
pub mod watcher;

use std::process::Command;
use std::time::{Duration, Instant};

pub use client::{Client, Reply};
#[cfg(target_os = "linux")]
pub use file_events::FileEvents;
pub use http::HttpServer;
pub use json::{columns, each, merged};
pub use person::as_person;
pub use sandbox::{BINARY, Sandbox, failed, succeed, terminal, with_tools};

/// Only a hang reaches it; no test measures speed.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// Polls until something that the test cannot be told of has happened.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(!part.is_empty(), "every text contains the empty one");
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

/// Also finds a panic that failed no call, as in the background.
#[track_caller]
pub fn assert_no_panic(sandbox: &Sandbox) {
    let log = sandbox.read(sandbox.status()["log"].as_str().unwrap());
    assert!(!log.contains("panicked"), "{log}");
}

/// Waits out the moment after a write in which the server does not trust a file's timestamps, and always reads it.
pub fn let_timestamps_age() {
    std::thread::sleep(Duration::from_millis(50));
}

/// How often a seeded test repeats: `quick`, unless `TEST_ROUNDS` asks for the long form.
pub fn rounds(quick: usize) -> usize {
    std::env::var("TEST_ROUNDS").map_or(quick, |rounds| rounds.parse().unwrap())
}

/// Signals a process that the test started.
pub fn signal(pid: u32, name: &str) {
    succeed(Command::new("sh").args(["-c", &format!("kill -s {name} {pid}")]));
}

/// What `ps` says of a process, such as its `stat` or `rss`. It is empty if there is no such process.
pub fn ps(field: &str, pid: impl ToString) -> String {
    let output = Command::new("ps").args(["-o", &format!("{field}="), "-p", &pid.to_string()]).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// Fails if a committed file is not `expected`; with `UPDATE_GENERATED=1`, rewrites it instead.
#[track_caller]
pub fn check_generated(file: &str, expected: &str) {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&path, expected).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == expected, "{file} is outdated: run UPDATE_GENERATED=1 tests/run");
}
