//! What is kept of a parsed file: its definitions, nested, and where its comments and strings are.

use std::cmp::Reverse;
use std::time::Instant;

use super::captures::{Captures, Matched, Span, bytes};
use super::languages::Language;
use super::name::parts_of;

/// Definitions that are nested deeper count as this deep, which bounds the length of a full name.
const DEEPEST: usize = 32;
/// What a function is a method of.
const TYPES: [&str; 7] = ["class", "struct", "union", "enum", "interface", "trait", "impl"];
const CALLABLE: [&str; 3] = ["function", "method", "declaration"];
const VALUES: [&str; 2] = ["variable", "constant"];
/// What stands before a method's name in JavaScript and names no type.
const NO_OWNERS: [&str; 4] = ["prototype", "this", "module", "exports"];

pub(super) struct Definition {
    pub kind: &'static str,
    /// Its own name, after those of any owners that do not enclose it.
    parts: Box<[String]>,
    parent: Option<u32>,
    /// 1 at the top level. A namespace adds nothing, nor does a module that only wraps types.
    pub depth: u8,
    pub name: Span,
    pub whole: Span,
    head_end: Option<u32>,
}

pub(super) struct Outline {
    /// In the file's order, each before what it holds.
    pub definitions: Vec<Definition>,
    /// Each list is in order, and its spans do not overlap.
    prose: Vec<Span>,
    placeholders: Vec<Span>,
    preludes: Vec<Span>,
    pub has_errors: bool,
}

impl Definition {
    pub fn own_name(&self) -> &str {
        self.parts.last().map_or("", String::as_str)
    }

    /// Whether it only adds to what is defined elsewhere.
    pub fn is_block(&self) -> bool {
        self.kind == "impl"
    }
}

impl Outline {
    /// `None` if it is not done by the deadline.
    pub fn of(language: &'static Language, text: &str, deadline: Instant) -> Option<Self> {
        let Captures { definitions: mut matched, prose, placeholders, preludes, locals, has_errors, .. } =
            Captures::of(language, text, deadline)?;
        matched.sort_unstable_by_key(|found| (found.name.start, found.pattern));
        matched.dedup_by_key(|found| found.name.start);
        matched.sort_by_key(|found| (found.whole.start, Reverse(found.whole.end)));
        let [prose, placeholders, preludes] = [prose, placeholders, preludes].map(outermost);
        let mut outline = Self { definitions: Vec::new(), prose, placeholders, preludes, has_errors };
        let (locals, mut open) = (outermost(locals), Vec::new());
        for found in matched {
            let encloses = |outer: &Span| outer.end >= found.whole.end && *outer != found.whole;
            while open.pop_if(|outer| !encloses(&outline.definitions[*outer as usize].whole)).is_some() {}
            let is_local = covering(&locals, found.name.start).is_some();
            let Some(definition) = outline.define(found, open.last().copied(), is_local, text) else { continue };
            // In C, a `typedef` or a variable encloses the struct that is its type.
            if definition.kind != "type"
                && !outline.is_declared_with_its_type(&definition, text)
                && open.len() < DEEPEST
            {
                open.push(outline.definitions.len() as u32);
            }
            outline.definitions.push(definition);
        }
        outline.set_depths();
        outline.definitions.shrink_to_fit();
        Some(outline)
    }

    fn set_depths(&mut self) {
        let mut adds_depth = Vec::from_iter(self.definitions.iter().map(|found| found.kind != "namespace"));
        // In Ruby, a file is usually one module, or several in one another, around what it is about.
        let inside = |outer: Option<u32>| {
            let members = (0..).zip(&self.definitions).filter(move |(_, found)| found.parent == outer);
            members.filter(|(_, found)| !VALUES.contains(&found.kind))
        };
        let mut outer = None;
        while let [(only, Definition { kind: "module", .. })] = Vec::from_iter(inside(outer).take(2))[..]
            && inside(Some(only)).any(|(_, found)| found.kind == "module" || TYPES.contains(&found.kind))
        {
            (adds_depth[only as usize], outer) = (false, Some(only));
        }
        for at in 0..self.definitions.len() {
            if let Some(parent) = self.definitions[at].parent.map(|parent| parent as usize) {
                self.definitions[at].depth = self.definitions[parent].depth + u8::from(adds_depth[parent]);
            }
        }
    }

    fn is_declared_with_its_type(&self, definition: &Definition, text: &str) -> bool {
        VALUES.contains(&definition.kind)
            && text.as_bytes()[definition.whole.start as usize..definition.name.start as usize].contains(&b'{')
    }

    /// `None` for what is no symbol, such as a local variable.
    fn define(&self, found: Matched, parent: Option<u32>, is_local: bool, text: &str) -> Option<Definition> {
        let outer = parent.map(|parent| &self.definitions[parent as usize]);
        let is_in = |kinds: &[&str]| outer.is_some_and(|outer| kinds.contains(&outer.kind));
        let is_local = is_in(&CALLABLE) || (is_local && !is_in(&["module"]));
        if is_local && (VALUES.contains(&found.kind) || found.kind == "declaration") {
            return None;
        }
        let mut parts = found.owner.and_then(|owner| text.get(bytes(&owner))).map_or_default(parts_of);
        parts.retain(|part| !NO_OWNERS.contains(&part.as_str()));
        let own_parts = parts_of(text.get(bytes(&found.name))?);
        // The name proper is the last part of what was captured.
        let own_start = text[bytes(&found.name)].rfind(own_parts.last()?).unwrap_or(0) as u32;
        let name = found.name.start + own_start..found.name.end;
        parts.extend(own_parts);
        let is_method = found.kind == "function" && (is_in(&TYPES) || parts.len() > 1);
        let whole = found.whole.start..found.whole.start + text.get(bytes(&found.whole))?.trim_end().len() as u32;
        Some(Definition {
            kind: if is_method { "method" } else { found.kind },
            parts: parts.into(),
            parent,
            depth: 1,
            name,
            whole: whole.start..whole.end.max(found.name.end),
            head_end: found.head_end,
        })
    }

    /// The definition, then each that encloses it.
    fn outwards<'a>(&'a self, definition: &'a Definition) -> impl Iterator<Item = &'a Definition> {
        std::iter::successors(Some(definition), |inner| Some(&self.definitions[inner.parent? as usize]))
    }

    /// Its name after those of all that it belongs to.
    pub fn full_name<'a>(&'a self, definition: &'a Definition) -> Vec<&'a str> {
        names(self.outwards(definition))
    }

    /// The same as replies show it: without namespaces, which would be repeated on every line.
    pub fn shown_name(&self, definition: &Definition) -> String {
        let outer = self.outwards(definition).skip(1).filter(|outer| outer.kind != "namespace");
        names(std::iter::once(definition).chain(outer)).join(".")
    }

    /// The innermost definition that holds this byte.
    pub fn around(&self, at: usize) -> Option<&Definition> {
        let begun = self.definitions.partition_point(|definition| definition.whole.start as usize <= at);
        let last = self.definitions[..begun].last()?;
        self.outwards(last).find(|definition| at < definition.whole.end as usize && definition.kind != "namespace")
    }

    /// Whether this byte is in a comment or a string.
    pub fn is_prose(&self, at: usize) -> bool {
        covering(&self.prose, at as u32).is_some() && covering(&self.placeholders, at as u32).is_none()
    }

    /// Where the comments and decorators begin that stand directly above the definition.
    pub fn start_with_prelude(&self, definition: &Definition, text: &str) -> usize {
        let mut start = definition.whole.start as usize;
        let earlier = self.preludes.partition_point(|prelude| prelude.start < definition.whole.start);
        for prelude in self.preludes[..earlier].iter().rev().map(bytes) {
            let end = text[..prelude.end.min(start)].trim_end().len();
            let (gap, lead) = (&text[end..line_start(text, start).max(end)], lead_of(text, prelude.start));
            let is_adjacent = gap.trim().is_empty() && gap.matches('\n').count() <= 1;
            // A comment after code on its line is about that code.
            let follows_code = !lead.is_empty() && !self.has_prelude_ending_at(text[..prelude.start].trim_end().len());
            if !is_adjacent || follows_code {
                break;
            }
            start = prelude.start;
        }
        start
    }

    fn has_prelude_ending_at(&self, end: usize) -> bool {
        self.preludes.binary_search_by_key(&(end as u32), |prelude| prelude.end).is_ok()
    }

    /// The definition's text up to its body, without comments and decorators.
    pub fn head(&self, definition: &Definition, text: &str) -> String {
        let Definition { whole, name, .. } = definition;
        // Such words as `export const` are outside its node.
        let lead = lead_of(text, whole.start as usize);
        let is_modifiers = lead.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b' ');
        let start = whole.start - if is_modifiers { lead.len() as u32 } else { 0 };
        let rest = &text[name.end as usize..whole.end as usize];
        let is_wrapped = CALLABLE.contains(&definition.kind) && !rest.ends_with("end");
        let line_end = name.end + rest.find('\n').filter(|_| !is_wrapped).unwrap_or(rest.len()) as u32;
        let end = definition.head_end.unwrap_or(line_end).max(name.end);
        let first = self.preludes.partition_point(|prelude| prelude.start < start);
        let (mut head, mut at) = (String::new(), start);
        let is_left_out = |prelude: &&Span| prelude.start < name.start || self.is_prose(prelude.start as usize);
        for prelude in self.preludes[first..].iter().take_while(|prelude| prelude.start < end).filter(is_left_out) {
            head += &text[bytes(&(at..prelude.start))];
            at = prelude.end.min(end);
        }
        head + &text[bytes(&(at..end))]
    }

    /// About how much memory it takes.
    pub fn size(&self) -> usize {
        const NAME_BYTES: usize = 80;
        let spans = self.prose.len() + self.placeholders.len() + self.preludes.len();
        self.definitions.len() * (size_of::<Definition>() + NAME_BYTES) + spans * size_of::<Span>() + 4 * NAME_BYTES
    }
}

/// From the outside in, given definitions from the inside out.
fn names<'a>(outwards: impl Iterator<Item = &'a Definition>) -> Vec<&'a str> {
    let mut names = Vec::from_iter(outwards.flat_map(|outer| outer.parts.iter().rev()).map(String::as_str));
    names.reverse();
    names
}

pub(super) fn line_start(text: &str, at: usize) -> usize {
    memchr::memrchr(b'\n', &text.as_bytes()[..at]).map_or(0, |line_break| line_break + 1)
}

/// What stands before this byte on its line, without the indentation.
fn lead_of(text: &str, at: usize) -> &str {
    text[line_start(text, at)..at].trim_start()
}

/// In order, and without those that lie in another.
fn outermost(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_unstable_by_key(|span| (span.start, Reverse(span.end)));
    spans.dedup_by(|inner, outer| inner.start < outer.end);
    spans.shrink_to_fit();
    spans
}

fn covering(spans: &[Span], at: u32) -> Option<&Span> {
    spans.get(spans.partition_point(|span| span.end <= at)).filter(|span| span.start <= at)
}
