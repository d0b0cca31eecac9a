//! Which changed lines are older ones in a new form: moved, reformatted or edited.

use std::collections::{BTreeMap, HashMap, VecDeque};

use super::alignment::{Alignment, Gap};
use super::imports::{self, Merged};
use super::state::{is_trivial, words};

/// Larger changes are matched by whole lines only.
const MOST_WORDS: usize = 50_000;

#[derive(Default)]
pub struct Kinship {
    /// By new line.
    descents: HashMap<usize, Descent>,
    /// By old line.
    legacies: HashMap<usize, Legacy>,
}

/// The old lines that make up half of a new one or more.
pub struct Descent {
    pub sources: Vec<usize>,
    /// They make up all of it, so only its layout is new.
    pub is_exact: bool,
}

#[derive(Default)]
struct Legacy {
    weight: usize,
    /// New lines, and how many bytes of the old one each has.
    heirs: Vec<(usize, usize)>,
}

impl Kinship {
    pub fn of(gaps: &[Gap], old: &[&[u8]], new: &[&[u8]]) -> Self {
        let mut kinship = Self::default();
        let mut by_words = HashMap::<_, VecDeque<_>>::new();
        for line in gaps.iter().flat_map(|gap| gap.old.clone()).filter(|line| !is_trivial(old[*line])) {
            by_words.entry(Vec::from_iter(words(old[line]))).or_default().push_back(line);
        }
        if by_words.is_empty() {
            return kinship;
        }
        // Whole lines come first, since they may have moved far, as sorted imports do.
        for line in gaps.iter().flat_map(|gap| gap.new.clone()) {
            if let Some(source) = by_words.get_mut(&Vec::from_iter(words(new[line]))).and_then(VecDeque::pop_front) {
                kinship.add(line, &[(source, weight(new[line]))], old, new);
            }
        }
        kinship.match_imports(gaps, old, new);
        clusters(gaps, old).iter().for_each(|cluster| kinship.match_words(cluster, old, new));
        kinship
    }

    fn match_imports(&mut self, gaps: &[Gap], old: &[&[u8]], new: &[&[u8]]) {
        let mut merged = imports::merged(gaps, old, new);
        merged.retain(|merged| !self.descents.contains_key(&merged.line));
        merged.iter_mut().for_each(|merged| merged.sources.retain(|source| !self.legacies.contains_key(source)));
        for Merged { line, sources, is_exact } in merged.into_iter().filter(|merged| !merged.sources.is_empty()) {
            for source in &sources {
                // All of it is in the statement, for which its first heir stands.
                let weight = weight(old[*source]);
                self.legacies.entry(*source).or_insert_with(|| Legacy { weight, heirs: vec![(line, weight)] });
            }
            self.descents.insert(line, Descent { sources, is_exact });
        }
    }

    fn match_words(&mut self, cluster: &[Gap], old: &[&[u8]], new: &[&[u8]]) {
        let old_lines = cluster.iter().flat_map(|gap| gap.old.clone()).filter(|line| !self.legacies.contains_key(line));
        let new_lines = cluster.iter().flat_map(|gap| gap.new.clone()).filter(|line| !self.descents.contains_key(line));
        let ((old_line_of, old_words), (new_line_of, new_words)) = (words_of(old_lines, old), words_of(new_lines, new));
        if old_words.len() + new_words.len() > MOST_WORDS {
            return;
        }
        let mut shared = BTreeMap::<usize, BTreeMap<usize, usize>>::new();
        for (word, source) in Alignment::of(&old_words, &new_words).old_of.into_iter().enumerate() {
            let Some(source) = source else { continue };
            *shared.entry(new_line_of[word]).or_default().entry(old_line_of[source]).or_default() +=
                new_words[word].len();
        }
        for (line, sources) in shared {
            // Any two lines share a word by chance.
            let own_weight = weight(new[line]);
            let is_substantial = |(source, bytes): &(usize, usize)| 2 * bytes >= own_weight.min(weight(old[*source]));
            self.add(line, &Vec::from_iter(sources.into_iter().filter(is_substantial)), old, new);
        }
    }

    /// Each source comes with the bytes that it gives.
    fn add(&mut self, line: usize, sources: &[(usize, usize)], old: &[&[u8]], new: &[&[u8]]) {
        let (inherited, whole) = (sources.iter().map(|(_, bytes)| bytes).sum::<usize>(), weight(new[line]));
        if 2 * inherited < whole {
            return;
        }
        for &(source, bytes) in sources {
            let legacy = self
                .legacies
                .entry(source)
                .or_insert_with(|| Legacy { weight: weight(old[source]), heirs: Vec::new() });
            legacy.heirs.push((line, bytes));
        }
        let sources = sources.iter().map(|(source, _)| *source).collect();
        self.descents.insert(line, Descent { sources, is_exact: inherited == whole });
    }

    pub fn descent(&self, new_line: usize) -> Option<&Descent> {
        self.descents.get(&new_line)
    }

    /// Whether half of an old line or more is in new lines that `count`.
    pub fn lives_on(&self, old_line: usize, count: impl Fn(usize) -> bool) -> bool {
        self.legacies.get(&old_line).is_some_and(|legacy| 2 * legacy.bytes_in(count) >= legacy.weight)
    }

    /// Whether all of an old line is in new ones.
    pub fn is_reformatted(&self, old_line: usize) -> bool {
        self.legacies.get(&old_line).is_some_and(|legacy| legacy.bytes_in(|_| true) == legacy.weight)
    }
}

impl Legacy {
    fn bytes_in(&self, count: impl Fn(usize) -> bool) -> usize {
        self.heirs.iter().filter(|(line, _)| count(*line)).map(|(_, bytes)| bytes).sum()
    }
}

/// A comparison by lines pairs blank lines and brackets by chance, which cuts one reformatted passage into pieces.
fn clusters<'a>(gaps: &'a [Gap], old: &[&[u8]]) -> Vec<&'a [Gap]> {
    gaps.chunk_by(|a, b| old[a.old.end..b.old.start].iter().all(|line| is_trivial(line))).collect()
}

/// The words of these lines, and the line of each.
fn words_of<'a>(lines: impl Iterator<Item = usize>, text: &[&'a [u8]]) -> (Vec<usize>, Vec<&'a [u8]>) {
    lines.flat_map(|line| words(text[line]).map(move |word| (line, word))).take(MOST_WORDS + 1).unzip()
}

fn weight(line: &[u8]) -> usize {
    words(line).map(<[u8]>::len).sum()
}
