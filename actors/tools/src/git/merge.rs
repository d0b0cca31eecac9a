//! `git_merge`.

use base::budget::fit_items;
use base::settings::Gate;
use base::work::Work;
use base::{Error, Result};
use checkout::merge::preview;
use runtime::Call;
use runtime::confirmation::PREVIEW_CHARS;
use runtime::reload::Freshness;
use runtime::tool::{Effect, Intent, Plan, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::GitActor;
use super::merging::{Course, Merging, Outcome, wait_to_begin};
use crate::shell::Verification;

/// Land your worktree's commits on the main checkout's branch, or merge `from` into yours.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct Merge {
    /// Instead, bring this ref into your branch.
    from: Option<String>,
    /// A named command that must pass on the result.
    verify: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Merged {
    #[serde(skip_serializing_if = "Option::is_none")]
    hash: Option<String>,
    /// The one that was merged into.
    #[serde(skip_serializing_if = "Option::is_none")]
    branch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    conflicts: Option<Vec<String>>,
}

impl Tool for Merge {
    const NAME: &str = "git_merge";
    const EFFECT: Effect = Effect::Gated(Gate::Commit);
    const DESTRUCTIVE: bool = false;
    const FRESHNESS: Freshness = Freshness::Manifests;
    type Owner = GitActor;
    type Reply = Merged;

    fn plan(&self, _: &mut GitActor, call: Call) -> Result<Work<Plan<Merged>>> {
        let (_, command) = Verification::asked_for(self.verify.as_deref(), &call)?;
        let from = self.from.clone();
        Ok(Work::future(async move {
            let course = Course::find(&call, from).await?;
            let intent = intent(&course, command.as_ref());
            if !call.needs_approval(Gate::Commit) {
                return Ok(Plan::Gated(intent));
            }
            Work::blocking(move || {
                let changes = preview(&course.own.committer.view, course.into.commit, course.from, PREVIEW_CHARS)?;
                Ok(Plan::Gated(Intent { preview: format!("{}\n\n{changes}", intent.preview), ..intent }))
            })
            .await
        }))
    }

    fn start(self, git: &mut GitActor, call: Call) -> Result<Work<Merged>> {
        let (verification, command) = Verification::asked_for(self.verify.as_deref(), &call)?;
        Ok(git.outliving(call.clone(), "Waiting for the merge", move |stop| async move {
            let turn = stop.run_until_cancelled(wait_to_begin(&call, self.from.is_none()));
            let _turn = turn.await.ok_or_else(Error::cancelled)??;
            let course = Course::find(&call, self.from).await?.stopped_by(&stop);
            call.approval.check_basis(|| Ok(intent(&course, command.as_ref()).basis))?;
            Ok(reply(Merging { course, verification, stop }.run().await?, &call))
        }))
    }
}

/// An approval is for these commits on this branch, and holds while others land there.
fn intent(course: &Course, command: Option<&Intent>) -> Intent {
    let (Intent { preview, basis, .. }, target) = (command.cloned().unwrap_or_default(), course.message());
    Intent { preview: format!("{preview}{target}"), basis: format!("{preview}{basis}{target} {}", course.from), target }
}

fn reply(outcome: Outcome, call: &Call) -> Merged {
    match outcome {
        Outcome::Merged { commit, branch } => {
            Merged { hash: Some(commit.to_string()), branch: Some(branch), conflicts: None }
        }
        Outcome::Conflicts(mut paths) => {
            let count = paths.len();
            fit_items(&mut paths, call.budget * 3 / 4);
            if paths.len() < count {
                call.notice(format!("The list was truncated (limits.replyChars). In all: {count} conflicts."));
            }
            Merged { conflicts: Some(paths), ..Merged::default() }
        }
    }
}
