//! A three-way merge by lines. Unlike git's, it lets changes to neighbouring lines both stand.

use std::ops::Range;

use similar::DiffTag;

use super::diff::{compare, lines};

/// Lines of the base, and what one side has in their place.
#[derive(PartialEq)]
struct Hunk<'a> {
    replaced: Range<usize>,
    lines: &'a [&'a [u8]],
}

fn hunks<'a>(base: &[&[u8]], side: &'a [&'a [u8]]) -> Vec<Hunk<'a>> {
    // An insertion's own position in the base is not reliable after the diff has been compacted.
    let mut at = 0;
    let hunks = compare(base, side).into_iter().filter_map(|op| {
        let replaced = at..at + op.old_range().len();
        at = replaced.end;
        (op.tag() != DiffTag::Equal).then(|| Hunk { replaced, lines: &side[op.new_range()] })
    });
    hunks.collect()
}

/// Makes the changes of both sides to `base`, or gives the line of `base` where they overlap.
pub fn merge(base: &[u8], ours: &[u8], theirs: &[u8]) -> Result<Vec<u8>, usize> {
    let (base, ours, theirs) = (lines(base), lines(ours), lines(theirs));
    let mut all = hunks(&base, &ours);
    all.extend(hunks(&base, &theirs));
    all.sort_by_key(|hunk| (hunk.replaced.start, hunk.replaced.end));
    all.dedup();

    let mut merged: Vec<&[u8]> = Vec::new();
    let mut last: Option<&Range<usize>> = None;
    for Hunk { replaced, lines } in &all {
        let done = last.map_or(0, |last| last.end);
        // Two insertions at one point have no right order.
        if replaced.start < done || last == Some(replaced) {
            return Err(replaced.start + 1);
        }
        merged.extend(&base[done..replaced.start]);
        if !lines.is_empty() && merged.last().is_some_and(|line| !line.ends_with(b"\n")) {
            return Err(replaced.start);
        }
        merged.extend(*lines);
        last = Some(replaced);
    }
    merged.extend(&base[last.map_or(0, |last| last.end)..]);
    Ok(merged.concat())
}
