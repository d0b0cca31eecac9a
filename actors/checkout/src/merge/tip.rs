//! Where a checkout stands, and what two commits have in common.

use base::{Error, ErrorKind, Result};
use git2::Oid;

use crate::commit::Committer;
use crate::copies::{Copy, Wanted};
use crate::git::advance::finish_abandoned;
use crate::git::{View, revision};

/// What is checked out.
#[derive(Clone, PartialEq)]
pub struct Tip {
    pub commit: Oid,
    /// `None` when HEAD is detached.
    pub branch: Option<String>,
}

impl Tip {
    /// It fails where nothing can be merged just now.
    pub(super) fn of(view: &View) -> Result<Self> {
        let top = view.repository.top.display();
        if let Some(operation) = revision::operation(view)? {
            let ending = match operation {
                "merge" | "cherry-pick" | "revert" => format!("git_commit, or end it with `git {operation} --abort`"),
                "bisect" => "`git bisect reset`".into(),
                _ => format!("`git {operation} --continue`"),
            };
            return Err(Error::conflict(format!("Nothing was merged: a {operation} is under way in {top}"))
                .hint(format!("Whoever began it must conclude it with {ending}.")));
        }
        let unborn = || Error::invalid(format!("Nothing was merged: the branch in {top} has no commits yet"));
        Ok(Self { commit: revision::head(view)?.ok_or_else(unborn)?, branch: revision::branch(view)? })
    }

    /// Like [`Self::of`], once the index has caught up with a move that a killed server began.
    pub fn recovered(view: &View) -> Result<Self> {
        finish_abandoned(view)?;
        Self::of(view)
    }

    /// A copy that has this checked out.
    pub fn copy(&self, committer: &Committer) -> Result<Copy> {
        let tree = revision::tree(&committer.view, self.commit)?;
        committer.borrow(&Wanted { tree, head: Some(self.commit), branch: self.branch.clone() })
    }

    pub fn name(&self) -> &str {
        self.branch.as_deref().unwrap_or("HEAD")
    }
}

pub fn merge_base(view: &View, commits: [Oid; 2]) -> Result<Oid> {
    match view.git(&["merge-base"]).args(commits.map(|commit| commit.to_string())).line() {
        Ok(base) => view.repository.parse_id(base.as_bytes()),
        Err(error) if error.kind == ErrorKind::Cancelled => Err(error),
        Err(_) => Err(Error::invalid("Nothing was merged: git finds no commit that the two histories share")
            .hint("A shallow clone needs `git fetch --unshallow` first.")),
    }
}
