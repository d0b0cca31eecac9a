//! What the trees of all worktrees have in common: one watcher, and the search index that is open.

use base::toolset::Toolset;
use base::watches::Watches;
use checkout::tree::OpenShards;
use runtime::owner::{Owner, Scope, Setup};

#[derive(Clone, Default)]
pub struct CommonActor {
    pub watches: Watches,
    pub(super) shards: OpenShards,
}

impl Owner for CommonActor {
    const NAME: &str = "trees";
    const TOOLSET: Toolset = Toolset::Fs;
    const SCOPE: Scope = Scope::Repository;

    fn new(_: Setup<Self>) -> Self {
        Self::default()
    }
}
