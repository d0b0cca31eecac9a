//! A person's view of leases and changes, for the dashboard and `status`. Paths start at the workspace's root.

use std::path::Path;

use base::inbox::{Inbox, Notice};
use base::settings::Gate;
use base::work::Work;
use base::{Error, Result};
use checkout::Access;
use checkout::journal::ChangeId;
use checkout::owners::warn_if_failed;
use runtime::Call;
use runtime::agent::Audience;
use runtime::confirmation::PREVIEW_CHARS;
use runtime::tool::{Effect, Intent, Plan, Tool};
use runtime::whereabouts::IdRoute;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::FsActor;
use super::change;
use super::lease::{self, Leases};
use super::recording::record;
use super::undo::{BY_CHANGE, ChangeView, Undo, Undone};
use crate::door::door_of_project;

const DEFAULT_CHANGES: u32 = 100;
const MAX_CHANGES: u32 = 1000;

pub(super) fn from_root(call: &Call, path: &Path) -> String {
    match path.strip_prefix(&call.workspace.root).unwrap_or(path).to_string_lossy() {
        shown if shown.is_empty() => ".".into(),
        shown => shown.into(),
    }
}

/// What is recorded already can be listed and erased even where no more can be, as on a full disk.
pub(super) fn after_recording<T: Send + 'static>(
    records: bool,
    call: Call,
    work: impl FnOnce(Call) -> Result<T> + Send + 'static,
) -> Work<T> {
    Work::future(async move {
        if records {
            warn_if_failed(record(&call).await.map(drop));
        }
        Work::blocking(move || work(call)).await
    })
}

/// A change is confined as it was when it was made.
fn as_when_made(call: &Call, access: Access, id: ChangeId) -> Result<Access> {
    let project = call.workspace.project(&access.journal.change(id)?.project).unwrap_or(&call.project);
    Ok(access.through(door_of_project(call, project.clone())))
}

/// The leases that hold now.
#[derive(Deserialize, JsonSchema)]
pub struct ListLeases {}

impl Tool for ListLeases {
    const NAME: &str = "leases_list";
    const EFFECT: Effect = Effect::Reads;
    const AUDIENCE: Audience = Audience::Person;
    type Owner = FsActor;
    type Reply = Leases;

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<Leases>> {
        let journal = actor.journal.clone();
        Ok(Work::blocking(move || {
            Ok(Leases { leases: lease::views(&journal.leases()?, |path| from_root(&call, path)) })
        }))
    }
}

/// End a lease that an agent holds.
#[derive(Deserialize, JsonSchema)]
pub struct BreakLease {
    id: i64,
}

#[derive(Serialize, JsonSchema)]
pub struct Broken {
    agent: String,
}

impl Tool for BreakLease {
    const NAME: &str = "lease_break";
    const EFFECT: Effect = Effect::Ungated;
    const AUDIENCE: Audience = Audience::Person;
    type Owner = FsActor;
    type Reply = Broken;

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<Broken>> {
        let journal = actor.journal.clone();
        Ok(Work::blocking(move || {
            let named = journal.stored_leases()?.into_iter().find(|lease| lease.id == self.id);
            let named =
                named.ok_or_else(|| Error::not_found(format!("There is no lease {}; it has ended", self.id)))?;
            let broken =
                Vec::from_iter(journal.stored_leases()?.into_iter().filter(|lease| lease.is_granted_with(&named)));
            let paths = broken.iter().map(|lease| lease.path.as_path());
            let notice = Notice::about("A person has ended your lease on ".into(), paths, ".".into());
            Inbox::of(&call.workspace, &named.agent_id).post(&format!("lease-{}", named.id), &notice);
            journal.end_leases(|lease| lease.is_granted_with(&named))?;
            Ok(Broken { agent: named.agent })
        }))
    }
}

/// The latest changes and losses, newest first.
#[derive(Deserialize, JsonSchema)]
pub struct ListChanges {
    limit: Option<u32>,
    /// Only changes that are older than this one.
    before: Option<String>,
    /// Only those of this agent, or of `outside`.
    by: Option<String>,
    /// First record what has changed since the last look.
    #[serde(default)]
    fresh: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct ChangeList {
    changes: Vec<ChangeView>,
}

impl Tool for ListChanges {
    const NAME: &str = "changes_list";
    const EFFECT: Effect = Effect::Reads;
    const AUDIENCE: Audience = Audience::Person;
    type Owner = FsActor;
    type Reply = ChangeList;

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<ChangeList>> {
        let (journal, before) = (actor.journal.clone(), self.before.as_deref().map(ChangeId::parse).transpose()?);
        Ok(after_recording(self.fresh, call, move |call| {
            let limit = self.limit.unwrap_or(DEFAULT_CHANGES).min(MAX_CHANGES);
            let recent = journal.recent_changes(limit, before, self.by.as_deref())?.into_iter();
            Ok(ChangeList {
                changes: recent.map(|change| ChangeView::of(change, |path| from_root(&call, path))).collect(),
            })
        }))
    }
}

/// The diff of one change.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ShowChange {
    change_id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct ChangeDiff {
    diff: String,
}

impl Tool for ShowChange {
    const NAME: &str = "change_diff";
    const EFFECT: Effect = Effect::Reads;
    const AUDIENCE: Audience = Audience::Person;
    const ID_ROUTE: Option<IdRoute> = Some(BY_CHANGE);
    type Owner = FsActor;
    type Reply = ChangeDiff;

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<ChangeDiff>> {
        let (id, access) = (ChangeId::parse(&self.change_id)?, actor.access(&call));
        Ok(Work::blocking(move || {
            Ok(ChangeDiff { diff: as_when_made(&call, access, id)?.diff_of(id, PREVIEW_CHARS)? })
        }))
    }
}

/// Take back one change, keeping later edits.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UndoChange {
    change_id: String,
}

impl Tool for UndoChange {
    const NAME: &str = "change_undo";
    const EFFECT: Effect = Effect::Gated(Gate::Files);
    const AUDIENCE: Audience = Audience::Person;
    const ID_ROUTE: Option<IdRoute> = Some(BY_CHANGE);
    type Owner = FsActor;
    type Reply = Undone;

    fn plan(&self, _: &mut FsActor, _: Call) -> Result<Work<Plan<Undone>>> {
        Ok(Work::done(Plan::Gated(Intent::of(&self.change_id))))
    }

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<Undone>> {
        let (id, access) = (ChangeId::parse(&self.change_id)?, actor.access(&call));
        let asking = call.clone();
        let confined = Work::blocking(move || {
            let victims = access.journal.victims(id)?;
            as_when_made(&asking, access.overruling(victims), id)
        });
        let undo = Undo { change_id: Some(self.change_id), path: None };
        let undoing = async move { change::run(undo, confined.await?, call).await };
        Ok(Work::future(async move { undoing.await.map_err(Error::without_hints) }))
    }
}
