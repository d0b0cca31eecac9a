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

    /// Gives the group what Ctrl-C would, then ever stronger signals until it is empty.
    pub async fn stop(&mut self) {
        let Some(group) = self.group else { return };
        for signal in [Signal::INTERRUPT, Signal::TERMINATE, Signal::KILL] {
            group.signal_group(signal);
            // A process that read the terminal has been stopped.
            group.signal_group(Signal::CONTINUE);
            let emptied = async {
                _ = self.leader.wait().await;
                while group.group_has_members() {
                    tokio::time::sleep(Duration::from_millis(10)).await;
                }
            };
            if tokio::time::timeout(GRACE, emptied).await.is_ok() {
                return;
            }
        }
    }
}
