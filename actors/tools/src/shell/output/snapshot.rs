//! The kept text of a stream, and its head and tail within a reply's budget.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use base::budget::{escaped_chars, fit_text, json_chars, room_beside};
use base::text::count_newlines;

const KEPT_BYTES: usize = 10 << 20;
/// The part of the kept bytes that is the stream's start.
const HEAD_BYTES: usize = 1 << 20;

/// Cheap to clone. Once the stream outgrows the bound, text is dropped between `head` and `tail`.
#[derive(Clone, Default)]
pub struct Snapshot {
    head: Vec<Arc<str>>,
    tail: VecDeque<Arc<str>>,
    size: usize,
    pub dropped_bytes: usize,
    dropped_lines: usize,
}

impl Snapshot {
    pub fn size(&self) -> usize {
        self.size
    }

    pub(super) fn keep(&mut self, piece: String) {
        let in_head = self.tail.is_empty() && self.size < HEAD_BYTES;
        self.size += piece.len();
        if in_head {
            self.head.push(piece.into())
        } else {
            self.tail.push_back(piece.into())
        }
        while let Some(oldest) = self.tail.pop_front_if(|oldest| self.size - oldest.len() >= KEPT_BYTES) {
            self.size -= oldest.len();
            self.dropped_bytes += oldest.len();
            self.dropped_lines += count_newlines(oldest.as_bytes());
        }
    }

    /// Replaces each piece, in order.
    pub(super) fn rewrite(&mut self, mut change: impl FnMut(&str) -> String) {
        self.head.iter_mut().chain(&mut self.tail).for_each(|piece| *piece = change(piece).into());
        self.size = self.pieces().map(str::len).sum();
    }

    pub(super) fn followed_by(mut self, latest: String) -> Self {
        self.size += latest.len();
        self.tail.push_back(latest.into());
        self
    }

    /// The unbroken stretches of text, each with the number of lines before it.
    pub(super) fn stretches(&self) -> Vec<(usize, String)> {
        if self.dropped_bytes == 0 {
            return vec![(0, self.pieces().collect())];
        }
        let head = self.head.concat();
        let before_tail = count_newlines(head.as_bytes()) + self.dropped_lines;
        vec![(0, head), (before_tail, self.tail.iter().map(|piece| &**piece).collect())]
    }

    /// Where the dropped bytes were, counted from the stream's start.
    pub(super) fn dropped(&self) -> Range<usize> {
        let start = self.head.iter().map(|piece| piece.len()).sum();
        start..start + self.dropped_bytes
    }

    /// The kept characters that start within these bytes of the stream.
    pub(super) fn text_in(&self, bytes: Range<usize>) -> String {
        let (mut text, mut start) = (String::new(), 0);
        for (index, piece) in self.pieces().enumerate() {
            if index == self.head.len() {
                start += self.dropped_bytes;
            }
            let boundary = |at: usize| piece.ceil_char_boundary(at.saturating_sub(start));
            text.push_str(&piece[boundary(bytes.start)..boundary(bytes.end)]);
            start += piece.len();
        }
        text
    }

    pub fn last_line(&self) -> Option<&str> {
        self.tail.back()?.trim_end().lines().next_back()
    }

    fn pieces(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.head.iter().chain(&self.tail).map(|piece| &**piece)
    }

    /// The text less one final newline, in at most `budget` characters of JSON, and whether it was cut.
    pub(super) fn excerpt(&self, budget: usize) -> (String, bool) {
        let is_whole = self.dropped_bytes == 0;
        if is_whole && self.size / 4 <= budget {
            let text = without_final_newline(self.pieces().collect());
            if fit_text(&text, budget).len() == text.len() {
                return (text, false);
            }
        }
        let omission = |bytes: usize| format!("\n[… {bytes} bytes omitted …]\n");
        let budget = room_beside(&omission(usize::MAX), budget);
        let (before, after) = if is_whole { (usize::MAX, usize::MAX) } else { (self.head.len(), self.tail.len()) };
        let start: String = enough(self.pieces().take(before), budget / 3).concat();
        let head = fit_text(&start, budget / 3);
        let head = head.rfind('\n').filter(|at| *at > head.len() / 2).map_or(head, |at| &head[..at]);
        let budget = budget.saturating_sub(json_chars(head));
        let end: String = enough(self.pieces().rev().take(after), budget).into_iter().rev().collect();
        let tail = fit_end(&end, budget);
        let tail = tail.find('\n').filter(|at| *at < tail.len() / 2).map_or(tail, |at| &tail[at + 1..]);
        let omitted = (self.size + self.dropped_bytes).saturating_sub(head.len() + tail.len());
        (without_final_newline(format!("{head}{}{tail}", omission(omitted))), true)
    }
}

/// Both streams within one budget, where what the shorter leaves goes to the longer, and whether either was cut.
pub fn excerpts(streams: &[Snapshot; 2], budget: usize) -> ([String; 2], bool) {
    let shorter = usize::from(streams[1].size < streams[0].size);
    let (short, short_cut) = streams[shorter].excerpt(budget / 2);
    let (long, long_cut) = streams[1 - shorter].excerpt(budget.saturating_sub(json_chars(&short)));
    (if shorter == 0 { [short, long] } else { [long, short] }, short_cut || long_cut)
}

/// The first pieces that hold `chars` characters.
fn enough<'a>(pieces: impl Iterator<Item = &'a str>, chars: usize) -> Vec<&'a str> {
    let mut taken = 0;
    let wanted = |piece: &&str| {
        let before = taken;
        taken += piece.chars().count();
        before < chars
    };
    pieces.take_while(wanted).collect()
}

/// The longest end of `text` that fits `budget` as the inside of a JSON string.
fn fit_end(text: &str, budget: usize) -> &str {
    let mut used = 0;
    let last_over = text.bytes().rposition(|byte| {
        used += escaped_chars(byte);
        used > budget
    });
    last_over.map_or(text, |at| &text[text.ceil_char_boundary(at + 1)..])
}

fn without_final_newline(mut text: String) -> String {
    text.truncate(text.trim_suffix('\n').len());
    text
}
