//! `git_commit`.

use std::io::Read;
use std::mem::take;
use std::sync::Arc;
use std::time::Duration;

use base::budget::{fit_items, json_chars, room_beside};
use base::settings::Gate;
use base::work::Work;
use base::{Error, Result};
use bstr::BString;
use checkout::commit::{self, Chosen, Preview, list};
use checkout::git::{CachedRepository, Changes, Repositories, View};
use checkout::write::Hold;
use git2::Oid;
use runtime::Call;
use runtime::tool::{Effect, Intent, Plan, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::actor::{GitActor, requester};
use super::status::with_changes;
use crate::fs;
use crate::shell::output::excerpt_of;

const MAX_MESSAGE_BYTES: usize = 100_000;
const MAX_PATHS: usize = 10_000;
const MAX_OUTPUT_CHARS: usize = 8000;
const PROGRESS_EVERY: Duration = Duration::from_secs(5);

/// Commit `paths`, else the files that hold your changes. Others' changes stay out.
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
        let (repositories, Self { message, paths }) = (git.repositories.clone(), self.clone());
        Ok(Work::future(async move {
            let cached = destination(repositories, &call, paths.clone()).await?;
            let (view, _hold, chosen) = prepare(cached, &call, paths).await?;
            Work::blocking(move || intent(&view, &message, &chosen, &call)).await.map(Plan::Gated)
        }))
    }

    fn start(self, git: &mut GitActor, call: Call) -> Result<Work<Committed>> {
        self.check()?;
        let (repositories, commits, stop) = (git.repositories.clone(), git.commits.clone(), git.stopping.child_token());
        Ok(Work::future(async move {
            let cached = destination(repositories, &call, self.paths.clone()).await?;
            let (view, hold, chosen) = prepare(cached.clone(), &call, self.paths).await?;
            let _stop_with_the_call = stop.clone().drop_guard();
            let task = commits.spawn(run(view, hold, chosen, self.message, call.clone(), stop));
            let (id, files) = task.await.map_err(|_| Error::failed("git_commit hit an internal error"))??;
            with_changes(cached, call, move |view, known, call| reply(view, known.changes, id, &files, call)).await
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

async fn destination(
    repositories: Repositories,
    call: &Call,
    paths: Option<Vec<String>>,
) -> Result<Arc<CachedRepository>> {
    let touched = if paths.is_none() { fs::access_for(call).await?.uncommitted_paths().await? } else { Vec::new() };
    let (requester, notices) = (requester(call), call.notices.clone());
    Work::blocking(move || commit::destination(&repositories, &requester, paths.as_deref(), &touched, &notices)).await
}

/// Pauses writes, and then chooses the files, so that none changes between the choice and the commit.
async fn prepare(
    cached: Arc<CachedRepository>,
    call: &Call,
    paths: Option<Vec<String>>,
) -> Result<(View, Hold, Chosen)> {
    let hold = fs::access_for(call).await?.hold_writes(&cached.top, call.take_ticket()).await?;
    // A door knows the secrets that were known when it was made, so this comes first.
    call.fresh_secrets().await?;
    let view = commit::when_free(cached.clone(), requester(call)).await?;
    let known = with_changes(cached, call.clone(), |_, known, _| Ok(known.changes)).await?;
    if paths.is_none() {
        call.agent.check_known()?;
    }
    let chosen = Chosen::make(&view, &hold, known, paths, &call.notices).await?;
    Ok((view, hold, chosen))
}

fn intent(view: &View, message: &str, chosen: &Chosen, call: &Call) -> Result<Intent> {
    let Preview { files, text, version } = commit::preview(view, message, chosen, call.budget / 2)?;
    Ok(Intent { target: files, preview: text, basis: version })
}

/// Runs on a task of its own, which outlives a cancelled call.
async fn run(
    view: View,
    hold: Hold,
    chosen: Chosen,
    message: String,
    call: Call,
    stop: CancellationToken,
) -> Result<(Oid, Vec<BString>)> {
    let (_awake, approved) = (call.server.keep_awake(), call.clone());
    let check = move || {
        approved.approval.check_basis(|| Ok(intent(&view, &message, &chosen, &approved)?.basis))?;
        Ok((view, chosen, message))
    };
    let (view, chosen, message) = Work::blocking(check).await?;
    let progress = async {
        while stop.run_until_cancelled(tokio::time::sleep(PROGRESS_EVERY)).await.is_some() {
            call.report_progress("Waiting for git and its hooks");
        }
    };
    let read_output = |output| Work::future(read_output(output, call.clone()));
    commit::run(view, hold, chosen, message, progress, read_output, call.notices.clone()).await
}

/// What git and its hooks printed, cleaned and masked as a command's output is.
async fn read_output(output: impl Read + Send + 'static, call: Call) -> Result<String> {
    let secrets = call.fresh_secrets().await?;
    Work::blocking(move || Ok(excerpt_of(output, &secrets.in_output, MAX_OUTPUT_CHARS))).await
}

fn reply(view: &View, known: Option<Arc<Changes>>, id: Oid, files: &[BString], call: &Call) -> Result<Committed> {
    let changes = Changes::covering(view, known)?;
    if changes.indexed.branch.is_none() {
        call.notice("HEAD is detached, so this commit is on no branch. `git switch -c NAME` there gives it one.");
    }
    if let Some(submodule) = commit::as_submodule(view) {
        call.notice(format!("This commit is in a submodule. To record it outside, commit the path `{submodule}`."));
    }
    let show = |path: &BString| view.admits(path).then(|| view.show(path));
    let mut reply = Committed {
        hash: id.to_string(),
        branch: changes.indexed.branch.clone().unwrap_or_else(|| "HEAD".into()),
        files: files.iter().filter_map(show).collect(),
        uncommitted: changes.all().iter().filter_map(show).collect(),
        truncated: false,
    };
    if json_chars(&reply) > call.budget {
        let (mut files, mut uncommitted) = (take(&mut reply.files), take(&mut reply.uncommitted));
        reply.truncated = true;
        let room = room_beside(&reply, call.budget);
        fit_items(&mut uncommitted, room / 2);
        fit_items(&mut files, room.saturating_sub(json_chars(&uncommitted)));
        (reply.files, reply.uncommitted) = (files, uncommitted);
        call.notice("The lists were truncated (limits.replyChars); git_show and git_status give more.");
    }
    Ok(reply)
}
