//! Compiling what is searched for.

use std::collections::VecDeque;
use std::sync::Arc;

use base::error::clip;
use base::{Error, Result};
use parking_lot::Mutex;
use regex_syntax::hir::{Hir, Look};

use super::matcher::LineMatcher;
use crate::tree::index::Query;
use crate::tree::regexes::{with_any_line_end, within_line};

const LONGEST_PATTERN: usize = 500;
const PATTERNS_KEPT: usize = 8;

/// How a pattern is read.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct PatternFlags {
    pub literal: bool,
    pub ignore_case: bool,
    pub multiline: bool,
    /// No word character may touch a match, as with `rg -w`.
    pub word: bool,
    /// Whether `$`, `.` and a line break take a CRLF for one line end. For ripgrep, the CR is a part of the line.
    pub crlf: bool,
}

/// What is searched for, compiled.
pub struct Pattern {
    pub(super) matcher: LineMatcher,
    pub(super) query: Query,
    pub(super) flags: PatternFlags,
    text: String,
}

/// The latest patterns. Compiling one can take longer than an indexed search, and the next page, or the same
/// search after an edit, needs it again.
#[derive(Clone, Default)]
pub struct RecentPatterns(Arc<Mutex<VecDeque<Arc<Pattern>>>>);

impl RecentPatterns {
    pub fn compile(&self, text: &str, flags: PatternFlags) -> Result<Arc<Pattern>> {
        if let Some(known) = self.0.lock().iter().find(|known| known.text == text && known.flags == flags) {
            return Ok(known.clone());
        }
        let pattern = Arc::new(Pattern::new(text, flags)?);
        let mut recent = self.0.lock();
        recent.truncate(PATTERNS_KEPT - 1);
        recent.push_front(pattern.clone());
        Ok(pattern)
    }
}

impl Pattern {
    fn new(text: &str, flags: PatternFlags) -> Result<Self> {
        let syntax = flags.parse(text)?;
        let syntax = if flags.multiline { Some(syntax) } else { within_line(&syntax) }.ok_or_else(|| {
            Error::invalid("`pattern` holds a line break").hint("To match across lines, pass `multiline: true`.")
        })?;
        let matcher = LineMatcher::new(&syntax, flags.multiline).map_err(|cause| invalid(text, &cause))?;
        Ok(Self { matcher, query: Query::of(&syntax), flags, text: text.into() })
    }
}

impl PatternFlags {
    pub(crate) fn parse(self, text: &str) -> Result<Hir> {
        if text.chars().nth(LONGEST_PATTERN).is_some() {
            return Err(Error::invalid(format!("`pattern` is longer than {LONGEST_PATTERN} characters"))
                .hint("Search for a distinctive part of it."));
        }
        let regex = if self.literal { regex_syntax::escape(text) } else { text.into() };
        let mut parser = regex_syntax::ParserBuilder::new();
        parser.utf8(false).multi_line(true).crlf(self.crlf).case_insensitive(self.ignore_case);
        let mut syntax = parser.build().parse(&regex).map_err(|cause| invalid(text, &cause.to_string()))?;
        if self.crlf && self.multiline {
            syntax = with_any_line_end(&syntax);
        }
        if self.word {
            let [start, end] = [Look::WordStartHalfUnicode, Look::WordEndHalfUnicode].map(Hir::look);
            syntax = Hir::concat(vec![start, syntax, end]);
        }
        Ok(syntax)
    }
}

fn invalid(pattern: &str, cause: &str) -> Error {
    let cause = cause.rsplit("error: ").next().unwrap_or_default();
    Error::invalid(format!("`{}` is not a valid regex: {cause}", clip(pattern, 100)))
        .hint("To search for the text as it stands, pass `literal: true`.")
}
