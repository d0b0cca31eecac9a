//! Reading a folder that no snapshot holds, such as an ignored one.

use std::path::PathBuf;
use std::sync::Arc;

use base::error::check_cancelled;
use base::ignore_rules::IgnoreRules;
use base::{Error, Result};
use tokio_util::sync::CancellationToken;

use super::folder::Folder;
use super::scan::Scan;
use crate::door::{Door, Place};

/// How much of a folder is wanted.
#[derive(Clone, Copy)]
pub struct Reach {
    /// 1 gives its own entries, `usize::MAX` all.
    pub depth: usize,
    pub include_ignored: bool,
}

impl Reach {
    pub const fn whole(include_ignored: bool) -> Self {
        Self { depth: usize::MAX, include_ignored }
    }
}

/// Reads a folder from the disk. It blocks.
pub fn read_folder(
    door: &Door,
    place: &Place,
    reach: Reach,
    rules: &IgnoreRules,
    cancel: &CancellationToken,
) -> Result<Arc<Folder>> {
    let private = &door.workspace.private_folders().map(PathBuf::from);
    let scan = Scan { ignore_rules: (!reach.include_ignored).then_some(rules), private, watcher: None, cancel };
    // For its errors, which say what to do.
    place.open_dir()?;
    let folder = scan.folder(place.path(), reach.depth);
    check_cancelled(cancel)?;
    match folder.unreadable {
        Some(cause) => Err(Error::failed(format!("Cannot read the folder `{}`: {cause}", place.shown()))),
        None => Ok(Arc::new(folder)),
    }
}
