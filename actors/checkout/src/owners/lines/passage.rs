//! One change of one file, and how its four versions line up.

use super::alignment::{Alignment, Gap};
use super::kinship::Kinship;
use super::marks::Marks;
use super::share::Share;
use super::state::State;
use crate::journal::Ownership;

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
}

impl<'a> Comparison<'a> {
    pub fn of(passage: &'a Passage<'a>) -> Self {
        let [old_base, new_base, before, after] =
            [passage.old_base, passage.new_base, passage.before, passage.after].map(State::lines);
        let old_marks = Marks::of(&passage.ownership.claims, before.len(), old_base.len());
        let change = Alignment::of(&before, &after);
        let changed = change.gaps();
        // Only the owners of older lines are ever inherited.
        let has_claims = !passage.ownership.claims.is_empty() && passage.after.node.is_some();
        let mut comparison = Self {
            kinship: if has_claims { Kinship::of(&changed, &before, &after) } else { Kinship::default() },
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
            None => comparison.align_with_new_base(),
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
        self.new_difference.gaps().iter().for_each(|gap| self.new_difference.fill(gap, &self.new_base, &self.after));
    }

    /// Only what the change has touched is compared anew. That is quick, and moves no claim elsewhere in the file.
    fn align_with_new_base(&mut self) {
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
        for gap in new_difference.gaps().iter().filter(|gap| starts_afresh || is_touched(gap)) {
            new_difference.fill(gap, new_base, after);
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
