//! What becomes of the lines that a formatter has changed.

use std::collections::HashMap;

use super::{Division, Fate};
use crate::owners::lines::marks::Mark;
use crate::owners::lines::shape::parents;
use crate::owners::lines::state::is_trivial;

impl Division<'_> {
    /// A formatter's lines have no owner. They go with the owned lines that share their words, or half of a reformatted
    /// statement would be committed.
    pub(super) fn join_layout(&mut self) {
        let is_layout = |mark: &Mark| mark.as_ref().is_some_and(|owners| owners.is_empty());
        let heirs = self.gaps.iter().flat_map(|gap| gap.new.clone());
        let mut links =
            Vec::from_iter(heirs.flat_map(|heir| self.sources(heir).iter().map(move |source| (*source, heir))));
        links.extend(self.within_spread_statements(&links));
        let join = |fate: &mut Option<Fate>, kin: Option<Fate>| {
            let joined = fate.zip(kin).map_or(fate.or(kin), |(a, b)| Some(if a == b { a } else { Fate::Disputed }));
            std::mem::replace(fate, joined) != joined
        };
        let mut has_spread = true;
        while std::mem::take(&mut has_spread) {
            for &(source, heir) in links.iter().chain(links.iter().rev()) {
                has_spread |=
                    is_layout(&self.marks.removed[source]) && join(&mut self.removed[source], self.added[heir]);
                has_spread |= is_layout(&self.marks.added[heir]) && join(&mut self.added[heir], self.removed[source]);
            }
        }
        for gap in self.gaps {
            let others =
                [&self.added[gap.new.clone()], &self.removed[gap.old.clone()]].map(|side| side.first().copied());
            let sides = [
                (&mut self.removed, self.old, &self.marks.removed, &gap.old),
                (&mut self.added, self.new, &self.marks.added, &gap.new),
            ];
            for ((fates, text, marks, lines), other_side) in sides.into_iter().zip(others) {
                // A lone bracket or a blank line has no words. It goes with the formatter's line before it, else with any.
                let worded = lines.clone().filter(|line| !is_trivial(text[*line]));
                let (mut before, mut layout_before) =
                    (worded.map(|line| fates[line]).next().or(other_side).flatten(), None);
                for line in lines.clone() {
                    match (is_layout(&marks[line]), is_trivial(text[line])) {
                        (true, true) => fates[line] = layout_before.unwrap_or(before),
                        (true, false) => layout_before = Some(fates[line]),
                        (false, _) => before = fates[line],
                    }
                }
            }
        }
    }

    /// Where a committed line is now spread over an opening line and others under it, all that stand there belong to it,
    /// such as a new name in a list of imports. Each link is a line of the base and one of the file.
    fn within_spread_statements(&self, links: &[(usize, usize)]) -> Vec<(usize, usize)> {
        let parents = if links.is_empty() { Vec::new() } else { parents(self.new) };
        let opening = |&(source, heir): &(usize, usize)| {
            Some((parents[heir].filter(|parent| self.sources(*parent).contains(&source))?, source))
        };
        let source_under = HashMap::<_, _>::from_iter(links.iter().filter_map(opening));
        let lines = self.gaps.iter().flat_map(|gap| gap.new.clone()).filter(|_| !source_under.is_empty());
        lines.filter_map(|line| Some((*source_under.get(&parents[line]?)?, line))).collect()
    }
}
