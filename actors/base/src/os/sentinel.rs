//! Ends the server's child processes when the server exits or dies.

use std::collections::HashSet;
use std::io::{self, Write};
use std::process::{Child, Stdio};

use super::process::{Pid, quiet_shell, set_group};
use super::process_table::MARK_VARIABLE;

/// A shell that is told of each live group, and ends them when its input closes.
/// It also ends every process that carries one of this server's marks.
/// Nothing is kept on disk, so no later start can mistake a reused number for a job.
#[derive(Default)]
pub struct Sentinel {
    process: Option<Child>,
    groups: HashSet<Pid>,
}

const SCRIPT: &str = r#"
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
    /// Starts the process unless it runs. `mark_prefix` is what the marks of all this server's commands start with.
    pub fn start(&mut self, mark_prefix: &str) -> io::Result<()> {
        if self.process.as_mut().is_some_and(|process| matches!(process.try_wait(), Ok(None))) {
            return Ok(());
        }
        let mut command = quiet_shell(SCRIPT);
        command.args(["better-mcp-sentinel", MARK_VARIABLE, mark_prefix]);
        // If another server's job started this server, ending that job must not kill the sentinel.
        command.env_remove(MARK_VARIABLE);
        set_group(&mut command, None);
        self.process = Some(command.stdin(Stdio::piped()).spawn()?);
        self.groups.iter().for_each(|id| self.send('+', *id));
        Ok(())
    }

    pub fn guard(&mut self, id: Pid) {
        self.groups.insert(id);
        self.send('+', id);
    }

    pub fn forget(&mut self, id: Pid) {
        self.groups.remove(&id);
        self.send('-', id);
    }

    fn send(&self, change: char, id: Pid) {
        if let Some(mut input) = self.process.as_ref().and_then(|process| process.stdin.as_ref()) {
            _ = input.write_all(format!("{change} {id}\n").as_bytes());
        }
    }
}
