//! Compiling what is searched for.

use std::collections::VecDeque;
use std::sync::Arc;

use base::error::clip;
use base::{Error, Result};
use parking_lot::Mutex;

use super::matcher::LineMatcher;
use crate::tree::index::Query;
use crate::tree::regexes::within_line;

const LONGEST_PATTERN: usize = 500;
const PATTERNS_KEPT: usize = 8;

/// How a pattern is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PatternFlags {
    pub literal: bool,
    pub ignore_case: bool,
    pub multiline: bool,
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
        if text.chars().nth(LONGEST_PATTERN).is_some() {
            return Err(Error::invalid(format!("`pattern` is longer than {LONGEST_PATTERN} characters"))
                .hint("Search for a distinctive part of it."));
        }
        let invalid = |cause: &dyn std::fmt::Display| {
            let cause = cause.to_string();
            let cause = cause.rsplit("error: ").next().unwrap_or_default();
            Error::invalid(format!("`{}` is not a valid regex: {cause}", clip(text, 100)))
                .hint("To search for the text as it stands, pass `literal: true`.")
        };
        let regex = if flags.literal { regex_syntax::escape(text) } else { text.into() };
        let mut parser = regex_syntax::ParserBuilder::new();
        parser.utf8(false).multi_line(true).case_insensitive(flags.ignore_case);
        let syntax = parser.build().parse(&regex).map_err(|cause| invalid(&cause))?;
        let syntax = if flags.multiline { Some(syntax) } else { within_line(&syntax) }.ok_or_else(|| {
            Error::invalid("`pattern` holds a line break").hint("To match across lines, pass `multiline: true`.")
        })?;
        let matcher = LineMatcher::new(&syntax, flags.multiline).map_err(|cause| invalid(&cause))?;
        Ok(Self { matcher, query: Query::of(&syntax), flags, text: text.into() })
    }
}
