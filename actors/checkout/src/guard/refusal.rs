//! The words of a refusal: whose work is at stake in which files, and the call that is safe.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::Error;
use base::author::AgentId;
use base::naming::first_few;

use super::touch::{Harm, Touch};
use super::verdict::{Outcome, Stake, Stakes};
use crate::journal::Party;

const STAKES_NAMED: usize = 6;
const FILES_NAMED: usize = 10;
/// The most files for which a narrower command is spelled out.
const FILES_IN_ADVICE: usize = 30;

pub struct Refusal<'a> {
    pub stakes: &'a Stakes,
    pub touches: &'a [Touch],
    pub caller: &'a AgentId,
    /// Where the line starts. Paths are given from there.
    pub folder: &'a Path,
}

impl Refusal<'_> {
    pub fn error(&self) -> Error {
        let named = self.stakes.iter().take(STAKES_NAMED);
        let sentences: Vec<_> = named.clone().map(|(stake, files)| self.sentence(stake, files)).collect();
        let mut error = Error::conflict(sentences.join(" "));
        if self.stakes.len() > STAKES_NAMED {
            error = error.hint("More work of others is at stake.");
        }
        error = error.hint("Nothing was run.");
        let mut advice: Vec<_> = named.map(|(stake, _)| stake.harm).collect();
        advice.sort();
        advice.dedup();
        // Who is told what to do about the lines needs no word on their lease.
        advice.pop_if(|last| *last == Harm::Write && self.stakes.keys().any(|stake| stake.harm != Harm::Write));
        error = advice.into_iter().fold(error, |error, harm| error.hint(self.advice(harm)));
        match self.stakes.keys().all(|stake| stake.outcome == Outcome::Ask) {
            true => error.hint("If you mean it as it is, repeat the same call."),
            false => error,
        }
    }

    fn sentence(&self, Stake { harm, party, is_idle, is_sure, .. }: &Stake, files: &BTreeSet<PathBuf>) -> String {
        let who = match party {
            Party::Agent { name, .. } if *is_idle => format!("agent `{name}`, which is idle"),
            Party::Agent { name, .. } => format!("agent `{name}`"),
            _ if party.is_likely(self.caller) => "`outside`, though likely of your own command".into(),
            Party::Likely { name, .. } => format!("`outside`, though likely of a command of agent `{name}`"),
            Party::Outside => "`outside` (an editor, a terminal or another worktree)".into(),
        };
        let what = match harm {
            Harm::Delete => "delete uncommitted work of",
            Harm::Restore | Harm::Reset | Harm::Abort => "discard uncommitted lines of",
            Harm::Stash => "stash uncommitted lines of",
            Harm::Autostash => "autostash uncommitted lines of",
            Harm::Commit => "commit lines of",
            Harm::Switch => "change the branch under uncommitted work of",
            Harm::Pop => "pop a stash with lines of",
            Harm::Drop => "drop a stash with lines of",
            Harm::Write => "write files under a lease of",
        };
        let names = first_few(FILES_NAMED, files.iter().map(|file| format!("`{}`", self.show(file))));
        let mood = if *is_sure { "would" } else { "has a word that only running it would tell, and so may" };
        format!("This command {mood} {what} {who}: {names}.")
    }

    fn advice(&self, harm: Harm) -> String {
        const UNDO: &str = "fs_undo takes back a change of your own, also in a file that others have changed.";
        let narrowed = |command: &str, otherwise: &str| match self.own_files(harm) {
            Some(files) => format!("For your own files alone, run `{command} -- {files}`. {otherwise}"),
            None => otherwise.into(),
        };
        match harm {
            Harm::Delete => narrowed("rm", UNDO),
            Harm::Restore => narrowed("git restore", UNDO),
            Harm::Reset => narrowed("git restore --staged --worktree", UNDO),
            Harm::Stash => narrowed(
                "git stash push --include-untracked",
                "shell_run with `mine: true` tests your lines without theirs, and git_commit saves yours alone.",
            ),
            Harm::Commit => "git_commit {message} commits your own lines and leaves theirs.".into(),
            Harm::Autostash => "git_merge {from} brings a branch in with nothing stashed; run `git fetch` first for a \
                                remote's. With `--no-autostash`, git stops rather than touch their lines."
                .into(),
            Harm::Abort => "Wait until they have committed; `git rebase --quit` would leave the files alone.".into(),
            Harm::Switch => "git_worktree {branch} gives you that branch in a folder of its own; with `move: true`, \
                             your uncommitted lines go along."
                .into(),
            Harm::Pop | Harm::Drop => "`git stash apply` brings the lines back and keeps the entry. \
                                       `git stash list` shows the other entries."
                .into(),
            Harm::Write => "Work elsewhere, ask that agent with workspace_message, or wait for the lease's end with \
                            workspace_changes."
                .into(),
        }
    }

    /// The touched files in which nothing of another's is, as shell words.
    fn own_files(&self, harm: Harm) -> Option<String> {
        let is_at_stake = |path: &PathBuf| self.stakes.values().any(|files| files.contains(path));
        let is_own = |touch: &&Touch| {
            touch.owners.iter().all(|party| party.is(self.caller) || party.is_likely(self.caller))
                && !touch.owners.is_empty()
                && !is_at_stake(&touch.path)
        };
        let own = self.touches.iter().filter(|touch| touch.harm == harm).filter(is_own);
        let files: BTreeSet<_> = own.map(|touch| self.show(&touch.path)).collect();
        let words = shlex::try_join(files.iter().map(String::as_str)).ok();
        words.filter(|_| (1..=FILES_IN_ADVICE).contains(&files.len()))
    }

    fn show(&self, path: &Path) -> String {
        base::paths::relative(path, self.folder)
    }
}
