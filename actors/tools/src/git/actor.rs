//! The actor that holds what is known of a checkout's repositories.

use base::toolset::Toolset;
use base::work::Work;
use checkout::git::Repositories;
use runtime::owner::{Owner, Scope, Setup};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// One for each checkout, so that projects in one repository share its state.
#[derive(Default)]
pub struct GitActor {
    pub(super) repositories: Repositories,
    /// A commit outlives its cancelled call for as long as its hooks need to clean up.
    pub(super) commits: TaskTracker,
    pub(super) commit_turn: std::sync::Arc<tokio::sync::Mutex<()>>,
    pub(super) stopping: CancellationToken,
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
