//! One of the checkouts that a merge moves.

use std::sync::Arc;

use base::Result;
use base::work::Work;
use checkout::commit::Committer;
use checkout::git::{CachedRepository, Changes, project_top};
use checkout::merge::{self, Destination, Tip};
use runtime::Call;

use super::actor::{GitActor, Turns};
use super::committer::{committer_for, on_worker, run_hooks_in_checkout};
use crate::fs;
use crate::repository::{requester, with_changes};

pub struct Side {
    pub call: Call,
    pub repository: Arc<CachedRepository>,
    pub committer: Committer,
    pub turns: Turns,
}

impl Side {
    pub async fn of(call: Call) -> Result<Self> {
        let (turns, access) =
            (call.actor::<GitActor>().ask(|git| git.turns.clone()).await?, fs::access_for(&call).await?);
        let repository = access.recorder.repositories.at(project_top(&call.project)?, &call.caller.origin);
        let (opened, requester) = (repository.clone(), requester(&call));
        let view = Work::blocking(move || opened.view(requester)).await?;
        Ok(Self { committer: committer_for(&call, view, access, "Nothing was merged").await?, call, repository, turns })
    }

    pub fn tip(&self) -> Work<Tip> {
        on_worker(&self.committer, |committer| Tip::recovered(&committer.view))
    }

    pub async fn uncommitted(&self) -> Result<Vec<String>> {
        with_changes(self.repository.clone(), self.call.clone(), |view, known, _| {
            let paths = Changes::covering(view, known.changes)?.all();
            Ok(paths.iter().filter(|path| view.admits(path)).map(|path| view.show(path)).collect())
        })
        .await
    }

    pub async fn follow(&self, destination: Destination, reflog: String) -> Result<bool> {
        merge::follow(&self.committer, destination, reflog).await
    }

    /// Runs `post-merge`, whose failure changes nothing.
    pub async fn after_move(&self) {
        if !merge::has_post_merge_hook(&self.committer) {
            return;
        }
        if let Err(error) =
            run_hooks_in_checkout(&self.call, "git_merge", &self.committer, merge::run_post_merge_hook).await
        {
            self.call.notice(format!("{error}\nIt ran in {}.", self.repository.top.display()));
        }
    }
}
