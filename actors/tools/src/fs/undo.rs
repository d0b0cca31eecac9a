//! `fs_undo`.

use std::path::{Path, PathBuf};

use base::Result;
use base::budget::{fit_items, room_beside};
use checkout::Access;
use checkout::journal::{Action, Change, ChangeId};
use checkout::write::{Draft, Operation};
use runtime::Call;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::change::FileTool;

const LISTED_CHANGES: u32 = 20;

/// Take back a change, or your last one to a path, keeping later edits. With neither, lists recent changes.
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
        Ok(self.change(access)?.subjects().cloned().collect())
    }

    fn draft(&self, access: &Access) -> Result<Draft> {
        access.draft_undo(&self.change(access)?)
    }
}

impl FileTool for Undo {
    const NAME: &str = "fs_undo";
    type Reply = Undone;

    fn target(&self) -> String {
        self.path.clone().or_else(|| self.change_id.clone()).unwrap_or_default()
    }

    fn only_looks(&self) -> bool {
        self.change_id.is_none() && self.path.is_none()
    }

    fn look(self, _: &Call, access: &Access) -> Result<Undone> {
        let recent = access.journal.recent_changes(LISTED_CHANGES)?.into_iter();
        let visible = recent.filter(|change| access.reaches(change));
        let changes = visible.map(|change| ChangeView::of(change, |path| access.door.show(path))).collect();
        Ok(Undone { changes: Some(changes), ..Undone::default() })
    }

    fn reply(self, call: &Call, access: &Access, draft: &Draft, id: Option<ChangeId>) -> Undone {
        let has_files = draft.steps().iter().any(|step| !step.is_of_folder());
        let restored = draft.steps().iter().filter(|step| !(has_files && step.is_of_folder()));
        let mut restored: Vec<_> = restored.map(|step| access.door.show(&step.path)).collect();
        let rest = Undone { change_id: id.map(|id| id.to_string()), truncated: true, ..Undone::default() };
        let truncated = fit_items(&mut restored, room_beside(&rest, call.budget));
        if truncated {
            call.notice("All was restored, and only the list was cut (limits.replyChars).");
        }
        Undone { restored, truncated, ..rest }
    }
}
