//! A child process with everything it starts, ended together even if the server is killed.

use std::io;
use std::process::{Command, Stdio};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::process::Child;

use super::family::{Family, Mark};
use crate::os::process::{Pid, Signal, exit_code, quiet_shell, set_group};
use crate::os::process_table::MARK_VARIABLE;
use crate::os::sentinel::Sentinel;

/// Starts a server's process groups. Whatever is left of them ends when it and they are dropped, or the server dies.
pub struct Launcher {
    /// What the marks of all its groups start with.
    mark_prefix: String,
    sentinel: Arc<Mutex<Sentinel>>,
}

impl Default for Launcher {
    fn default() -> Self {
        Self { mark_prefix: random_word(), sentinel: Arc::default() }
    }
}

impl Launcher {
    pub fn start(&self, mut command: Command) -> io::Result<Group> {
        // Started first, so that a crash has the least time to miss the group.
        self.sentinel.lock().start(&self.mark_prefix)?;
        let mark = Mark(format!("{}-{}", self.mark_prefix, random_word()).into());
        set_group(command.env(MARK_VARIABLE, &*mark.0), None);
        let leader = tokio::process::Command::from(command).spawn()?;
        let id = leader.id().and_then(Pid::new);
        if let Some(id) = id {
            self.sentinel.lock().guard(id);
        }
        Ok(Group { leader, mark, id, anchor: None, sentinel: self.sentinel.clone() })
    }
}

/// Dropping it kills what is left of the group.
pub struct Group {
    pub leader: Child,
    pub mark: Mark,
    /// `None` once the group is empty, when its number may become another's.
    id: Option<Pid>,
    /// An unreaped member, which keeps the number ours after the leader has gone.
    anchor: Option<std::process::Child>,
    sentinel: Arc<Mutex<Sentinel>>,
}

impl Group {
    /// The leader's exit code, as a shell would report it. Follow it at once with `lingers` or `end`.
    pub async fn exit_code(&mut self) -> i32 {
        self.leader.wait().await.ok().and_then(exit_code).unwrap_or(-1)
    }

    /// Whether processes remain after the leader's exit. If so, the group stays safe to signal.
    pub fn lingers(&mut self) -> bool {
        if let Some(id) = self.occupied() {
            let mut anchor = quiet_shell(":");
            set_group(&mut anchor, Some(id));
            self.anchor = anchor.stdin(Stdio::null()).spawn().ok();
            if self.anchor.is_none() {
                self.release();
            }
        }
        self.id.is_some()
    }

    /// Ends the command and all that it has started.
    pub async fn end(&mut self) {
        // Until it is reaped, the leader keeps the group's number ours.
        if self.leader.id().is_none() {
            self.lingers();
        }
        Family::new(self.mark.clone(), self.id).end().await;
        self.kill();
        _ = self.leader.try_wait();
    }

    fn occupied(&mut self) -> Option<Pid> {
        self.reap_anchor();
        if self.id.is_some_and(|id| !id.group_has_members()) {
            self.release();
        }
        self.id
    }

    fn kill(&mut self) {
        if let Some(id) = self.id {
            id.signal_group(Signal::KILL);
        }
        self.release();
        self.reap_anchor();
    }

    fn release(&mut self) {
        if let Some(id) = self.id.take() {
            self.sentinel.lock().forget(id);
        }
    }

    fn reap_anchor(&mut self) {
        if let Some(mut anchor) = self.anchor.take() {
            _ = anchor.kill();
            _ = anchor.wait();
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
    }
}

fn random_word() -> String {
    format!("{:016x}", uuid::Uuid::new_v4().as_u64_pair().1)
}
