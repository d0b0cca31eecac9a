//! Which lines two versions of a file have in common.

use std::ops::Range;

use base::text::diff::compare;
use similar::DiffTag;

use super::marks::Marks;

const MAX_SLIDE: usize = 100;

/// Lines of the old version, and what the new one has in their place.
#[derive(Clone)]
pub struct Gap {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

pub struct Alignment {
    /// For each old line, the new line that it is.
    pub new_of: Vec<Option<usize>>,
    pub old_of: Vec<Option<usize>>,
}

impl Alignment {
    /// With nothing in common.
    pub fn empty(old_lines: usize, new_lines: usize) -> Self {
        Self { new_of: vec![None; old_lines], old_of: vec![None; new_lines] }
    }

    pub fn of(old: &[&[u8]], new: &[&[u8]]) -> Self {
        let mut alignment = Self::empty(old.len(), new.len());
        alignment.fill(&Gap { old: 0..old.len(), new: 0..new.len() }, old, new);
        alignment
    }

    /// That of a base and a file, as their marks imply it. It is empty if the marks do not fit.
    pub fn implied_by(marks: &Marks, base: &[&[u8]], file: &[&[u8]]) -> Self {
        let in_base = (0..base.len()).filter(|line| marks.removed[*line].is_none());
        let in_file = (0..file.len()).filter(|line| marks.added[*line].is_none());
        let mut alignment = Self::empty(base.len(), file.len());
        if in_base.clone().map(|line| base[line]).eq(in_file.clone().map(|line| file[line])) {
            in_base.zip(in_file).for_each(|(old, new)| alignment.pair(old, new));
        }
        alignment
    }

    /// Where each line can be what became of the one in its place, a line that merely equals its neighbour is not that.
    pub fn or_in_place(self, old: &[&[u8]], new: &[&[u8]]) -> Self {
        let same = Vec::from_iter((0..old.len()).filter(|line| new.get(*line) == Some(&old[*line])));
        if old.len() != new.len() || same.len() < self.new_of.iter().flatten().count() {
            return self;
        }
        let mut in_place = Self::empty(old.len(), new.len());
        same.into_iter().for_each(|line| in_place.pair(line, line));
        in_place
    }

    pub fn pair(&mut self, old: usize, new: usize) {
        (self.new_of[old], self.old_of[new]) = (Some(new), Some(old));
    }

    /// Pairs what is equal within a gap.
    pub fn fill(&mut self, gap: &Gap, old: &[&[u8]], new: &[&[u8]]) {
        for op in compare(&old[gap.old.clone()], &new[gap.new.clone()]) {
            if op.tag() == DiffTag::Equal {
                op.old_range()
                    .zip(op.new_range())
                    .for_each(|(old, new)| self.pair(gap.old.start + old, gap.new.start + new));
            }
        }
    }

    /// Lines that are only added or only removed can often be placed in several ways, as a function can that starts or
    /// ends like its neighbour. Each goes where its `cost` is least.
    pub fn slide<Cost: Ord>(&mut self, old: &[&[u8]], new: &[&[u8]], cost: impl Fn(&Gap) -> Cost) {
        let (gaps, mut floor) = (self.gaps(), 0);
        for (position, gap) in gaps.iter().enumerate() {
            let (text, lines) = if gap.old.is_empty() { (new, &gap.new) } else { (old, &gap.old) };
            let ceiling = gaps.get(position + 1).map_or(old.len(), |next| next.old.start);
            let reach = |room: usize| if gap.old.is_empty() || gap.new.is_empty() { room.min(MAX_SLIDE) } else { 0 };
            let up = (1..=reach(gap.old.start - floor))
                .take_while(|by| text[lines.start - by] == text[lines.end - by])
                .count();
            let down = (0..reach(ceiling - gap.old.end))
                .take_while(|by| text[lines.start + by] == text[lines.end + by])
                .count();
            floor = gap.old.end;
            if up + down == 0 {
                continue;
            }
            let shifted = |lines: &Range<usize>, by: usize| lines.start - up + by..lines.end - up + by;
            let at = |by: usize| Gap { old: shifted(&gap.old, by), new: shifted(&gap.new, by) };
            let (first, last) = (at(0), at(up + down));
            let best = (0..=up + down).rev().map(at).min_by_key(&cost).unwrap_or_else(|| gap.clone());
            self.new_of[first.old.start..last.old.end].fill(None);
            self.old_of[first.new.start..last.new.end].fill(None);
            let above = (first.old.start..best.old.start).zip(first.new.start..);
            above.chain((best.old.end..last.old.end).zip(best.new.end..)).for_each(|(old, new)| self.pair(old, new));
            // The next one must not slide into what has just been paired anew.
            floor = floor.max(last.old.end);
        }
    }

    pub fn unpair(&mut self, old: usize) {
        if let Some(new) = self.new_of[old].take() {
            self.old_of[new] = None;
        }
    }

    /// In order.
    pub fn gaps(&self) -> Vec<Gap> {
        let pairs = self.new_of.iter().enumerate().filter_map(|(old, new)| Some((old, (*new)?)));
        let (mut gaps, mut next) = (Vec::new(), (0, 0));
        for (old, new) in pairs.chain([(self.new_of.len(), self.old_of.len())]) {
            if (old, new) != next {
                gaps.push(Gap { old: next.0..old, new: next.1..new });
            }
            next = (old + 1, new + 1);
        }
        gaps
    }
}
