//! The regex as `grep`'s searcher runs it, with ripgrep's rules for lines.

use grep::matcher::{LineMatchKind, LineTerminator, Match, Matcher, NoCaptures, NoError};
use memchr::memmem::Finder;
use regex_automata::Input;
use regex_automata::meta::Regex;
use regex_syntax::hir::{Hir, HirKind};

use crate::tree::regexes::{self, can_break_line};

/// A shorter literal is on too many lines to be worth a pass.
const SHORTEST_CLUE: usize = 3;

pub(super) struct LineMatcher {
    regex: Regex,
    /// Whether many lines can be searched at once for a match that lies in one.
    is_linewise: bool,
    /// Texts that every match holds.
    clues: Vec<Finder<'static>>,
}

impl LineMatcher {
    /// Fails with the cause. Unless `multiline`, the pattern is [`regexes::within_line`].
    pub fn new(pattern: &Hir, multiline: bool) -> Result<Self, String> {
        let regex = regexes::compile(pattern)?;
        let looks = pattern.properties().look_set();
        let is_linewise = if multiline {
            !looks.contains_anchor() && !can_break_line(pattern)
        } else {
            !looks.contains_anchor_haystack()
        };
        let parts = if let HirKind::Concat(parts) = pattern.kind() { parts.as_slice() } else { &[] };
        let clue = |part: &Hir| match part.kind() {
            HirKind::Literal(text) if text.0.len() >= SHORTEST_CLUE => Some(Finder::new(&text.0).into_owned()),
            _ => None,
        };
        Ok(Self { regex, is_linewise, clues: parts.iter().filter_map(clue).collect() })
    }

    /// A place in the first line that holds every clue. Each round leaps to the clue that lies furthest on.
    fn line_with_clues(&self, text: &[u8]) -> Option<usize> {
        let mut start = 0;
        loop {
            let furthest =
                self.clues.iter().try_fold(0, |furthest, clue| Some(clue.find(&text[start..])?.max(furthest)))?;
            match memchr::memrchr(b'\n', &text[start..][..furthest]) {
                Some(line_break) => start += line_break + 1,
                None => return Some(start + furthest),
            }
        }
    }
}

impl Matcher for LineMatcher {
    type Captures = NoCaptures;
    type Error = NoError;

    fn find_at(&self, text: &[u8], at: usize) -> Result<Option<Match>, NoError> {
        Ok(self.regex.find(Input::new(text).range(at..)).map(|found| Match::new(found.start(), found.end())))
    }

    fn shortest_match_at(&self, text: &[u8], at: usize) -> Result<Option<usize>, NoError> {
        Ok(self.regex.search_half(&Input::new(text).range(at..)).map(|end| end.offset()))
    }

    fn new_captures(&self) -> Result<NoCaptures, NoError> {
        Ok(NoCaptures::new())
    }

    fn line_terminator(&self) -> Option<LineTerminator> {
        self.is_linewise.then(|| LineTerminator::byte(b'\n'))
    }

    fn find_candidate_line(&self, text: &[u8]) -> Result<Option<LineMatchKind>, NoError> {
        Ok(match self.clues.is_empty() {
            true => self.shortest_match(text)?.map(LineMatchKind::Confirmed),
            false => self.line_with_clues(text).map(LineMatchKind::Candidate),
        })
    }
}
