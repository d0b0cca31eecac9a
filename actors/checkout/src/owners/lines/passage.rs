//! One change of one file, and how its four versions line up.

use std::rc::Rc;

use super::alignment::{Alignment, Gap};
use super::kinship::Kinship;
use super::maker::{Maker, Means};
use super::marks::{Mark, Marks};
use super::shape::raggedness;
use super::share::Share;
use super::state::{State, is_trivial};
use crate::journal::{Owners, Ownership, Party};

/// A file and its base, before and after a change. Either may stay as it was.
pub struct Passage<'a> {
    pub old_base: &'a State,
    pub new_base: &'a State,
    pub before: &'a State,
    pub after: &'a State,
    /// Of `before`, against `old_base`.
    pub ownership: &'a Ownership,
    /// What the file was before its last change, if that was an agent's edit.
    pub before_last_edit: Option<&'a State>,
    /// Of the file that has been moved here.
    pub moved_in: Option<&'a Ownership>,
    /// What `new_base` was made of, if it is `old_base` with some of the changes of `before`.
    pub committed: Option<&'a Share>,
}

/// A passage, line by line.
pub struct Comparison<'a> {
    pub passage: &'a Passage<'a>,
    pub old_base: Vec<&'a [u8]>,
    pub new_base: Vec<&'a [u8]>,
    pub before: Vec<&'a [u8]>,
    pub after: Vec<&'a [u8]>,
    pub old_marks: Marks,
    /// From `before` to `after`.
    pub change: Alignment,
    pub changed: Vec<Gap>,
    pub kinship: Kinship,
    /// From `old_base` to `new_base`.
    pub bases: Alignment,
    /// From `old_base` to `before`.
    pub old_difference: Alignment,
    /// From `new_base` to `after`.
    pub new_difference: Alignment,
}

impl<'a> Passage<'a> {
    /// A change under which the base stays as it is.
    pub fn in_place(base: &'a State, before: &'a State, after: &'a State, ownership: &'a Ownership) -> Self {
        Self {
            old_base: base,
            new_base: base,
            before,
            after,
            ownership,
            before_last_edit: None,
            moved_in: None,
            committed: None,
        }
    }

    pub fn moves_base(&self) -> bool {
        self.old_base.node != self.new_base.node
    }

    pub fn changes_file(&self) -> bool {
        self.before.node != self.after.node
    }

    /// Whether a command has likely rewritten a committed file in which no person is at work.
    pub fn may_be_formatting(&self, maker: &Maker) -> bool {
        let is_text = |state: &&State| state.node.is_some() && !state.is_opaque();
        maker.is_doubtful_command()
            && !maker.owners.contains(&Party::Outside)
            && self.after.node != self.new_base.node
            && [self.new_base, self.before, self.after].iter().all(is_text)
    }
}

impl<'a> Comparison<'a> {
    pub fn of(passage: &'a Passage<'a>, maker: &Maker) -> Self {
        let [old_base, new_base, before, after] =
            [passage.old_base, passage.new_base, passage.before, passage.after].map(State::lines);
        let old_marks = Marks::of(&passage.ownership.claims, before.len(), old_base.len());
        let mut change = Alignment::of(&before, &after);
        change.slide(&before, &after, |gap| {
            (raggedness_of(gap, &before, &after), cuts_through_claims(gap, &old_marks.added))
        });
        if maker.is_sweeping {
            change = change.or_in_place(&before, &after);
        }
        let changed = change.gaps();
        // It tells whose lines the new ones were, and which committed ones are only reformatted.
        let has_claims = !passage.ownership.claims.is_empty() && passage.after.node.is_some();
        let needs_kinship = has_claims || passage.may_be_formatting(maker);
        let mut comparison = Self {
            kinship: if needs_kinship { Kinship::of(&changed, &before, &after) } else { Kinship::default() },
            bases: Alignment::of(&old_base, &new_base),
            old_difference: Alignment::implied_by(&old_marks, &old_base, &before),
            new_difference: Alignment::empty(new_base.len(), after.len()),
            passage,
            old_base,
            new_base,
            before,
            after,
            old_marks,
            change,
            changed,
        };
        match passage.committed {
            Some(share) => comparison.align_by(share),
            None => comparison.align_with_new_base(maker),
        }
        comparison
    }

    /// Comparing would do no better than guess which of two equal lines was committed.
    fn align_by(&mut self, share: &Share) {
        self.bases = Alignment::empty(self.old_base.len(), self.new_base.len());
        for (line, (in_base, in_file)) in share.sources.iter().enumerate() {
            in_base.inspect(|old| self.bases.pair(*old, line));
            in_file.and_then(|old| self.change.new_of[old]).inspect(|new| self.new_difference.pair(line, *new));
        }
        // Only a line whose end was mended, or one that has changed since, can be paired further.
        let is_open = |gap: &&Gap| {
            gap.old.clone().any(|line| share.sources[line] == (None, None))
                || gap.new.clone().any(|line| self.change.old_of[line].is_none())
        };
        for gap in self.new_difference.gaps().iter().filter(is_open) {
            self.new_difference.fill(gap, &self.new_base, &self.after);
        }
        self.part_older_claims();
    }

    /// Only what the change has touched is compared anew. That is quick, and moves no claim elsewhere in the file.
    fn align_with_new_base(&mut self, maker: &Maker) {
        let Self { passage, new_base, after, change, old_difference, new_difference, .. } = self;
        let starts_afresh = passage.moves_base() || passage.after.node == passage.new_base.node;
        for (line, source) in change.old_of.iter().enumerate().filter(|_| !starts_afresh) {
            if let Some(in_base) = source.and_then(|source| old_difference.old_of[source]) {
                new_difference.pair(in_base, line);
            }
        }
        let is_touched = |gap: &Gap| {
            let first = self.changed.partition_point(|changed| changed.new.end < gap.new.start);
            self.changed.get(first).is_some_and(|changed| changed.new.start <= gap.new.end)
        };
        let touched = Vec::from_iter(new_difference.gaps().into_iter().filter(|gap| starts_afresh || is_touched(gap)));
        touched.iter().for_each(|gap| new_difference.fill(gap, new_base, after));
        if starts_afresh {
            self.slide_to_claims();
            self.part_older_claims();
        } else if maker.means != Means::Undo {
            touched.iter().for_each(|gap| self.part_chance_pairs(gap, maker));
        }
    }

    /// The lines that differ from the new base are, where there is a choice, those that differed from the old one.
    fn slide_to_claims(&mut self) {
        let Self { new_base, after, change, bases, old_marks, new_difference, .. } = self;
        new_difference.slide(new_base, after, |gap| {
            let added =
                gap.new.clone().filter(|line| change.old_of[*line].is_none_or(|old| old_marks.added[old].is_none()));
            let removed =
                gap.old.clone().filter(|line| bases.old_of[*line].is_none_or(|old| old_marks.removed[old].is_none()));
            (added.count() + removed.count(), raggedness_of(gap, new_base, after))
        });
    }

    /// A line that one party has removed is not the one that another has added, whatever else has been committed.
    fn part_older_claims(&mut self) {
        let Self { passage, change, bases, old_marks, new_difference, .. } = self;
        for line in (0..bases.old_of.len()).filter(|_| passage.after.node != passage.new_base.node) {
            let remover = bases.old_of[line].and_then(|old| old_marks.removed[old].as_ref());
            let adder = new_difference.new_of[line].and_then(|new| old_marks.added[change.old_of[new]?].as_ref());
            if remover.zip(adder).is_some_and(|(a, b)| !a.is_empty() && !b.is_empty() && a.is_disjoint(b)) {
                new_difference.unpair(line);
            }
        }
    }

    /// A function that is added where another party has removed one shares lines with it by chance, and so does one
    /// that is removed beside another party's. Were those paired, each party would own a part of the other's function.
    /// They stay paired where all of one side is, since the change then puts back what was there.
    fn part_chance_pairs(&mut self, gap: &Gap, maker: &Maker) {
        let Self { new_base, after, change, old_marks, new_difference, .. } = self;
        let was_added = |line: usize| change.old_of[line].and_then(|old| old_marks.added[old].as_ref());
        let is_apart = |owners: &Rc<Owners>| {
            !owners.is_empty() && (maker.means == Means::Edit || owners.is_disjoint(&maker.owners))
        };
        let mut is_whole = [[true; 2]; 2];
        for line in gap.old.clone().filter(|line| !is_trivial(new_base[*line])) {
            is_whole[0][usize::from(old_marks.removed[line].is_some())] &= new_difference.new_of[line].is_some();
        }
        for line in gap.new.clone().filter(|line| !is_trivial(after[*line])) {
            is_whole[1][usize::from(was_added(line).is_some())] &= new_difference.old_of[line].is_some();
        }
        let [[newly_removed, earlier_removed], [newly_added, earlier_added]] = is_whole;
        for line in gap.old.clone() {
            let Some(paired) = new_difference.new_of[line] else { continue };
            if (old_marks.removed[line].as_ref().is_some_and(is_apart) && !earlier_removed && !newly_added)
                || (was_added(paired).is_some_and(is_apart) && !earlier_added && !newly_removed)
            {
                new_difference.unpair(line);
            }
        }
    }

    /// Whether the new base lacks this line of `after`.
    pub fn is_added(&self, line: usize) -> bool {
        self.new_difference.old_of[line].is_none()
    }

    /// Whether this line of `after` is in the new base, and was not in the old.
    pub fn is_newly_committed(&self, line: usize) -> bool {
        self.new_difference.old_of[line].is_some_and(|in_base| self.bases.old_of[in_base].is_none())
    }
}

fn raggedness_of(gap: &Gap, old: &[&[u8]], new: &[&[u8]]) -> usize {
    if gap.old.is_empty() { raggedness(new, &gap.new) } else { raggedness(old, &gap.old) }
}

/// How often a change's ends lie inside the lines of one claim, or it takes the lines of several.
fn cuts_through_claims(gap: &Gap, marks: &[Mark]) -> usize {
    let is_inside = |at: &usize| *at > 0 && marks.get(*at).is_some_and(|mark| mark.is_some() && *mark == marks[at - 1]);
    [gap.old.start, gap.old.end].iter().filter(|at| is_inside(at)).count()
        + 2 * marks[gap.old.clone()].chunk_by(PartialEq::eq).count()
}
