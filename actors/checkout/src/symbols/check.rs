//! Finding out whether an edit has broken a file that parsed, within a bounded effort.

use std::ops::Range;
use std::path::Path;
use std::time::{Duration, Instant};

use base::text::count_newlines;
use base::text::diff::shared_ends;
use encoding_rs::UTF_8;

use super::fault::{Verdict, judge};
use super::languages::Language;
use super::surroundings::surroundings;

/// What one change may have parsed: around its edits, which every change pays for, and to confirm an error.
const MOST_AROUND_EDITS: usize = 256 << 10;
const MOST_TO_CONFIRM: usize = 1 << 20;
const QUICK_TO_PARSE: usize = 32 << 10;
/// For text that is slow to parse.
const LONGEST_CHECK: Duration = Duration::from_secs(3);
/// A parser may notice a lost bracket much later. Beyond this many lines, the place of the edit says more.
const FURTHEST_ERROR: usize = 5;

/// The effort that is left for one change.
pub(super) struct Check {
    around_edits: usize,
    to_confirm: usize,
    deadline: Instant,
    pub skipped: usize,
}

impl Check {
    pub fn new() -> Self {
        let deadline = Instant::now() + LONGEST_CHECK;
        Self { around_edits: MOST_AROUND_EDITS, to_confirm: MOST_TO_CONFIRM, deadline, skipped: 0 }
    }

    /// The line of an error that `after` has, where `before` has none.
    pub fn broken_line(&mut self, path: &Path, before: &[u8], after: &[u8]) -> Option<usize> {
        let size = before.len().max(after.len());
        // What is too large to confirm an error in is not looked at.
        if size > self.to_confirm || self.around_edits == 0 {
            self.skipped += 1;
            return None;
        }
        let [before, after] = [before, after].map(|bytes| UTF_8.decode(bytes).0);
        let (language, changed) = (Language::of(path, &after)?, changed_part(before.as_bytes(), after.as_bytes()));
        let around = surroundings(&after, changed.clone());
        let Some(left) = self.around_edits.checked_sub(around.len()) else {
            self.skipped += 1;
            return None;
        };
        self.around_edits = left;
        let Verdict::Broken(_) = judge(language, &around, self.deadline) else { return None };
        // Each further edit of a long file that is broken already would otherwise parse all of it.
        if size > QUICK_TO_PARSE {
            let around = surroundings(&before, changed_part(after.as_bytes(), before.as_bytes()));
            let Verdict::Sound = judge(language, &around, self.deadline) else { return None };
        }
        self.to_confirm -= size;
        let Verdict::Sound = judge(language, &before, self.deadline) else { return None };
        let Verdict::Broken(line) = judge(language, &after, self.deadline) else { return None };
        let line_of = |at| count_newlines(&after.as_bytes()[..at]) + 1;
        let edited = line_of(changed.start)..=line_of(changed.end);
        let is_near = line + FURTHEST_ERROR >= *edited.start() && line <= edited.end() + FURTHEST_ERROR;
        Some(if is_near { line } else { *edited.start() })
    }
}

/// The bytes of `after` from its first difference to its last.
fn changed_part(before: &[u8], after: &[u8]) -> Range<usize> {
    let (same_start, same_end) = shared_ends(before, after);
    same_start..after.len() - same_end
}
