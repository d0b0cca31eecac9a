//! The audit log: a line of JSON for each decision about a gated call.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::error::clip;
use base::os::files::{create_private_folders, private_options};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Serialize;

/// Past this the log becomes `audit.log.1`, replacing the one before.
const MAX_LOG_BYTES: u64 = 10 << 20;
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
    /// Set in a linked worktree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<&'a str>,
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

/// Recording a decision touches no file, so an actor may do it. A call flushes before it acts and before it replies.
pub struct AuditLog {
    state_dir: PathBuf,
    unwritten: Mutex<Vec<u8>>,
    /// Held from taking the lines until they are written, which keeps them in order.
    writing: Mutex<()>,
}

impl AuditLog {
    pub fn new(state_dir: &Path) -> Arc<Self> {
        Arc::new(Self { state_dir: state_dir.into(), unwritten: Mutex::default(), writing: Mutex::default() })
    }

    pub fn record(&self, subject: &Subject<'_>, decision: Decision) {
        let mut unwritten = self.unwritten.lock();
        _ = serde_json::to_writer(&mut *unwritten, &Line { time: Timestamp::now(), subject, decision });
        unwritten.push(b'\n');
    }

    /// For a decision that no call waits for, such as an expiry.
    pub fn flush_in_background(self: &Arc<Self>) {
        let log = self.clone();
        tokio::task::spawn_blocking(move || log.flush());
    }

    /// One unsynced append takes less time than a hop to another thread, and keeps several servers' lines whole.
    ///
    /// A failure only warns: on a full disk, the call that frees space must still run.
    pub fn flush(&self) {
        let _writing = self.writing.lock();
        let lines = std::mem::take(&mut *self.unwritten.lock());
        if !lines.is_empty()
            && let Err(error) = append(&self.state_dir, &lines)
        {
            tracing::warn!("Cannot write the audit log in {}: {error}", self.state_dir.display());
        }
    }
}

fn append(state_dir: &Path, lines: &[u8]) -> io::Result<()> {
    let path = state_dir.join("audit.log");
    let open = || private_options().append(true).create(true).open(&path);
    let mut log = open().or_else(|_| create_private_folders(state_dir).and_then(|()| open()))?;
    log.write_all(lines)?;
    if log.metadata()?.len() > MAX_LOG_BYTES { rotate(&log, &path) } else { Ok(()) }
}

/// The lock and the second look keep two servers from both rotating, which would lose the full log.
///
/// `file-rotate` does not fit: it is for one writer, and deletes every other `audit.log.N` that a person has kept.
fn rotate(log: &File, path: &Path) -> io::Result<()> {
    if log.try_lock().is_ok() && path.metadata().is_ok_and(|current| current.len() > MAX_LOG_BYTES) {
        std::fs::rename(path, path.with_extension("log.1"))?;
    }
    Ok(())
}
