//! The size of a folder, and the state of its checkout's index.

use std::path::Path;

use base::Result;
use checkout::tree::{IndexState, Reach};
use runtime::Call;

use super::actor::TreeActor;
use super::start::Start;
use crate::door::door_of;

pub struct Summary {
    pub files: u64,
    pub folders: u64,
    pub bytes: u64,
    pub index: IndexState,
}

/// Counts what is not ignored below an absolute path.
pub async fn summary(call: &Call, path: &Path) -> Result<Summary> {
    let start = Start::of(call, Some(&door_of(call).show(path)))?;
    let totals = start.open(call, Reach::whole(false)).await?.0.totals;
    let index = call.actor::<TreeActor>().ask(|tree| tree.indexer.state()).await?;
    Ok(Summary { files: totals.files, folders: totals.folders, bytes: totals.bytes, index })
}
