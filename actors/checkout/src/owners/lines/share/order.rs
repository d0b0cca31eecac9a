//! Putting the lines that are taken among those of the base that stay.

use std::collections::{BTreeMap, HashMap};

use super::{Division, Source, is_taken};
use crate::owners::lines::alignment::Gap;
use crate::owners::lines::marks::Marks;
use crate::owners::lines::shape::{indent, is_blank};

impl<'a> Division<'a> {
    /// The lines of the share, in order.
    pub(super) fn lines(&self) -> (Vec<Source>, Vec<&'a [u8]>) {
        let (mut sources, mut next) = (Vec::new(), (0, 0));
        let common = |from: (usize, usize), end: usize| (from.0..end).zip(from.1..).map(|(a, b)| (Some(a), Some(b)));
        for gap in self.gaps {
            sources.extend(common(next, gap.old.start));
            let kept = gap.old.clone().zip(self.places(gap)).filter(|(line, _)| !is_taken(self.removed[*line]));
            let taken = gap.new.clone().filter(|line| is_taken(self.added[*line]));
            let mut lines = Vec::from_iter(kept.map(|(line, place)| (place, (Some(line), None))));
            lines.extend(taken.map(|line| (line, (None, Some(line)))));
            lines.sort_by_key(|(place, _)| *place);
            sources.extend(lines.into_iter().map(|(_, source)| source));
            next = (gap.old.end, gap.new.end);
        }
        sources.extend(common(next, self.old.len()));
        let text = |(old, new): &Source| old.map(|line| self.old[line]).or(new.map(|line| self.new[line]));
        let lines = sources.iter().filter_map(text).collect();
        (sources, lines)
    }

    /// For each removed line of a gap, the added line before which it stood: what its owners have made of it, else the
    /// first that they have put there.
    fn places(&self, gap: &Gap) -> Vec<usize> {
        let Marks { added, removed } = self.marks;
        let mut heirs = HashMap::new();
        for line in gap.new.clone().rev() {
            heirs.extend(self.edited_lines(line).map(|source| (source, line)));
        }
        let last_removed = BTreeMap::from_iter(gap.old.clone().map(|line| (&removed[line], line)));
        let (mut places, mut at, mut last) = (Vec::new(), gap.new.start, None);
        for line in gap.old.clone() {
            let owners = &removed[line];
            if last != Some(owners) {
                let replaces_earlier =
                    |new: usize| Some(&added[new]) == last && self.edited_lines(new).all(|source| source < line);
                at = (at..gap.new.end).find(|new| !replaces_earlier(*new)).unwrap_or(gap.new.end);
                let replaces_later = |new: usize| last_removed.get(&added[new]).is_some_and(|later| *later > line);
                let reached = (at..gap.new.end).find(|new| added[*new] == *owners || replaces_later(*new));
                let is_owned = owners.as_ref().is_some_and(|owners| !owners.is_empty());
                at = reached.filter(|new| is_owned && added[*new] == *owners).unwrap_or(at);
            }
            // A likeness by chance must not put a function into the middle of another.
            let is_sibling = |new: usize| {
                !is_taken(self.added[new]) || is_blank(self.new[new]) || indent(self.new[new]) >= indent(self.old[line])
            };
            at = heirs.get(&line).copied().filter(|heir| *heir >= at && (at..*heir).all(is_sibling)).unwrap_or(at);
            last = Some(owners);
            places.push(at);
        }
        places
    }

    /// The lines of the base that the owners of this one have turned into it.
    fn edited_lines(&self, new: usize) -> impl Iterator<Item = usize> {
        let is_edit =
            move |old: &usize| self.marks.removed[*old] == self.marks.added[new] && self.old[*old] != self.new[new];
        self.sources(new).iter().copied().filter(is_edit)
    }
}
