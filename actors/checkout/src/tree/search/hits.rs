//! Collecting the hits of one file, each with its context.

use std::collections::VecDeque;
use std::io;
use std::path::Path;

use base::secrets::Secrets;
use bstr::ByteSlice;
use grep::matcher::Matcher;
use grep::searcher::{Searcher, Sink, SinkContext, SinkMatch};
use schemars::JsonSchema;
use serde::Serialize;

use super::matcher::LineMatcher;

/// In characters. Of a longer line, only a window is shown.
const LONGEST_LINE: usize = 400;
const LONGEST_PASSAGE: usize = 2000;
/// The bytes of a window that come before the match.
const LEAD: usize = 120;

#[derive(Clone, Serialize, JsonSchema)]
pub struct Hit {
    pub file: String,
    pub line: u64,
    pub content: String,
    /// Whether `content` is a window, with `…` where it was cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<bool>,
    /// Where the match starts, in a line that was cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Vec<String>>,
}

impl Hit {
    pub(super) fn in_file(mut self, file: String, secrets: &Secrets) -> Self {
        let context = self.before.iter_mut().chain(&mut self.after).flatten();
        context.chain([&mut self.content]).for_each(|line| _ = secrets.mask_in_place(line));
        Self { file, ..self }
    }
}

/// Whether a matching line of the file at this path counts.
pub type LineTest<'a> = &'a (dyn Fn(&Path, &[u8]) -> bool + Sync);

/// What is wanted of each file.
#[derive(Clone, Copy)]
pub(super) struct Want<'a> {
    /// Stop at this many hits.
    pub most: usize,
    /// Keep the hits, with this many lines around each, rather than only count them.
    pub context: Option<usize>,
    pub test: Option<LineTest<'a>>,
}

impl Want<'_> {
    pub fn count(most: usize) -> Self {
        Self { most, context: None, test: None }
    }
}

pub(super) struct Collector<'a> {
    matcher: &'a LineMatcher,
    want: Want<'a>,
    path: &'a Path,
    to_skip: usize,
    pub lines_before: u64,
    pub count: usize,
    pub hits: Vec<Hit>,
    pub binary: bool,
    /// The last lines that the searcher showed, which are those right before any hit.
    recent: VecDeque<String>,
}

impl<'a> Collector<'a> {
    pub fn new(matcher: &'a LineMatcher, want: Want<'a>, path: &'a Path, to_skip: usize) -> Self {
        Self {
            matcher,
            want,
            path,
            to_skip,
            lines_before: 0,
            count: 0,
            hits: Vec::new(),
            binary: false,
            recent: VecDeque::new(),
        }
    }

    pub fn wants_more(&self) -> bool {
        let lacks_context =
            |hit: &Hit| hit.after.as_ref().map(Vec::len).is_some_and(|lines| Some(lines) < self.want.context);
        self.count < self.want.most || self.hits.last().is_some_and(lacks_context)
    }

    /// Offers lines as context: to the hits before them now, and to those after them later.
    fn pass(&mut self, lines: &[u8]) {
        let Some(context) = self.want.context.filter(|context| *context > 0) else { return };
        for line in lines.lines() {
            let text = window(line, 0, LONGEST_LINE).0;
            let afters = self.hits.iter_mut().rev().filter_map(|hit| hit.after.as_mut());
            afters.take_while(|after| after.len() < context).for_each(|after| after.push(text.clone()));
            self.recent.push_back(text);
            self.recent.retain_back(context);
        }
    }

    fn hit(&self, found: &SinkMatch, context: usize) -> Hit {
        let text = found.bytes();
        let text = text.strip_suffix(b"\n").map_or(text, |line| line.strip_suffix(b"\r").unwrap_or(line));
        let longest = if text.contains(&b'\n') { LONGEST_PASSAGE } else { LONGEST_LINE };
        let is_long = text.len() > longest && text.chars().nth(longest).is_some();
        let first_match = is_long.then(|| self.matcher.find(found.bytes()).ok().flatten()).flatten();
        let start = first_match.map_or(0, |found| found.start().min(text.len()));
        let (content, was_cut) = window(text, start.saturating_sub(LEAD), longest);
        Hit {
            file: String::new(),
            line: self.lines_before + found.line_number().unwrap_or(1),
            content,
            truncated: was_cut.then_some(true),
            column: was_cut.then(|| text[..start].chars().count() + 1),
            before: (context > 0).then(|| self.recent.iter().cloned().collect()),
            after: (context > 0).then(Vec::new),
        }
    }
}

/// A line as a hit shows it, given the byte at which the match starts.
pub fn line_around(line: &[u8], start: usize) -> String {
    let is_long = line.chars().nth(LONGEST_LINE).is_some();
    window(line, if is_long { start.saturating_sub(LEAD) } else { 0 }, LONGEST_LINE).0
}

/// At most `longest` characters from about byte `start` on, and whether that is less than all.
fn window(text: &[u8], start: usize, longest: usize) -> (String, bool) {
    let start = start
        + text[start..].iter().take(if start == 0 { 0 } else { 3 }).take_while(|byte| **byte & 0xC0 == 0x80).count();
    let rest = &text[start..];
    let end = (rest.len() > longest).then(|| rest.char_indices().nth(longest)).flatten().map(|(end, _, _)| end);
    let mark = |cut: bool| if cut { "…" } else { "" };
    let shown =
        [mark(start > 0), &String::from_utf8_lossy(&rest[..end.unwrap_or(rest.len())]), mark(end.is_some())].concat();
    (shown, start > 0 || end.is_some())
}

impl Sink for Collector<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        if self.want.test.is_some_and(|test| !test(self.path, found.bytes())) {
            return Ok(true);
        }
        let counts = self.to_skip == 0 && self.count < self.want.most;
        self.to_skip = self.to_skip.saturating_sub(1);
        self.count += usize::from(counts);
        let hit = self.want.context.filter(|_| counts).map(|context| self.hit(found, context));
        self.pass(found.bytes());
        self.hits.extend(hit);
        Ok(self.wants_more())
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext) -> io::Result<bool> {
        self.pass(line.bytes());
        Ok(self.wants_more())
    }

    fn binary_data(&mut self, _: &Searcher, _: u64) -> io::Result<bool> {
        self.binary = true;
        Ok(false)
    }
}
