//! Comparing two versions of a file by lines, and showing the difference.

use std::fmt::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use encoding_rs::{Encoding, UTF_8};
use similar::{Algorithm, DiffOp, DiffTag};

use super::node::{Node, Step};
use super::text::{after_lines, count_newlines, is_binary};
use super::{Door, Version};
use crate::error::clip;

const CONTEXT_LINES: usize = 3;
/// After this long, a diff settles for larger hunks.
const PATIENCE: Duration = Duration::from_millis(500);

pub fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.lines_with_terminator().collect()
}

pub fn compare(old: &[&[u8]], new: &[&[u8]]) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + PATIENCE))
}

/// A unified diff with the file's secrets masked, empty if nothing differs.
pub(super) fn of_file(door: &Door, path: &Path, old: &[u8], new: &[u8], unmarked: &'static Encoding) -> String {
    let mut diff = unified(&door.show(path), old, new, unmarked);
    for content in [old, new] {
        door.new_secrets_in(path, || Some(content)).mask_in_place(&mut diff);
    }
    diff
}

fn unified(name: &str, old: &[u8], new: &[u8], unmarked: &'static Encoding) -> String {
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
        for op in &hunk {
            let (sign, added) = if op.tag() == DiffTag::Equal { (' ', &[][..]) } else { ('-', &new[op.new_range()]) };
            let signed =
                old[op.old_range()].iter().map(|line| (sign, line)).chain(added.iter().map(|line| ('+', line)));
            for (sign, line) in signed {
                diff.push(sign);
                diff.push_str(&line.to_str_lossy());
                if !line.ends_with(b"\n") {
                    diff.push_str("\n\\ No newline at end of file\n");
                }
            }
        }
    }
    diff
}

/// Leaves out the lines that both start and end with, but for some context, and counts those at the start.
fn differing_part<'a>(old: &'a [u8], new: &'a [u8]) -> (usize, &'a [u8], &'a [u8]) {
    const BLOCK: usize = 256;
    let is_same = |(old, new): &(&[u8], &[u8])| old == new;
    let same_start = old.chunks_exact(BLOCK).zip(new.chunks_exact(BLOCK)).take_while(is_same).count() * BLOCK;
    let (old_rest, new_rest) = (old[same_start..].rchunks_exact(BLOCK), new[same_start..].rchunks_exact(BLOCK));
    let same_end = old_rest.zip(new_rest).take_while(is_same).count() * BLOCK;
    let start = memchr::memrchr_iter(b'\n', &old[..same_start]).nth(CONTEXT_LINES).map_or(0, |at| at + 1);
    let left_off = same_end - after_lines(&old[old.len() - same_end..], CONTEXT_LINES + 1);
    (count_newlines(&old[..start]), &old[start..old.len() - left_off], &new[start..new.len() - left_off])
}

/// A whole change in about `budget` characters: a diff where the content is at hand, else a line.
pub(super) fn of_steps<C: AsRef<[u8]>>(
    door: &Door,
    steps: &[Step],
    content: impl Fn(Version) -> Option<C>,
    budget: usize,
) -> String {
    let mut text = String::new();
    for (done, step) in steps.iter().enumerate() {
        if text.len() >= budget {
            _ = writeln!(text, "\n… and {} more paths", steps.len() - done);
            break;
        }
        let name = door.show(&step.path);
        let sides = [step.before, step.after].map(|node| node.map(|node: Node| content(node.version)));
        let has_diff = !step.is_of_folder() && !sides.iter().any(|side| matches!(side, Some(None)));
        let [old, new] = sides.each_ref().map(|side| side.iter().flatten().next().map_or(&[][..], C::as_ref));
        let diff = if has_diff && !door.is_secret(&step.path) {
            of_file(door, &step.path, old, new, UTF_8)
        } else {
            String::new()
        };
        match (step.before, step.after) {
            _ if !diff.is_empty() => text += &clip(&diff, budget - text.len()),
            (None, _) => _ = writeln!(text, "create {name}"),
            (_, None) => _ = writeln!(text, "remove {name}"),
            _ => _ = writeln!(text, "replace {name}"),
        }
    }
    text
}
