//! `fs_move`.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use base::settings::Gate;
use base::work::Work;
use base::{Error, Result, spelling};
use runtime::Call;
use runtime::tool::{Effect, Plan, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fs::change::{self, Draft, Operation, rebased};
use crate::fs::journal::{Action, ChangeId};
use crate::fs::unseen::Fate;
use crate::fs::{Access, FsActor, Place};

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
        Ok(change::plan(self, actor.access(call)))
    }

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<Moved>> {
        Ok(change::run(self, actor.access(call)))
    }
}

impl Operation for Move {
    type Reply = Moved;

    fn target(&self) -> String {
        format!("{} -> {}", self.from, self.to)
    }

    fn subjects(&self, access: &Access) -> Result<Vec<PathBuf>> {
        [&self.from, &self.to].into_iter().map(|path| Ok(access.door.enter_unfollowed(path)?.real)).collect()
    }

    fn draft(&self, access: &Access) -> Result<Draft> {
        let (from, to) = (access.door.enter_unfollowed(&self.from)?, access.door.enter_unfollowed(&self.to)?);
        if self.to.ends_with('/') && !from.existing()?.is_dir() {
            return Err(Error::invalid("`to` ends in a slash").hint("Give the file's whole new path, with its name."));
        }
        // Where the disk ignores case, both resolve to the name that the file has now.
        let to = match Path::new(&self.to).file_name().filter(|_| to.path() == from.path()) {
            Some(name) => access.door.revisit(to.path().with_file_name(name)),
            None => to,
        };
        draft_move(access, Action::Move, &from, &to, self.overwrite)
    }

    fn reply(self, access: &Access, draft: &Draft, id: Option<ChangeId>) -> Moved {
        let to = draft.destination.as_ref().map_or(self.to, |to| access.door.show(to));
        Moved { from: access.door.show(&draft.path), to, change_id: id.map(|id| id.to_string()) }
    }
}

pub fn draft_move(access: &Access, action: Action, from: &Place, to: &Place, overwrite: bool) -> Result<Draft> {
    let source = from.existing()?;
    from.check_not_root()?;
    to.check_removable()?;
    let refused = |why: &str| Error::invalid(format!("Cannot move `{}` to `{}`: {why}", from.shown(), to.shown()));
    if to.path().starts_with(from.path()) {
        return Err(refused("that is the same path, or inside it"));
    }
    let mut draft = Draft { destination: Some(to.path().into()), ..Draft::new(action, from.path()) };
    let mut replaced = None;
    match to.metadata() {
        None if spelling::corrected(to.path(), &access.call.project.checkout) == from.path() => {
            draft.observed.insert(to.path().into(), source.clone());
        }
        None => draft.make_folders(&access.door, to.path().parent())?,
        Some(old) if (old.dev(), old.ino()) == (source.dev(), source.ino()) => {
            return Err(refused("they are hard links to one file").hint("Delete the first instead."));
        }
        Some(old) if old.is_dir() || source.is_dir() => {
            return Err(refused("it already exists, and a folder neither replaces nor is replaced")
                .hint("`to` is the whole new path: add the name, or delete what is there."));
        }
        Some(_) if !overwrite => return Err(refused("it already exists").hint("fs_move replaces it with `overwrite`.")),
        Some(_) => {
            replaced = draft.keep(to, to.load()?);
            replaced.map(|node| access.check_seen(to, node, Fate::Removed)).transpose()?;
        }
    }

    let (mut survey, mut departures) = (access.survey(), Draft::new(action, from.path()));
    for place in from.removable()? {
        access.call.check_cancelled()?;
        let node = survey(&place);
        let arrival = rebased(to.path(), place.path().strip_prefix(from.path()).unwrap_or(place.path()));
        Place { entry: arrival.clone(), real: arrival.clone(), ..to.clone() }.check_unprotected()?;
        draft.step(&arrival, replaced.take(), node);
        departures.step(place.path(), node, None);
    }
    draft.steps.append(&mut departures.steps);
    Ok(draft)
}
