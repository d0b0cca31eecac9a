//! `fs_mkdir`.

use std::path::PathBuf;

use base::Result;
use checkout::Access;
use checkout::journal::ChangeId;
use checkout::write::{Draft, Operation};
use runtime::Call;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::change::FileTool;

/// Create a folder and its parents.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct Mkdir {
    pub path: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangedPath {
    pub path: String,
    /// Absent if there was nothing to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    change_id: Option<String>,
}

impl ChangedPath {
    pub(super) fn of(access: &Access, draft: &Draft, id: Option<ChangeId>) -> Self {
        Self { path: access.door.show(draft.path()), change_id: id.map(|id| id.to_string()) }
    }
}

impl Operation for Mkdir {
    fn subjects(&self, access: &Access) -> Result<Vec<PathBuf>> {
        Ok(vec![access.door.enter(&self.path)?.path().into()])
    }

    fn draft(&self, access: &Access) -> Result<Draft> {
        access.draft_mkdir(&self.path)
    }
}

impl FileTool for Mkdir {
    const NAME: &str = "fs_mkdir";
    const DESTRUCTIVE: bool = false;
    type Reply = ChangedPath;

    fn target(&self) -> String {
        self.path.clone()
    }

    fn reply(self, _: &Call, access: &Access, draft: &Draft, id: Option<ChangeId>) -> ChangedPath {
        ChangedPath::of(access, draft, id)
    }
}
