//! What the trees of all worktrees have in common: one watcher, the open search index, compiled ignore rules, and
//! the outlines of parsed files.

use std::sync::Arc;

use base::ignore_rules::IgnoreRules;
use base::toolset::Toolset;
use base::watches::Watches;
use checkout::symbols::Outlines;
use checkout::tree::OpenShards;
use runtime::owner::{Owner, Scope, Setup};

#[derive(Clone, Default)]
pub struct CommonActor {
    pub watches: Watches,
    pub outlines: Outlines,
    pub(super) shards: OpenShards,
    pub(super) ignore_rules: Arc<IgnoreRules>,
}

impl Owner for CommonActor {
    const NAME: &str = "trees";
    const TOOLSET: Toolset = Toolset::Fs;
    const SCOPE: Scope = Scope::Repository;

    fn new(_: Setup<Self>) -> Self {
        Self::default()
    }
}
