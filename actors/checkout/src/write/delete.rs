//! Deleting a file or folder.

use std::fs::Metadata;

use base::{Error, Result};

use super::draft::Draft;
use super::unseen::check_expected;
use crate::access::Access;
use crate::door::Place;
use crate::journal::Action;
use crate::node::Node;

/// The most that one delete puts in the journal.
const MAX_KEPT_BYTES: u64 = 128 << 20;
const PERMANENT_HINT: &str = "Pass `permanent` to delete it with no undo.";

impl Access {
    /// A `permanent` delete keeps no copy. With an `expected` version, that takes the place of the check for unseen
    /// work.
    pub fn draft_delete(&self, path: &str, recursive: bool, permanent: bool, expected: Option<&str>) -> Result<Draft> {
        let top = self.door.enter_unfollowed(path)?;
        top.check_not_root()?;
        if top.existing()?.is_dir() && !recursive && top.open_dir()?.entries()?.next().is_some() {
            return Err(Error::invalid(format!("`{}` is a folder that is not empty", top.shown()))
                .hint("Pass `recursive` to delete all it holds."));
        }
        let places = top.removable()?;
        if !permanent {
            check_fits_journal(&top, &places)?;
        }
        let mut draft = Draft::new(if permanent { Action::Erase } else { Action::Delete }, top.path());
        let mut describe = self.describer();
        for place in &places {
            self.check_cancelled()?;
            let node = if permanent { describe(place) } else { draft.keep(place, place.load()?) };
            draft.step(place.path(), node, None);
        }
        let found = places.iter().zip(&draft.steps).filter_map(|(place, step)| Some((place, step.before?)));
        match expected {
            Some(expected) => {
                let file = draft.steps.first().and_then(|step| step.before).filter(Node::is_file);
                check_expected(&top, expected, file.map(|file| file.version))?;
            }
            None => self.check_all_seen(found)?,
        }
        Ok(draft)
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
