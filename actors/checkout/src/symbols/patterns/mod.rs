//! The regexes of the table of languages. A list matches what any of its parts does, in bytes and by lines.

pub mod defining_line;
pub mod noise;
pub mod unknown_syntax;

use regex::bytes::{Regex, RegexBuilder};

pub fn regex(parts: &[&str]) -> Regex {
    let mut builder = RegexBuilder::new(&parts.join("|"));
    builder.unicode(false).multi_line(true).crlf(true).build().expect("the tests compile every regex")
}

/// A list in which the parts that start with `!` are exceptions to the others.
pub struct WithExceptions {
    rule: Regex,
    exceptions: Option<Regex>,
}

impl WithExceptions {
    pub fn new(parts: &[&str]) -> Self {
        let rule = Vec::from_iter(parts.iter().copied().filter(|part| !part.starts_with('!')));
        let exceptions = Vec::from_iter(parts.iter().filter_map(|part| part.strip_prefix('!')));
        Self { rule: regex(&rule), exceptions: (!exceptions.is_empty()).then(|| regex(&exceptions)) }
    }

    pub fn is_match(&self, line: &[u8]) -> bool {
        self.rule.is_match(line) && !self.exceptions.as_ref().is_some_and(|exceptions| exceptions.is_match(line))
    }
}
