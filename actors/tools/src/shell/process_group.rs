//! A child process with everything it starts, ended together even if the server is killed.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;
use std::sync::LazyLock;

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use tokio::process::{Child, Command};

use super::family::{Family, Mark};
use super::process_table::MARK_VARIABLE;

/// By its full path, which lets the standard library spawn without `fork`.
pub const SH: &str = "/bin/sh";
/// What a shell reports for a process that TERM ended.
pub const TERMINATED: i32 = 143;

/// What the marks of all this server's commands start with.
static SERVER_MARK: LazyLock<String> = LazyLock::new(random_word);

/// Dropping it kills what is left of the group.
pub struct Group {
    pub leader: Child,
    pub mark: Mark,
    /// `None` once the group is empty, when its number may become another's.
    id: Option<Pid>,
    /// An unreaped member, which keeps the number ours after the leader has gone.
    anchor: Option<std::process::Child>,
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        // Started first, so that a crash has the least time to miss the group.
        SENTINEL.lock().start()?;
        let mark = Mark(format!("{}-{}", *SERVER_MARK, random_word()).into());
        let leader = command.env(MARK_VARIABLE, &*mark.0).process_group(0).spawn()?;
        let id = leader.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        id.inspect(|id| SENTINEL.lock().guard(id.as_raw_pid()));
        Ok(Self { leader, mark, id, anchor: None })
    }

    /// The leader's exit code, as a shell would report it. Follow it at once with `lingers` or `end`.
    pub async fn exit_code(&mut self) -> i32 {
        let status = self.leader.wait().await.ok();
        status.and_then(|status| status.code().or(status.signal().map(|signal| 128 + signal))).unwrap_or(-1)
    }

    /// Whether processes remain after the leader's exit. If so, the group stays safe to signal.
    pub fn lingers(&mut self) -> bool {
        if let Some(id) = self.occupied() {
            self.anchor = quiet_shell(":").stdin(Stdio::null()).process_group(id.as_raw_pid()).spawn().ok();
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
        if self.id.is_some_and(|id| test_kill_process_group(id).is_err()) {
            self.release();
        }
        self.id
    }

    fn kill(&mut self) {
        self.id.inspect(|id| _ = kill_process_group(*id, Signal::KILL));
        self.release();
        self.reap_anchor();
    }

    fn release(&mut self) {
        self.id.take().inspect(|id| SENTINEL.lock().forget(id.as_raw_pid()));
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

/// Reads what a child's pipe holds now, whether or not the runtime has noticed it.
pub fn read_waiting(pipe: &impl AsFd, buffer: &mut Vec<u8>) -> io::Result<usize> {
    Ok(rustix::io::read(pipe, rustix::buffer::spare_capacity(buffer))?)
}

fn quiet_shell(script: &str) -> std::process::Command {
    let mut command = std::process::Command::new(SH);
    command.args(["-c", script]).current_dir("/").stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// A shell that is told of each live group, and ends them when its input closes: that is, when the server exits or dies.
/// It also ends every process that carries one of this server's marks.
/// Nothing is kept on disk, so no later start can mistake a reused number for a job.
struct Sentinel {
    process: Option<std::process::Child>,
    groups: BTreeSet<i32>,
}

static SENTINEL: Mutex<Sentinel> = Mutex::new(Sentinel { process: None, groups: BTreeSet::new() });

const SENTINEL_SCRIPT: &str = r#"
trap '' HUP INT TERM
groups=' '
while read -r change id; do
  case $change$groups in
    +*) groups="$groups-$id " ;;
    *" -$id "*) groups="${groups%% -$id *} ${groups#* -$id }" ;;
  esac
done
marked() {
  if [ -e /proc/self/environ ]; then
    grep -alsF "$variable=$1" /proc/[0-9]*/environ | cut -d / -f 3
  else
    /bin/ps axeww -o pid= -o command= | grep -E " ${variable}[=]$1" | while read -r id rest; do echo "$id"; done
  fi
}
variable=$1
left=$(marked "$2")
[ "$groups$left" = ' ' ] && exit
kill -s TERM -- $groups $left
sleep 0.2
kill -s KILL -- $groups
for pause in 0.1 0.2 0.4 0.6; do
  [ -n "$(marked "$2")" ] || exit
  sleep $pause
done
kill -s KILL -- $(marked "$2")
"#;

impl Sentinel {
    /// Starts the process, also in place of one that was killed.
    fn start(&mut self) -> io::Result<()> {
        if self.process.as_mut().is_some_and(|process| matches!(process.try_wait(), Ok(None))) {
            return Ok(());
        }
        let mut command = quiet_shell(SENTINEL_SCRIPT);
        command.args(["better-mcp-sentinel", MARK_VARIABLE, &SERVER_MARK]);
        // A server that is itself a job's must not lose its sentinel with that job.
        command.env_remove(MARK_VARIABLE);
        self.process = Some(command.stdin(Stdio::piped()).process_group(0).spawn()?);
        self.groups.iter().for_each(|id| self.send('+', *id));
        Ok(())
    }

    fn guard(&mut self, id: i32) {
        self.groups.insert(id);
        self.send('+', id);
    }

    fn forget(&mut self, id: i32) {
        self.groups.remove(&id);
        self.send('-', id);
    }

    fn send(&self, change: char, id: i32) {
        if let Some(mut input) = self.process.as_ref().and_then(|process| process.stdin.as_ref()) {
            _ = input.write_all(format!("{change} {id}\n").as_bytes());
        }
    }
}
