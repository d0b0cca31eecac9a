//! Each agent's uncommitted work, for a person to see and to take back. Paths start at the workspace's root.

use std::collections::HashSet;
use std::path::Path;

use base::activity::Activity;
use base::naming::first_few;
use base::repository::{top_of, worktrees};
use base::settings::Gate;
use base::work::Work;
use base::{Error, Result};
use checkout::Access;
use checkout::git::{Changes, Requester};
use checkout::journal::{Holder, Journal, OpenLoss, Party};
use checkout::write::{Draft, HeldDiff, TakeBack};
use runtime::Call;
use runtime::agent::Audience;
use runtime::confirmation::PREVIEW_CHARS;
use runtime::tool::{Effect, Intent, Plan, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::FsActor;
use super::oversight::{after_recording, from_root};
use super::recording::record;
use super::undo::{ChangeView, Undone};

const PATHS_OF_LOSS: usize = 3;
const STAGED_NAMED: usize = 20;
const FILES_ON_PAGE: usize = 25;

/// Who has uncommitted lines in a worktree, and the losses whose lines are still missing.
#[derive(Deserialize, JsonSchema)]
pub struct ListWork {}

#[derive(Serialize, JsonSchema)]
pub struct WorkList {
    /// None where HEAD is detached, or there is no repository.
    branch: Option<String>,
    holders: Vec<HolderView>,
    /// Newest first.
    losses: Vec<LossView>,
}

#[derive(Serialize, JsonSchema)]
struct HolderView {
    /// None for `outside`.
    name: Option<String>,
    active: bool,
    files: usize,
    /// Differs as soon as its diff may.
    version: String,
}

#[derive(Serialize, JsonSchema)]
struct LossView {
    #[serde(flatten)]
    change: ChangeView,
    victims: Vec<String>,
    files: usize,
    /// The first few.
    paths: Vec<String>,
}

impl Tool for ListWork {
    const NAME: &str = "work_list";
    const EFFECT: Effect = Effect::Reads;
    const AUDIENCE: Audience = Audience::Person;
    type Owner = FsActor;
    type Reply = WorkList;

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<WorkList>> {
        // A look would start a watcher in every worktree that nobody works in.
        let is_in_use = call.server.is_first() || actor.follows(&call.project);
        let journal = actor.journal.clone();
        Ok(after_recording(is_in_use, call, move |call| {
            let activity = Activity::of(&call.workspace);
            let holder = |holder: &Holder| HolderView {
                name: holder.name().map(Into::into),
                active: holder.agent.as_ref().is_some_and(|(_, id)| activity.is_active(id)),
                files: holder.files.len(),
                version: holder.version(),
            };
            let losses = journal.open_losses()?.into_iter().map(|loss| LossView::of(&loss, &journal, &call));
            Ok(WorkList {
                branch: branch_at(&call.project.root),
                holders: journal.holders()?.iter().map(holder).collect(),
                losses: losses.collect::<Result<_>>()?,
            })
        }))
    }
}

impl LossView {
    fn of(OpenLoss { id, paths, victims }: &OpenLoss, journal: &Journal, call: &Call) -> Result<Self> {
        Ok(Self {
            change: ChangeView::of(journal.change(*id)?, |path| from_root(call, path)),
            victims: names(victims),
            files: paths.len(),
            paths: paths.iter().take(PATHS_OF_LOSS).map(|path| from_root(call, path)).collect(),
        })
    }
}

fn branch_at(folder: &Path) -> Option<String> {
    let top = top_of(folder)?;
    worktrees(folder).into_iter().find(|worktree| worktree.path == top)?.branch
}

/// Sorted parties have those of one name together.
fn names<'a>(parties: impl IntoIterator<Item = &'a Party>) -> Vec<String> {
    let mut names = Vec::from_iter(parties.into_iter().map(|party| party.name().to_owned()));
    names.dedup();
    names
}

/// One page of the uncommitted lines of an agent, or without a name of `outside`.
#[derive(Deserialize, JsonSchema)]
pub struct ShowWork {
    name: Option<String>,
    /// From 1.
    page: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct WorkDiff {
    files: Vec<FileDiff>,
    pages: usize,
    /// What `work_take_back` needs.
    version: String,
}

#[derive(Serialize, JsonSchema)]
struct FileDiff {
    path: String,
    /// The path that it was renamed from.
    from: Option<String>,
    /// What taking the work back would reverse.
    own: String,
    /// The holder's lines that `others` have edited or build on.
    shared: String,
    others: Vec<String>,
    /// The agents whose commands ran while lines of `outside` appeared.
    likely: Vec<String>,
}

impl Tool for ShowWork {
    const NAME: &str = "work_diff";
    const EFFECT: Effect = Effect::Reads;
    const AUDIENCE: Audience = Audience::Person;
    type Owner = FsActor;
    type Reply = WorkDiff;

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<WorkDiff>> {
        let access = actor.access(&call);
        Ok(after_recording(true, call, move |call| {
            let holder = access.journal.holder(self.name.as_deref())?;
            let start = self.page.saturating_sub(1).saturating_mul(FILES_ON_PAGE);
            let wanted = start..start.saturating_add(FILES_ON_PAGE);
            let (diffs, count) = access.diffs_of(&holder, wanted, 2 * PREVIEW_CHARS)?;
            let file = |HeldDiff { path, from, own, shared, parties, others }| FileDiff {
                path: from_root(&call, &path),
                from: from.map(|from| from_root(&call, &from)),
                own,
                shared,
                others: names(&others),
                likely: parties
                    .iter()
                    .filter(|party| party.agent_id().is_none())
                    .filter_map(Party::doer_name)
                    .map(Into::into)
                    .collect(),
            };
            let files = diffs.into_iter().map(file).collect();
            Ok(WorkDiff { files, pages: count.div_ceil(FILES_ON_PAGE), version: holder.version() })
        }))
    }
}

/// Take back all of an agent's uncommitted lines as one change, unless they differ from the `version` that was shown.
#[derive(Deserialize, JsonSchema)]
pub struct TakeBackWork {
    name: String,
    version: String,
}

impl Tool for TakeBackWork {
    const NAME: &str = "work_take_back";
    const EFFECT: Effect = Effect::Gated(Gate::Files);
    const AUDIENCE: Audience = Audience::Person;
    type Owner = FsActor;
    type Reply = Undone;

    fn plan(&self, _: &mut FsActor, _: Call) -> Result<Work<Plan<Undone>>> {
        Ok(Work::done(Plan::Gated(Intent::of(&self.name))))
    }

    fn start(self, _: &mut FsActor, call: Call) -> Result<Work<Undone>> {
        let taking_back = async move {
            let (access, name) = (record(&call).await?, self.name.clone());
            let overruling = Work::blocking(move || {
                let agent = access.journal.holder(Some(&name))?.agent;
                Ok(access.overruling(agent.map(|(_, id)| id)))
            });
            let operation = TakeBack { agent: self.name, version: self.version };
            let report = move |_, access: &_, draft: &_, id| {
                notice_staged(&call, access, draft);
                Undone::by(&call, access, draft, id)
            };
            overruling.await?.change(operation, None, |_| Ok(()), report).await
        };
        Ok(Work::future(async move { taking_back.await.map_err(Error::without_hints) }))
    }
}

/// Git's index is left alone, since it may hold a person's choices too.
fn notice_staged(call: &Call, access: &Access, draft: &Draft) {
    let (door, origin, cancel) = (access.door.clone(), call.caller.origin.clone(), call.cancel.clone());
    let Ok(view) = access.recorder.repositories.view(None, Requester { door, origin, cancel }) else { return };
    let Ok(changes) = Changes::ask(&view, &["--untracked-files=no", "--no-renames"], &[]) else { return };
    let staged = HashSet::<_>::from_iter(changes.indexed.staged.keys().map(|path| view.absolute(path)));
    let staged = draft.steps().iter().map(|step| &step.path).filter(|path| staged.contains(*path));
    let names = first_few(STAGED_NAMED, staged.map(|path| from_root(call, path)));
    if !names.is_empty() {
        call.notice(format!("Changes to {names} are still staged. `git restore --staged` takes them out."));
    }
}
