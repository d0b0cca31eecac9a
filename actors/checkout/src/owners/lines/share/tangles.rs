//! Finding the lines that cannot go without others.

use super::{Division, Fate, Source, Tangle};
use crate::owners::lines::marks::runs;
use crate::owners::lines::shape::{indent, is_blank, parents};
use crate::owners::lines::state::is_trivial;

impl Division<'_> {
    /// Fails for a line that is disputed, or that would stand in another block than the one that it was written in.
    pub(super) fn check(&self, sources: &[Source], lines: &[&[u8]]) -> Result<(), Tangle> {
        let mut tangled =
            Vec::from_iter(self.added.iter().chain([&None]).map(|fate| (*fate == Some(Fate::Disputed)).then_some(())));
        let in_file = |old: usize| self.gap_of_old(old).map_or(0, |gap| gap.new.start);
        (0..self.old.len())
            .filter(|line| self.removed[*line] == Some(Fate::Disputed))
            .for_each(|line| tangled[in_file(line)] = Some(()));

        let [in_old, in_new, in_share] = [self.old, self.new, lines].map(parents);
        for (position, source) in sources.iter().enumerate().filter(|(position, _)| !is_trivial(lines[*position])) {
            let (is_in_place, line) = match (*source, in_share[position].map(|parent| sources[parent])) {
                ((None, Some(new)), Some((Some(parent), None))) => {
                    (in_new[new].is_some_and(|heir| self.replaces(heir, parent)), new)
                }
                ((None, Some(new)), parent) => (in_new[new] == parent.and_then(|parent| parent.1), new),
                ((Some(old), None), Some((None, Some(parent)))) => {
                    (in_old[old].is_some_and(|old| self.replaces(parent, old)), in_file(old))
                }
                ((Some(old), None), parent) => (in_old[old] == parent.and_then(|parent| parent.0), in_file(old)),
                _ => continue,
            };
            if !is_in_place {
                tangled[line] = Some(());
            }
        }
        let lines = Vec::from_iter(runs(&tangled).map(|(lines, _)| lines.start + 1..lines.end + 1));
        if lines.is_empty() { Ok(()) } else { Err(Tangle::Lines(lines)) }
    }

    /// Whether a line of the file opens the block that a line of the base did, as a changed signature does.
    fn replaces(&self, new: usize, old: usize) -> bool {
        let Some(gap) = self.gap_of_old(old).filter(|gap| gap.old.contains(&old) && gap.new.contains(&new)) else {
            return false;
        };
        let opens = |text: &[&[u8]], line: usize| {
            text[line + 1..].iter().find(|next| !is_blank(next)).is_some_and(|next| indent(next) > indent(text[line]))
        };
        let is_elsewhere = || {
            gap.new.clone().any(|other| {
                other != new
                    && self.sources(other).contains(&old)
                    && indent(self.new[other]) > indent(self.old[old])
                    && opens(self.new, other)
            })
        };
        self.sources(new).contains(&old)
            || (opens(self.old, old) && indent(self.old[old]) == indent(self.new[new]) && !is_elsewhere())
    }
}
