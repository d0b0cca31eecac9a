//! A commit from start to end: choosing, hooks, `verify`, and its turn to land.

use std::sync::Arc;

use base::work::Work;
use base::{Error, Result};
use checkout::commit::{Committer, Landed, Proposal, Request};
use checkout::git::CachedRepository;
use runtime::Call;
use tokio_util::sync::CancellationToken;

use super::actor::Turns;
use super::committer::{MAX_ATTEMPTS, committer_for, on_worker, run_hooks_in_checkout};
use crate::mine::{Mine, choose};
use crate::shell::Verification;

const NOT_COMMITTED: &str = "Nothing was committed";

pub struct Committing {
    pub call: Call,
    pub repository: Arc<CachedRepository>,
    pub request: Request,
    pub message: String,
    pub verification: Option<Verification>,
    pub turns: Turns,
    pub stop: CancellationToken,
}

impl Committing {
    /// Commits run their checks side by side. One that has to start again keeps its turn, so that none starves.
    pub async fn run(self, approve: impl Fn(&Mine) -> Result<()> + Clone + Send + 'static) -> Result<Landed> {
        let mut turn = None;
        for _ in 0..MAX_ATTEMPTS {
            let (committer, proposal) = self.propose(approve.clone()).await?;
            let Some(proposal) = self.check(&committer, proposal).await? else { continue };
            if turn.is_none() {
                turn = Some(self.turns.wait(&self.stop).await?);
            }
            let may_follow = self.verification.is_none();
            let (proposal, landed) = on_worker(&committer, move |committer| {
                let landed = committer.land(&proposal, may_follow)?;
                Ok((proposal, landed))
            })
            .await?;
            let Some(landed) = landed else { continue };
            drop(turn);
            self.call.notices.add_all(proposal.chosen.notices(&committer.view));
            return self.after(&committer, proposal, landed).await;
        }
        Err(Error::conflict(format!("{NOT_COMMITTED}: other commits came between {MAX_ATTEMPTS} times")).hint("Retry."))
    }

    async fn propose(&self, approve: impl Fn(&Mine) -> Result<()> + Send + 'static) -> Result<(Committer, Proposal)> {
        let (mine, request) =
            (choose(self.repository.clone(), &self.call, self.request.clone()).await?, self.request.clone());
        let Mine { view, access, chosen } = Work::blocking(move || {
            mine.chosen.check(&mine.view, &mine.access, &request)?;
            approve(&mine).map(|()| mine)
        })
        .await?;
        let committer = committer_for(&self.call, view.stopped_by(self.stop.clone()), access, NOT_COMMITTED).await?;
        Ok((committer, Proposal::new(chosen, self.message.clone())))
    }

    /// `None` if they ran in the checkout and another agent has changed that meanwhile.
    async fn check(&self, committer: &Committer, mut proposal: Proposal) -> Result<Option<Proposal>> {
        let has_hooks = committer.has_hooks_before();
        let uses_checkout = proposal.is_in_place && (has_hooks || self.verification.is_some());
        if has_hooks {
            let in_place = proposal.is_in_place;
            proposal = self
                .hooks(committer, in_place, |committer| committer.run_hooks(&mut proposal).map(|()| proposal))
                .await?;
        }
        if let Some(verification) = &self.verification {
            let copy;
            (copy, proposal) = on_worker(committer, |committer| Ok((committer.copy_for(&proposal)?, proposal))).await?;
            verification.check(copy, NOT_COMMITTED, &self.call, &self.stop).await?;
        }
        if !uses_checkout {
            return Ok(Some(proposal));
        }
        on_worker(committer, |committer| Ok((!proposal.chosen.has_company(&committer.access)?).then_some(proposal)))
            .await
    }

    async fn after(&self, committer: &Committer, proposal: Proposal, landed: Landed) -> Result<Landed> {
        if !committer.has_hook_after() {
            return Ok(landed);
        }
        let (in_place, result) = (proposal.is_in_place, landed.clone());
        if let Err(error) =
            self.hooks(committer, in_place, move |committer| committer.run_hook_after(&proposal, &landed)).await
        {
            self.call.notice(format!("The commit stands, but its `post-commit` hook did not take effect. {error}"));
        }
        Ok(result)
    }

    async fn hooks<R: Send + 'static>(
        &self,
        committer: &Committer,
        in_place: bool,
        run: impl FnOnce(&Committer) -> Result<R> + Send + 'static,
    ) -> Result<R> {
        match in_place {
            true => run_hooks_in_checkout(&self.call, "git_commit", committer, run).await,
            false => on_worker(committer, run).await,
        }
    }
}
