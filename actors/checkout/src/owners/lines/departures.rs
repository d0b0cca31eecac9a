//! What has become of the lines that a change took out of their claims: edited, committed, taken away or lost.

use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

use base::text::Version;

use super::absent;
use super::maker::{Maker, Means};
use super::marks::{Mark, Marks};
use super::passage::{Comparison, Passage};
use super::shape::split_separator;
use super::state::{State, is_trivial};
use crate::journal::{Absence, AbsentLines, Owners, Side};
use crate::node::Node;

/// Whose a line was and why it has left, if it has.
type Departure = Option<(Rc<Owners>, Absence)>;

pub struct Departures<'a> {
    comparison: &'a Comparison<'a>,
    /// For each line of `before`.
    added: Vec<Departure>,
    /// For each line of `old_base`: the file has it again, the base has not, or its removal has other owners.
    removed: Vec<Departure>,
    pub victims: Owners,
    pub committed: Owners,
    pub is_any_taken: bool,
}

impl<'a> Departures<'a> {
    pub fn of(comparison: &'a Comparison<'a>, maker: &Maker, new_marks: &Marks) -> Self {
        let last_edit = LastEdit::of(comparison);
        let is_put_back = last_edit.is_put_back(&comparison.after);
        let mut departures = Self {
            comparison,
            added: of_added(comparison, maker, new_marks, is_put_back),
            removed: of_removed(comparison, new_marks),
            victims: Owners::new(),
            committed: Owners::new(),
            is_any_taken: false,
        };
        let Passage { after, new_base, .. } = comparison.passage;
        let is_reversion = after.node.is_none()
            || after.node == new_base.node
            || is_put_back
            || last_edit.is_taken(&comparison.before, &departures.added);
        departures.judge(maker, is_reversion);
        departures
    }

    /// Where lines cannot be told apart, an edit is taken to keep those that were there.
    pub fn keeps_all_of_opaque(Passage { before, after, .. }: &Passage, maker: &Maker) -> bool {
        let is_replaced = maker.means == Means::Undo || (maker.means == Means::Command && before.content.is_some());
        let has_content = after.node.is_some() && !after.is_empty();
        before.node.is_some() && has_content && (before.is_opaque() || after.is_opaque()) && !is_replaced
    }

    /// Finds the losses among what was taken.
    fn judge(&mut self, maker: &Maker, is_reversion: bool) {
        let Comparison { passage, before, old_base, .. } = self.comparison;
        // Formatters remove blank lines all the time, and a commit seems to.
        let counts_trivial = is_reversion && !passage.moves_base();
        // Appending to a list or a file changes how the line before ends, which is nothing to tell its maker of.
        let ends_otherwise = respelt_ends(&self.added, before, &self.comparison.old_marks.removed, old_base);
        for (departure, line) in self.added.iter().zip(before).chain(self.removed.iter().zip(old_base)) {
            match departure {
                Some((owners, Absence::Taken)) if counts_trivial || !is_trivial(line) => {
                    self.is_any_taken = true;
                    self.victims.extend(owners.iter().filter(|party| maker.harms(party, is_reversion)).cloned());
                }
                Some((_, Absence::Committed)) if ends_otherwise.contains(split_separator(line)[0]) => {}
                Some((owners, Absence::Committed)) if !passage.changes_file() || !is_trivial(line) => {
                    self.committed.extend(owners.iter().cloned());
                }
                _ => {}
            }
        }
        // No undo takes back a move of HEAD, so a loss is the only way back to the maker's own lines too.
        let keeps_all = passage.moves_base() && self.is_any_taken;
        for (owners, reason) in self.added.iter_mut().chain(&mut self.removed).flatten() {
            *reason = match *reason {
                Absence::Taken if keeps_all || !owners.is_disjoint(&self.victims) => Absence::Lost,
                Absence::Taken if matches!(maker.means, Means::Edit | Means::Undo) => Absence::Replaced,
                reason => reason,
            };
            if *reason == Absence::Lost && maker.means == Means::Undo {
                *reason = Absence::Replaced;
            }
        }
    }

    pub fn remember(&self, absent: &mut Vec<AbsentLines>) {
        absent::remember(absent, Side::Added, &self.comparison.before, &self.added);
        absent::remember(absent, Side::Removed, &self.comparison.old_base, &self.removed);
    }

    /// The file as it was, had the lost lines never been written. `None` if none are lost.
    pub fn without_lost(&self) -> Option<State> {
        let is_lost = |departure: &Departure| matches!(departure, Some((_, Absence::Lost)));
        self.added.iter().chain(&self.removed).find(|departure| is_lost(departure))?;
        let Comparison { passage, before, old_base, old_difference, .. } = self.comparison;
        let Some(node) = passage.before.node.filter(|_| !passage.before.is_opaque() && !passage.old_base.is_opaque())
        else {
            return Some(passage.after.clone());
        };
        let (mut kept, mut next) = (Vec::<&[u8]>::new(), 0);
        for gap in old_difference.gaps() {
            kept.extend(&before[next..gap.new.start]);
            // The line that a lost one had replaced is back, whoever first removed it.
            let is_all_lost = !gap.new.is_empty() && self.added[gap.new.clone()].iter().all(is_lost);
            let is_back =
                |line: &usize| is_lost(&self.removed[*line]) || (is_all_lost && self.removed[*line].is_some());
            kept.extend(gap.old.filter(is_back).map(|line| old_base[line]));
            kept.extend(gap.new.clone().filter(|line| !is_lost(&self.added[*line])).map(|line| before[line]));
            next = gap.new.end;
        }
        let content = [kept.concat(), before[next..].concat()].concat();
        Some(State::new(Node { version: Version::of(&content), ..node }, Some(Arc::new(content))))
    }
}

/// The text of the departed lines that differ from a removed one only by how they end.
fn respelt_ends<'a>(
    added: &[Departure],
    before: &[&'a [u8]],
    removed: &[Mark],
    base: &[&'a [u8]],
) -> HashSet<&'a [u8]> {
    let text = |line: &&'a [u8]| split_separator(line)[0];
    let departed = HashSet::<_>::from_iter(
        before.iter().zip(added).filter(|(_, departure)| departure.is_some()).map(|(line, _)| text(line)),
    );
    let removed = base.iter().zip(removed).filter(|(_, mark)| mark.is_some() && !departed.is_empty());
    removed.map(|(line, _)| text(line)).filter(|line| departed.contains(line)).collect()
}

/// `is_put_back` says that an older state has returned, in which a line that is only similar is not the same.
fn of_added(comparison: &Comparison, maker: &Maker, new_marks: &Marks, is_put_back: bool) -> Vec<Departure> {
    let Comparison { passage, before, new_base, bases, change, changed, kinship, old_marks, .. } = comparison;
    let brought: HashSet<_> = bases.gaps().into_iter().flat_map(|gap| &new_base[gap.new]).collect();
    let mut is_rewritten = vec![false; before.len()];
    for gap in changed {
        // A person has rewritten these lines, and the new ones have stayed with the hunk.
        let stays = |line: usize| {
            let (was, is) = (old_marks.added.get(gap.old.start), &new_marks.added[line]);
            maker.means == Means::Save && is.is_some() && was == Some(is)
        };
        let keeps_all = Departures::keeps_all_of_opaque(passage, maker) && passage.after.node != passage.new_base.node;
        is_rewritten[gap.old.clone()].fill(keeps_all || gap.new.clone().any(stays));
    }
    let reason = |line: usize| match change.new_of[line] {
        Some(new) if comparison.is_added(new) => None,
        Some(new) if !passage.changes_file() || comparison.is_newly_committed(new) => Some(Absence::Committed),
        Some(_) => Some(Absence::Taken),
        None if brought.contains(&before[line])
            || kinship.lives_on(line, |heir| comparison.is_newly_committed(heir)) =>
        {
            Some(Absence::Committed)
        }
        None if is_put_back => Some(Absence::Taken),
        None if is_rewritten[line] || kinship.lives_on(line, |heir| comparison.is_added(heir)) => {
            Some(Absence::Replaced)
        }
        None => Some(Absence::Taken),
    };
    old_marks.added.iter().enumerate().map(|(line, mark)| Some((mark.clone()?, reason(line)?))).collect()
}

fn of_removed(
    Comparison { passage, bases, new_difference, old_marks, .. }: &Comparison,
    new_marks: &Marks,
) -> Vec<Departure> {
    let reason = |line: usize| match bases.new_of[line] {
        None => Some(Absence::Committed),
        Some(in_base)
            if new_marks.removed[in_base].as_ref().is_some_and(|new| Some(new) != old_marks.removed[line].as_ref()) =>
        {
            Some(Absence::Replaced)
        }
        Some(in_base) => new_difference.new_of[in_base].filter(|_| passage.changes_file()).map(|_| Absence::Taken),
    };
    old_marks.removed.iter().enumerate().map(|(line, mark)| Some((mark.clone()?, reason(line)?))).collect()
}

/// The lines that an agent's last edit wrote and replaced. An editor that saves an old buffer takes back all of it.
#[derive(Default)]
struct LastEdit<'a> {
    written: HashSet<&'a [u8]>,
    replaced: HashSet<&'a [u8]>,
}

impl<'a> LastEdit<'a> {
    fn of(comparison: &Comparison<'a>) -> Self {
        let Some(earlier) = comparison.passage.before_last_edit else { return Self::default() };
        let telling =
            |lines: &[&'a [u8]]| lines.iter().copied().filter(|line| !is_trivial(line)).collect::<HashSet<_>>();
        let (earlier, before) = (telling(&earlier.lines()), telling(&comparison.before));
        Self { written: &before - &earlier, replaced: &earlier - &before }
    }

    fn is_put_back(&self, after: &[&[u8]]) -> bool {
        !self.replaced.is_empty() && {
            let after: HashSet<_> = after.iter().copied().collect();
            self.replaced.is_subset(&after) && self.written.is_disjoint(&after)
        }
    }

    fn is_taken(&self, before: &[&[u8]], departures: &[Departure]) -> bool {
        let mut written = before.iter().zip(departures).filter(|(line, _)| self.written.contains(**line));
        !self.written.is_empty() && written.all(|(_, departure)| matches!(departure, Some((_, Absence::Taken))))
    }
}
