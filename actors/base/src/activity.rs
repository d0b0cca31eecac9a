//! Which agents are at work.
//!
//! An agent is *active* while a command of its runs, and for 15 waking minutes after its last call or hook. Then it is
//! *idle*. Each agent has a file, so the answer is the same in every server of the workspace and after a restart. The
//! file's time is that of the last call, its text is how long the machine had slept by then, and a running command
//! holds a lock on it.

use std::collections::HashSet;
use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::author::AgentId;
use crate::file_lock::FileLock;
use crate::marks::{Marks, age};
use crate::os::clock::time_asleep;
use crate::settings::Workspace;

const ACTIVE_FOR: Duration = Duration::from_mins(15);
/// An agent's calls are noted at most this often.
const NOTES_APART: Duration = Duration::from_secs(1);

pub struct Activity {
    marks: Marks,
    /// Who has been noted, and since when.
    noted: Mutex<(HashSet<AgentId>, Instant)>,
}

/// Keeps an agent active until it is dropped or its process dies.
pub struct Running {
    _lock: Option<File>,
}

impl Activity {
    pub fn of(workspace: &Workspace) -> Self {
        Self::in_state(&workspace.state_dir)
    }

    /// That of the worktree with this state folder.
    pub fn in_state(folder: &Path) -> Self {
        Self { marks: Marks(folder.join("activity")), noted: Mutex::new((HashSet::new(), Instant::now())) }
    }

    /// Notes a call or a hook. Most notes touch no file, if this value is kept between them.
    pub fn note(&self, agent: &AgentId) {
        if self.is_due(agent) {
            // The width is fixed, so each note covers the last.
            let asleep = format!("{:20}", time_asleep().as_secs());
            if let Err(error) = self.marks.open(&agent.0).and_then(|mut file| file.write_all(asleep.as_bytes())) {
                tracing::debug!(%error, "cannot note an agent's call");
            }
        }
    }

    fn is_due(&self, agent: &AgentId) -> bool {
        let (agents, since) = &mut *self.noted.lock();
        if since.elapsed() >= NOTES_APART {
            agents.clear();
            *since = Instant::now();
        }
        agents.insert(agent.clone())
    }

    /// For as long as a command runs.
    pub fn running(&self, agent: &AgentId) -> Running {
        Running { _lock: self.marks.open(&agent.0).ok().filter(|file| file.lock_shared().is_ok()) }
    }

    pub fn is_active(&self, agent: &AgentId) -> bool {
        self.shows_activity(&self.marks.path(&agent.0))
    }

    /// Whether any other agent is active.
    pub fn is_anyone_but(&self, agent: &AgentId) -> bool {
        let (own, marks) = (self.marks.path(&agent.0), self.marks.0.read_dir().into_iter().flatten().flatten());
        marks.map(|mark| mark.path()).any(|mark| mark != own && self.shows_activity(&mark))
    }

    fn shows_activity(&self, mark: &Path) -> bool {
        let Ok(file) = File::open(mark) else { return false };
        waking_age(&file).is_ok_and(|age| age < ACTIVE_FOR) || self.is_locked(file).unwrap_or(false)
    }

    fn is_locked(&self, file: File) -> io::Result<bool> {
        // Those who ask take turns, or one would take another's probe for a command.
        let _turn = FileLock::wait(File::open(&self.marks.0)?)?;
        match file.try_lock() {
            Ok(()) => {
                drop(FileLock::held(file));
                Ok(false)
            }
            Err(error) => Ok(matches!(error, TryLockError::WouldBlock)),
        }
    }
}

fn waking_age(file: &File) -> io::Result<Duration> {
    let asleep_now = time_asleep();
    let asleep_then = io::read_to_string(file)?.trim().parse().map_or(asleep_now, Duration::from_secs);
    Ok(age(&file.metadata()?).saturating_sub(asleep_now.saturating_sub(asleep_then)))
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn an_agent_is_active_after_a_call_and_while_a_command_runs() {
        let folder = tempfile::tempdir().unwrap();
        let [ours, theirs] = [(); 2].map(|()| Activity::in_state(folder.path()));
        let [ann, bob] = ["ann", "bob"].map(|name| AgentId(name.into()));
        ours.note(&ann);
        assert!(theirs.is_active(&ann) && !theirs.is_active(&bob));
        assert!(theirs.is_anyone_but(&bob) && !theirs.is_anyone_but(&ann));
        let commands = [ours.running(&ann), ours.running(&ann)];
        ours.marks.open("ann").unwrap().set_modified(SystemTime::now() - 2 * ACTIVE_FOR).unwrap();
        for command in commands {
            assert!(theirs.is_active(&ann));
            drop(command);
        }
        assert!(!theirs.is_active(&ann));
    }
}
