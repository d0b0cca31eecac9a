//! Import statements that a formatter has merged, or whose names it has sorted.
//!
//! Their words go anywhere in the new statement, so comparing words in order would take most of them for lost.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::alignment::Gap;
use super::state::{is_trivial, words};

const KEYWORDS: [&[u8]; 4] = [b"import ", b"from ", b"use ", b"pub use "];
/// With more changed statements than this, none are compared.
const MOST_STATEMENTS: usize = 300;
const MOST_LINES: usize = 500;

/// A changed line of a new statement.
pub struct Merged {
    pub line: usize,
    /// The old lines that have given it a name.
    pub sources: Vec<usize>,
    /// They have given it all of its names.
    pub is_exact: bool,
}

struct Statement<'a> {
    changed: Vec<usize>,
    names: HashSet<&'a [u8]>,
}

/// An old statement is merged into a new one that has all of its names.
pub fn merged(gaps: &[Gap], old: &[&[u8]], new: &[&[u8]]) -> Vec<Merged> {
    let mut unmerged = changed_statements(old, Vec::from_iter(gaps.iter().map(|gap| gap.old.clone())));
    if !(1..=MOST_STATEMENTS).contains(&unmerged.len()) {
        return Vec::new();
    }
    let mut statements = changed_statements(new, Vec::from_iter(gaps.iter().map(|gap| gap.new.clone())));
    statements.truncate(MOST_STATEMENTS);
    // `import a` is `import a` if that is there, and no part of `import a.b`.
    statements.sort_by_key(|statement| statement.names.len());
    // What several have in common, such as the module's name, comes from the longest.
    unmerged.sort_by_key(|statement| Reverse(statement.names.len()));
    let mut merged = Vec::new();
    for statement in statements {
        let mut source_of = BTreeMap::new();
        let parts = unmerged.extract_if(.., |part| part.names.is_subset(&statement.names));
        for source in parts.flat_map(|part| part.changed) {
            names(old[source]).for_each(|name| _ = source_of.entry(name).or_insert(source));
        }
        for line in statement.changed {
            let mut sources = Vec::from_iter(names(new[line]).filter_map(|name| source_of.get(name).copied()));
            let is_exact = sources.len() == names(new[line]).count();
            sources.sort_unstable();
            sources.dedup();
            merged.extend((!sources.is_empty()).then_some(Merged { line, sources, is_exact }));
        }
    }
    merged
}

/// Those with a line in one of the sorted ranges.
fn changed_statements<'a>(text: &[&'a [u8]], changed: Vec<Range<usize>>) -> Vec<Statement<'a>> {
    let is_changed = |line: &usize| {
        changed.get(changed.partition_point(|lines| lines.end <= *line)).is_some_and(|lines| lines.contains(line))
    };
    let (mut statements, mut next) = (Vec::new(), 0);
    while next < changed.last().map_or(0, |lines| lines.end) {
        let lines = next..next + length_of_statement(&text[next..]);
        next = lines.end.max(next + 1);
        let changed = Vec::from_iter(lines.clone().filter(is_changed));
        if !changed.is_empty() {
            statements.push(Statement { changed, names: text[lines].iter().flat_map(|line| names(line)).collect() });
        }
    }
    statements
}

/// In lines, up to where its brackets are closed. 0 if the text does not start with one.
fn length_of_statement(text: &[&[u8]]) -> usize {
    if !KEYWORDS.iter().any(|keyword| text[0].trim_ascii_start().starts_with(keyword)) {
        return 0;
    }
    let mut depth = 0;
    let is_last = |line: &&[u8]| {
        let count = |brackets: &[u8]| line.iter().filter(|byte| brackets.contains(byte)).count().cast_signed();
        depth += count(b"({") - count(b")}");
        depth <= 0
    };
    text.iter().take(MOST_LINES).position(is_last).map_or(0, |last| last + 1)
}

fn names(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    words(line).filter(|word| !is_trivial(word))
}
