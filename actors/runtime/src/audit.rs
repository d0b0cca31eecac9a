//! The audit log: a line of JSON for each decision about a gated call.

use std::fs::File;
use std::io::Write;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::error::clip;
use base::home::create_private_dir;
use base::{Result, log_file};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::watch;

const MAX_TARGET_CHARS: usize = 2000;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    /// It needed no approval, or brought the token.
    Allowed,
    /// It lacked the token, or too many calls were pending.
    Blocked,
    Pending,
    Approved,
    /// The stored call was run.
    Confirmed,
    Rejected,
    Expired,
    Cancelled,
    /// What it would change had changed since the preview.
    Void,
}

#[derive(Serialize)]
pub struct Subject<'a> {
    pub agent: &'a str,
    pub project: &'a str,
    pub tool: &'a str,
    #[serde(serialize_with = "clipped")]
    pub target: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<&'a str>,
}

#[derive(Serialize)]
struct Line<'a> {
    time: Timestamp,
    #[serde(flatten)]
    subject: &'a Subject<'a>,
    decision: Decision,
}

fn clipped<S: serde::Serializer>(target: &&str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&clip(target, MAX_TARGET_CHARS))
}

/// Writes on a thread for blocking work, so that neither an actor nor a call waits for the disk to record a decision.
pub struct AuditLog {
    state_dir: PathBuf,
    queue: Mutex<Queue>,
    /// Held from taking lines off the queue until they are written, which keeps them in order.
    writing: Mutex<()>,
    /// How many lines have been written in all.
    written: watch::Sender<u64>,
}

#[derive(Default)]
struct Queue {
    text: Vec<u8>,
    /// How many lines have joined it in all.
    recorded: u64,
}

impl AuditLog {
    pub fn new(state_dir: &Path) -> Arc<Self> {
        let (queue, writing, written) = Default::default();
        Arc::new(Self { state_dir: state_dir.into(), queue, writing, written })
    }

    pub fn record(self: &Arc<Self>, subject: &Subject<'_>, decision: Decision) {
        let mut queue = self.queue.lock();
        _ = serde_json::to_writer(&mut queue.text, &Line { time: Timestamp::now(), subject, decision });
        queue.text.push(b'\n');
        queue.recorded += 1;
        let log = self.clone();
        tokio::task::spawn_blocking(move || log.write_queued());
    }

    /// Ends once all that has been recorded so far is in the file.
    pub async fn flushed(&self) {
        let recorded = self.queue.lock().recorded;
        _ = self.written.subscribe().wait_for(|written| *written >= recorded).await;
    }

    /// A failure only warns: on a full disk, the call that frees space must still run.
    fn write_queued(&self) {
        let _writing = self.writing.lock();
        let mut queue = self.queue.lock();
        let (text, recorded) = (std::mem::take(&mut queue.text), queue.recorded);
        drop(queue);
        let state_dir = &self.state_dir;
        // The library panics if the folder goes while it lists it, and calls wait for `written`.
        if !text.is_empty()
            && let Ok(Err(error)) = catch_unwind(|| append(state_dir, &text))
        {
            tracing::warn!("Cannot write the audit log in {}: {error}", self.state_dir.display());
        }
        self.written.send_replace(recorded);
    }
}

/// Several servers share the log, so each opens it anew, under a lock that keeps two from both rotating it.
fn append(state_dir: &Path, text: &[u8]) -> Result<()> {
    create_private_dir(state_dir)?;
    let folder = File::open(state_dir)?;
    // Not every file system can lock a folder.
    _ = folder.lock();
    let appended = log_file::open(&state_dir.join("audit.log"), 1).and_then(|mut log| log.write_all(text));
    _ = folder.unlock();
    Ok(appended?)
}
