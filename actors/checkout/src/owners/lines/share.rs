//! Dividing a file's uncommitted lines into those that a commit takes and those that stay.

use std::collections::HashMap;
use std::ops::Range;

use super::alignment::{Alignment, Gap};
use super::kinship::Kinship;
use super::marks::{Mark, Marks, runs};
use super::shape::{indent, is_blank, parents, split_separator};
use super::state::{State, is_trivial};
use crate::journal::{Owners, Ownership};

/// What a commit does with a line that has owners.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Taken,
    Left,
    /// It takes the lines of one of its owners, and not of another.
    Disputed,
}

/// Which line of the base and of the file a line is.
type Source = (Option<usize>, Option<usize>);

/// The base with some of a file's changes.
pub struct Share {
    pub content: Vec<u8>,
    /// For each of its lines.
    pub(super) sources: Vec<Source>,
}

/// Why the lines that are taken cannot go without those that are left.
#[derive(Clone, Debug, PartialEq)]
pub enum Tangle {
    /// At these lines of the file, counted from 1.
    Lines(Vec<Range<usize>>),
    /// The file is new, and one of the others has made it.
    NewFile,
    /// It is deleted, or has no lines of text.
    WholeFile,
}

/// For a file that has both kinds of lines.
pub fn share(
    base: &State,
    file: &State,
    ownership: &Ownership,
    fate: impl Fn(&Owners) -> Fate,
) -> Result<Share, Tangle> {
    let (old, new) = (base.lines(), file.lines());
    let marks = Marks::of(&ownership.claims, new.len(), old.len());
    let alignment = Alignment::implied_by(&marks, &old, &new);
    let fits = marks.added.iter().zip(&alignment.old_of).all(|(mark, paired)| mark.is_some() != paired.is_some());
    if base.is_opaque() || file.is_opaque() || file.node.is_none() || !fits {
        return Err(Tangle::WholeFile);
    }
    let gaps = alignment.gaps();
    let fates = |marks: &[Mark]| {
        marks.iter().map(|mark| mark.as_deref().filter(|owners| !owners.is_empty()).map(&fate)).collect()
    };
    let mut division = Division {
        kinship: Kinship::of(&gaps, &old, &new),
        removed: fates(&marks.removed),
        added: fates(&marks.added),
        old: &old,
        new: &new,
        marks: &marks,
        gaps: &gaps,
    };
    division.join_layout();
    let (sources, lines) = division.lines();
    division.check(&sources, &lines)?;
    Ok(division.share(sources, &lines))
}

struct Division<'a> {
    old: &'a [&'a [u8]],
    new: &'a [&'a [u8]],
    marks: &'a Marks,
    gaps: &'a [Gap],
    /// From the base to the file.
    kinship: Kinship,
    /// For each line of the base and of the file. A changed line with none stays.
    removed: Vec<Option<Fate>>,
    added: Vec<Option<Fate>>,
}

impl<'a> Division<'a> {
    /// A formatter's lines have no owner. They go with the owned lines that share their words, or half of a reformatted
    /// statement would be committed.
    fn join_layout(&mut self) {
        let is_layout = |mark: &Mark| mark.as_ref().is_some_and(|owners| owners.is_empty());
        let heirs = self.gaps.iter().flat_map(|gap| gap.new.clone());
        let links = Vec::from_iter(heirs.flat_map(|heir| self.sources(heir).iter().map(move |source| (*source, heir))));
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

    fn sources(&self, line: usize) -> &[usize] {
        self.kinship.descent(line).map_or(&[], |descent| &descent.sources)
    }

    /// The lines of the share, in order.
    fn lines(&self) -> (Vec<Source>, Vec<&'a [u8]>) {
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

    /// Fails for a line that is disputed, or that would stand in another block than the one that it was written in.
    fn check(&self, sources: &[Source], lines: &[&[u8]]) -> Result<(), Tangle> {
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

    fn gap_of_old(&self, line: usize) -> Option<&Gap> {
        self.gaps.get(self.gaps.partition_point(|gap| gap.old.end <= line))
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

    /// How the items of a list end, and its last one, if the gap appends to a list in which those differ.
    fn separators(&self, gap: &Gap) -> Option<[&'a [u8]; 2]> {
        let [text, last, _] = split_separator(self.old[gap.old.clone().last()?]);
        let mut added = self.new[gap.new.clone()].iter().map(|line| split_separator(line));
        let ends_the_list = added.next_back()?[1] == last;
        added
            .find(|[same, inner, _]| ends_the_list && *same == text && *inner != last)
            .map(|[_, inner, _]| [inner, last])
    }

    fn share(&self, mut sources: Vec<Source>, lines: &[&[u8]]) -> Share {
        let ending_of =
            |text: &[&[u8]]| if text.first().is_some_and(|line| line.ends_with(b"\r\n")) { "\r\n" } else { "\n" };
        // The others may have converted the line endings of the whole file.
        let keeps_endings = sources.iter().any(|source| source.0.is_some() && source.1.is_none())
            && sources.iter().all(|source| source.0.is_none() || source.1.is_none());
        let ending = ending_of(if keeps_endings { self.old } else { self.new });
        let converts = keeps_endings && ending != ending_of(self.new);
        let mut content = Vec::new();
        for (position, &line) in lines.iter().enumerate() {
            let [text, separator, rest] = split_separator(line);
            let separator = self.separator_at(&sources[position..], separator);
            let lacks_ending = !line.ends_with(b"\n") && position + 1 < lines.len();
            let is_converted = converts && sources[position].0.is_none() && line.ends_with(b"\n");
            let start = content.len();
            content.extend(
                [text, separator, if lacks_ending || is_converted { ending.as_bytes() } else { rest }].concat(),
            );
            if content[start..] != *line {
                sources[position] = (None, None);
            }
        }
        Share { content, sources }
    }

    /// For the first of these lines. One that is the last of its list in the share alone ends so, and the other way round.
    fn separator_at(&self, sources: &[Source], own: &'a [u8]) -> &'a [u8] {
        let is_followed = sources.get(1).is_some_and(|next| next.0.is_none());
        let (gap, was_last) = match sources[0] {
            (Some(old), None) => self.gap_of_old(old).map(|gap| (gap, old + 1 == gap.old.end)),
            (None, Some(new)) => self
                .gaps
                .get(self.gaps.partition_point(|gap| gap.new.end <= new))
                .map(|gap| (gap, new + 1 == gap.new.end)),
            _ => None,
        }
        .unzip();
        let is_last = sources.get(1).is_none_or(|next| next.0.is_some() && next.1.is_some());
        let has_moved = was_last.is_some_and(|was_last| if was_last { is_followed } else { is_last });
        match gap.filter(|_| has_moved).and_then(|gap| self.separators(gap)) {
            Some([inner, last]) if is_last && own == inner => last,
            Some([inner, last]) if !is_last && own == last => inner,
            _ => own,
        }
    }

    /// For each removed line of a gap, the added line before which it stood: the first that its owners put there.
    fn places(&self, gap: &Gap) -> Vec<usize> {
        let Marks { added, removed } = self.marks;
        let mut heirs = HashMap::new();
        gap.new.clone().rev().for_each(|line| heirs.extend(self.sources(line).iter().map(|source| (*source, line))));
        let (mut places, mut at, mut last) = (Vec::new(), gap.new.start, None);
        for line in gap.old.clone() {
            let (owners, mut rest) = (&removed[line], at..gap.new.end);
            // A likeness by chance must not put a function into the middle of another.
            let is_sibling = |new: usize| {
                !is_taken(self.added[new]) || is_blank(self.new[new]) || indent(self.new[new]) >= indent(self.old[line])
            };
            let is_edit = |heir: &usize| *heir >= at && added[*heir] == *owners && self.new[*heir] != self.old[line];
            let heir = heirs.get(&line).copied().filter(is_edit).filter(|heir| (at..*heir).all(is_sibling));
            at = match heir {
                Some(heir) => heir,
                None if last == Some(owners) || owners.as_ref().is_some_and(|owners| owners.is_empty()) => at,
                None => rest
                    .clone()
                    .find(|new| added[*new] == *owners)
                    .or_else(|| rest.find(|new| Some(&added[*new]) != last))
                    .unwrap_or(gap.new.end),
            };
            last = Some(owners);
            places.push(at);
        }
        places
    }
}

fn is_taken(fate: Option<Fate>) -> bool {
    fate == Some(Fate::Taken)
}
