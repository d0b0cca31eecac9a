//! The worktrees of the caller's repository.

use std::path::PathBuf;

use base::error::clip;
use base::repository::{Worktree, common_dir, leading_worktree, top_of, worktrees};
use base::work::Work;
use base::{Error, Result};
use checkout::branches::worktrees_of;
use runtime::Call;

use crate::repository::WorktreeView;

pub struct Worktrees {
    pub all: Vec<Worktree>,
    /// The caller's own, or `leading` if it has none.
    pub own: WorktreeView,
    /// The top of the main checkout, or in a bare repository of the worktree that stands for it.
    pub leading: PathBuf,
}

impl Worktrees {
    pub async fn of(call: &Call) -> Result<Self> {
        let project = call.project.clone();
        let (own, leading) = Work::blocking(move || {
            let all = worktrees(&project.root);
            let own = top_of(&project.root).filter(|top| all.iter().any(|worktree| worktree.path == *top));
            let any = || own.map(PathBuf::from).or_else(|| all.first().map(|worktree| worktree.path.clone()));
            let leading =
                leading_worktree(&project.root).or_else(any).ok_or_else(|| match common_dir(&project.root) {
                    Some(_) => Error::not_found("This bare repository has no worktree to start from")
                        .hint("Make the first with `git worktree add`."),
                    None => {
                        Error::not_found(format!("{} is not a git repository, nor inside one", project.root.display()))
                    }
                })?;
            Ok((own.map_or_else(|| leading.clone(), PathBuf::from), leading))
        })
        .await?;
        let own = WorktreeView::at(own, call).await?;
        Work::blocking(move || Ok(Self { all: worktrees_of(&own.view)?, own, leading })).await
    }

    pub fn on_branch(&self, branch: &str) -> Option<&Worktree> {
        self.all.iter().find(|worktree| worktree.branch.as_deref() == Some(branch))
    }

    pub fn none_on(&self, branch: &str) -> Error {
        let branches = self.all.iter().filter_map(|worktree| worktree.branch.as_deref());
        Error::not_found(format!("No worktree is on the branch `{}`", clip(branch, 100))).suggest(branch, branches)
    }
}
