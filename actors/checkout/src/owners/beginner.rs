//! Who began the merge, cherry-pick or revert that is under way.
//!
//! Git writes `MERGE_MSG` for each of them. A note beside it names the agent whose command ran when that file appeared.

use std::fs;
use std::path::Path;

use base::stamps::Stamp;

use crate::journal::Party;

const NOTE: &str = "better-mcp-beginner";

/// Tells one operation from the next. `None` while there is none.
pub fn operation_stamp(git_dir: &Path) -> Option<Stamp> {
    Stamp::at(&git_dir.join("MERGE_MSG"))
}

/// For the end of a command, at whose start the stamp was `earlier`.
pub fn note_beginner(git_dir: &Path, earlier: Option<Stamp>, agent: Party) {
    if let Some(stamp) = operation_stamp(git_dir).filter(|stamp| Some(*stamp) != earlier) {
        _ = fs::write(git_dir.join(NOTE), serde_json::to_vec(&(stamp.0, agent)).unwrap_or_default());
    }
}

pub fn beginner(git_dir: &Path) -> Party {
    let note = serde_json::from_slice::<(u64, Party)>(&fs::read(git_dir.join(NOTE)).unwrap_or_default()).ok();
    note.filter(|(stamp, _)| operation_stamp(git_dir) == Some(Stamp(*stamp))).map_or(Party::Outside, |(_, agent)| agent)
}
