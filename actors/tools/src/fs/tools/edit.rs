//! `fs_edit`.

use std::borrow::Cow;
use std::path::PathBuf;

use base::budget::{fit_text, json_chars};
use base::settings::Gate;
use base::text::{check_not_lossy, check_not_mixed, encoding_named};
use base::work::Work;
use base::{Error, Result};
use runtime::Call;
use runtime::tool::{Effect, Plan, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fs::change::{self, Draft, Operation};
use crate::fs::journal::{Action, ChangeId};
use crate::fs::splice::{Replacement, splice};
use crate::fs::unseen::check_expected;
use crate::fs::{Access, FsActor, diff};

const MAX_EDITS: usize = 1000;

/// Replace exact text in a file, all edits or none. Each oldText must match once, unless `all`.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Edit {
    path: String,
    edits: Vec<Replacement>,
    #[serde(default)]
    dry_run: bool,
    expected_version: Option<String>,
    encoding: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Edited {
    path: String,
    diff: String,
    /// After a dry run, the version that the file still has.
    version: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    change_id: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

impl Tool for Edit {
    const NAME: &str = "fs_edit";
    const EFFECT: Effect = Effect::Gated(Gate::Files);
    type Owner = FsActor;
    type Reply = Edited;

    fn plan(&self, actor: &mut FsActor, call: Call) -> Result<Work<Plan<Edited>>> {
        Ok(if self.dry_run { Work::done(Plan::Free) } else { change::plan(self, actor.access(call)) })
    }

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<Edited>> {
        let access = actor.access(call);
        Ok(if self.dry_run { change::rehearse(self, access) } else { change::run(self, access) })
    }
}

impl Operation for Edit {
    type Reply = Edited;

    fn target(&self) -> String {
        self.path.clone()
    }

    fn subjects(&self, access: &Access) -> Result<Vec<PathBuf>> {
        Ok(vec![access.door.enter(&self.path)?.real])
    }

    fn draft(&self, access: &Access) -> Result<Draft> {
        if !(1..=MAX_EDITS).contains(&self.edits.len()) {
            return Err(Error::invalid(format!("`edits` must hold 1 to {MAX_EDITS} of {{oldText, newText}}")));
        }
        let encoding = encoding_named(self.encoding.as_deref())?;
        let place = access.door.enter(&self.path)?;
        place.check_changeable()?;
        let (node, old) = place.load_file()?;
        if let Some(expected) = &self.expected_version {
            check_expected(&place, expected, Some(node.version))?;
        }
        // An edit of the real text would tell, by matching or not, what a secret is.
        let hidden = access.door.hidden(place.path(), &old);
        let mut content = Cow::from(hidden.shown());
        for (index, edit) in self.edits.iter().enumerate() {
            access.call.check_cancelled()?;
            check_not_lossy(&edit.new_text, &old, encoding)?;
            check_not_mixed(&edit.new_text, &old, self.encoding.as_deref())?;
            let spliced = splice(&content, encoding, edit, access.call.project.files.max_file_size);
            content = spliced.map(Cow::from).map_err(|error| {
                let which = format!("edit {} of {}", index + 1, self.edits.len());
                Error::new(error.kind, format!("`{}` is unchanged, as {which} failed: {error}", place.shown()))
            })?;
        }
        let content = hidden.restore(content.into_owned(), &place.shown())?;
        let mut draft = Draft::new(Action::Edit, place.path());
        draft.put(&place, Some((node, old)), content)?;
        Ok(draft)
    }

    fn reply(self, access: &Access, draft: &Draft, id: Option<ChangeId>) -> Edited {
        let (before, after) = draft.steps.last().map_or((None, None), |step| (step.before, step.after));
        let version = before.filter(|_| self.dry_run).map_or(draft.version(), |node| node.version).to_string();
        let (path, change_id) = (access.door.show(&draft.path), id.map(|id| id.to_string()));
        let encoding = encoding_named(self.encoding.as_deref()).unwrap_or(encoding_rs::UTF_8);
        let whole = diff::of_file(&access.door, &draft.path, draft.content(before), draft.content(after), encoding);
        let reply = Edited { path, diff: String::new(), version, change_id, truncated: true };
        let diff = fit_text(&whole, access.call.budget.saturating_sub(json_chars(&reply)));
        let truncated = diff.len() < whole.len();
        if truncated {
            access.call.notice("Only the diff was cut (limits.replyChars), not the edit. fs_read shows the file.");
        }
        Edited { diff: diff.into(), truncated, ..reply }
    }
}
