//! The arguments and replies of `git_worktree`, and which of its forms needs approval.

use base::settings::{Gate, Project};
use base::work::Work;
use base::{Error, Result};
use runtime::Call;
use runtime::agent::Caller;
use runtime::confirmation::PREVIEW_CHARS;
use runtime::tool::{Effect, Intent, Plan, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::entering::Entering;
use super::listing::{WorktreeState, list};
use super::removal;
use super::worktrees::Worktrees;
use crate::git::actor::GitActor;

/// Work in `branch`'s own worktree from now on, made ready to run if new. With no branch, lists them.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct GitWorktree {
    branch: Option<String>,
    from: Option<String>,
    /// Take your uncommitted lines along.
    #[serde(default, rename = "move")]
    takes_lines: bool,
    #[serde(default)]
    remove: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum WorktreeResult {
    Listed {
        worktrees: Vec<WorktreeState>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        truncated: bool,
    },
    One {
        path: String,
        branch: String,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        removed: bool,
    },
}

enum Form {
    List,
    Enter(String),
    Remove(String),
}

impl Tool for GitWorktree {
    const NAME: &str = "git_worktree";
    const EFFECT: Effect = Effect::Gated(Gate::Commit);
    const OUTLIVES_WORKTREE: bool = true;
    type Owner = GitActor;
    type Reply = WorktreeResult;

    /// A read-only caller may list worktrees, and go to one that exists.
    fn effect(_: &Project, caller: &Caller) -> Effect {
        if caller.origin.flags.read_only { Effect::Reads } else { Self::EFFECT }
    }

    fn plan(&self, _: &mut GitActor, call: Call) -> Result<Work<Plan<WorktreeResult>>> {
        let (form, this) = (self.form()?, self.clone());
        Ok(Work::future(async move {
            let intent = match form {
                Form::List => None,
                Form::Enter(branch) => this.plan_entering(branch, &call).await?.1,
                Form::Remove(branch) => {
                    let top = removal::check(&Worktrees::of(&call).await?, &branch, &call).await?;
                    let preview =
                        format!("Remove the worktree {}, with its ignored files. The branch stays.", top.display());
                    Some(Intent { target: branch, preview, basis: top.to_string_lossy().into() })
                }
            };
            Ok(intent.map_or(Plan::Free, Plan::Gated))
        }))
    }

    fn start(self, _: &mut GitActor, call: Call) -> Result<Work<WorktreeResult>> {
        let form = self.form()?;
        let check_writable = move |call: &Call| match call.caller.origin.flags.read_only {
            true => {
                Err(Error::denied("With --read-only, git_worktree only lists worktrees and goes to one that exists"))
            }
            false => Ok(()),
        };
        Ok(Work::future(async move {
            let (top, branch, removed) = match form {
                Form::List => {
                    let (worktrees, truncated) = list(Worktrees::of(&call).await?, &call).await?;
                    return Ok(WorktreeResult::Listed { worktrees, truncated });
                }
                Form::Enter(branch) => {
                    let (entering, intent) = self.plan_entering(branch.clone(), &call).await?;
                    if let Some(intent) = intent {
                        check_writable(&call)?;
                        call.approval.check_basis(|| Ok(intent.basis))?;
                    }
                    (entering.make(&call).await?, branch, false)
                }
                Form::Remove(branch) => {
                    check_writable(&call)?;
                    (removal::remove(&Worktrees::of(&call).await?, &branch, &call).await?, branch, true)
                }
            };
            Ok(WorktreeResult::One { path: top.to_string_lossy().into(), branch, removed })
        }))
    }
}

impl GitWorktree {
    fn form(&self) -> Result<Form> {
        let has_options = self.from.is_some() || self.takes_lines;
        match self.branch.as_deref().map(str::trim).filter(|branch| !branch.is_empty()) {
            None if has_options || self.remove => Err(Error::invalid("`from`, `move` and `remove` need a `branch`")),
            None => Ok(Form::List),
            Some(_) if self.remove && has_options => Err(Error::invalid("`remove` takes neither `from` nor `move`")),
            Some(branch) if self.remove => Ok(Form::Remove(branch.into())),
            Some(branch) => Ok(Form::Enter(branch.into())),
        }
    }

    async fn plan_entering(&self, branch: String, call: &Call) -> Result<(Entering, Option<Intent>)> {
        let from = self.from.clone().filter(|from| !from.trim().is_empty());
        let (entering, budget) = (Entering::plan(branch, from, self.takes_lines, call).await?, PREVIEW_CHARS);
        Work::blocking(move || entering.intent(budget).map(|intent| (entering, intent))).await
    }
}
