//! A part of the kept output for a person, who can ask for what it leaves out.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use super::Snapshot;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Passage {
    Text(String),
    /// Bytes that are kept, counted from the stream's start. More output does not move them.
    Omitted(Range<usize>),
    /// A number of bytes that are no longer kept.
    Dropped(usize),
}

impl Snapshot {
    /// These bytes of the stream, with up to `most` on each side of what was dropped.
    pub fn passages(&self, bytes: Range<usize>, most: usize) -> Vec<Passage> {
        let (dropped, length) = (self.dropped(), self.size() + self.dropped_bytes);
        let asked = |part: Range<usize>| part.start.max(bytes.start)..part.end.min(bytes.end);
        if dropped.is_empty() {
            return self.ends(asked(0..length), most);
        }
        let mut passages = self.ends(asked(0..dropped.start), most);
        passages.extend(Some(asked(dropped.clone()).len()).filter(|count| *count > 0).map(Passage::Dropped));
        passages.extend(self.ends(asked(dropped.end..length), most));
        passages
    }

    /// The start and the end of some kept bytes, in whole lines unless those are very long.
    fn ends(&self, bytes: Range<usize>, most: usize) -> Vec<Passage> {
        if bytes.is_empty() {
            return Vec::new();
        }
        if bytes.len() <= most {
            return vec![Passage::Text(self.text_in(bytes))];
        }
        let mut omitted = bytes.start + most / 2..bytes.end - most / 2;
        let (mut start, mut end) = (self.text_in(bytes.start..omitted.start), self.text_in(omitted.end..bytes.end));
        if let Some(newline) = start.rfind('\n') {
            omitted.start = self.next_character(omitted.start) - (start.len() - newline - 1);
            start.truncate(newline + 1);
        }
        if let Some(newline) = end.trim_end().find('\n') {
            omitted.end = self.next_character(omitted.end) + newline + 1;
            end.drain(..=newline);
        }
        vec![Passage::Text(start), Passage::Omitted(omitted), Passage::Text(end)]
    }

    /// Where the first character from `at` on starts.
    fn next_character(&self, at: usize) -> usize {
        (at..at + char::MAX_LEN_UTF8).find(|at| !self.text_in(*at..at + 1).is_empty()).unwrap_or(at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn opened(snapshot: &Snapshot, bytes: Range<usize>, most: usize) -> String {
        let open = |passage| match passage {
            Passage::Text(text) => text,
            Passage::Omitted(part) => opened(snapshot, part, most),
            Passage::Dropped(count) => "?".repeat(count),
        };
        snapshot.passages(bytes, most).into_iter().map(open).collect()
    }

    #[test]
    fn opening_every_omission_gives_the_whole_text() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..200 {
            let (mut snapshot, mut whole) = (Snapshot::default(), String::new());
            for _ in 0..random.usize(..8) {
                let piece = String::from_iter((0..60).map(|_| random.choice(["a", "é", "🚀", "語 ", "\n"]).unwrap()));
                whole.push_str(&piece);
                snapshot.keep(piece);
            }
            assert_eq!(opened(&snapshot, 0..usize::MAX, random.usize(8..200)), whole);
        }
    }

    #[test]
    fn what_was_dropped_keeps_its_place() {
        let pieces = Vec::from_iter(('a'..='l').map(|letter| letter.to_string().repeat(1 << 20)));
        let mut snapshot = Snapshot::default();
        pieces.iter().for_each(|piece| snapshot.keep(piece.clone()));
        assert!(opened(&snapshot, 0..usize::MAX, 1 << 20) == pieces.concat().replace(['b', 'c'], "?"));
    }
}
