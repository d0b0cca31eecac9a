//! `git_commit`.

use std::mem::take;
use std::sync::Arc;

use base::budget::{fit_items, json_chars, room_beside};
use base::settings::Gate;
use base::work::Work;
use base::{Error, Result};
use bstr::BString;
use checkout::commit::{self, Landed, Preview, Purpose, Request};
use checkout::git::{Changes, View};
use checkout::naming::list;
use runtime::Call;
use runtime::confirmation::PREVIEW_CHARS;
use runtime::reload::Freshness;
use runtime::tool::{Effect, Intent, Plan, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::GitActor;
use super::committing::Committing;
use crate::mine::{Mine, choose, destination};
use crate::repository::with_changes;
use crate::shell::Verification;

const MAX_MESSAGE_BYTES: usize = 100_000;
const MAX_PATHS: usize = 10_000;

/// Commit only your own lines, also from shared files. `verify` names a command that must pass.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct Commit {
    message: String,
    /// Only these, with a person's lines too.
    paths: Option<Vec<String>>,
    /// Owners or paths whose lines go in too.
    #[serde(default)]
    adopt: Vec<String>,
    /// A named command that must pass on the commit.
    verify: Option<String>,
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
    const FRESHNESS: Freshness = Freshness::Manifests;
    type Owner = GitActor;
    type Reply = Committed;

    fn plan(&self, _: &mut GitActor, call: Call) -> Result<Work<Plan<Committed>>> {
        self.check()?;
        let (request, message) = (self.request(), self.message.clone());
        let (_, command) = Verification::asked_for(self.verify.as_deref(), &call)?;
        if !call.needs_approval(Gate::Commit) {
            let target = self.paths.clone().map_or_else(|| "the agent's own lines".into(), list);
            return Ok(Work::done(Plan::Gated(Intent::of(target))));
        }
        Ok(Work::future(async move {
            let mine = choose(destination(&call, request.paths.clone()).await?, &call, request.clone()).await?;
            Work::blocking(move || {
                mine.chosen.check(&mine.view, &mine.access, &request)?;
                intent(&mine, &message, command.as_ref()).map(Plan::Gated)
            })
            .await
        }))
    }

    fn start(self, git: &mut GitActor, call: Call) -> Result<Work<Committed>> {
        self.check()?;
        let (verification, command) = Verification::asked_for(self.verify.as_deref(), &call)?;
        let (request, turns) = (self.request(), git.turns.clone());
        let (message, approved) = (self.message.clone(), call.clone());
        let approve =
            move |mine: &Mine| approved.approval.check_basis(|| Ok(intent(mine, &message, command.as_ref())?.basis));
        Ok(git.outliving(call.clone(), "Waiting for the commit's hooks and checks", |stop| async move {
            let repository =
                stop.run_until_cancelled(destination(&call, self.paths)).await.ok_or_else(Error::cancelled)??;
            let committing = Committing {
                call: call.clone(),
                repository: repository.clone(),
                request,
                message: self.message,
                verification,
                turns,
                stop,
            };
            let landed = committing.run(approve).await?;
            with_changes(repository, call, move |view, known, call| reply(view, known.changes, &landed, call)).await
        }))
    }
}

impl Commit {
    fn check(&self) -> Result<()> {
        if self.message.trim().is_empty() || self.message.len() > MAX_MESSAGE_BYTES || self.message.contains('\0') {
            return Err(Error::invalid(format!("`message` must be 1 to {MAX_MESSAGE_BYTES} bytes of text")));
        }
        if self.paths.as_ref().map_or(0, Vec::len).max(self.adopt.len()) > MAX_PATHS {
            return Err(Error::invalid(format!("`paths` and `adopt` take at most {MAX_PATHS} paths"))
                .hint("Name their folders."));
        }
        Ok(())
    }

    fn request(&self) -> Request {
        Request { purpose: Purpose::Commit, paths: self.paths.clone(), adopt: self.adopt.clone() }
    }
}

/// `command` is that of `verify`, if it needs approval too.
fn intent(Mine { view, chosen, .. }: &Mine, message: &str, command: Option<&Intent>) -> Result<Intent> {
    let Preview { files, text, version } = commit::preview(view, message, chosen, PREVIEW_CHARS)?;
    let (basis, first) = command.map_or_default(|command| (&*command.basis, &*command.preview));
    Ok(Intent { target: files, basis: version + basis, preview: format!("{first}{text}") })
}

fn reply(
    view: &View,
    known: Option<Arc<Changes>>,
    Landed { id, files, .. }: &Landed,
    call: &Call,
) -> Result<Committed> {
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
