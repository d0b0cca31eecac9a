//! Playing a line's git commands through, each on the state that those before it would leave.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use base::Result;
use base::author::AgentId;
use base::shell_line::Word;

use super::action::{Action, Files, Lines, check_out, switch_to};
use super::status::Selection;
use super::touch::{Harm, Touch};
use super::watched::{State, Watched};
use super::{staging, stashes};
use crate::access::Access;
use crate::git::{View, revision};
use crate::journal::{Holding, Journal, Owners, Party};

/// For one working tree.
pub struct Forecast<'a> {
    view: View,
    watched: Option<Watched>,
    journal: &'a Journal,
    caller: &'a AgentId,
    /// Those of this working tree.
    holdings: Vec<&'a Holding>,
    /// The files that earlier commands would have changed.
    later: HashMap<PathBuf, State>,
    /// The files of each stash entry that earlier commands would have made, the newest last.
    stashed: Vec<Vec<(PathBuf, State)>>,
    pub touches: Vec<Touch>,
    /// What would be written or deleted, which matters for leases. It may be a folder.
    pub written: Vec<PathBuf>,
}

impl<'a> Forecast<'a> {
    pub fn new(view: View, watched: Option<Watched>, access: &'a Access, holdings: Vec<&'a Holding>) -> Self {
        let (later, stashed, touches, written) = Default::default();
        Self {
            view,
            watched,
            journal: &access.journal,
            caller: &access.author.id,
            holdings,
            later,
            stashed,
            touches,
            written,
        }
    }

    pub fn play(&mut self, action: &Action, folder: &Path) -> Result<()> {
        let (view, watched) = (self.view.clone(), self.watched.clone());
        let select = |paths: &[Word]| Selection::new(&view, watched.as_ref(), folder, paths);
        match action {
            Action::Stage { paths, untracked } => self.stage(&select(paths), *untracked),
            Action::Unstage(paths) => self.unstage(&select(paths)),
            Action::Commit { paths, lines } => {
                self.take(Harm::Commit, &select(paths), *lines, Files::Tracked).map(drop)
            }
            Action::Restore(paths) => {
                self.take(Harm::Restore, &select(paths), Lines::Unstaged, Files::Tracked).map(drop)
            }
            Action::Reset { paths, files, source } => self.reset(&select(paths), *files, source),
            Action::Checkout { first, others, is_forced } => {
                let actions = self.read_checkout(first, others, *is_forced, &select(std::slice::from_ref(first)))?;
                actions.iter().try_for_each(|action| self.play(action, folder))
            }
            Action::Switch { to, leaves_branch } => self.switch(to, *leaves_branch, &select(&[])),
            Action::Clean { paths, options } => self.clean(&select(paths), options),
            Action::Stash { paths, lines, files } => {
                let files = self.take(Harm::Stash, &select(paths), *lines, *files)?;
                self.stashed.extend(Some(files).filter(|files| !files.is_empty()));
                Ok(())
            }
            Action::Autostash => {
                let files = self.take(Harm::Autostash, &select(&[]), Lines::All, Files::Tracked)?;
                self.later.extend(files);
                Ok(())
            }
            Action::Abort => match revision::operation(&view)? {
                None | Some("bisect") => Ok(()),
                Some("rebase") => self.take(Harm::Abort, &select(&[]), Lines::All, Files::Tracked).map(drop),
                Some(_) => self.take(Harm::Abort, &select(&[]), Lines::Staged, Files::Tracked).map(drop),
            },
            Action::Unstash { entry, applies, drops } => self.unstash(entry.as_ref(), *applies, *drops),
        }
    }

    fn changed(&self, selection: &Selection) -> Result<Vec<(PathBuf, State)>> {
        let mut files = selection.changed()?;
        for (path, state) in &mut files {
            *state = self.later.get(path).copied().unwrap_or(*state);
        }
        files.retain(|(_, state)| state.is_staged || state.is_unstaged);
        Ok(files)
    }

    fn stage(&mut self, selection: &Selection, untracked: bool) -> Result<()> {
        for (path, state) in self.changed(selection)? {
            if state.is_unstaged && (untracked || !state.is_untracked) {
                let is_in_doubt = !selection.is_sure;
                self.later
                    .insert(path, State { is_staged: true, is_new: state.is_new, is_in_doubt, ..State::default() });
            }
        }
        Ok(())
    }

    fn unstage(&mut self, selection: &Selection) -> Result<()> {
        for (path, state) in self.changed(selection)? {
            let State { is_new, .. } = state;
            let unstaged = State { is_unstaged: true, is_untracked: is_new, is_new, ..State::default() };
            self.later.insert(path, if selection.is_sure { unstaged } else { State { is_in_doubt: true, ..state } });
        }
        Ok(())
    }

    /// Takes those lines out of the selected files' uncommitted ones. Returns the files as they were.
    fn take(&mut self, harm: Harm, selection: &Selection, lines: Lines, which: Files) -> Result<Vec<(PathBuf, State)>> {
        let mut files = self.changed(selection)?;
        files.retain(|(_, state)| match lines {
            _ if state.is_untracked => which == Files::All,
            _ if state.is_new && which == Files::InHead => false,
            Lines::Staged => state.is_staged,
            Lines::Unstaged => state.is_unstaged,
            Lines::All => true,
        });
        for (path, state) in &files {
            let is_partly_staged = state.is_staged && state.is_unstaged;
            let owners = match is_partly_staged && lines != Lines::All {
                true => staging::owners_of(lines, path, &self.journal.ownership(path)?, &self.view),
                false => self.owners(path),
            };
            let is_sure = selection.is_sure && !(state.is_in_doubt && lines == Lines::Staged);
            self.touches.push(Touch { harm, path: path.clone(), owners, is_sure });
            self.written.extend((harm != Harm::Commit && is_sure).then(|| path.clone()));
            if is_sure {
                let is_staged = is_partly_staged && lines == Lines::Unstaged;
                let is_unstaged = is_partly_staged && lines == Lines::Staged;
                self.later.insert(path.clone(), State { is_staged, is_unstaged, ..State::default() });
            }
        }
        Ok(files)
    }

    fn owners(&self, path: &Path) -> Owners {
        let found = self.holdings.binary_search_by(|holding| holding.path.as_path().cmp(path));
        found.map(|at| self.holdings[at].owners.iter().cloned().collect()).unwrap_or_default()
    }

    fn reset(&mut self, selection: &Selection, files: Files, source: &Word) -> Result<()> {
        self.take(Harm::Reset, selection, Lines::All, files)?;
        if let Some(source) = source.known().filter(|source| *source != "HEAD" && selection.is_sure) {
            let differing = selection.differing("HEAD", source)?;
            // An untracked file is overwritten if the commit has one of that name.
            for path in differing.iter().filter(|path| !self.later.contains_key(*path)) {
                self.touches.push(Touch {
                    harm: Harm::Reset,
                    path: path.clone(),
                    owners: self.owners(path),
                    is_sure: true,
                });
            }
            self.written.extend(differing);
        }
        Ok(())
    }

    /// As git decides: a commit if the word names one, else a path if it matches one, else a remote's branch.
    fn read_checkout(
        &self,
        first: &Word,
        others: &[Word],
        is_forced: bool,
        as_path: &Selection,
    ) -> Result<Vec<Action>> {
        let is_commit = first.known().is_some_and(|name| name == "-" || revision::commit(&self.view, name).is_ok());
        let paths = || [std::slice::from_ref(first), others].concat();
        Ok(match others {
            [] if is_commit || first.is_unknown || !as_path.matches_tracked()? => {
                switch_to(first.clone(), false, is_forced)
            }
            [_, ..] if is_commit => vec![check_out(Some(first), others.into())],
            _ => vec![check_out(None, paths())],
        })
    }

    fn switch(&mut self, to: &Word, leaves_branch: bool, everything: &Selection) -> Result<()> {
        let branch = self.view.git(&["branch", "--show-current"]).line()?;
        if !leaves_branch && to.known().is_some_and(|to| ["HEAD", "@", &branch].contains(&to)) {
            return Ok(());
        }
        let is_left = |path: &Path| self.later.get(path).is_none_or(|state| state.is_staged || state.is_unstaged);
        let left = self.holdings.iter().filter(|holding| is_left(&holding.path));
        self.touches.extend(left.map(|holding| Touch::of(holding, Harm::Switch, leaves_branch || !to.is_unknown)));
        if let Some(to) = to.known() {
            self.written.extend(everything.differing("HEAD", to)?);
        }
        Ok(())
    }

    fn clean(&mut self, selection: &Selection, options: &[String]) -> Result<()> {
        let mut removed = selection.cleaned(options)?;
        removed.retain(|path| self.later.get(path).is_none_or(|state| state.is_untracked));
        removed.sort();
        let is_removed =
            |path: &Path| path.ancestors().any(|part| removed.binary_search_by(|one| one.as_path().cmp(part)).is_ok());
        let held = self.holdings.iter().filter(|holding| is_removed(&holding.path));
        self.touches.extend(held.map(|holding| Touch::of(holding, Harm::Delete, selection.is_sure)));
        // The journal has no copy of an ignored file like `.env`, and nobody can make it again.
        for path in &removed {
            if self.view.door().is_secret(path) && self.owners(path).is_empty() {
                let secret = Holding { path: path.clone(), owners: vec![Party::Outside] };
                self.touches.push(Touch::of(&secret, Harm::Delete, selection.is_sure));
            }
        }
        self.written.extend(removed.into_iter().filter(|_| selection.is_sure));
        Ok(())
    }

    fn unstash(&mut self, entry: Option<&Word>, applies: bool, drops: bool) -> Result<()> {
        let number = entry
            .and_then(|entry| entry.text.trim_start_matches("stash@{").trim_end_matches('}').parse::<usize>().ok());
        let entries = match (entry, number) {
            (_, Some(newer)) if newer < self.stashed.len() => {
                let at = self.stashed.len() - 1 - newer;
                let files = if drops { self.stashed.remove(at) } else { self.stashed[at].clone() };
                self.later.extend(files.into_iter().filter(|_| applies));
                return Ok(());
            }
            (_, Some(newer)) => vec![format!("stash@{{{}}}", newer - self.stashed.len())],
            (Some(entry), None) if entry.text.starts_with('-') => Vec::new(),
            (Some(entry), None) if !entry.is_unknown => vec![entry.text.clone()],
            _ => stashes::entries(&self.view),
        };
        let is_sure = entry.is_none_or(|entry| !entry.is_unknown);
        for entry in entries {
            for (path, owners) in stashes::files_of(&entry, applies.then_some(self.caller), &self.view, self.journal)? {
                let harm = if applies { Harm::Pop } else { Harm::Drop };
                self.touches.extend(drops.then_some(Touch { harm, path, owners, is_sure }));
            }
        }
        Ok(())
    }
}
