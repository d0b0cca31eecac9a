//! A merge from start to end: its commit, `verify`, and each checkout's turn to move.

use std::path::{Path, PathBuf};

use base::activity::Activity;
use base::error::clip;
use base::repository::{leading_worktree, main_checkout};
use base::work::Work;
use base::{Error, Result};
use checkout::git::revision;
use checkout::merge::{self, Combined, Conflict, Destination, LandingTurn, Parents, Tip};
use checkout::naming::list;
use git2::Oid;
use runtime::Call;
use tokio_util::sync::CancellationToken;

use super::committer::{MAX_ATTEMPTS, on_worker};
use super::side::Side;
use crate::fs;
use crate::shell::Verification;

/// What is to be merged into what.
pub struct Course {
    /// The caller's checkout, and where it stands.
    pub own: Side,
    start: Tip,
    /// The main checkout, for a landing.
    target: Option<Side>,
    pub into: Tip,
    pub from: Oid,
    /// What the message calls `from`.
    label: String,
}

pub enum Outcome {
    Merged { commit: Oid, branch: String },
    Conflicts(Vec<String>),
}

pub struct Merging {
    pub course: Course,
    pub verification: Option<Verification>,
    pub stop: CancellationToken,
}

/// Waits for the changes that the connection sent before this call, and then, to land, for earlier landings.
pub async fn wait_to_begin(call: &Call, lands: bool) -> Result<Option<LandingTurn>> {
    fs::access_for(call).await?.after_earlier_changes(call.take_ticket()).await?;
    Ok(if lands { Some(LandingTurn::wait(&call.workspace).await?) } else { None })
}

impl Course {
    pub async fn find(call: &Call, from: Option<String>) -> Result<Self> {
        let own = Side::of(call.clone()).await?;
        let start = own.tip().await?;
        if let Some(spelling) = from {
            let label = format!("'{}'", clip(spelling.trim(), 200));
            let from = on_worker(&own.committer, move |own| revision::commit(&own.view, spelling.trim())).await?;
            return Ok(Self { own, into: start.clone(), start, target: None, from, label });
        }
        let top = own.repository.top.clone();
        let target = Side::of(call.in_worktree(&Work::blocking(move || landing_place(&top)).await?).await?).await?;
        let into = target.tip().await?;
        if into.branch.is_none() {
            return Err(Error::conflict("Nothing was merged: the main checkout is on no branch")
                .hint(format!("Run `git switch BRANCH` in {}.", target.repository.top.display())));
        }
        let label = start
            .branch
            .as_ref()
            .map_or_else(|| format!("commit '{}'", start.commit), |name| format!("branch '{name}'"));
        Ok(Self { own, from: start.commit, start, target: Some(target), into, label })
    }

    pub fn stopped_by(mut self, stop: &CancellationToken) -> Self {
        for Side { committer, .. } in self.target.iter_mut().chain([&mut self.own]) {
            committer.view = committer.view.clone().stopped_by(stop.clone());
        }
        self
    }

    pub fn message(&self) -> String {
        format!("Merge {} into {}", self.label, self.into.name())
    }
}

/// The checkout whose branch the worktree at `top` lands on.
fn landing_place(top: &Path) -> Result<PathBuf> {
    match leading_worktree(top) {
        Some(leading) if leading != top => Ok(leading),
        Some(_) => {
            let place = if main_checkout(top).is_some() { "the main checkout" } else { "the worktree of the default branch" };
            Err(Error::invalid(format!("There is nothing to land: you work in {place}"))
                .hint("Pass `from` to bring a branch in, or go to that branch with git_worktree and land it from there."))
        }
        None => Err(Error::invalid(
            "Nothing was merged: a bare repository has no main checkout, and no worktree has the branch that its HEAD names",
        )
        .hint("Go to the branch to land on with git_worktree, and pass your own as `from`.")),
    }
}

impl Merging {
    pub async fn run(self) -> Result<Outcome> {
        match &self.course.target {
            Some(target) => self.land(target).await,
            None => self.bring_in().await,
        }
    }

    /// The caller's branch moves first, so that a failed `verify` can be mended where it failed.
    async fn land(&self, target: &Side) -> Result<Outcome> {
        let Course { own, start, into, .. } = &self.course;
        let (mut ours, mut turn) = (start.clone(), None);
        for _ in 0..MAX_ATTEMPTS {
            let theirs = self.still_on_branch(target).await?;
            let result = match self.combine(&ours, theirs.commit, Parents::TheirsFirst).await? {
                Combined::Commit(result) => result,
                Combined::Conflict(conflict) => {
                    let message = format!("Merge branch '{}' into {}", into.name(), ours.name());
                    let outcome = self.leave(&ours, conflict, message, " Then call git_merge again.").await?;
                    return outcome.ok_or_else(moved_meanwhile);
                }
            };
            let (landing, has_news) = (Destination { from: theirs.clone(), to: result }, result != theirs.commit);
            if has_news && (result != ours.commit || self.verification.is_some()) {
                merge::rehearse(&target.committer, landing.clone()).await?;
            }
            if result != ours.commit {
                let own_turn = own.turns.wait(&self.stop).await?;
                if !own.follow(Destination { from: ours.clone(), to: result }, self.reflog()).await? {
                    return Err(moved_meanwhile());
                }
                drop(own_turn);
                ours.commit = result;
                own.after_move().await;
            }
            let uncommitted = own.uncommitted().await?;
            if !has_news && !uncommitted.is_empty() {
                return Err(Error::invalid(format!(
                    "There is nothing to land: `{}` has all of your commits",
                    into.name()
                ))
                .hint(format!("Commit these first, with git_commit: {}.", list(uncommitted))));
            }
            if has_news {
                let is_alone = !Activity::of(&own.call.workspace).is_anyone_but(&own.call.agent.id);
                let outcome = self.verify(&ours, is_alone && uncommitted.is_empty()).await;
                outcome.map_err(|error| error.hint(format!("Your branch is up to date with `{}`.", into.name())))?;
                // One that has to start again keeps its turn, so that commits there do not starve it.
                if turn.is_none() {
                    turn = Some(target.turns.wait(&self.stop).await?);
                }
                if !target.follow(landing, self.reflog()).await? {
                    continue;
                }
                drop(turn);
                target.after_move().await;
            } else {
                own.call.notice(format!("`{}` had all of your commits already.", into.name()));
            }
            if !uncommitted.is_empty() {
                own.call.notice(format!("Not landed, being uncommitted: {}.", list(uncommitted)));
            }
            return Ok(Outcome::Merged { commit: result, branch: into.name().into() });
        }
        Err(overtaken())
    }

    /// Nothing moves unless `verify` passes.
    async fn bring_in(&self) -> Result<Outcome> {
        let (Course { own, from, into, .. }, mut turn) = (&self.course, None);
        for _ in 0..MAX_ATTEMPTS {
            let ours = self.still_on_branch(own).await?;
            let result = match self.combine(&ours, *from, Parents::OursFirst).await? {
                Combined::Commit(result) => result,
                Combined::Conflict(conflict) => match self.leave(&ours, conflict, self.course.message(), "").await? {
                    Some(outcome) => return Ok(outcome),
                    None => continue,
                },
            };
            let merged = Outcome::Merged { commit: result, branch: into.name().into() };
            if result == ours.commit {
                own.call.notice("Already up to date.");
                return Ok(merged);
            }
            let destination = Destination { from: ours.clone(), to: result };
            if self.verification.is_some() {
                merge::rehearse(&own.committer, destination.clone()).await?;
                self.verify(&Tip { commit: result, ..ours }, false).await?;
            }
            if turn.is_none() {
                turn = Some(own.turns.wait(&self.stop).await?);
            }
            if own.follow(destination, self.reflog()).await? {
                drop(turn);
                own.after_move().await;
                return Ok(merged);
            }
        }
        Err(overtaken())
    }

    async fn combine(&self, ours: &Tip, theirs: Oid, parents: Parents) -> Result<Combined> {
        let (ours, message) = (ours.clone(), self.course.message());
        on_worker(&self.course.own.committer, move |own| merge::combine(own, &ours, theirs, parents, &message)).await
    }

    /// `None` if the caller's branch has moved.
    async fn leave(
        &self,
        ours: &Tip,
        conflict: Conflict,
        message: String,
        afterwards: &str,
    ) -> Result<Option<Outcome>> {
        let Side { committer, call, .. } = &self.course.own;
        let paths = conflict.paths.iter().map(|path| committer.view.show(path)).collect();
        let is_left = merge::leave_conflict(committer, ours.clone(), conflict, message).await?;
        Ok(is_left.then(|| {
            call.notice(format!(
                "The merge is under way in your files, and nobody else can commit here until it ends. Resolve the \
                 conflicts and conclude it with git_commit, or end it with `git merge --abort`.{afterwards}"
            ));
            Outcome::Conflicts(paths)
        }))
    }

    /// `is_in_place` says that the caller's checkout is exactly the result.
    async fn verify(&self, result: &Tip, is_in_place: bool) -> Result<()> {
        let (Some(verification), Side { committer, call, .. }) = (&self.verification, &self.course.own) else {
            return Ok(());
        };
        let result = result.clone();
        let copy = on_worker(committer, move |own| (!is_in_place).then(|| result.copy(own)).transpose()).await?;
        let upshot = format!("`{}` has not moved", self.course.into.name());
        verification.check(copy, &upshot, call, &self.stop).await
    }

    /// The tip of the branch that is merged into.
    async fn still_on_branch(&self, side: &Side) -> Result<Tip> {
        let switched =
            || Error::conflict("Nothing was merged: the branch was switched meanwhile").hint("Check with git_status.");
        Some(side.tip().await?).filter(|tip| tip.branch == self.course.into.branch).ok_or_else(switched)
    }

    fn reflog(&self) -> String {
        format!("merge: {}", self.course.message())
    }
}

fn moved_meanwhile() -> Error {
    Error::conflict("Nothing was landed: your branch moved meanwhile").hint("Check with git_log, and retry.")
}

fn overtaken() -> Error {
    Error::conflict(format!("Nothing was merged: other commits came between {MAX_ATTEMPTS} times")).hint("Retry.")
}
