//! Running git's hooks as `git commit` would, but on a tree that need not be the checkout's.

use std::fs;
use std::path::{Path, PathBuf};

use base::error::Context;
use base::os::{FileFacts, as_path};
use base::{Error, Result};
use bstr::ByteSlice;
use git2::Oid;

use super::committer::{Committer, Proposal};
use super::landing::{Landed, advance, author_variables};
use super::operation::Operation;
use super::refusals::holds_secret;
use crate::copies::{Copy, Wanted};
use crate::git::objects::ScratchIndex;
use crate::git::{View, stored};
use crate::write::{Collisions, carry, carry_files};

const BEFORE: [&str; 3] = ["pre-commit", "prepare-commit-msg", "commit-msg"];
const AFTER: &str = "post-commit";

/// Where hooks run.
pub enum HookSite {
    Copy(Box<Copy>),
    /// With an index of its own, until the real one has the commit.
    Checkout(Option<ScratchIndex>),
}

impl Committer {
    pub fn has_hooks_before(&self) -> bool {
        BEFORE.iter().any(|name| self.has_hook(name))
    }

    pub fn has_hook_after(&self) -> bool {
        self.has_hook(AFTER)
    }

    pub(crate) fn has_hook(&self, name: &str) -> bool {
        let repository = &self.view.repository;
        repository.config.has_section("hook.") || is_program(&repository.hooks_folder().join(name))
    }

    /// Runs those that come before a commit. What they change in a copy is merged back, even if they fail, since a
    /// formatter that fails after mending a file would otherwise fail for ever.
    pub fn run_hooks(&self, proposal: &mut Proposal) -> Result<()> {
        let site = match self.copy_for(proposal)? {
            Some(copy) => HookSite::Copy(copy.into()),
            None => HookSite::Checkout(Some(index_with(&self.view, proposal.tree)?)),
        };
        let outcome = self.run_before(&site, proposal);
        self.access.check_cancelled()?;
        let tree = match &site {
            HookSite::Copy(copy) => {
                self.merge_back(proposal, copy.files_tree()?)?;
                outcome.and_then(|()| copy.staged_tree())?
            }
            HookSite::Checkout(index) => {
                outcome?;
                let Some(index) = index else { return Ok(()) };
                let unstaged = index.git(&["ls-files", "--modified", "--others", "--exclude-standard"]).output()?;
                proposal.is_in_place = unstaged.is_empty();
                self.view.repository.parse_id(index.git(&["write-tree"]).line()?.as_bytes())?
            }
        };
        self.check_additions([proposal.tree, tree])?;
        proposal.tree = tree;
        Ok(())
    }

    fn run_before(&self, site: &HookSite, proposal: &mut Proposal) -> Result<()> {
        let git_dir = match site {
            HookSite::Copy(copy) => copy.git_dir(),
            HookSite::Checkout(_) => self.view.repository.git_dir.clone(),
        };
        if let (HookSite::Copy(_), Some((name, commits))) =
            (site, proposal.chosen.operation.as_ref().and_then(Operation::heads))
        {
            let heads = String::from_iter(commits.iter().map(|commit| format!("{commit}\n")));
            fs::write(git_dir.join(name), heads).context(format_args!("Cannot write {name}"))?;
        }
        let (message, author) = (git_dir.join("COMMIT_EDITMSG"), author_variables(&self.view, None)?);
        let [pre_commit, prepare, check] = BEFORE;
        self.run_hook(site, pre_commit, &[], &author)?;
        fs::write(&message, self.cleaned(&proposal.message)?).context("Cannot write the commit's message")?;
        self.run_hook(site, prepare, &[&message, Path::new("message")], &author)?;
        self.run_hook(site, check, &[&message], &author)?;
        proposal.message = fs::read(&message).context("Cannot read the commit's message")?.to_str_lossy().into();
        Ok(())
    }

    pub(crate) fn run_hook(
        &self,
        site: &HookSite,
        name: &str,
        arguments: &[&Path],
        variables: &[(&str, String)],
    ) -> Result<()> {
        if !self.has_hook(name) {
            return Ok(());
        }
        let mut command = self.git();
        match self.view.repository.config.has_section("hook.") {
            // Only a git that is new enough to have this command reads hooks from its settings.
            true => command.args(["hook", "run", "--ignore-missing", name, "--"]),
            // An alias gets the variables that git gives a hook, and its shell runs a script that has no `#!` line.
            false => command.args(["-c", "alias.hook-file=!:; exec", "hook-file"]).arg(self.hook_file(site, name)?),
        };
        command.args(arguments);
        command.env("GIT_EDITOR", ":").envs(variables.iter().cloned());
        let name = format!("the `{name}` hook");
        match site {
            HookSite::Copy(copy) => {
                // A hook that outlives a killed server thus keeps the copy from being lent again.
                copy.repoint(command.stdin(copy.lock()?));
                let outcome = self.run(&name, command, false);
                outcome.map_err(|error| Error::new(error.kind, copy.outward().text(&error.message)))
            }
            HookSite::Checkout(index) => {
                command.envs(index.iter().map(|index| ("GIT_INDEX_FILE", index.path())));
                self.run(&name, command, false)
            }
        }
        .map(drop)
    }

    /// A hook finds its neighbours by its own path, so that of a copy runs. The checkout's does if the copy has none.
    fn hook_file(&self, site: &HookSite, name: &str) -> Result<PathBuf> {
        let in_checkout = self.view.repository.hooks_folder().join(name);
        let HookSite::Copy(copy) = site else { return Ok(in_checkout) };
        let folder = copy.git(&["rev-parse", "--git-path", "hooks"]).output()?;
        let in_copy = copy.top().join(as_path(folder.trim_suffix(b"\n"))).join(name);
        Ok(if is_program(&in_copy) { in_copy } else { in_checkout })
    }

    fn merge_back(&self, proposal: &Proposal, files_tree: Oid) -> Result<()> {
        let (view, head) = (&self.view, proposal.chosen.head);
        let mut files = stored::differences(view, [Some(proposal.tree), Some(files_tree)])?;
        // A hook that stashes and then fails must not take the caller's work with it.
        files.retain(|(path, [_, new])| *new != head.and_then(|head| stored::entry(view, head, path)));
        let carried = carry_files(view, &self.access, files, Collisions::LeaveOut)?;
        self.access.notices.add_all(carried.notice(view));
        Ok(())
    }

    /// A hook may add what it generates, but nothing that the caller could not have committed itself.
    fn check_additions(&self, trees: [Oid; 2]) -> Result<()> {
        let view = &self.view;
        let is_secret = |path: &[u8]| view.is_secret(path) || view.door().would_commit_secret(&view.absolute(path));
        let added = stored::differences(view, trees.map(Some))?
            .into_iter()
            .find(|(path, [_, new])| new.is_some() && is_secret(path));
        added.map_or(Ok(()), |(path, _)| Err(holds_secret(view, &path).hint("A hook has added it.")))
    }

    /// Runs `post-commit`, whose failure changes nothing. A commit that it makes in a copy follows this one.
    pub fn run_hook_after(&self, proposal: &Proposal, Landed { id, tree, .. }: &Landed) -> Result<()> {
        let (view, access, branch) = (&self.view, &self.access, proposal.chosen.branch.clone());
        let site = match proposal.is_in_place {
            true => HookSite::Checkout(None),
            false => HookSite::Copy(self.borrow(&Wanted { tree: *tree, head: Some(*id), branch })?.into()),
        };
        _ = self.run_hook(&site, AFTER, &[], &[]);
        let HookSite::Copy(copy) = site else { return Ok(()) };
        let head = copy.head()?;
        if head == *id {
            return Ok(());
        }
        self.check_additions([*id, head])?;
        let carried = carry(view, access, [*id, head], Collisions::LeaveOut)?;
        access.notices.add_all(carried.notice(view));
        match advance(view, access, Some(*id), head, "commit: by the post-commit hook")? {
            true => Ok(()),
            false => Err(Error::conflict("Another commit came before the hook's own, whose changes stay uncommitted.")),
        }
    }
}

fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
}

/// It starts from the real index, so that git need not read every file to see that it is unchanged.
fn index_with(view: &View, tree: Oid) -> Result<ScratchIndex> {
    let index = ScratchIndex::like_the_real_one(view)?;
    index.git(&["read-tree", "-i", "--reset", &tree.to_string()]).output()?;
    _ = index.git(&["update-index", "-q", "--refresh"]).output();
    Ok(index)
}
