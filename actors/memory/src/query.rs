//! A search query, and how well a text answers it.

use std::cmp::Reverse;

use base::{Error, Result};
use memchr::memmem::Finder;

use crate::words::tokens;

const MAX_CHARS: usize = 10_000;
/// How many mentions in the body one in the title is worth.
const TITLE_WEIGHT: usize = 4;
/// The bytes of an entry whose length neither helps nor hurts it.
const USUAL_LENGTH: f32 = 600.0;

pub struct Query {
    /// Each word as its tokens, longest first.
    words: Vec<(String, Finder<'static>)>,
    in_decisions: bool,
}

/// An entry as its tokens.
pub struct Document<'a> {
    pub title: &'a [u8],
    pub body: &'a [u8],
    pub decisions: &'a [u8],
}

impl Query {
    pub fn new(text: &str, in_decisions: bool) -> Result<Self> {
        if text.chars().nth(MAX_CHARS).is_some() {
            return Err(Error::invalid(format!("The query is longer than {MAX_CHARS} characters"))
                .hint("Search for a few distinctive words."));
        }
        let mut words: Vec<_> = text.split_whitespace().map(tokens).filter(|word| !word.is_empty()).collect();
        words.sort_unstable_by(|a, b| (Reverse(a.len()), a).cmp(&(Reverse(b.len()), b)));
        words.dedup();
        let words = words.into_iter().map(|word| (word.clone(), Finder::new(&word).into_owned()));
        Ok(Self { words: words.collect(), in_decisions })
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(|(word, _)| word.as_str())
    }

    /// `None` unless every word is there. The score is BM25's, with all words equally rare: every hit has them all.
    pub fn score(&self, document: &Document) -> Option<f32> {
        let Document { title, body, decisions } = *document;
        let decisions = if self.in_decisions { decisions } else { &[] };
        let damping = 1.2 * (0.25 + 0.75 * (title.len() + body.len() + decisions.len()) as f32 / USUAL_LENGTH);
        let word_score = |(_, word): &(String, Finder)| {
            // A word starts with a space, as each token does, so it matches only as a prefix.
            let count = |text| word.find_iter(text).count();
            let mentions = (TITLE_WEIGHT * count(title) + count(body) + count(decisions)) as f32;
            (mentions > 0.0).then(|| mentions / (mentions + damping))
        };
        self.words.iter().map(word_score).sum()
    }
}
