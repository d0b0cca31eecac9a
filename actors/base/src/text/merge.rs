//! A three-way merge by lines. Unlike git's, it lets changes to neighbouring lines both stand.

use std::ops::Range;

use similar::DiffTag;

use super::diff::{compare, lines};

/// Lines of the base, and what one side has in their place.
#[derive(PartialEq)]
pub struct Hunk<'a> {
    pub replaced: Range<usize>,
    pub lines: &'a [&'a [u8]],
}

pub fn hunks<'a>(base: &[&[u8]], side: &'a [&'a [u8]]) -> Vec<Hunk<'a>> {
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
    let all = in_order(hunks(&base, &ours), hunks(&base, &theirs));
    let overlap = all.array_windows().find(|[a, b]| a.overlaps(b));
    overlap.map_or_else(|| apply(&base, &all), |[_, later]| Err(later.replaced.start + 1))
}

/// Makes those changes of `offered` to `base` that overlap none of `kept`'s, and says whether that was all of them.
pub fn merge_where_free(base: &[u8], offered: &[u8], kept: &[u8]) -> (Vec<u8>, bool) {
    let (base_lines, offered, kept_lines) = (lines(base), lines(offered), lines(kept));
    let theirs = Vec::from_iter(hunks(&base_lines, &kept_lines).into_iter().flat_map(Hunk::line_by_line));
    let is_free = |hunk: &Hunk| {
        let first = theirs.partition_point(|other| other.replaced.end < hunk.replaced.start);
        let mut near = theirs[first..].iter().take_while(|other| other.replaced.start <= hunk.replaced.end);
        near.all(|other| other == hunk || !other.overlaps(hunk))
    };
    let (free, left_out): (Vec<_>, Vec<_>) =
        hunks(&base_lines, &offered).into_iter().flat_map(Hunk::line_by_line).partition(is_free);
    apply(&base_lines, &in_order(free, theirs)).map_or_else(|_| (kept.into(), false), |all| (all, left_out.is_empty()))
}

/// Like [`merge`], for bringing lines back, where a doubtful order is better than no lines. An insertion collides with
/// nothing, and what one side has brought back already is not added again.
pub fn merge_back(base: &[u8], ours: &[u8], theirs: &[u8]) -> Result<Vec<u8>, usize> {
    let (base, ours, theirs) = (lines(base), lines(ours), lines(theirs));
    let (mut ours, mut theirs) = (hunks(&base, &ours), hunks(&base, &theirs));
    theirs.retain(|hunk| !hunk.is_part_of_any(&ours));
    ours.retain(|hunk| !hunk.is_part_of_any(&theirs));
    let all = in_order(ours, theirs);
    let replacing = Vec::from_iter(all.iter().map(|hunk| &hunk.replaced).filter(|replaced| !replaced.is_empty()));
    let overlap = replacing.array_windows().find(|[a, b]| b.start < a.end);
    overlap.map_or_else(|| apply(&base, &all), |[_, later]| Err(later.start + 1))
}

impl Hunk<'_> {
    /// Two insertions at one point overlap too, since they have no right order.
    fn overlaps(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.replaced, &other.replaced);
        (ours.start < theirs.end && theirs.start < ours.end) || ours == theirs
    }

    /// A formatter often changes each of many lines by itself, and another's line may lie between them.
    fn line_by_line(self) -> Vec<Self> {
        if self.replaced.len() != self.lines.len() {
            return vec![self];
        }
        self.replaced.zip(self.lines.chunks(1)).map(|(line, lines)| Self { replaced: line..line + 1, lines }).collect()
    }

    /// Whether one of the other side's hunks replaces no less, and has all of this one's lines.
    fn is_part_of_any(&self, others: &[Self]) -> bool {
        let candidate = others.get(others.partition_point(|other| other.replaced.end < self.replaced.end));
        candidate.is_some_and(|other| {
            let mut offered = other.lines.iter();
            other.replaced.start <= self.replaced.start
                && !self.lines.is_empty()
                && self.lines.iter().all(|line| offered.any(|offered| offered == line))
        })
    }
}

fn in_order<'a>(mut all: Vec<Hunk<'a>>, others: Vec<Hunk<'a>>) -> Vec<Hunk<'a>> {
    all.extend(others);
    all.sort_by_key(|hunk| (hunk.replaced.start, hunk.replaced.end));
    all.dedup();
    all
}

fn apply(base: &[&[u8]], hunks: &[Hunk]) -> Result<Vec<u8>, usize> {
    let (mut merged, mut done) = (Vec::<&[u8]>::new(), 0);
    for Hunk { replaced, lines } in hunks {
        merged.extend(&base[done..replaced.start.max(done)]);
        if !lines.is_empty() && merged.last().is_some_and(|line| !line.ends_with(b"\n")) {
            return Err(replaced.start);
        }
        merged.extend(*lines);
        done = done.max(replaced.end);
    }
    merged.extend(&base[done..]);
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
    fn bringing_lines_back_fails_only_where_both_sides_replace_one() {
        let back = |base: &str, ours: &str, theirs: &str| {
            merge_back(base.as_bytes(), ours.as_bytes(), theirs.as_bytes())
                .map(|bytes| String::from_utf8(bytes).unwrap())
        };
        assert_eq!(back("a\nb\nc\n", "a\nx\nb\nc\n", "c\n").unwrap(), "x\nc\n");
        assert_eq!(back("a\n", "a\nx\n", "a\ny\n").unwrap(), "a\nx\ny\n");
        assert_eq!(back("a\n", "a\nx\ny\n", "a\ny\n").unwrap(), "a\nx\ny\n");
        assert_eq!(back("a\nb\n", "a\nB\n", "a\nC\n"), Err(2));
    }

    #[test]
    fn only_what_overlaps_is_left_out() {
        let free = |base: &str, offered: &str, kept: &str| {
            let (merged, is_whole) = merge_where_free(base.as_bytes(), offered.as_bytes(), kept.as_bytes());
            (String::from_utf8(merged).unwrap(), is_whole)
        };
        assert_eq!(free("a\nb\n", "A\nB\n", "a\nx\nb\n"), ("A\nx\nB\n".into(), true));
        assert_eq!(free("a\nb\nc\n", "A\nB\nC\n", "a\nx\nc\n"), ("A\nx\nC\n".into(), false));
        assert_eq!(free("a\nb\n", "A\nB\n", "A\nb\n"), ("A\nB\n".into(), true));
    }

    #[test]
    fn an_overlap_gives_its_line() {
        assert_eq!(merged("a\nb\n", "a\nB\n", "a\nC\n"), Err(2));
        assert_eq!(merged("a\nb\n", "a\nx\nb\n", "a\ny\nb\n"), Err(2));
        // Text after a last line with no ending would join that line.
        assert_eq!(merged("a\n", "b", "a\nc\n"), Err(1));
    }
}
