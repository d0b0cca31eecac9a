//! Measuring a moved file against what HEAD has under its old name, so that the move can be committed apart from the
//! edits of others.

use std::path::Path;

use super::context::Look;
use crate::journal::{Moved, Ownership};
use crate::owners::baseline::Baseline;
use crate::owners::lines::{Followed, Maker, Passage, State, follow};
use crate::owners::reading::is_withheld;

/// What the file at `path` takes along to a new name.
pub fn departing(path: &Path, mut ownership: Ownership, baseline: Option<&Baseline>) -> Ownership {
    if let Some(entry) = baseline.and_then(|baseline| baseline.entry(baseline.recorded, path)) {
        let moved = |from: &str| Moved { from: from.into(), blob: entry.id.to_string(), ownership: ownership.clone() };
        ownership.moved = path.to_str().map(moved).map(Box::new);
    }
    ownership
}

impl Look<'_> {
    /// `None` if HEAD has changed at the old name, or the file has no lines.
    pub(super) fn base_before_move(&self, moved: &Moved, baseline: &Baseline, file: &State) -> Option<State> {
        let from = Path::new(&moved.from);
        let entry = baseline.entry(baseline.recorded, from).filter(|entry| entry.id.to_string() == moved.blob)?;
        let base = baseline.base(Some(entry), from, file, is_withheld(self.door, from)).state;
        (!base.is_opaque() && !file.is_opaque()).then_some(base)
    }

    /// Keeps up the second measure until the move is committed, when it becomes the only one.
    pub(super) fn follow_move(
        &self,
        path: &Path,
        baseline: &Baseline,
        passage: &Passage,
        maker: &Maker,
        followed: &mut Followed,
    ) {
        let Passage { old_base, new_base, before, after, .. } = *passage;
        if old_base.node.is_some() || after.node.is_none() || after.node == new_base.node {
            return;
        }
        if let Some(arrival) = passage.moved_in {
            followed.ownership.moved = arrival.moved.clone().filter(|_| new_base.node.is_none());
            return;
        }
        let Some(moved) = &passage.ownership.moved else { return };
        let Some(base) = self.base_before_move(moved, baseline, before) else { return };
        let as_if_stayed = Passage::in_place(&base, before, after, &moved.ownership);
        if new_base.node.is_none() {
            let ownership = follow(&as_if_stayed, maker).ownership;
            followed.ownership.moved = Some(Box::new(Moved { ownership, ..Moved::clone(moved) }));
        } else if !passage.changes_file() {
            let share = self.committed_share(path, [&base, new_base], before, &moved.ownership);
            let rest = follow(&Passage { new_base, committed: share.as_ref(), ..as_if_stayed }, maker);
            (followed.ownership.claims, followed.committed) = (rest.ownership.claims, rest.committed);
        }
    }
}
