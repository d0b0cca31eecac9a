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

#[cfg(test)]
mod tests {
    use super::*;

    fn merged(base: &str, ours: &str, theirs: &str) -> Result<String, usize> {
        merge(base.as_bytes(), ours.as_bytes(), theirs.as_bytes()).map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn changes_to_different_lines_both_stand() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            // Each line is kept, or changed by one of the sides.
            let changed_by: Vec<_> = (0..random.usize(1..12)).map(|_| random.usize(..3)).collect();
            let text = |sides: &[usize]| -> String {
                let line = |(number, side)| format!("{number}{}\n", if sides.contains(side) { " changed" } else { "" });
                changed_by.iter().enumerate().map(line).collect()
            };
            assert_eq!(merged(&text(&[]), &text(&[1]), &text(&[2])), Ok(text(&[1, 2])));
        }
    }

    #[test]
    fn the_same_change_is_made_once() {
        assert_eq!(merged("a\nb\n", "a\nB\n", "a\nB\n").unwrap(), "a\nB\n");
    }

    #[test]
    fn an_overlap_gives_its_line() {
        assert_eq!(merged("a\nb\n", "a\nB\n", "a\nC\n"), Err(2));
        assert_eq!(merged("a\nb\n", "a\nx\nb\n", "a\ny\nb\n"), Err(2));
        // Text after a last line with no ending would join that line.
        assert_eq!(merged("a\n", "b", "a\nc\n"), Err(1));
    }
}
