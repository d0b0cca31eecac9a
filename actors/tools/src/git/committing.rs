//! A commit from start to end: choosing, hooks, `verify`, and its turn to land.

use std::sync::Arc;

use base::work::Work;
use base::{Error, Result};
use checkout::Access;
use checkout::commit::{Committer, Landed, Proposal, Request};
use checkout::git::{CachedRepository, View};
use checkout::owners::Kind;
use runtime::Call;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::actor::Turns;
use crate::copies::copies_of;
use crate::fs;
use crate::mine::{Mine, choose};
use crate::shell::Verification;
use crate::shell::output::excerpt_of;

const MAX_OUTPUT_CHARS: usize = 8000;
/// After the first, only commits that this server does not make can come between.
pub const MAX_ATTEMPTS: usize = 4;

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
            proposal.chosen.notices(&committer.view).into_iter().for_each(|notice| self.call.notice(notice));
            return self.after(&committer, proposal, landed).await;
        }
        Err(Error::conflict(format!("Nothing was committed: other commits came between {MAX_ATTEMPTS} times"))
            .hint("Retry."))
    }

    async fn propose(&self, approve: impl Fn(&Mine) -> Result<()> + Send + 'static) -> Result<(Committer, Proposal)> {
        let (mine, request) =
            (choose(self.repository.clone(), &self.call, self.request.clone()).await?, self.request.clone());
        let Mine { view, access, chosen } = Work::blocking(move || {
            mine.chosen.check(&mine.view, &mine.access, &request)?;
            approve(&mine).map(|()| mine)
        })
        .await?;
        let committer =
            committer_for(&self.call, view.stopped_by(self.stop.clone()), access, "Nothing was committed").await?;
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
            let verdict = self.stop.run_until_cancelled(verification.run(copy.map(Arc::new), &self.call)).await;
            let verdict = verdict.ok_or_else(Error::cancelled)??;
            if !verdict.passed {
                return Err(Error::failed(format!("Nothing was committed: `verify` failed.\n{}", verdict.output)));
            }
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

    /// In the checkout, they are recorded like any command.
    async fn hooks<R: Send + 'static>(
        &self,
        committer: &Committer,
        in_place: bool,
        run: impl FnOnce(&Committer) -> Result<R> + Send + 'static,
    ) -> Result<R> {
        if !in_place {
            return on_worker(committer, run).await;
        }
        let command = fs::begin_command(&self.call, "git_commit".into(), Kind::Hooks).await?;
        let outcome = on_worker(committer, run).await;
        command.end().await?;
        outcome
    }
}

/// `upshot` is how an error begins when a program has failed.
pub async fn committer_for(call: &Call, view: View, access: Access, upshot: &'static str) -> Result<Committer> {
    let (copies, call) = (copies_of(call).await?, call.clone());
    // What a hook prints is cleaned and masked as a command's output is.
    let read_output = Arc::new(move |output| {
        let secrets = Handle::current().block_on(call.fresh_secrets());
        secrets.map_or_default(|secrets| excerpt_of(output, &secrets.in_output, MAX_OUTPUT_CHARS))
    });
    Ok(Committer { view, access, copies, upshot, read_output })
}

pub fn on_worker<R: Send + 'static>(
    committer: &Committer,
    work: impl FnOnce(&Committer) -> Result<R> + Send + 'static,
) -> Work<R> {
    let committer = committer.clone();
    Work::blocking(move || work(&committer))
}
