//! `fs_edit`.

use std::path::PathBuf;

use base::Result;
use base::budget::{fit_text, room_beside};
use base::text::encoding_named;
use checkout::Access;
use checkout::journal::ChangeId;
use checkout::write::{Draft, Operation, Replacement};
use runtime::Call;
use runtime::reply::Output;
use runtime::tool::Plain;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::change::FileTool;
use crate::plain;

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
    /// How many lines were added, and how many removed.
    #[serde(skip)]
    lines: [usize; 2],
}

impl Operation for Edit {
    fn subjects(&self, access: &Access) -> Result<Vec<PathBuf>> {
        Ok(vec![access.door.enter(&self.path)?.path().into()])
    }

    fn draft(&self, access: &Access) -> Result<Draft> {
        access.draft_edit(&self.path, &self.edits, self.encoding.as_deref(), self.expected_version.as_deref())
    }
}

impl FileTool for Edit {
    const NAME: &str = "fs_edit";
    const PLAIN: Plain<Edited> = Some(Edited::plain);
    type Reply = Edited;

    fn target(&self) -> String {
        self.path.clone()
    }

    fn only_looks(&self) -> bool {
        self.dry_run
    }

    fn reply(self, call: &Call, access: &Access, draft: &Draft, id: Option<ChangeId>) -> Edited {
        let before = draft.steps().last().and_then(|step| step.before);
        let version = before.filter(|_| self.dry_run).map_or(draft.version(), |node| node.version).to_string();
        let (path, change_id) = (access.door.show(draft.path()), id.map(|id| id.to_string()));
        let encoding = encoding_named(self.encoding.as_deref()).unwrap_or(encoding_rs::UTF_8);
        let whole = draft.diff(&access.door, encoding);
        let hunks = whole.find("\n@@").map_or("", |start| &whole[start..]);
        let lines = ["\n+", "\n-"].map(|mark| hunks.matches(mark).count());
        let reply = Edited { path, diff: String::new(), version, change_id, truncated: true, lines };
        if call.compact && !self.dry_run {
            return reply;
        }
        let diff = fit_text(&whole, room_beside(&reply, call.budget));
        let truncated = diff.len() < whole.len();
        if truncated {
            call.notice("Only the diff was cut (limits.replyChars), not the edit. fs_read shows the file.");
        }
        Edited { diff: diff.into(), truncated, ..reply }
    }
}

impl Edited {
    fn plain(self) -> Result<Output> {
        let [added, removed] = self.lines;
        let done =
            self.change_id.map(|id| format!("Edited {} (+{added} -{removed}), change {id}.", plain::name(&self.path)));
        Ok(Output::plain(done.unwrap_or(self.diff), "It would change nothing."))
    }
}
