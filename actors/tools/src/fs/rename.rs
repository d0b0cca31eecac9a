//! `fs_move`.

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

impl Tool for Move {
    const NAME: &str = "fs_move";
    const EFFECT: Effect = Effect::Gated(Gate::Files);
    type Owner = FsActor;
    type Reply = Moved;

    fn plan(&self, actor: &mut FsActor, call: Call) -> Result<Work<Plan<Moved>>> {
        Ok(change::plan(self, actor.access(&call), call))
    }

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<Moved>> {
        Ok(change::run(self, actor.access(&call), call))
    }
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
    fn target(&self) -> String {
        format!("{} -> {}", self.from, self.to)
    }

    fn reply(self, _: &Call, access: &Access, draft: &Draft, id: Option<ChangeId>) -> Moved {
        let to = draft.destination().map_or(self.to, |to| access.door.show(to));
        Moved { from: access.door.show(draft.path()), to, change_id: id.map(|id| id.to_string()) }
    }
}
