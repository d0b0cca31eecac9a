//! The part of a list that a call asks for: its page, the caller's budget and the reply budget.

use base::Result;
use base::budget::json_chars;
use schemars::JsonSchema;
use serde::Serialize;

use crate::records::{
    AuditRow, Classification, CompactEntry, CompactTask, Decision, Entry, Fact, Project, Relationship, Task,
};

/// No record has fewer characters of JSON: its keys alone come to more.
const SMALLEST_RECORD: usize = 64;

pub trait Item: Serialize {
    /// What the item counts against `max_chars`.
    fn size(&self) -> usize {
        0
    }
}

impl Item for CompactEntry {
    fn size(&self) -> usize {
        chars([&self.title, &self.summary_short, &self.summary_dense].into_iter().chain(&self.keywords))
    }
}

impl Item for Fact {
    fn size(&self) -> usize {
        chars([&self.kind, &self.subject, &self.predicate, &self.object])
    }
}

impl Item for AuditRow {}
impl Item for Classification {}
impl Item for CompactTask {}
impl Item for Decision {}
impl Item for Entry {}
impl Item for Project {}
impl Item for Relationship {}
impl Item for Task {}

fn chars<'a>(texts: impl IntoIterator<Item = &'a String>) -> usize {
    texts.into_iter().map(|text| text.chars().count()).sum()
}

#[derive(Clone, Copy, Default)]
pub struct Window<'a> {
    pub page: Option<Page>,
    pub cursor: Option<&'a str>,
    pub max_items: Option<usize>,
    pub max_chars: Option<usize>,
    /// The characters of JSON that the reply has left.
    pub room: usize,
}

#[derive(Clone, Copy)]
pub struct Page {
    /// From 1.
    pub number: usize,
    pub limit: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Pagination {
    page: usize,
    limit: usize,
    total: usize,
    #[serde(rename = "totalPages")]
    total_pages: usize,
}

/// What stopped a list early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cut {
    /// `max_items` or `max_chars`.
    Asked,
    ReplyBudget,
}

pub struct Slice<T> {
    pub items: Vec<T>,
    pub cut: Option<Cut>,
    pub pagination: Option<Pagination>,
    /// The characters of JSON that the items take.
    pub used: usize,
}

impl Page {
    pub(crate) fn offset(self) -> usize {
        (self.number - 1).saturating_mul(self.limit)
    }

    pub fn of(self, total: usize) -> Pagination {
        Pagination { page: self.number, limit: self.limit, total, total_pages: total.div_ceil(self.limit).max(1) }
    }
}

impl Window<'_> {
    pub fn within(room: usize) -> Self {
        Self { room, ..Self::default() }
    }

    /// How many items [`Self::take`] could look at: those that fit, and one that does not.
    pub(crate) fn most_candidates(&self) -> usize {
        (self.room / SMALLEST_RECORD).min(self.max_items.unwrap_or(usize::MAX)) + 2
    }

    /// Takes items, which start after the page's offset and the cursor, until a budget is spent.
    /// The first always stays, so that a caller who follows the cursor gets ahead.
    pub(crate) fn take<T: Item>(&self, candidates: impl Iterator<Item = Result<T>>) -> Result<Slice<T>> {
        let mut slice = Slice { items: Vec::new(), cut: None, pagination: None, used: 0 };
        let mut size = 0;
        for item in candidates {
            let item = item?;
            let (is_first, used) = (slice.items.is_empty(), slice.used + json_chars(&item) + 1);
            let too_large = self.max_chars.is_some_and(|max| {
                size += item.size();
                size > max && !is_first
            });
            if too_large || self.max_items == Some(slice.items.len()) {
                slice.cut = Some(Cut::Asked);
                break;
            }
            if used > self.room && !is_first {
                slice.cut = Some(Cut::ReplyBudget);
                break;
            }
            slice.used = used;
            slice.items.push(item);
        }
        Ok(slice)
    }
}

impl<T: Serialize> Slice<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Slice<U> {
        let Self { items, cut, pagination, used } = self;
        Slice { items: items.into_iter().map(convert).collect(), cut, pagination, used }
    }

    /// Drops items from the end until the rest fit `room`.
    pub fn fit(&mut self, room: usize) {
        while self.used > room
            && let Some(last) = self.items.pop()
        {
            self.used -= json_chars(&last) + 1;
            self.cut = Some(Cut::ReplyBudget);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Item for &str {
        fn size(&self) -> usize {
            self.len()
        }
    }

    #[test]
    fn a_list_stops_at_the_first_budget_that_is_spent_and_keeps_its_first_item() {
        let wide = Window::within(100);
        for (window, kept, cut) in [
            (wide, 3, None),
            (Window { max_items: Some(3), ..wide }, 3, None),
            (Window { max_items: Some(2), ..wide }, 2, Some(Cut::Asked)),
            (Window { max_chars: Some(1), ..wide }, 1, Some(Cut::Asked)),
            (Window::within(10), 2, Some(Cut::ReplyBudget)),
            (Window::within(0), 1, Some(Cut::ReplyBudget)),
        ] {
            let slice = window.take(["aa", "bb", "cc"].into_iter().map(Ok)).unwrap();
            assert_eq!((slice.items.len(), slice.cut), (kept, cut));
        }
    }
}
