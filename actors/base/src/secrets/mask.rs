//! Turning known secrets into `***`: in a text, in a reply and in a stream.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};
use serde_json::Value;

pub(super) const MASK: &str = "***";
/// Unfinished output that ends in fewer bytes of a secret than this is shown: so few give nothing away.
const TELLING_START: usize = 4;
/// The fastest finder takes up to 1 KB for each byte of its patterns, so more bytes than this get the smallest.
const MAX_TABLE_BYTES: usize = 32 << 10;

/// A secret, with any text around it by which it is recognised. Only the secret itself is masked.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pattern {
    text: Box<str>,
    before: usize,
    after: usize,
}

impl Pattern {
    pub(super) fn framed(before: &str, secret: &str, after: &str) -> Self {
        Self { text: [before, secret, after].concat().into(), before: before.len(), after: after.len() }
    }

    pub(super) fn secret(&self) -> &str {
        &self.text[self.before..self.text.len() - self.after]
    }

    pub(super) fn is_one_line(&self) -> bool {
        !self.secret().contains('\n')
    }
}

#[derive(Default)]
pub struct Secrets {
    /// Sorted.
    patterns: Vec<Pattern>,
    finder: Option<AhoCorasick>,
    longest: usize,
}

impl Secrets {
    pub(super) fn new(patterns: BTreeSet<Pattern>) -> Self {
        let patterns = Vec::from_iter(patterns);
        let finder = (!patterns.is_empty()).then(|| {
            let texts = patterns.iter().map(|pattern| pattern.text.as_bytes());
            let is_large = texts.clone().map(<[u8]>::len).sum::<usize>() > MAX_TABLE_BYTES;
            let mut builder = AhoCorasick::builder();
            builder.match_kind(MatchKind::LeftmostLongest).kind(is_large.then_some(AhoCorasickKind::NoncontiguousNFA));
            builder.build(texts).expect("secret files are small")
        });
        Self { longest: patterns.iter().map(|pattern| pattern.text.len()).max().unwrap_or(0), patterns, finder }
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    fn includes(&self, other: &Self) -> bool {
        other.patterns.iter().all(|pattern| self.patterns.binary_search(pattern).is_ok())
    }

    /// Each match with where it starts. They may overlap.
    fn matches<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = (usize, &'a Pattern)> {
        let mut from = 0;
        std::iter::from_fn(move || {
            let found = self.finder.as_ref()?.find(Input::new(text).range(from..))?;
            from = found.start() + 1;
            Some((found.start(), &self.patterns[found.pattern()]))
        })
    }

    /// Those that occur in `text`.
    pub(super) fn present_in(&self, text: &[u8]) -> BTreeSet<Pattern> {
        self.matches(text).map(|(_, pattern)| pattern.clone()).collect()
    }

    /// Where the secrets are of the matches that start before `end`, in order.
    fn places(&self, text: &[u8], end: usize) -> Vec<Range<usize>> {
        let matches = self.matches(text).take_while(|(start, _)| *start < end);
        let mut places: Vec<_> = matches
            .map(|(start, pattern)| start + pattern.before..start + pattern.text.len() - pattern.after)
            .collect();
        places.sort_unstable_by_key(|place| place.start);
        places
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.mask_bytes(text.as_bytes()) {
            Cow::Borrowed(_) => text.into(),
            Cow::Owned(masked) => String::from_utf8_lossy_owned(masked).into(),
        }
    }

    pub fn mask_bytes<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        let places = self.places(text, text.len());
        if places.is_empty() { text.into() } else { cover(text, &places, 0..text.len()).0.into() }
    }

    /// Says whether there was anything to mask.
    pub fn mask_in_place(&self, text: &mut String) -> bool {
        let Cow::Owned(masked) = self.mask(text) else { return false };
        *text = masked;
        true
    }

    pub fn occur_in(&self, text: &str) -> bool {
        self.matches(text.as_bytes()).next().is_some()
    }

    /// Masks every string in it, and says whether any held a secret.
    pub fn mask_json(&self, value: &mut Value) -> bool {
        let mask_part = |was_masked, part| self.mask_json(part) | was_masked;
        match value {
            Value::String(text) => self.mask_in_place(text),
            Value::Array(items) => items.iter_mut().fold(false, mask_part),
            Value::Object(fields) => fields.values_mut().fold(false, mask_part),
            _ => false,
        }
    }

    /// Where the longest ending of `text` starts that more text could turn into a secret.
    fn unfinished_from(&self, text: &[u8]) -> usize {
        let starts_secret = |ending: &[u8]| {
            let next = self.patterns.partition_point(|pattern| pattern.text.as_bytes() <= ending);
            self.patterns.get(next).is_some_and(|pattern| pattern.text.as_bytes().starts_with(ending))
        };
        (text.len().saturating_sub(self.longest)..text.len())
            .find(|at| starts_secret(&text[*at..]))
            .unwrap_or(text.len())
    }
}

/// That part of `text` with a mask for each run of places, and how far the masks reach.
fn cover(text: &[u8], places: &[Range<usize>], part: Range<usize>) -> (Vec<u8>, usize) {
    let (mut masked, mut done) = (Vec::with_capacity(part.len()), part.start);
    for place in places {
        if place.start >= done {
            masked.extend_from_slice(&text[done..place.start]);
            masked.extend_from_slice(MASK.as_bytes());
        }
        done = done.max(place.end);
    }
    masked.extend_from_slice(text.get(done..part.end).unwrap_or_default());
    (masked, done)
}

/// Masks a text that comes in pieces.
#[derive(Clone, Default)]
pub struct Masker {
    secrets: Arc<Secrets>,
    /// The end of the text so far, which may be the start of a secret.
    held: String,
    /// How much of `held` a mask already stands for.
    covered: usize,
}

impl Masker {
    /// A new masker for these secrets too, unless this one has them all.
    pub fn widened(&self, secrets: &Arc<Secrets>) -> Option<Self> {
        if Arc::ptr_eq(&self.secrets, secrets) || self.secrets.includes(secrets) {
            return None;
        }
        let both = || Secrets::new(self.secrets.patterns.iter().chain(&secrets.patterns).cloned().collect());
        let secrets = if secrets.includes(&self.secrets) { secrets.clone() } else { Arc::new(both()) };
        Some(Self { secrets, ..Self::default() })
    }

    /// What it has not passed on yet.
    pub fn held(&self) -> &str {
        &self.held[self.covered..]
    }

    /// Masks the next piece, and holds back what the piece after it decides.
    pub fn pass(&mut self, text: &str) -> String {
        self.held.push_str(text);
        self.release(self.secrets.unfinished_from(self.held.as_bytes()))
    }

    /// Masks the last piece, or the last so far if `more_may_come`.
    pub fn finish(mut self, text: &str, more_may_come: bool) -> String {
        let passed = self.pass(text);
        if more_may_come && self.held.len() >= TELLING_START { passed } else { passed + &self.release(self.held.len()) }
    }

    fn release(&mut self, end: usize) -> String {
        let places = self.secrets.places(self.held.as_bytes(), end);
        let (masked, done) = cover(self.held.as_bytes(), &places, self.covered..end);
        self.covered = done.saturating_sub(end);
        self.held = self.held[end..].into();
        String::from_utf8(masked).expect("secrets start and end at whole characters")
    }
}

impl<'a> FromIterator<&'a str> for Secrets {
    fn from_iter<T: IntoIterator<Item = &'a str>>(texts: T) -> Self {
        Self::new(texts.into_iter().map(|text| Pattern::framed("", text, "")).collect())
    }
}
