//! The git tools and the actor that holds what is known of each repository.
//!
//! The `git` command defines every answer. libgit2 gives it in process wherever the two are sure to agree.

mod blame;
mod command;
mod commit;
mod config;
mod diff;
pub mod dirs;
mod environment;
mod history;
pub(crate) mod ignore_settings;
pub(crate) mod ignore_syntax;
mod log;
mod repository;
mod revision;
mod show;
mod status;
mod view;
mod worktrees;

use std::ffi::OsStr;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::repository::Worktree;
pub(crate) use self::repository::as_path;
use self::worktrees::Worktrees;
pub(crate) use self::worktrees::top_above;
use crate::entry::Entry;
use crate::settings::{Project, Toolset, Workspace};
use crate::supervisor::{Birth, Owner};
use crate::work::Work;
use crate::{Call, Error, Result};

pub(crate) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<status::Status>(),
        Entry::of::<log::Log>(),
        Entry::of::<diff::Diff>(),
        Entry::of::<show::Show>(),
        Entry::of::<blame::Blame>(),
        Entry::of::<commit::Commit>(),
    ]
}

/// One for each checkout, so that projects in one repository share its state.
#[derive(Default)]
pub struct GitActor {
    worktrees: Worktrees,
    /// A commit outlives its cancelled call for as long as its hooks need to clean up.
    commits: TaskTracker,
    stopping: CancellationToken,
}

impl Owner for GitActor {
    const NAME: &str = "git";
    const TOOLSET: Toolset = Toolset::Git;

    fn scope<'a>(_workspace: &'a Workspace, project: &'a Project) -> &'a OsStr {
        project.checkout.as_os_str()
    }

    fn new(_birth: Birth<Self>) -> Self {
        Self::default()
    }

    fn stop(&mut self) -> Work<()> {
        self.stopping.cancel();
        self.commits.close();
        let commits = self.commits.clone();
        Work::future(async move {
            commits.wait().await;
            Ok(())
        })
    }
}

impl GitActor {
    /// The working tree that holds the call's project.
    fn worktree(&self, call: &Call) -> Result<Arc<Worktree>> {
        self.worktrees.holding(None, call)
    }
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Self::failed(format!("Cannot read the repository: {}", error.message())).hint("`git fsck` checks it.")
    }
}
