//! `fs_move`.

use std::path::PathBuf;

use base::Result;
use checkout::Access;
use checkout::journal::ChangeId;
use checkout::write::{Draft, Operation};
use runtime::Call;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::change::FileTool;

/// Move or rename a file or folder.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct Move {
    from: String,
    to: String,
    #[serde(default)]
    overwrite: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Moved {
    from: String,
    to: String,
    change_id: Option<String>,
}

impl Operation for Move {
    fn subjects(&self, access: &Access) -> Result<Vec<PathBuf>> {
        [&self.from, &self.to].into_iter().map(|path| Ok(access.door.enter_unfollowed(path)?.path().into())).collect()
    }

    fn draft(&self, access: &Access) -> Result<Draft> {
        access.draft_move(&self.from, &self.to, self.overwrite)
    }
}

impl FileTool for Move {
    const NAME: &str = "fs_move";
    const PATH_ARGUMENTS: &[&str] = &["from", "to"];
    type Reply = Moved;

    fn target(&self) -> String {
        format!("{} -> {}", self.from, self.to)
    }

    fn reply(self, _: &Call, access: &Access, draft: &Draft, id: Option<ChangeId>) -> Moved {
        let to = draft.destination().map_or(self.to, |to| access.door.show(to));
        Moved { from: access.door.show(draft.path()), to, change_id: id.map(|id| id.to_string()) }
    }
}
