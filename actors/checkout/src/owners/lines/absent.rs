//! Remembering lines that have left a claim, and knowing them when they come back.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::marks::runs;
use super::state::is_trivial;
use crate::journal::{Absence, AbsentLines, Owners, Side};

/// Of those that only an undo or a reset brings back.
const MOST_REPLACED: usize = 100;
const MOST_IN_ALL: usize = 2000;

/// `left` says for each line of `text` whether it has left, whose it was and why.
pub fn remember(absent: &mut Vec<AbsentLines>, side: Side, text: &[&[u8]], left: &[Option<(Rc<Owners>, Absence)>]) {
    for (lines, (owners, reason)) in runs(left) {
        // Comparisons disagree on which of two blank lines or brackets is the new one, so those at the ends are left out.
        let run = &text[lines];
        let is_telling = |line: &&[u8]| !is_trivial(line);
        let Some((first, last)) = run.iter().position(is_telling).zip(run.iter().rposition(is_telling)) else {
            continue;
        };
        let run = &run[first..=last];
        let (owners, reason) = (Owners::clone(owners), *reason);
        absent.push(AbsentLines { owners, side, reason, count: run.len(), first: xxh3_64(run[0]), all: hash(run) });
    }
    let is_replaced =
        |lines: &mut AbsentLines| matches!(lines.reason, Absence::Replaced | Absence::Committed | Absence::Over);
    let excess = absent.iter_mut().map(is_replaced).filter(|is| *is).count().saturating_sub(MOST_REPLACED);
    absent.extract_if(.., is_replaced).take(excess).for_each(drop);
    absent.drain(..absent.len().saturating_sub(MOST_IN_ALL));
}

/// Finds the lines of `absent` that `text` has again, and says where. They start at one of the `arrivals` which
/// `accepts` them. Those that left last come first, and so have the say where runs overlap.
pub fn take_returned(
    absent: &mut [AbsentLines],
    side: Side,
    text: &[&[u8]],
    arrivals: impl Iterator<Item = usize>,
    accepts: impl Fn(usize, &AbsentLines) -> bool,
) -> Vec<(Range<usize>, Rc<Owners>)> {
    let mut by_first = HashMap::<_, Vec<_>>::new();
    for (index, lines) in absent.iter().enumerate().rev().filter(|(_, lines)| lines.side == side) {
        by_first.entry(lines.first).or_default().push(index);
    }
    let (mut returned, mut covered, mut coverer) = (Vec::new(), 0, 0);
    for start in arrivals.take_while(|_| !absent.is_empty()) {
        let Some(candidates) = by_first.get_mut(&xxh3_64(text[start])) else { continue };
        candidates.retain(|&index| {
            let (lines, end) = (&absent[index], start + absent[index].count);
            // Lines that have left twice may have been cut into other runs each time.
            let has_a_say = end > covered || index > coverer;
            let is_here =
                has_a_say && accepts(start, lines) && text.get(start..end).is_some_and(|run| hash(run) == lines.all);
            if is_here {
                returned.push((index, start..end));
                (covered, coverer) = (covered, coverer).max((end, index));
            }
            !is_here
        });
    }
    returned.sort_unstable_by_key(|(index, _)| Reverse(*index));
    let take = |(index, lines): (usize, _)| {
        absent[index].reason = Absence::Over;
        (lines, Rc::new(absent[index].owners.clone()))
    };
    returned.into_iter().map(take).collect()
}

/// Whether `text` has these lines, anywhere.
pub fn are_in(lines: &AbsentLines, text: &[&[u8]]) -> bool {
    text.windows(lines.count.max(1)).any(|run| xxh3_64(run[0]) == lines.first && hash(run) == lines.all)
}

/// Those of many that `text` has, at the cost of one pass for the many that it lacks.
pub fn those_in<'a>(many: &'a [AbsentLines], text: &[&[u8]]) -> impl Iterator<Item = &'a AbsentLines> {
    let hashes = HashSet::<u64>::from_iter(text.iter().map(|line| xxh3_64(line)));
    many.iter().filter(move |lines| hashes.contains(&lines.first) && are_in(lines, text))
}

fn hash(lines: &[&[u8]]) -> u64 {
    lines.iter().fold(0, |hash, line| xxh3_64_with_seed(line, hash))
}
