//! Finding entries: those with all the words of a query, and the best of those with some.

use std::collections::BTreeMap;

use base::Result;

use crate::query::{Document, Query, Word, rarity};
use crate::store::Store;

/// Of more hits than these, only the newest are ranked and listed.
pub const MOST_HITS: usize = 10_000;
/// Up to this many rows, reading them costs less than asking the index about more words.
const FEW_ROWS: usize = 64;
const MOST_RELATED: usize = 5;
/// A word that this many entries have is common. Of its entries only the newest are candidates for being related.
const COMMON: usize = 200;
/// How many keywords, the longest, bring in candidates for being related.
const WORDS_LOOKED_UP: usize = 12;
/// How many of the common ones, the rarest, are also looked up together.
const WORDS_COMBINED: usize = 3;
/// Beside this many entries a word is rare or common, however many more there are.
const ENTRIES_COUNTED: usize = 10 * COMMON;

/// The keys of entries, best first.
#[derive(Default)]
pub struct Found {
    /// Those with every word.
    pub hits: Vec<i64>,
    /// Whether older hits than the [`MOST_HITS`] are left out.
    pub has_more: bool,
    /// Those that lack a word, and answer the query better than any hit.
    pub related: Vec<i64>,
}

/// `None` is every project.
pub fn find(store: &Store, project: Option<&str>, query: &Query) -> Result<Found> {
    if query.keywords().is_empty() {
        return Ok(Found::default());
    }
    let search = Search { store, project, query };
    let mut hits = search.hits()?;
    let has_more = hits.len() > MOST_HITS;
    hits.truncate(MOST_HITS);
    // A long text may have all the words of a question by chance, and must not hide the note that answers it.
    let seeks_related = query.has_fillers() || (hits.is_empty() && query.keywords().len() > 1);
    let related = if seeks_related && !has_more { search.related()? } else { Vec::new() };
    Ok(Found { hits: best_first(hits), has_more, related })
}

struct Search<'a> {
    store: &'a Store<'a>,
    project: Option<&'a str>,
    query: &'a Query,
}

/// An entry that may be related.
struct Candidate {
    /// For each keyword.
    strengths: Vec<f32>,
    is_hit: bool,
}

impl Search<'_> {
    /// Each with its score. Where there are very many, the newest come first.
    fn hits(&self) -> Result<Vec<(i64, f32)>> {
        let keywords = Vec::from_iter(self.query.keywords());
        // A common word costs as much as it has rows, and the longest is the likeliest to be rare.
        let (mut hits, mut rows) = (Vec::new(), 0);
        self.store.some_with(self.project, &keywords[..1], FEW_ROWS, |key, document| {
            rows += 1;
            hits.extend(self.query.score(document).map(|score| (key, score)));
        })?;
        if rows < FEW_ROWS { Ok(hits) } else { self.newest(&keywords, MOST_HITS + 1, |it| self.query.score(it)) }
    }

    fn related(&self) -> Result<Vec<i64>> {
        let candidates = self.candidates()?;
        let entries = self.store.count_up_to(self.project, ENTRIES_COUNTED)?.max(candidates.len());
        let holders = |word: usize| candidates.values().filter(|candidate| candidate.strengths[word] > 0.0).count();
        let weights = Vec::from_iter((0..self.query.keywords().len()).map(|word| rarity(holders(word), entries)));
        let score =
            |it: &Candidate| it.strengths.iter().zip(&weights).map(|(strength, weight)| strength * weight).sum();
        let ranked = best_first(candidates.iter().map(|(key, candidate)| (*key, score(candidate))).collect());
        Ok(ranked.into_iter().take_while(|key| !candidates[key].is_hit).take(MOST_RELATED).collect())
    }

    /// All entries with a rare keyword, and the newest with a common one, or with several of those.
    fn candidates(&self) -> Result<BTreeMap<i64, Candidate>> {
        let (query, mut candidates) = (self.query, BTreeMap::new());
        let mut add_those_with = |words: &[&Word]| {
            let found = self.newest(words, COMMON, |document| {
                words.iter().all(|word| query.strength(word, document) > 0.0).then(|| Candidate {
                    strengths: query.keywords().iter().map(|word| query.strength(word, document)).collect(),
                    is_hit: query.score(document).is_some(),
                })
            })?;
            let cut_at = found.get(COMMON - 1).map(|(key, _)| *key);
            candidates.extend(found);
            Ok::<_, base::Error>(cut_at)
        };
        let mut common = Vec::new();
        for word in query.keywords().iter().take(WORDS_LOOKED_UP) {
            common.extend(add_those_with(&[word])?.map(|oldest| (oldest, word)));
        }
        // The further back its newest entries reach, the rarer a word is.
        common.sort_by_key(|(oldest, _)| *oldest);
        let common = Vec::from_iter(common.into_iter().take(WORDS_COMBINED).map(|(_, word)| word));
        if common.len() > 1 && add_those_with(&common)?.is_none() && common.len() > 2 {
            for left_out in 0..common.len() {
                add_those_with(&[&common[..left_out], &common[left_out + 1..]].concat())?;
            }
        }
        Ok(candidates)
    }

    /// The newest entries that the index has under all the `words` and that `judge` accepts, up to `most`.
    fn newest<T>(&self, words: &[&Word], most: usize, judge: impl Fn(&Document) -> Option<T>) -> Result<Vec<(i64, T)>> {
        let (mut accepted, mut before, mut batch) = (Vec::new(), i64::MAX, most);
        loop {
            let mut rows = 0;
            self.store.newest_with(self.project, words, before, batch, |key, document| {
                (before, rows) = (key, rows + 1);
                accepted.extend(judge(document).map(|verdict| (key, verdict)));
                accepted.len() < most
            })?;
            if accepted.len() == most || rows < batch {
                return Ok(accepted);
            }
            batch *= 4;
        }
    }
}

/// Of equals, the oldest is first.
fn best_first(mut scored: Vec<(i64, f32)>) -> Vec<i64> {
    scored.sort_unstable_by(|(key, score), (other_key, other)| other.total_cmp(score).then(key.cmp(other_key)));
    scored.into_iter().map(|(key, _)| key).collect()
}
