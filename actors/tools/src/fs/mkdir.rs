//! `fs_mkdir`.

use std::path::PathBuf;

use base::Result;
use base::settings::Gate;
use base::work::Work;
use checkout::Access;
use checkout::journal::ChangeId;
use checkout::write::{Draft, Operation};
use runtime::Call;
use runtime::tool::{Effect, Plan, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::FsActor;
use super::change::{self, FileTool};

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

impl Tool for Mkdir {
    const NAME: &str = "fs_mkdir";
    const EFFECT: Effect = Effect::Gated(Gate::Files);
    const DESTRUCTIVE: bool = false;
    type Owner = FsActor;
    type Reply = ChangedPath;

    fn plan(&self, actor: &mut FsActor, call: Call) -> Result<Work<Plan<ChangedPath>>> {
        Ok(change::plan(self, actor.access(&call), call))
    }

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<ChangedPath>> {
        Ok(change::run(self, actor.access(&call), call))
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
    fn target(&self) -> String {
        self.path.clone()
    }

    fn reply(self, _: &Call, access: &Access, draft: &Draft, id: Option<ChangeId>) -> ChangedPath {
        ChangedPath::of(access, draft, id)
    }
}
