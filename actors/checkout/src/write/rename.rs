//! Moving a file or folder.

use std::ffi::OsStr;
use std::path::Path;

use base::os::FileFacts;
use base::{Error, Result, spelling};

use super::draft::Draft;
use super::unseen::Fate;
use crate::access::Access;
use crate::door::Place;
use crate::journal::Action;
use crate::node::rebased;

impl Access {
    pub fn draft_move(&self, given_from: &str, given_to: &str, overwrite: bool) -> Result<Draft> {
        let (from, to) = (self.door.enter_unfollowed(given_from)?, self.door.enter_unfollowed(given_to)?);
        if given_to.ends_with('/') && !from.existing()?.is_dir() {
            return Err(Error::invalid("`to` ends in a slash").hint("Give the file's whole new path, with its name."));
        }
        // Where the disk ignores case, both resolve to the name that the file has now.
        let folded = |name: &OsStr| spelling::folded(&name.to_string_lossy());
        let is_respelling =
            |name: &&OsStr| to.path() == from.path() && from.path().file_name().map(folded) == Some(folded(name));
        let to = match Path::new(given_to).file_name().filter(is_respelling) {
            Some(name) => self.door.revisit(&to.path().with_file_name(name))?,
            None => to,
        };
        draft_rename(self, Action::Move, &from, &to, overwrite)
    }
}

pub(super) fn draft_rename(
    access: &Access,
    action: Action,
    from: &Place,
    to: &Place,
    overwrite: bool,
) -> Result<Draft> {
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
        None if spelling::corrected(to.path(), &access.door.project.checkout) == from.path() => {
            draft.observed.insert(to.path().into(), source.clone());
        }
        None => draft.make_folders(&access.door, to.path().parent())?,
        Some(old) if old.id() == source.id() => {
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

    let (mut describe, mut departures) = (access.describer(), Draft::new(action, from.path()));
    for place in from.removable()? {
        access.check_cancelled()?;
        let node = describe(&place);
        let arrival = rebased(to.path(), place.path().strip_prefix(from.path()).unwrap_or(place.path()));
        access.door.check_unprotected(&arrival, &arrival)?;
        draft.step(&arrival, replaced.take(), node);
        departures.step(place.path(), node, None);
    }
    draft.steps.append(&mut departures.steps);
    Ok(draft)
}
