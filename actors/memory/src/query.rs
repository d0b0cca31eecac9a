//! A search query, and how well a text answers it.
//!
//! The index only finds candidates. Whether one is a hit, and how good a one, is decided here for every store.

use std::cmp::Reverse;

use base::{Error, Result};
use memchr::memmem::Finder;
use rust_stemmers::{Algorithm, Stemmer};

use crate::words::tokens;

const MAX_CHARS: usize = 10_000;
/// How many mentions in the body one in the title is worth.
const TITLE_WEIGHT: f32 = 4.0;
/// What another word that merely starts like the one asked for is worth.
const PREFIX_WEIGHT: f32 = 0.25;
/// The bytes of an entry whose length neither helps nor hurts it.
const USUAL_LENGTH: f32 = 600.0;
/// The lengths of the words that can have other forms.
const STEMMED: std::ops::RangeInclusive<usize> = 3..=40;
/// The words that make a question of its subject, as their tokens.
const FILLERS: &str = "a,about,am,an,and,any,are,aren t,as,at,be,been,but,by,can,can t,could,did,didn t,do,does,\
    doesn t,don t,for,from,had,has,have,how,i,i m,if,in,into,is,isn t,it,its,me,my,of,on,or,our,should,so,that,\
    the,their,them,there,these,they,this,to,us,was,we,were,what,when,where,which,who,why,will,with,\
    won t,would,you,your";

pub struct Query {
    /// The keywords, longest first, and then the fillers.
    words: Vec<Word>,
    keywords: usize,
    in_decisions: bool,
}

/// What a query has between two spaces.
pub struct Word {
    /// Each after a space, as in a document, so that only the start of a word matches.
    tokens: String,
    /// Only a plain English word has one. Keys and paths match as they are spelled.
    stem: Option<String>,
    /// Every mention starts with just one of these.
    starts: Vec<(String, Finder<'static>)>,
}

/// An entry as its tokens.
pub struct Document<'a> {
    pub title: &'a str,
    pub body: &'a str,
    pub decisions: &'a str,
}

impl Query {
    pub fn new(text: &str, in_decisions: bool) -> Result<Self> {
        if text.chars().nth(MAX_CHARS).is_some() {
            return Err(Error::invalid(format!("The query is longer than {MAX_CHARS} characters"))
                .hint("Search for a few distinctive words."));
        }
        let words = text.split_whitespace().map(|word| tokens(without_possessive(word)));
        let mut words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        words.sort_by_cached_key(|word| (is_filler(word), Reverse(word.len()), word.clone()));
        words.dedup();
        let keywords = match words.partition_point(|word| !is_filler(word)) {
            0 => words.len(),
            keywords => keywords,
        };
        Ok(Self { words: words.into_iter().map(Word::new).collect(), keywords, in_decisions })
    }

    /// The words that say what the query is about, longest first.
    pub(crate) fn keywords(&self) -> &[Word] {
        &self.words[..self.keywords]
    }

    /// Whether it is a question or a sentence, and no mere list of keywords.
    pub(crate) fn has_fillers(&self) -> bool {
        self.keywords < self.words.len()
    }

    /// `None` unless every word is there. The score is BM25's, with all words equally rare: every hit has them all.
    pub(crate) fn score(&self, document: &Document) -> Option<f32> {
        let mut strengths = self.words.iter().map(|word| Some(self.strength(word, document)).filter(|it| *it > 0.0));
        let score = strengths.by_ref().take(self.keywords).sum::<Option<f32>>()?;
        strengths.all(|filler| filler.is_some()).then_some(score)
    }

    /// How much the document is about the word, from 0 for no mention towards 1.
    pub(crate) fn strength(&self, word: &Word, document: &Document) -> f32 {
        let Document { title, body, decisions } = *document;
        let decisions = if self.in_decisions { decisions } else { "" };
        let damping = 1.2 * (0.25 + 0.75 * (title.len() + body.len() + decisions.len()) as f32 / USUAL_LENGTH);
        let mentions = TITLE_WEIGHT * word.mentions(title) + word.mentions(body) + word.mentions(decisions);
        mentions / (mentions + damping)
    }
}

/// BM25's weight of a word that `holders` of all `entries` have.
pub(crate) fn rarity(holders: usize, entries: usize) -> f32 {
    (1.0 + (entries.saturating_sub(holders) as f32 + 0.5) / (holders as f32 + 0.5)).ln()
}

impl Word {
    fn new(tokens: String) -> Self {
        let stem = stem_of(&tokens[1..]);
        let mut starts = vec![tokens.clone()];
        if let Some(stem) = &stem {
            starts.push(format!(" {stem}"));
            // A stem is no prefix of these forms: `hoping` has `hope`, and `retry` has `retri`.
            starts.extend(stem.strip_suffix('e').map(|root| format!(" {root}ing")));
            starts.extend(stem.strip_suffix('i').map(|root| format!(" {root}y")));
        }
        starts.sort_unstable();
        starts.dedup_by(|later, earlier| later.starts_with(&**earlier));
        let starts = starts.into_iter().map(|start| (start.clone(), Finder::new(&start).into_owned())).collect();
        Self { tokens, stem, starts }
    }

    /// The runs of tokens of which a text must have one, its last token as a prefix.
    pub(crate) fn starts(&self) -> impl Iterator<Item = &str> {
        self.starts.iter().map(|(start, _)| start.as_str())
    }

    fn mentions(&self, text: &str) -> f32 {
        let places = self.starts.iter().flat_map(|(_, start)| start.find_iter(text.as_bytes()));
        let weight = |place: usize| {
            let found = text[place + 1..].split(' ').next().unwrap_or_default();
            let is_form = self.stem.is_none() || found == &self.tokens[1..] || stem_of(found) == self.stem;
            match (is_form, text[place..].starts_with(&self.tokens)) {
                (true, _) => 1.0,
                (false, true) => PREFIX_WEIGHT,
                (false, false) => 0.0,
            }
        };
        places.map(weight).sum()
    }
}

fn stem_of(token: &str) -> Option<String> {
    let is_plain = STEMMED.contains(&token.len()) && token.bytes().all(|byte| byte.is_ascii_lowercase());
    is_plain.then(|| Stemmer::create(Algorithm::English).stem(token).into_owned())
}

fn is_filler(tokens: &str) -> bool {
    FILLERS.split(',').any(|filler| filler == &tokens[1..])
}

fn without_possessive(word: &str) -> &str {
    ["'s", "’s"].into_iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finds(query: &str, text: &str) -> bool {
        let document = Document { title: "", body: &tokens(text), decisions: "" };
        Query::new(query, false).unwrap().score(&document).is_some()
    }

    #[test]
    fn each_form_of_a_word_finds_the_others() {
        for forms in [
            "rename renames renamed Renaming",
            "retry retries retried retrying",
            "use uses used using",
            "run runs running",
            "dependency dependencies dependency's",
            "migrate migration migrations",
        ] {
            for (query, text) in forms.split(' ').flat_map(|query| forms.split(' ').map(move |text| (query, text))) {
                assert!(finds(query, text), "{query} in {text}");
            }
        }
    }

    #[test]
    fn a_stem_is_no_prefix_and_a_path_has_no_other_forms() {
        for (query, text) in [("running", "runtime"), ("using", "user"), ("src/tests", "src/test"), ("v2s", "v2")] {
            assert!(!finds(query, text), "{query} in {text}");
        }
    }
}
