//! A child process that must get the chance to clean up, and so is not killed with the server.

use std::io;
use std::process::Command;
use std::time::Duration;

use tokio::process::Child;

use crate::os::process::{Pid, Signal, set_group};

/// The time to clean up before each stronger signal.
const GRACE: Duration = Duration::from_secs(2);

/// The leader of a process group of its own. Dropping it ends nothing.
pub struct Survivor {
    pub leader: Child,
    group: Option<Pid>,
}

impl Survivor {
    pub fn start(mut command: Command) -> io::Result<Self> {
        set_group(&mut command, None);
        let leader = tokio::process::Command::from(command).spawn()?;
        Ok(Self { group: leader.id().and_then(Pid::new), leader })
    }

    /// Gives the group what Ctrl-C would, then ever stronger signals until `end` comes. `None` if it had to be killed.
    pub async fn interrupt<T>(&self, end: impl Future<Output = T>) -> Option<T> {
        self.signal(Signal::INTERRUPT);
        self.insist(end).await
    }

    /// Waits until the group is empty, with ever stronger signals. The leader must have been waited for.
    pub async fn end_stragglers(&self) {
        let emptied = async {
            while self.group.is_some_and(Pid::group_has_members) {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        self.insist(emptied).await;
    }

    async fn insist<T>(&self, end: impl Future<Output = T>) -> Option<T> {
        let mut end = std::pin::pin!(end);
        for signal in [Signal::TERMINATE, Signal::KILL] {
            match tokio::time::timeout(GRACE, &mut end).await {
                Ok(ended) => return Some(ended),
                Err(_) => self.signal(signal),
            }
        }
        None
    }

    fn signal(&self, signal: Signal) {
        if let Some(group) = self.group {
            group.signal_group(signal);
            // A process that read the terminal has been stopped.
            group.signal_group(Signal::CONTINUE);
        }
    }
}
