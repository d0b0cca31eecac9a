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
fn differing_part<'a>(old: &'a [u8], new: &'a [u8]) -> (usize, &'a [u8], &'a [u8]) {
    const BLOCK: usize = 256;
    let is_same = |(old, new): &(&[u8; BLOCK], &[u8; BLOCK])| old == new;
    let same_start = zip(old.as_chunks().0, new.as_chunks().0).take_while(is_same).count() * BLOCK;
    let (old_rest, new_rest) = (old[same_start..].as_rchunks().1, new[same_start..].as_rchunks().1);
    let same_end = zip(old_rest.iter().rev(), new_rest.iter().rev()).take_while(is_same).count() * BLOCK;
    let start = memchr::memrchr_iter(b'\n', &old[..same_start]).nth(CONTEXT_LINES).map_or(0, |at| at + 1);
    let left_off = same_end - after_lines(&old[old.len() - same_end..], CONTEXT_LINES + 1);
    (count_newlines(&old[..start]), &old[start..old.len() - left_off], &new[start..new.len() - left_off])
}
