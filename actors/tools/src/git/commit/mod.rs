//! `git_commit`.

mod acceptance;
mod attempt;
mod contents;
mod destination;
mod preview;
mod rescue;
mod respelling;
mod selection;
mod stash;
mod stored;

use std::sync::Arc;
use std::time::Duration;

use base::budget::{fit_items, json_chars};
use base::repository::top_above;
use base::settings::Gate;
use base::work::Work;
use base::{Error, Result};
use bstr::BString;
use checkout::write::Hold;
use git2::Oid;
use runtime::Call;
use runtime::tool::{Effect, Intent, Plan, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use self::acceptance::{accept, accept_if_ours};
use self::attempt::Attempt;
use self::rescue::Saved;
use self::selection::{Selection, list};
use super::repository::Worktree;
use super::view::View;
use super::worktrees::tracks;
use super::{GitActor, revision, status};
use crate::fs;

const MAX_MESSAGE_BYTES: usize = 100_000;
const MAX_PATHS: usize = 10_000;
/// Every agent's writes wait for the hooks, so they cannot take forever.
const TIMEOUT: Duration = Duration::from_mins(10);
const PROGRESS_EVERY: Duration = Duration::from_secs(5);
/// How long another git process may keep the index locked before a commit gives up.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

/// Commit `paths`, else the files you changed through fs_*. Others' changes stay out.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct Commit {
    message: String,
    paths: Option<Vec<String>>,
}

#[derive(Serialize, JsonSchema)]
pub struct Committed {
    hash: String,
    branch: String,
    files: Vec<String>,
    /// What is still changed.
    uncommitted: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

impl Tool for Commit {
    const NAME: &str = "git_commit";
    const EFFECT: Effect = Effect::Gated(Gate::Commit);
    const DESTRUCTIVE: bool = false;
    type Owner = GitActor;
    type Reply = Committed;

    fn plan(&self, git: &mut GitActor, call: Call) -> Result<Work<Plan<Committed>>> {
        self.check()?;
        if !call.needs_approval(Gate::Commit) {
            let target = self.paths.clone().map_or_else(|| "the agent's own files".into(), list);
            return Ok(Work::done(Plan::Gated(Intent::of(target))));
        }
        let (worktrees, Self { message, paths }) = (git.worktrees.clone(), self.clone());
        Ok(Work::future(async move {
            let worktree = destination::choose(worktrees, call.clone(), paths.clone()).await?;
            let (view, _hold, selection) = prepare(worktree, call, paths).await?;
            Work::blocking(move || preview::intent(&view, &message, &selection)).await.map(Plan::Gated)
        }))
    }

    fn start(self, git: &mut GitActor, call: Call) -> Result<Work<Committed>> {
        self.check()?;
        let (worktrees, commits, stop) = (git.worktrees.clone(), git.commits.clone(), git.stopping.child_token());
        Ok(Work::future(async move {
            let worktree = destination::choose(worktrees, call.clone(), self.paths.clone()).await?;
            let (view, hold, selection) = prepare(worktree.clone(), call.clone(), self.paths).await?;
            let _stop_with_the_call = stop.clone().drop_guard();
            let task = commits.spawn(commit(view, hold, selection, self.message, stop));
            let (id, files) = task.await.map_err(|_| Error::failed("git_commit hit an internal error"))??;
            status::with_changes(worktree, call, move |view, known| reply(view, known, id, &files)).await
        }))
    }
}

impl Commit {
    fn check(&self) -> Result<()> {
        if self.message.trim().is_empty() || self.message.len() > MAX_MESSAGE_BYTES || self.message.contains('\0') {
            return Err(Error::invalid(format!("`message` must be 1 to {MAX_MESSAGE_BYTES} bytes of text")));
        }
        if self.paths.as_ref().is_some_and(|paths| paths.len() > MAX_PATHS) {
            return Err(Error::invalid(format!("`paths` takes at most {MAX_PATHS} paths")).hint("Name their folders."));
        }
        Ok(())
    }
}

/// Pauses writes, and then chooses the files, so that none changes between the choice and the commit.
async fn prepare(worktree: Arc<Worktree>, call: Call, paths: Option<Vec<String>>) -> Result<(View, Hold, Selection)> {
    let hold = fs::access_for(&call).await?.hold_writes(&worktree.top, call.take_ticket()).await?;
    call.fresh_secrets().await?;
    let (opened, caller) = (worktree.clone(), call.clone());
    let (operation, view) = Work::blocking(move || {
        let view = View::open(&opened, &caller)?;
        Ok((view.repository.operation(&caller)?, view))
    })
    .await?;
    if let Some(operation) = operation.filter(|operation| *operation != "bisect") {
        return Err(Error::conflict(format!("Nothing was committed: a {operation} is under way"))
            .hint(format!("Finish it with `git {operation} --continue`, or end it with `git {operation} --abort`.")));
    }
    let lock = view.repository.git_dir.join("index.lock");
    let unlocked = async {
        while lock.exists() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(LOCK_PATIENCE, unlocked).await.map_err(|_| {
        Error::conflict(format!("Nothing was committed: another git process holds {}", lock.display()))
            .hint("Retry. If no git process is running, the file is stale and can be deleted.")
    })?;
    let known = status::with_changes(worktree, call, |_, known| Ok(known)).await?;
    let selection = Selection::make(&view, &hold, known, paths).await?;
    Ok((view, hold, selection))
}

/// Runs on a task of its own, and keeps writes paused until the hooks are over and all that they took is back.
async fn commit(
    view: View,
    hold: Hold,
    selection: Selection,
    message: String,
    stop: CancellationToken,
) -> Result<(Oid, Vec<BString>)> {
    let (call, selection) = (view.call.clone(), Arc::new(selection));
    let _awake = call.server.keep_awake();
    let lock = hold.share()?;
    let (mut attempt, saved) = on_worker(&view, &selection, move |view, selection| {
        view.call.approval.check_basis(|| Ok(preview::intent(view, &message, selection)?.basis))?;
        let saved = Saved::before_hooks(view, selection.changed.iter());
        Ok((Attempt::start(view, selection, &message, lock)?, saved))
    })
    .await?;
    let progress = async {
        loop {
            tokio::time::sleep(PROGRESS_EVERY).await;
            call.report_progress("Waiting for git and its hooks");
        }
    };
    let mut was_stopped = false;
    let stopped = async {
        _ = tokio::time::timeout(TIMEOUT, stop.run_until_cancelled(progress)).await;
        was_stopped = true;
    };
    let succeeded = attempt.run(stopped).await;
    let output = if succeeded { String::new() } else { attempt.output(&view).await };
    let found_nothing = attempt.found_nothing();
    let outcome = on_worker(&view, &selection, move |view, selection| {
        let moved = revision::head(&view.repository, &view.call)?.filter(|id| Some(*id) != selection.head);
        match moved {
            Some(id) if succeeded => Ok((id, accept(view, selection, id)?)),
            // Only the post-commit hook was cut short.
            Some(id) if was_stopped => Ok((id, accept_if_ours(view, selection, id)?)),
            _ if was_stopped => Err(Error::failed(format!(
                "Nothing was committed: git was stopped by a cancellation or the limit of {TIMEOUT:?}.\n{output}"
            ))),
            _ if found_nothing => {
                let error = Error::invalid("There is nothing to commit: those files are as HEAD has them");
                Err(selection.files.iter().filter_map(|path| view.submodule_hint(path)).fold(error, Error::hint))
            }
            _ => Err(Error::failed(format!("Nothing was committed. git or one of its hooks said:\n{output}"))),
        }
    })
    .await;
    let files = outcome.as_ref().map(|(_, files)| files.clone()).unwrap_or_default();
    if !attempt.finish(!files.is_empty()).await && outcome.is_ok() {
        call.notice("The commit was made, but the index was not updated. Run `git reset -- FILES` for its files.");
    }
    let committed = files.iter().map(|path| view.absolute(path)).collect();
    let rescue = on_worker(&view, &selection, move |view, chosen| Ok(saved.restore(view, chosen.head, &files))).await?;
    // The commit stands either way, and the journal finds out from HEAD.
    if let Err(error) = hold.mark_committed(committed).await {
        tracing::warn!("Cannot note a commit in the journal: {error}");
    }
    let Some(notice) = rescue.notice(&view) else { return outcome };
    call.notice(&notice);
    outcome.map_err(|error| error.hint(notice))
}

fn on_worker<R: Send + 'static>(
    view: &View,
    selection: &Arc<Selection>,
    work: impl FnOnce(&View, &Selection) -> Result<R> + Send + 'static,
) -> Work<R> {
    let (view, selection) = (view.clone(), selection.clone());
    Work::blocking(move || work(&view, &selection))
}

/// The name of the repository, if a path has led the call into a submodule.
fn as_submodule(View { repository, door, call }: &View) -> Option<String> {
    let outer = top_above(&repository.top).filter(|_| !repository.holds_project(call))?;
    tracks(outer, &repository.top, call).ok()?.then(|| door.show(&repository.top))
}

fn reply(view: &View, known: Option<Arc<status::Changes>>, id: Oid, files: &[BString]) -> Result<Committed> {
    let changes = status::admitted(view, known)?;
    if changes.indexed.branch.is_none() {
        view.call.notice("HEAD is detached, so this commit is on no branch. `git switch -c NAME` there gives it one.");
    }
    if let Some(submodule) = as_submodule(view) {
        view.call
            .notice(format!("This commit is in a submodule. To record it outside, commit the path `{submodule}`."));
    }
    let show = |path: &BString| view.admits(path).then(|| view.show(path));
    let mut reply = Committed {
        hash: id.to_string(),
        branch: changes.indexed.branch.clone().unwrap_or_else(|| "HEAD".into()),
        files: files.iter().filter_map(show).collect(),
        uncommitted: changes.all().iter().filter_map(show).collect(),
        truncated: false,
    };
    if json_chars(&reply) > view.call.budget {
        let room = view.call.budget.saturating_sub(json_chars(&reply.branch) + 150);
        fit_items(&mut reply.uncommitted, room / 2);
        fit_items(&mut reply.files, room.saturating_sub(json_chars(&reply.uncommitted)));
        reply.truncated = true;
        view.call.notice("The lists were truncated (limits.replyChars); git_show and git_status give more.");
    }
    Ok(reply)
}
