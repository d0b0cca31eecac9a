//! Showing one definition of a file.

use std::ops::RangeInclusive;

use base::error::nearest;
use base::{Error, Result};

use super::cache::Outlines;
use super::lookup::code_at;
use super::name::Name;
use super::outline::{Definition, Outline};
use super::source::{Lines, Source, binary};
use crate::access::Access;
use crate::door::Place;
use crate::read::{Page, Window};

const MOST_LISTED: usize = 20;
/// Only generated code has more definitions of one name.
const MOST_NAMESAKES: usize = 1000;

/// One definition, or several of one name in a row, as overloads are.
struct Passage {
    name: String,
    lines: RangeInclusive<usize>,
}

impl Access {
    /// The lines of a definition, with the comments and decorators above it. Only those count as seen.
    ///
    /// With `from`, it is the first definition of that name that reaches this line, and is shown from there on.
    pub fn read_symbol(
        &self,
        place: &Place,
        name: &Name,
        from: Option<usize>,
        window: Window,
        outlines: &Outlines,
    ) -> Result<Page> {
        let (bytes, shown) = (code_at(place)?, place.shown());
        let source = Source::new(&self.door, place.path(), &bytes, window.encoding)?.ok_or_else(|| binary(&shown))?;
        let outline = source.outline(outlines)?;
        let passages = passages(&source, &outline, name);
        let chosen = self.choose(&passages, name, from, &shown)?.ok_or_else(|| missing(&outline, name, &shown))?;
        let (first, last) = (from.unwrap_or(1).max(*chosen.lines.start()), *chosen.lines.end());
        let window = Window { offset: first, lines: window.lines.min(last + 1 - first), ..window };
        let mut page = self.without_secrets(place, self.page_of(place, bytes, window)?);
        page.next_offset.take_if(|next| *next > last);
        Ok(Page { line: Some(first), truncated: page.next_offset.is_some(), ..page })
    }

    fn choose<'a>(
        &self,
        passages: &'a [Passage],
        name: &Name,
        from: Option<usize>,
        shown: &str,
    ) -> Result<Option<&'a Passage>> {
        let exact = Vec::from_iter(passages.iter().filter(|passage| passage.name == name.to_string()));
        let chosen = match (passages, from, exact.as_slice()) {
            ([], ..) => return Ok(None),
            (_, Some(from), _) => passages.iter().find(|passage| *passage.lines.end() >= from),
            ([only], ..) => Some(only),
            // A function at the top level has no longer name that would tell it from a method.
            (.., [only]) => {
                let others = passages.iter().filter(|other| !only.lines.contains(other.lines.start()));
                if others.clone().next().is_some() {
                    self.notices.add(format!("This file also defines {}.", listed(others)));
                }
                Some(*only)
            }
            _ => None,
        };
        chosen.map(Some).ok_or_else(|| {
            let problem = if from.is_some() { "ends before `offset`" } else { "is ambiguous" };
            Error::invalid(format!("`{name}` {problem} in `{shown}`: {}", listed(passages.iter())))
                .hint("Pass one of these names, or its first line as `offset` beside `symbol`.")
        })
    }
}

/// The definitions that the name fits, in order. What only declares or extends one counts where there is none.
fn passages(source: &Source, outline: &Outline, name: &Name) -> Vec<Passage> {
    let is_proper = |found: &&Definition| !found.is_block() && found.kind != "declaration";
    let has_proper = source.named(outline, name).any(|found| is_proper(&found));
    let (lines, mut passages, mut last_end) = (Lines::of(&source.text), Vec::<Passage>::new(), 0);
    for found in source.named(outline, name).filter(|found| !has_proper || is_proper(found)).take(MOST_NAMESAKES) {
        let (start, end) = (outline.start_with_prelude(found, &source.text), found.whole.end as usize);
        let (name, first, last) = (outline.shown_name(found), lines.number(start), lines.number(end - 1));
        let begun_before = |at| outline.definitions.partition_point(|other| (other.whole.start as usize) < at);
        match passages.last_mut() {
            Some(earlier) if earlier.name == name && begun_before(start) <= begun_before(last_end) => {
                earlier.lines = *earlier.lines.start()..=last.max(*earlier.lines.end());
            }
            _ => passages.push(Passage { name, lines: first..=last }),
        }
        last_end = end;
    }
    passages
}

fn listed<'a>(passages: impl Iterator<Item = &'a Passage>) -> String {
    let entry = |Passage { name, lines }: &Passage| format!("`{name}` (lines {}-{})", lines.start(), lines.end());
    let mut entries = Vec::from_iter(passages.take(MOST_LISTED + 1).map(entry));
    if let Some(beyond) = entries.get_mut(MOST_LISTED) {
        *beyond = "and more".into();
    }
    entries.join(", ")
}

fn missing(outline: &Outline, name: &Name, shown: &str) -> Error {
    let error = Error::not_found(format!("`{shown}` does not define `{name}`"));
    let near = nearest(name.last(), outline.definitions.iter().map(Definition::own_name));
    let error = match outline.definitions.iter().find(|found| Some(found.own_name()) == near) {
        Some(near) => error.hint(format!("Did you mean `{}`?", outline.shown_name(near))),
        None => error,
    };
    error.hint("code_outline lists what it defines, and code_find looks in all files.")
}
