//! The git tools and the actor that holds what is known of each repository.
//!
//! The `git` command defines every answer. libgit2 gives it in process wherever the two are sure to agree.

mod blame;
mod command;
mod commit;
mod config;
mod diff;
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

use std::sync::Arc;

use base::Result;
use base::toolset::Toolset;
use base::work::Work;
use runtime::Call;
use runtime::entry::Entry;
use runtime::owner::{Owner, Scope, Setup};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::repository::Worktree;
use self::worktrees::Worktrees;

pub(crate) use self::repository::as_path;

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
    const SCOPE: Scope = Scope::Checkout;

    fn new(_setup: Setup<Self>) -> Self {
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
