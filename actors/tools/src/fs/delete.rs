//! `fs_delete`.

use std::path::PathBuf;

use base::Result;
use base::settings::Gate;
use base::work::Work;
use checkout::Access;
use checkout::journal::ChangeId;
use checkout::write::{Draft, Need, Operation};
use runtime::Call;
use runtime::tool::{Effect, Plan, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use super::actor::FsActor;
use super::change::{self, FileTool};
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

impl Tool for Delete {
    const NAME: &str = "fs_delete";
    const EFFECT: Effect = Effect::Gated(Gate::Files);
    type Owner = FsActor;
    type Reply = ChangedPath;

    fn plan(&self, actor: &mut FsActor, call: Call) -> Result<Work<Plan<ChangedPath>>> {
        Ok(change::plan(self, actor.access(&call), call))
    }

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<ChangedPath>> {
        Ok(change::run(self, actor.access(&call), call))
    }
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
    fn target(&self) -> String {
        self.path.clone()
    }

    fn reply(self, _: &Call, access: &Access, draft: &Draft, id: Option<ChangeId>) -> ChangedPath {
        ChangedPath::of(access, draft, id)
    }
}
