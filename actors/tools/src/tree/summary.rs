//! The size of a folder, and the state of its checkout's index.

use std::path::Path;

use base::Result;
use checkout::tree::{IndexState, Reach, Totals};
use runtime::Call;

use super::actor::TreeActor;
use super::start::Start;
use crate::door::door_of;

/// Counts what is not ignored below an absolute path.
pub async fn summary(call: &Call, path: &Path) -> Result<(Totals, IndexState)> {
    let start = Start::of(call, Some(&door_of(call).show(path)))?;
    let totals = start.open(call, Reach::whole(false)).await?.0.totals;
    let index = call.actor::<TreeActor>().ask(|tree| tree.indexer.state()).await?;
    Ok((totals, index))
}
