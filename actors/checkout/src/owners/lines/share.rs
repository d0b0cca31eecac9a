//! Dividing a file's uncommitted lines into those that a commit takes and those that stay.

use std::collections::HashMap;
use std::ops::Range;

use super::alignment::{Alignment, Gap};
use super::kinship::Kinship;
use super::marks::{Mark, Marks, runs};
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

/// The base with some of a file's changes.
pub struct Share {
    pub content: Vec<u8>,
    /// For each of its lines, which line of the base and of the file that is.
    pub(super) sources: Vec<(Option<usize>, Option<usize>)>,
}

/// Why the lines that are taken cannot go without those that are left.
#[derive(Clone, Debug, PartialEq)]
pub enum Tangle {
    /// At these lines of the file, counted from 1.
    Lines(Vec<Range<usize>>),
    /// The file is new, and mostly of the others.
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
    division.check(base.node.is_none())?;
    Ok(division.share())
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

impl Division<'_> {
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
                // A lone bracket or a blank line has no words, and goes with the line before it.
                let first_worded = lines.clone().find(|line| !is_trivial(text[*line]));
                let mut before = first_worded.map(|line| fates[line]).or(other_side).flatten();
                for line in lines.clone() {
                    if is_trivial(text[line]) && is_layout(&marks[line]) {
                        fates[line] = before;
                    }
                    before = fates[line];
                }
            }
        }
    }

    fn sources(&self, line: usize) -> &[usize] {
        self.kinship.descent(line).map_or(&[], |descent| &descent.sources)
    }

    fn check(&self, is_new_file: bool) -> Result<(), Tangle> {
        let mut tangled = vec![None; self.new.len() + 1];
        for gap in self.gaps {
            if self.removed[gap.old.clone()].contains(&Some(Fate::Disputed)) {
                tangled[gap.new.start] = Some(());
            }
            // The lines that this one is indented under.
            let mut openers = Vec::<usize>::new();
            for line in gap.new.clone().filter(|line| !self.new[*line].trim_ascii().is_empty()) {
                while openers.pop_if(|opener| indent(self.new[*opener]) >= indent(self.new[line])).is_some() {}
                let is_in_left_block =
                    || is_taken(self.added[line]) && openers.iter().any(|o| self.is_new_and_left(*o, gap));
                if self.added[line] == Some(Fate::Disputed) || self.replaces_across(line, gap) || is_in_left_block() {
                    tangled[line] = Some(());
                }
                openers.push(line);
            }
        }
        let lines = Vec::from_iter(runs(&tangled).map(|(lines, _)| lines.start + 1..lines.end + 1));
        if !lines.is_empty() {
            return Err(Tangle::Lines(lines));
        }
        if is_new_file && !self.takes_from_creator() { Err(Tangle::NewFile) } else { Ok(()) }
    }

    /// Whether the line has taken the place of one whose removal has the other fate, and which nothing else replaces.
    fn replaces_across(&self, line: usize, gap: &Gap) -> bool {
        let is_alone = |source: usize| !self.marks.added[gap.new.clone()].contains(&self.marks.removed[source]);
        let is_across = |source: &usize| is_taken(self.removed[*source]) != is_taken(self.added[line]);
        let adds_nothing_else = || !self.marks.removed[gap.old.clone()].contains(&self.marks.added[line]);
        self.sources(line).iter().any(|source| gap.old.contains(source) && is_across(source) && is_alone(*source))
            && self.kinship.descent(line).is_some_and(|descent| descent.is_exact)
            && adds_nothing_else()
    }

    /// Whether the commit would have no form of this line at all.
    fn is_new_and_left(&self, line: usize, gap: &Gap) -> bool {
        !is_taken(self.added[line])
            && self.sources(line).is_empty()
            && !self.marks.removed[gap.old.clone()].contains(&self.marks.added[line])
    }

    /// The creator of a new file is taken to be whoever has most of its lines.
    fn takes_from_creator(&self) -> bool {
        let mut counts = HashMap::<_, usize>::new();
        for (lines, owners) in runs(&self.marks.added).filter(|(lines, _)| !is_taken(self.added[lines.start])) {
            *counts.entry(Vec::from_iter(owners.iter().map(|party| party.name()))).or_default() += lines.len();
        }
        let taken = self.added.iter().filter(|fate| is_taken(**fate)).count();
        counts.into_values().all(|left| left <= taken)
    }

    fn share(&self) -> Share {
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

        let (mut content, count) = (Vec::new(), sources.len());
        let ending: &[u8] = if self.new.first().is_some_and(|line| line.ends_with(b"\r\n")) { b"\r\n" } else { b"\n" };
        for (position, source) in sources.iter_mut().enumerate() {
            let line = source.0.map(|line| self.old[line]).or(source.1.map(|line| self.new[line])).unwrap_or_default();
            content.extend(line);
            // A last line with no ending is no longer the last.
            if !line.ends_with(b"\n") && position + 1 < count {
                content.extend(ending);
                *source = (None, None);
            }
        }
        Share { content, sources }
    }

    /// For each removed line of a gap, the added line before which it stood: the first that its owners put there.
    fn places(&self, gap: &Gap) -> Vec<usize> {
        let Marks { added, removed } = self.marks;
        let mut heirs = HashMap::new();
        gap.new.clone().rev().for_each(|line| heirs.extend(self.sources(line).iter().map(|source| (*source, line))));
        let (mut places, mut at, mut last) = (Vec::new(), gap.new.start, None);
        for line in gap.old.clone() {
            let (owners, mut rest) = (&removed[line], at..gap.new.end);
            let heir = heirs.get(&line).copied().filter(|heir| *heir >= at && added[*heir] == *owners);
            at = match heir {
                Some(heir) => heir,
                None if last == Some(owners) => at,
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

fn indent(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}
