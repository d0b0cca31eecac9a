//! Removals that pass to whoever has changed the lines that stood in their place.
//!
//! A line and what has replaced it must be committed together, so they need the same owner.

use super::kinship::Kinship;
use super::maker::{Maker, Means};
use super::marks::Mark;
use super::passage::Comparison;
use super::state::is_trivial;

/// Lines of the old base.
pub fn superseded(comparison: &Comparison, maker: &Maker) -> Vec<usize> {
    let Comparison { passage, old_base, before, old_marks, old_difference, change, kinship, .. } = comparison;
    if maker.means == Means::Undo || passage.moves_base() || passage.after.node.is_none() {
        return Vec::new();
    }
    let (gaps, mut lines) = (old_difference.gaps(), Vec::new());
    let is_changed = |line: &usize| change.new_of[*line].is_none();
    let is_worded = |line: &usize| !is_trivial(before[*line]);

    for gap in gaps.iter().filter(|gap| maker.is_sure() && gap.new.clone().any(|line| is_changed(&line))) {
        let mut start = gap.old.start;
        for run in old_marks.removed[gap.old.clone()].chunk_by(PartialEq::eq) {
            let mut stand_ins = gap
                .new
                .clone()
                .filter(is_worded)
                .filter(|line| share_an_owner(&old_marks.added[*line], &run[0]))
                .peekable();
            if stand_ins.peek().is_some()
                && stand_ins.all(|line| is_changed(&line) && !kinship.lives_on(line, |_| true))
            {
                lines.extend(start..start + run.len());
            }
            start += run.len();
        }
    }

    // A formatter's version of a committed line may lie anywhere, as that of a sorted import does.
    let is_layout = |mark: &Mark| mark.as_ref().is_some_and(|owners| owners.is_empty());
    let is_edited = |line: &usize| is_layout(&old_marks.added[*line]) && !kinship.is_reformatted(*line);
    let edited = Vec::from_iter((0..before.len()).filter(is_changed).filter(is_worded).filter(is_edited));
    if !edited.is_empty() {
        let formatting = Kinship::of(&gaps, old_base, before);
        let sources = edited.into_iter().filter_map(|line| formatting.descent(line)).flat_map(|line| &line.sources);
        lines.extend(sources.filter(|source| is_layout(&old_marks.removed[**source])));
    }
    lines
}

fn share_an_owner(first: &Mark, second: &Mark) -> bool {
    first.as_ref().zip(second.as_ref()).is_some_and(|(first, second)| !first.is_disjoint(second))
}
