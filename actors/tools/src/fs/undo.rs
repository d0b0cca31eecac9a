//! `fs_undo`.

use std::path::{Path, PathBuf};

use base::Result;
use base::budget::{fit_items, room_beside};
use base::error::clip;
use base::work::Work;
use checkout::Access;
use checkout::journal::{Action, Change, ChangeId, other_worktree_with};
use checkout::write::{Collision, Draft, Operation};
use runtime::Call;
use runtime::whereabouts::IdRoute;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::change::FileTool;

const LISTED_CHANGES: u32 = 20;

/// A change is taken back in the worktree where it was made, wherever the caller works by now.
pub(super) const BY_CHANGE: IdRoute = ("changeId", |here, id| {
    Work::blocking(move || Ok(ChangeId::parse(&id).ok().and_then(|id| other_worktree_with(id, &here.workspace()))))
});

/// Take back a change, or your last one to a path, keeping later edits. With neither, lists them.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Undo {
    pub change_id: Option<String>,
    pub path: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Undone {
    restored: Vec<String>,
    /// The files that could not be restored.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    conflicts: Vec<String>,
    /// Undoing this makes the change again.
    #[serde(skip_serializing_if = "Option::is_none")]
    change_id: Option<String>,
    /// Newest first, when no change was named.
    #[serde(skip_serializing_if = "Option::is_none")]
    changes: Option<Vec<ChangeView>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangeView {
    change_id: String,
    time: String,
    agent: String,
    action: Action,
    /// The commands that ran while it was made.
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<String>,
    /// For several files, the folder that holds them.
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    to: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    undone: bool,
}

impl ChangeView {
    pub fn of(change: Change, show: impl Fn(&Path) -> String) -> Self {
        Self {
            change_id: change.id.to_string(),
            time: format!("{:.0}", change.time),
            agent: change.agent,
            action: change.action,
            cause: change.cause,
            path: show(&change.path),
            to: change.destination.as_deref().map(show),
            undone: change.undone,
        }
    }
}

impl Undo {
    fn change(&self, access: &Access) -> Result<Change> {
        access.change_to_undo(self.change_id.as_deref(), self.path.as_deref())
    }
}

impl Operation for Undo {
    fn subjects(&self, access: &Access) -> Result<Vec<PathBuf>> {
        let change = self.change(access)?;
        match change.action.is_found() {
            true => Ok(access.steps_of(&change)?.into_iter().map(|step| step.path).collect()),
            false => Ok(change.subjects().cloned().collect()),
        }
    }

    fn draft(&self, access: &Access) -> Result<Draft> {
        access.draft_undo(&self.change(access)?)
    }
}

impl FileTool for Undo {
    const NAME: &str = "fs_undo";
    const NEEDS_BARRIER: bool = true;
    const ID_ROUTE: Option<IdRoute> = Some(BY_CHANGE);
    type Reply = Undone;

    fn target(&self) -> String {
        self.path.clone().or_else(|| self.change_id.clone()).unwrap_or_default()
    }

    fn only_looks(&self) -> bool {
        self.change_id.is_none() && self.path.is_none()
    }

    fn look(self, _: &Call, access: &Access) -> Result<Undone> {
        let recent = access.journal.recent_changes(LISTED_CHANGES, None, None)?.into_iter();
        let visible = recent.filter(|change| access.reaches(change));
        let changes = visible.map(|change| ChangeView::of(change, |path| access.door.show(path))).collect();
        Ok(Undone { changes: Some(changes), ..Undone::default() })
    }

    fn reply(self, call: &Call, access: &Access, draft: &Draft, id: Option<ChangeId>) -> Undone {
        Undone::by(call, access, draft, id)
    }
}

impl Undone {
    pub(super) fn by(call: &Call, access: &Access, draft: &Draft, id: Option<ChangeId>) -> Self {
        let has_files = draft.steps().iter().any(|step| !step.is_of_folder());
        let restored = draft.steps().iter().filter(|step| !(has_files && step.is_of_folder()));
        let mut restored: Vec<_> = restored.map(|step| access.door.show(&step.path)).collect();
        let mut conflicts: Vec<_> = draft.collisions().iter().map(|file| access.door.show(&file.path)).collect();
        fit_items(&mut conflicts, call.budget / 4);
        let describe = |Collision { path, reason, lines }: &Collision| {
            format!("Not restored in `{}`. {reason}\n{lines}", access.door.show(path))
        };
        if !conflicts.is_empty() {
            call.notice(clip(&draft.collisions().iter().map(describe).collect::<String>(), call.budget / 2));
        }
        let rest = Self { conflicts, change_id: id.map(|id| id.to_string()), truncated: true, ..Self::default() };
        let truncated = fit_items(&mut restored, room_beside(&rest, call.budget));
        if truncated {
            call.notice("All was restored, and only the list was cut (limits.replyChars).");
        }
        Self { restored, truncated, ..rest }
    }
}
