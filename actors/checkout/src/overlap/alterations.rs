//! What one side has done to a file, and where that collides with what another has.

use std::ops::Range;

use base::text::diff::differing_part;
use base::text::merge::hunks;
use base::text::{Version, is_binary};
use bstr::ByteSlice;

const ALL_LINES: Range<usize> = 0..usize::MAX;

/// Lines count from 0.
struct Alteration {
    replaced: Range<usize>,
    /// Where the new lines are in the altered file.
    lines: Range<usize>,
    /// Of the new lines. `None` where the file is gone.
    version: Option<Version>,
}

/// In order, and none touches another.
#[derive(Default)]
pub(super) struct Alterations(Vec<Alteration>);

impl Alterations {
    /// `None` is no file. Line endings do not count, since each worktree may convert them its own way.
    pub fn between(old: Option<&[u8]>, new: Option<&[u8]>) -> Self {
        let (old, new) = match (old.unwrap_or_default(), new) {
            _ if old == new => return Self::default(),
            (_, None) => return Self::of_whole_file(None),
            (old, Some(new)) if [old, new].iter().any(|side| is_binary(side, encoding_rs::UTF_8)) => {
                return Self::of_whole_file(Some(Version::of(new)));
            }
            (old, Some(new)) => (old, new),
        };
        let (skipped, old, new) = differing_part(old, new);
        let (old, new) = (Vec::from_iter(old.lines()), Vec::from_iter(new.lines()));
        let (mut old_end, mut new_end) = (0, skipped);
        let alterations = hunks(&old, &new).into_iter().map(|hunk| {
            let start = new_end + hunk.replaced.start - old_end;
            (old_end, new_end) = (hunk.replaced.end, start + hunk.lines.len());
            let text = Vec::from_iter(hunk.lines.iter().flat_map(|line| line.iter().chain(b"\n")).copied());
            let replaced = skipped + hunk.replaced.start..skipped + old_end;
            Alteration { replaced, lines: start..new_end, version: Some(Version::of(&text)) }
        });
        Self(alterations.collect())
    }

    pub fn of_whole_file(version: Option<Version>) -> Self {
        Self(vec![Alteration { replaced: ALL_LINES, lines: ALL_LINES, version }])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_removal(&self) -> bool {
        self.0.iter().any(|alteration| alteration.version.is_none())
    }

    /// The lines of this side's file that collide with the other's alterations of the same old version.
    pub fn colliding_with<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a Range<usize>> {
        let collides = |own: &&Alteration| {
            let reaching = &other.0[other.0.partition_point(|other| other.replaced.end < own.replaced.start)..];
            reaching.first().is_some_and(|other| {
                touch(&own.replaced, &other.replaced)
                    && (&own.replaced, own.version) != (&other.replaced, other.version)
            })
        };
        self.0.iter().filter(collides).map(|alteration| &alteration.lines)
    }

    /// Whether it has altered any of these lines of its file, or their neighbours.
    pub fn reach(&self, lines: &Range<usize>) -> bool {
        self.0.iter().any(|alteration| touch(&alteration.lines, lines))
    }
}

/// As in git's merge, two changes with no line between them collide.
fn touch(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start <= other.end && other.start <= one.end
}

#[cfg(test)]
mod tests {
    use super::*;

    fn collisions(old: Option<&str>, ours: Option<&str>, theirs: Option<&str>) -> Vec<(usize, usize)> {
        let [ours, theirs] =
            [ours, theirs].map(|new| Alterations::between(old.map(str::as_bytes), new.map(str::as_bytes)));
        ours.colliding_with(&theirs).map(|lines| (lines.start, lines.end)).collect()
    }

    #[test]
    fn changes_collide_unless_a_line_parts_them_or_they_are_the_same() {
        let with = |theirs| collisions(Some("a\nb\nc\nd\ne\n"), Some("new\na\nb\nC\nd\ne\n"), Some(theirs));
        for theirs in ["a\nb\nx\nd\ne\n", "a\nb\nc\nD\ne\n", "a\nb\nd\ne\n", "a\nb\nc\nx\nd\ne\n"] {
            assert_eq!(with(theirs), [(3, 4)], "{theirs:?}");
        }
        for theirs in ["a\nb\nc\nd\nE\n", "a\nb\nC\nd\nE\n", "a\r\nb\r\nC\r\nd\r\ne\r\n"] {
            assert_eq!(with(theirs), [], "{theirs:?}");
        }
    }

    #[test]
    fn files_that_come_go_or_are_binary_collide_as_a_whole() {
        for (old, ours, theirs, count) in [
            (None, Some("a\n"), Some("b\n"), 1),
            (None, Some("a\n"), Some("a\n"), 0),
            (None, Some("a\n"), None, 0),
            (Some("a\n"), Some("b\n"), None, 1),
            (Some("a\n"), None, Some("b\n"), 1),
            (Some("a\n"), None, None, 0),
            (Some("\0\na\nb\nc\n"), Some("\0\nA\nb\nc\n"), Some("\0\na\nb\nC\n"), 1),
        ] {
            assert_eq!(collisions(old, ours, theirs).len(), count, "{old:?} {ours:?} {theirs:?}");
        }
    }
}
