//! `fs_mkdir`.

use std::path::PathBuf;

use base::Result;
use base::settings::Gate;
use base::work::Work;
use runtime::Call;
use runtime::tool::{Effect, Plan, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fs::change::{self, Draft, Operation};
use crate::fs::journal::{Action, ChangeId};
use crate::fs::{Access, FsActor};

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
        Self { path: access.door.show(&draft.path), change_id: id.map(|id| id.to_string()) }
    }
}

impl Tool for Mkdir {
    const NAME: &str = "fs_mkdir";
    const EFFECT: Effect = Effect::Gated(Gate::Files);
    const DESTRUCTIVE: bool = false;
    type Owner = FsActor;
    type Reply = ChangedPath;

    fn plan(&self, actor: &mut FsActor, call: Call) -> Result<Work<Plan<ChangedPath>>> {
        Ok(change::plan(self, actor.access(call)))
    }

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<ChangedPath>> {
        Ok(change::run(self, actor.access(call)))
    }
}

impl Operation for Mkdir {
    type Reply = ChangedPath;

    fn target(&self) -> String {
        self.path.clone()
    }

    fn subjects(&self, access: &Access) -> Result<Vec<PathBuf>> {
        Ok(vec![access.door.enter(&self.path)?.real])
    }

    fn draft(&self, access: &Access) -> Result<Draft> {
        let place = access.door.enter(&self.path)?;
        place.check_unprotected()?;
        let mut draft = Draft::new(Action::Mkdir, place.path());
        draft.make_folders(&access.door, Some(place.path()))?;
        Ok(draft)
    }

    fn reply(self, access: &Access, draft: &Draft, id: Option<ChangeId>) -> ChangedPath {
        ChangedPath::of(access, draft, id)
    }
}
