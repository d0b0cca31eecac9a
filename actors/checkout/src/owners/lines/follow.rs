//! The owners of a file's lines after a change.

use std::collections::HashSet;
use std::rc::Rc;

use base::text::diff;

use super::absent::take_returned;
use super::alignment::{Alignment, Gap};
use super::departures::Departures;
use super::maker::{Maker, Means, has_agent};
use super::marks::{Mark, Marks, spread};
use super::passage::{Comparison, Passage};
use super::state::{State, is_trivial};
use super::succession::superseded;
use crate::journal::{Absence, AbsentLines, Owners, Ownership, Party, Side};

pub struct Followed {
    pub ownership: Ownership,
    /// Those whose lines were lost.
    pub victims: Owners,
    /// If lines were lost, the file as it was without them.
    pub without_lost: Option<State>,
    /// Those whose lines HEAD now has.
    pub committed: Owners,
    /// Whether uncommitted lines are gone, and not merely edited, whoever's they were.
    pub takes_lines: bool,
}

pub fn follow_whole(passage: &Passage, maker: &Maker) -> Followed {
    let comparison = Comparison::of(passage, maker);
    let has_agents_lines = passage.ownership.claims.iter().any(|claim| has_agent(&claim.owners));
    let own = Rc::new(maker.owners.clone());
    // Were it given to `outside`, one agent's run of a formatter would stop every colleague's commit, and its own.
    let is_nobodys = maker.is_doubtful_command() && (has_agents_lines || passage.may_be_formatting(maker));
    let of_layout = if is_nobodys { Rc::default() } else { own.clone() };
    let mut heirs = Heirs {
        marks: Marks::none(comparison.after.len(), comparison.new_base.len()),
        absent: passage.ownership.absent.clone(),
        comparison: &comparison,
        maker,
        own,
        of_layout,
        old_gaps: if maker.is_sweeping { comparison.old_difference.gaps() } else { Vec::new() },
    };
    heirs.mark_older_lines();
    let is_older = Vec::from_iter(heirs.marks.added.iter().map(Option::is_some));
    heirs.mark_new_lines();
    heirs.mark_removed_lines(&is_older);
    let Heirs { marks, mut absent, .. } = heirs;
    let departures = Departures::of(&comparison, maker, &marks);
    departures.remember(&mut absent);
    Followed {
        ownership: Ownership { claims: marks.claims(), absent, moved: None },
        without_lost: departures.without_lost(),
        victims: departures.victims,
        committed: departures.committed,
        takes_lines: departures.is_any_taken,
    }
}

/// Who had added the lines of `before` that `after` lacks.
pub fn owners_of_changed(ownership: &Ownership, before: &State, after: &State) -> Owners {
    let [old, new] =
        [before, after].map(|state| state.content.as_deref().map_or_default(|content| diff::lines(content)));
    let kept = Alignment::of(&old, &new).new_of;
    let is_changed = |line: usize| before.is_opaque() || kept.get(line).is_none_or(Option::is_none);
    let touched = ownership.claims.iter().filter(|claim| claim.added.iter().cloned().flatten().any(is_changed));
    touched.flat_map(|claim| claim.owners.clone()).collect()
}

/// The new marks, while they are worked out.
struct Heirs<'a> {
    comparison: &'a Comparison<'a>,
    maker: &'a Maker,
    marks: Marks,
    absent: Vec<AbsentLines>,
    /// The owners of what the maker has written, and of committed lines that it has only reformatted.
    own: Rc<Owners>,
    of_layout: Rc<Owners>,
    /// For a sweeping change, where the file differed from its base.
    old_gaps: Vec<Gap>,
}

impl Heirs<'_> {
    /// Those that were moved here, have stayed or have come back.
    fn mark_older_lines(&mut self) {
        let Comparison { passage, after, change, old_marks, .. } = self.comparison;
        let moved = passage.moved_in.map(|moved| Marks::of(&moved.claims, after.len(), 0).added);
        let kept = |line: usize| old_marks.added[change.old_of[line]?].clone();
        for line in 0..after.len() {
            self.offer(line, moved.as_ref().and_then(|moved| moved[line].clone()).or_else(|| kept(line)));
        }
        if passage.after.is_empty() && !self.comparison.new_base.is_empty() {
            // The file is owned through the lines that it lacks.
            self.offer(0, Some(Rc::default()));
        }
        self.mark_returned_lines();
    }

    /// The surer rules come first, and no line is marked twice.
    fn mark_new_lines(&mut self) {
        let Comparison { passage, after, change, changed, .. } = self.comparison;
        for gap in changed {
            let around = self.owners_around(gap);
            for line in gap.new.clone() {
                let written = || (!is_trivial(after[line])).then(|| self.own.clone());
                let inherited = if self.maker.is_sweeping { self.swept(gap, line) } else { self.inherited(line) };
                let owners = inherited.or_else(|| around.clone()).or_else(|| self.reformatted(line)).or_else(written);
                self.offer(line, owners);
            }
            spread(&mut self.marks.added, gap.new.clone(), |line| self.comparison.is_added(line));
        }
        // An unchanged line can differ from the base anew: where the base has lost it, or an equal line took its place.
        for gap in self.comparison.new_difference.gaps() {
            let is_unchanged = |line: usize| change.old_of[line].is_some();
            spread(&mut self.marks.added, gap.new.clone(), |line| is_unchanged(line) && is_trivial(after[line]));
            for line in gap.new {
                let is_uncovered = is_unchanged(line) && passage.moves_base() && !self.maker.is_by_git;
                self.offer(line, Some(if is_uncovered { outside() } else { self.of_layout.clone() }));
            }
        }
    }

    fn offer(&mut self, line: usize, owners: Mark) {
        if self.marks.added[line].is_none() && self.comparison.is_added(line) {
            self.marks.added[line] = owners;
        }
    }

    fn mark_returned_lines(&mut self) {
        let Comparison { after, change, .. } = self.comparison;
        let arrivals =
            (0..after.len()).filter(|line| self.comparison.is_added(*line) && self.marks.added[*line].is_none());
        let accepts =
            |line: usize, lines: &AbsentLines| brings_back(self.maker, lines.reason, change.old_of[line].is_some());
        for (lines, owners) in take_returned(&mut self.absent, Side::Added, after, arrivals, accepts) {
            // Whoever types the lines again has written them.
            lines.filter(|_| self.maker.means != Means::Edit).for_each(|line| self.offer(line, Some(owners.clone())));
        }
    }

    /// For a line that is a new form of uncommitted ones.
    fn inherited(&self, line: usize) -> Mark {
        let Comparison { passage, kinship, old_marks, .. } = self.comparison;
        let (mut owners, is_exact): (Owners, _) = match kinship.descent(line) {
            _ if Departures::keeps_all_of_opaque(passage, self.maker) && !passage.before.is_empty() => {
                let earlier = passage.ownership.parties().into_iter().chain(&*self.own);
                return Some(Rc::new(earlier.cloned().collect()));
            }
            Some(descent) => {
                let sources = descent.sources.iter().filter_map(|source| old_marks.added[*source].as_deref());
                (sources.flatten().cloned().collect(), descent.is_exact)
            }
            None => return None,
        };
        if owners.is_empty() {
            return None;
        }
        let goes_with_hunk = !self.maker.is_sure() && has_agent(&owners);
        if !is_exact && !goes_with_hunk {
            owners.extend(self.own.iter().cloned());
        }
        Some(Rc::new(owners))
    }

    /// For a line that a sweeping change has made of uncommitted ones, however little of them is left.
    fn swept(&self, gap: &Gap, line: usize) -> Mark {
        let Comparison { kinship, old_marks, .. } = self.comparison;
        let sources = match kinship.descent(line) {
            _ if gap.old.len() == gap.new.len() => vec![gap.old.start + line - gap.new.start],
            Some(descent) => descent.sources.to_vec(),
            None => gap.old.clone().collect(),
        };
        let marks = sources.iter().filter_map(|source| old_marks.added[*source].as_deref());
        let mut owners = Some(Owners::from_iter(marks.flatten().cloned())).filter(|owners| !owners.is_empty())?;
        if !sources.iter().all(|source| self.stays_its_owners(*source)) {
            owners.extend(self.own.iter().cloned());
        }
        Some(Rc::new(owners))
    }

    /// Whether a sweeping change leaves this old line to its owners. Where they have replaced lines of the base with it,
    /// the maker's commit would keep those unchanged, so it needs theirs.
    fn stays_its_owners(&self, line: usize) -> bool {
        let Marks { added, removed } = &self.comparison.old_marks;
        let gap = self.old_gaps.get(self.old_gaps.partition_point(|gap| gap.new.end <= line));
        gap.zip(added[line].as_ref()).is_some_and(|(gap, owners)| {
            removed[gap.old.clone()].iter().flatten().all(|removers| removers.is_disjoint(owners))
        })
    }

    /// The agents inside whose hunk `outside` has made this edit. An agent that replaces a part of another's hunk shares
    /// the new lines, since the rest would have a hole without them.
    fn owners_around(&self, gap: &Gap) -> Mark {
        let marks = &self.comparison.old_marks.added;
        let lines = match (gap.old.is_empty(), self.maker.means) {
            _ if self.comparison.passage.before.is_empty() => return None,
            (false, Means::Edit) => {
                let hunk = marks[gap.old.start]
                    .as_ref()
                    .filter(|owners| has_agent(owners) && owners.is_disjoint(&self.own))?;
                let is_in_hunk = |line: &usize| marks.get(*line).is_some_and(|mark| mark.as_ref() == Some(hunk));
                let beside = [gap.old.start.wrapping_sub(1), gap.old.end].into_iter().filter(is_in_hunk);
                let is_gone = |line: usize| {
                    !is_trivial(self.comparison.before[line]) && !self.comparison.kinship.lives_on(line, |_| true)
                };
                let is_any_gone = gap.old.clone().any(is_gone);
                let is_part =
                    beside.clone().any(|line| !is_trivial(self.comparison.before[line])) || beside.count() == 2;
                return (is_part && is_any_gone && gap.old.clone().all(|line| is_in_hunk(&line)))
                    .then(|| Rc::new(&**hunk | &*self.own));
            }
            _ if self.maker.is_sure() => return None,
            (true, _) => marks.get(gap.old.start.checked_sub(1)?..=gap.old.start)?,
            (false, Means::Save) => &marks[gap.old.clone()],
            (false, _) => return None,
        };
        lines[0].clone().filter(|owners| has_agent(owners) && lines.iter().all(|mark| *mark == lines[0]))
    }

    fn reformatted(&self, line: usize) -> Mark {
        self.comparison.kinship.descent(line).filter(|descent| descent.is_exact).map(|_| self.of_layout.clone())
    }

    fn mark_removed_lines(&mut self, is_older: &[bool]) {
        let Comparison { passage, new_base, bases, old_marks, old_difference, change, kinship, .. } = self.comparison;
        let gaps = self.comparison.new_difference.gaps();
        let removed = || gaps.iter().flat_map(|gap| gap.old.clone());
        let marks = &mut self.marks.removed;
        removed().for_each(|line| marks[line] = bases.old_of[line].and_then(|old| old_marks.removed[old].clone()));
        for line in superseded(self.comparison, self.maker)
            .into_iter()
            .filter(|line| marks[*line].is_some())
            .collect::<Vec<_>>()
        {
            marks[line] = Some(self.own.clone());
        }

        let is_brought = |line: usize| bases.old_of[line].is_none();
        // Someone else may have replaced the same lines with other ones. So a removal goes back to those whose lines are
        // in its place, and to others only if nothing new is there.
        let mut may_have_ragged_ends = passage.moves_base();
        for is_strict in [true, false] {
            let accepts = |line: usize, lines: &AbsentLines| {
                let place = gaps[gaps.partition_point(|gap| gap.old.end <= line)].new.clone();
                let fits = match is_strict {
                    true => self.marks.added[place].iter().flatten().any(|owners| !owners.is_disjoint(&lines.owners)),
                    false => place.into_iter().all(|line| is_older[line] || is_trivial(self.comparison.after[line])),
                };
                fits && brings_back(self.maker, lines.reason, is_brought(line))
            };
            // An undo also gives back a removal that had passed to whoever replaced the lines which it brings back.
            let is_undone = |gap: &&Gap| gap.new.clone().any(|line| change.old_of[line].is_none());
            let undone = gaps.iter().filter(|_| is_strict && self.maker.means == Means::Undo).filter(is_undone);
            let open = HashSet::<_>::from_iter(undone.flat_map(|gap| gap.old.clone()));
            let arrivals = removed().filter(|line| marks[*line].is_none() || open.contains(line));
            for (lines, owners) in take_returned(&mut self.absent, Side::Removed, new_base, arrivals, accepts) {
                may_have_ragged_ends = true;
                let is_removed = |line: &usize| self.comparison.new_difference.new_of[*line].is_none();
                for line in lines.filter(is_removed).filter(|_| self.maker.means != Means::Edit) {
                    marks[line] = marks[line].take().filter(|_| !open.contains(&line)).or_else(|| Some(owners.clone()));
                }
            }
        }

        for gap in &gaps {
            spread(marks, gap.old.clone(), |line| {
                is_trivial(new_base[line]) && may_have_ragged_ends && self.maker.means != Means::Edit
            });
            let replacer = self.marks.added[gap.new.clone()].iter().flatten().next();
            for line in gap.old.clone() {
                let in_file = bases.old_of[line].and_then(|old| old_difference.new_of[old]);
                let owners = match in_file {
                    // The change has not removed it: the base has gained it, or an equal line took its place.
                    _ if is_brought(line) || in_file.is_some_and(|old| change.new_of[old].is_some()) => {
                        let remover = || if passage.changes_file() { self.own.clone() } else { outside() };
                        replacer.cloned().unwrap_or_else(remover)
                    }
                    Some(old) if is_trivial(new_base[line]) || kinship.is_reformatted(old) => self.of_layout.clone(),
                    _ => self.own.clone(),
                };
                marks[line].get_or_insert(owners);
            }
        }
    }
}

/// Whether a change by this maker can bring back lines that left for this reason. `by_base` says that they differ from
/// the base because that has changed, as after `git reset --soft`.
fn brings_back(maker: &Maker, reason: Absence, by_base: bool) -> bool {
    match reason {
        Absence::Committed => by_base,
        Absence::Replaced | Absence::Over => maker.means == Means::Undo,
        Absence::Taken | Absence::Lost => true,
    }
}

fn outside() -> Rc<Owners> {
    Rc::new([Party::Outside].into())
}
