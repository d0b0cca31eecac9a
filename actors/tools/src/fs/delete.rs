//! `fs_delete`.

use std::path::PathBuf;

use base::Result;
use checkout::Access;
use checkout::journal::ChangeId;
use checkout::write::{Draft, Need, Operation};
use runtime::Call;
use schemars::JsonSchema;
use serde::Deserialize;

use super::change::FileTool;
use super::mkdir::ChangedPath;

/// Delete a file or folder. fs_undo restores it, unless `permanent`.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Delete {
    path: String,
    #[serde(default)]
    recursive: bool,
    #[serde(default)]
    permanent: bool,
    expected_version: Option<String>,
}

impl Operation for Delete {
    fn subjects(&self, access: &Access) -> Result<Vec<PathBuf>> {
        Ok(vec![access.door.enter_unfollowed(&self.path)?.path().into()])
    }

    fn need(&self) -> Need {
        if self.permanent { Need::Erasing } else { Need::Writing }
    }

    fn draft(&self, access: &Access) -> Result<Draft> {
        access.draft_delete(&self.path, self.recursive, self.permanent, self.expected_version.as_deref())
    }
}

impl FileTool for Delete {
    const NAME: &str = "fs_delete";
    type Reply = ChangedPath;

    fn target(&self) -> String {
        self.path.clone()
    }

    fn reply(self, _: &Call, access: &Access, draft: &Draft, id: Option<ChangeId>) -> ChangedPath {
        ChangedPath::of(access, draft, id)
    }
}
