//! Comparing two versions of a file by lines, and showing the difference.

use std::fmt::Write;
use std::iter::zip;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use encoding_rs::Encoding;
use similar::{Algorithm, DiffOp};

use super::encoding::is_binary;
use super::lines::{after_lines, count_newlines};

const CONTEXT_LINES: usize = 3;
/// After this long, a diff accepts larger hunks.
const PATIENCE: Duration = Duration::from_millis(500);

pub fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.lines_with_terminator().collect()
}

pub fn compare(old: &[&[u8]], new: &[&[u8]]) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + PATIENCE))
}

/// A unified diff, empty if nothing differs. `unmarked` is the encoding of content with no BOM.
///
/// `similar`'s own printer cannot count in the lines that are left out before comparing.
pub fn unified(name: &str, old: &[u8], new: &[u8], unmarked: &'static Encoding) -> String {
    if is_binary(old, unmarked) || is_binary(new, unmarked) {
        return format!("Binary file {name} differs\n");
    }
    let (old, new) = (unmarked.decode(old).0, unmarked.decode(new).0);
    let (skipped_lines, old, new) = differing_part(old.as_bytes(), new.as_bytes());
    let (old, new) = (lines(old), lines(new));
    let mut diff = String::new();
    for hunk in similar::group_diff_ops(compare(&old, &new), CONTEXT_LINES) {
        let span = |side: fn(&DiffOp) -> std::ops::Range<usize>| {
            let length: usize = hunk.iter().map(|op| side(op).len()).sum();
            let start = hunk.iter().map(side).find(|range| !range.is_empty()).map_or(0, |range| range.start + 1);
            format!("{},{length}", skipped_lines + start)
        };
        if diff.is_empty() {
            _ = writeln!(diff, "--- a/{name}\n+++ b/{name}");
        }
        _ = writeln!(diff, "@@ -{} +{} @@", span(DiffOp::old_range), span(DiffOp::new_range));
        for line in hunk.iter().flat_map(|op| op.iter_changes(&old, &new)) {
            _ = write!(diff, "{}{}", line.tag(), line.value().to_str_lossy());
            if !line.value().ends_with(b"\n") {
                diff.push_str("\n\\ No newline at end of file\n");
            }
        }
    }
    diff
}

/// Leaves out the lines that both start and end with, but for some context, and counts those at the start.
pub fn differing_part<'a>(old: &'a [u8], new: &'a [u8]) -> (usize, &'a [u8], &'a [u8]) {
    let (same_start, same_end) = shared_ends(old, new);
    let start = memchr::memrchr_iter(b'\n', &old[..same_start]).nth(CONTEXT_LINES).map_or(0, |at| at + 1);
    let left_off = same_end - after_lines(&old[old.len() - same_end..], CONTEXT_LINES + 1);
    (count_newlines(&old[..start]), &old[start..old.len() - left_off], &new[start..new.len() - left_off])
}

/// How many bytes both start with, and how many of the rest both end with.
pub fn shared_ends(old: &[u8], new: &[u8]) -> (usize, usize) {
    const BLOCK: usize = 1024;
    fn count_same<T: PartialEq>(old: impl Iterator<Item = T>, new: impl Iterator<Item = T>) -> usize {
        zip(old, new).take_while(|(old, new)| old == new).count()
    }
    let mut start = BLOCK * count_same(old.as_chunks::<BLOCK>().0.iter(), new.as_chunks().0.iter());
    start += count_same(old[start..].iter(), new[start..].iter());
    let (old, new) = (&old[start..], &new[start..]);
    let end = BLOCK * count_same(old.rchunks_exact(BLOCK), new.rchunks_exact(BLOCK));
    (start, end + count_same(old[..old.len() - end].iter().rev(), new[..new.len() - end].iter().rev()))
}
