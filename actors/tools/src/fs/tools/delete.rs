//! `fs_delete`.

use std::fs::Metadata;
use std::path::PathBuf;

use base::settings::Gate;
use base::work::Work;
use base::{Error, Result};
use runtime::Call;
use runtime::tool::{Effect, Plan, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use super::mkdir::ChangedPath;
use crate::fs::change::{self, Draft, Operation};
use crate::fs::journal::{Action, ChangeId};
use crate::fs::node::Node;
use crate::fs::unseen::check_expected;
use crate::fs::{Access, FsActor, Place};

/// The most that one delete puts in the journal.
const MAX_KEPT_BYTES: u64 = 128 << 20;
const PERMANENT_HINT: &str = "Pass `permanent` to delete it with no undo.";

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
        Ok(change::plan(self, actor.access(call)))
    }

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<ChangedPath>> {
        Ok(change::run(self, actor.access(call)))
    }
}

impl Operation for Delete {
    type Reply = ChangedPath;

    fn target(&self) -> String {
        self.path.clone()
    }

    fn subjects(&self, access: &Access) -> Result<Vec<PathBuf>> {
        Ok(vec![access.door.enter_unfollowed(&self.path)?.real])
    }

    fn erases(&self) -> bool {
        self.permanent
    }

    fn draft(&self, access: &Access) -> Result<Draft> {
        let top = access.door.enter_unfollowed(&self.path)?;
        top.check_not_root()?;
        if top.existing()?.is_dir() && !self.recursive && top.open_dir()?.entries()?.next().is_some() {
            return Err(Error::invalid(format!("`{}` is a folder that is not empty", top.shown()))
                .hint("Pass `recursive` to delete all it holds."));
        }
        let places = top.removable()?;
        if !self.permanent {
            check_fits_journal(&top, &places)?;
        }
        let mut draft = Draft::new(if self.permanent { Action::Erase } else { Action::Delete }, top.path());
        let mut survey = access.survey();
        for place in &places {
            access.call.check_cancelled()?;
            let node = if self.permanent { survey(place) } else { draft.keep(place, place.load()?) };
            draft.step(place.path(), node, None);
        }
        let found = places.iter().zip(&draft.steps).filter_map(|(place, step)| Some((place, step.before?)));
        match &self.expected_version {
            Some(expected) => {
                let file = draft.steps.first().and_then(|step| step.before).filter(Node::is_file);
                check_expected(&top, expected, file.map(|file| file.version))?;
            }
            None => access.check_all_seen(found)?,
        }
        Ok(draft)
    }

    fn reply(self, access: &Access, draft: &Draft, id: Option<ChangeId>) -> ChangedPath {
        ChangedPath::of(access, draft, id)
    }
}

fn check_fits_journal(top: &Place, places: &[Place]) -> Result<()> {
    let is_special = |metadata: &Metadata| !(metadata.is_file() || metadata.is_dir() || metadata.is_symlink());
    if let Some(special) = places.iter().find(|place| place.metadata().is_some_and(is_special)) {
        return Err(Error::invalid(format!(
            "`{}` is a FIFO, socket or device, which the journal cannot keep",
            special.shown()
        ))
        .hint(PERMANENT_HINT));
    }
    let mut bytes = 0;
    let is_kept = |place: &Place| {
        place.metadata().is_none_or(|metadata| {
            bytes += metadata.len();
            bytes <= MAX_KEPT_BYTES && (!metadata.is_file() || place.check_size(metadata.len()).is_ok())
        })
    };
    if places.iter().all(is_kept) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "`{}` is too large for the journal, which keeps 128 MB of a delete, in files within tools.fs.maxFileSize",
        top.shown()
    ))
    .hint(PERMANENT_HINT))
}
