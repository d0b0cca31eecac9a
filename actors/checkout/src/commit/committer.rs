//! Who commits and what, and how a program is run for them.

use std::fs::File;
use std::io::{Read, Seek, Take, Write};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use base::error::Context;
use base::process::{self, GIT_MISLEADING_VARIABLES, Survivor};
use base::{Error, Result};
use git2::Oid;
use tokio::io::AsyncReadExt;

use super::chosen::Chosen;
use crate::access::Access;
use crate::copies::{Copies, Copy, Wanted, lead_into_worktree};
use crate::git::View;

const TIMEOUT: Duration = Duration::from_mins(10);

#[derive(Clone)]
pub struct Committer {
    /// Its cancel token stops a hook.
    pub view: View,
    pub access: Access,
    pub copies: Copies,
    /// How an error begins when a program has failed, such as "Nothing was committed".
    pub upshot: &'static str,
    /// Words what a program has printed, for an error.
    pub read_output: Arc<dyn Fn(Take<File>) -> String + Send + Sync>,
}

/// A commit that is yet to be made. Hooks may have changed its tree and its message since it was chosen.
pub struct Proposal {
    pub chosen: Chosen,
    pub tree: Oid,
    pub message: String,
    /// Whether the checkout is that tree, with no other agent at work.
    pub is_in_place: bool,
}

impl Proposal {
    pub fn new(chosen: Chosen, message: String) -> Self {
        Self { tree: chosen.tree, is_in_place: chosen.is_in_place, chosen, message }
    }
}

impl Committer {
    /// A copy that holds exactly the commit, unless the checkout does.
    pub fn copy_for(&self, proposal: &Proposal) -> Result<Option<Copy>> {
        let Proposal { chosen, tree, is_in_place, .. } = proposal;
        let wanted = Wanted { tree: *tree, head: chosen.head, branch: chosen.branch.clone() };
        (!is_in_place).then(|| self.borrow(&wanted)).transpose()
    }

    pub(crate) fn borrow(&self, wanted: &Wanted) -> Result<Copy> {
        self.copies.borrow(&self.view, &self.access.author.id, wanted, &self.access.notices)
    }

    /// The agent's own git, with all its variables, which hooks, filters and signing programs need.
    pub(crate) fn git(&self) -> Command {
        // To search another `PATH` than the server's, the standard library would copy the server's memory map.
        let mut command = process::shell(r#"exec git "$@""#);
        process::act_for(command.arg("sh"), &self.view.requester.origin, &self.view.door().workspace);
        lead_into_worktree(&self.view.door().workspace, &mut command);
        GIT_MISLEADING_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
        command.current_dir(&self.view.repository.top).stdin(Stdio::null());
        command
    }

    /// Gives its standard output if it `answers` there. `name` is for the error, which has all else that it printed.
    ///
    /// If the call ends first, it gets what Ctrl-C would give it, since that is what hook runners clean up on.
    pub(crate) fn run(&self, name: &str, mut command: Command, answers: bool) -> Result<Vec<u8>> {
        // A pipe would break with the server, and be held open by what a hook leaves running.
        let mut printed = tempfile::tempfile().context("Cannot make a temporary file")?;
        command.stderr(printed.try_clone()?);
        command.stdout(if answers { Stdio::piped() } else { printed.try_clone()?.into() });
        let (mut answer, cancel) = (Vec::new(), &self.view.requester.cancel);
        let ended = tokio::runtime::Handle::current().block_on(async {
            let mut program = Survivor::start(command).context(format_args!("Cannot run {name}"))?;
            let end = async {
                if let Some(mut output) = program.leader.stdout.take() {
                    _ = output.read_to_end(&mut answer).await;
                }
                program.leader.wait().await
            };
            let ended = cancel.run_until_cancelled(tokio::time::timeout(TIMEOUT, end)).await.and_then(Result::ok);
            if ended.is_none() {
                program.stop().await;
            }
            Ok::<_, Error>(ended.transpose()?)
        })?;
        let failure = match ended {
            Some(status) if status.success() => return Ok(answer),
            Some(_) => "failed".into(),
            None => format!("was stopped by a cancellation or the limit of {TIMEOUT:?}"),
        };
        // What it has left running may write on forever.
        let length = printed.metadata()?.len();
        if length == 0 {
            // A full disk has taken none of its words, and is then the likely cause.
            printed.write_all(b"\n").context(format_args!("{}: {name} {failure}", self.upshot))?;
        }
        printed.rewind()?;
        Err(Error::failed(format!("{}: {name} {failure}.\n{}", self.upshot, (self.read_output)(printed.take(length)))))
    }
}
