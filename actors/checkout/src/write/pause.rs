//! Which commit has paused writes, and when to stop waiting for it.
//!
//! A commit's hooks outlive a server that is killed, and keep the write lock until they end. So each commit leaves a
//! note from which any process can tell what it waits for, and whether a server still looks after it.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use base::os::process::Pid;
use base::os::{bytes_of, into_path};
use base::work::Work;
use base::{Error, ErrorKind};
use serde::Deserialize;

/// Clients give up on a call after 60 s, and would not learn why.
pub(super) const PATIENCE: Duration = Duration::from_secs(50);
/// How long a write waits before each look at the note.
const LOOK_EVERY: Duration = Duration::from_secs(5);
const NOTE_FILE: &str = "commit.note";

/// Names the scratch folder of the commit under way. It is locked for as long as the commit's server lives.
pub struct CommitNote {
    _locked: File,
}

impl CommitNote {
    /// In the scratch folder: the id of the commit's process group.
    pub const GROUP: &str = "group";
    /// In the scratch folder: git's Trace2 events.
    pub const TRACE: &str = "trace";

    /// Only for the holder of the write lock.
    pub fn leave(state_dir: &Path, scratch: &Path) -> io::Result<Self> {
        let mut note = File::create(state_dir.join(NOTE_FILE))?;
        note.lock()?;
        note.write_all(bytes_of(scratch))?;
        Ok(Self { _locked: note })
    }
}

struct RunningCommit {
    group: Pid,
    hook: Option<String>,
    /// Its server has died, so nothing limits its time.
    is_orphan: bool,
    age: Duration,
}

impl RunningCommit {
    fn find(state_dir: &Path) -> Option<Self> {
        let path = state_dir.join(NOTE_FILE);
        let scratch = into_path(fs::read(&path).ok()?);
        let group = fs::read_to_string(scratch.join(CommitNote::GROUP)).ok()?;
        let group = Pid::new(group.trim().parse().ok()?).filter(|group| group.group_has_members())?;
        let note = File::open(path).ok()?;
        Some(Self {
            group,
            hook: running_hook(&scratch.join(CommitNote::TRACE)),
            is_orphan: note.try_lock_shared().is_ok(),
            age: note.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default(),
        })
    }

    fn describe(&self) -> String {
        let runner = self.hook.as_ref().map_or_else(|| "git".into(), |name| format!("the `{name}` hook"));
        let (seconds, group) = (self.age.as_secs(), self.group.number());
        let ending = match self.is_orphan {
            true => format!("Its server has ended, so if it is stuck, a person must run `kill -s INT -- -{group}`."),
            false => "It gets ten minutes at most.".into(),
        };
        format!("writes wait for {runner} of a git_commit that began {seconds} s ago. {ending}")
    }
}

/// The outermost hook that git has started and not seen end.
fn running_hook(trace: &Path) -> Option<String> {
    #[derive(Deserialize)]
    struct ChildEvent {
        event: String,
        sid: String,
        child_id: i64,
        hook_name: Option<String>,
    }
    let lines = BufReader::new(File::open(trace).ok()?).split(b'\n').map_while(Result::ok);
    let mut running: Vec<ChildEvent> = Vec::new();
    for child in lines.filter_map(|line| serde_json::from_slice::<ChildEvent>(&line).ok()) {
        match child.event.as_str() {
            "child_start" => running.push(child),
            _ => running.retain(|started| (&started.sid, started.child_id) != (&child.sid, child.child_id)),
        }
    }
    running.into_iter().find_map(|child| child.hook_name)
}

/// Why writes to this workspace are being refused, if a commit is the cause. It blocks.
pub fn stuck_commit(state_dir: &Path) -> Option<String> {
    let commit = RunningCommit::find(state_dir).filter(|commit| commit.is_orphan || commit.age > PATIENCE)?;
    Some(commit.describe())
}

/// Ends when a write should wait for the lock no longer, with what to tell its caller.
pub(super) async fn give_up(state_dir: PathBuf) -> Error {
    let mut waited = Duration::ZERO;
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        waited += LOOK_EVERY;
        let state_dir = state_dir.clone();
        match Work::blocking(move || Ok(RunningCommit::find(&state_dir))).await.unwrap_or_default() {
            Some(commit) if commit.is_orphan || waited >= PATIENCE => return refusal(&commit.describe()),
            None if waited >= PATIENCE => return refusal(&format!("other writes have gone on for {PATIENCE:?}")),
            _ => {}
        }
    }
}

pub(super) fn refusal(cause: &str) -> Error {
    Error::new(ErrorKind::Busy, format!("Nothing was changed: {cause}")).hint("Retry later; reading works.")
}
