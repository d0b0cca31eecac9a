//! The part of a list that a call asks for: its page, the caller's budget and the reply budget.

use base::Result;
use base::budget::{fit_text, json_chars};
use schemars::JsonSchema;
use serde::Serialize;

use super::arguments::{Budget, Paging, given};
use super::records::{
    AuditRow, Classification, CompactEntry, CompactTask, Decision, Entry, Fact, Project, Relationship, Task,
    ViewedEntry,
};

const DEFAULT_LIMIT: usize = 50;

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
    number: usize,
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
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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
    pub fn offset(self) -> usize {
        (self.number - 1).saturating_mul(self.limit)
    }

    pub fn of(self, total: usize) -> Pagination {
        Pagination { page: self.number, limit: self.limit, total, total_pages: total.div_ceil(self.limit).max(1) }
    }
}

impl<'a> Window<'a> {
    pub fn within(room: usize) -> Self {
        Self { room, ..Self::default() }
    }

    pub fn paged(self, paging: &Paging) -> Self {
        let page = (paging.page.is_some() || paging.limit.is_some()).then(|| Page {
            number: paging.page.map_or(1, |page| page.0),
            limit: paging.limit.map_or(DEFAULT_LIMIT, |limit| limit.0),
        });
        Self { page, ..self }
    }

    pub fn budgeted(self, budget: &'a Budget) -> Self {
        Self {
            cursor: given(&budget.cursor),
            max_items: budget.max_items.map(|max| max.0),
            max_chars: budget.max_chars.map(|max| max.0),
            ..self
        }
    }

    /// Draws items, which start after the page's offset and the cursor, until a budget is spent.
    /// The first always stays, so that a caller who follows the cursor gets ahead.
    pub fn take<T: Item>(&self, candidates: impl Iterator<Item = Result<T>>) -> Result<Slice<T>> {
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

/// Cuts an entry's content to what fits `room`. If any is left out, returns how many characters stay.
pub fn fit_content(entry: &mut ViewedEntry, room: usize) -> Option<usize> {
    let ViewedEntry::Full(entry) = entry else { return None };
    let content = std::mem::take(&mut entry.content);
    // Beside a huge title or metadata some still stays, so that a caller who reads on gets ahead.
    let kept = fit_text(&content, room.saturating_sub(json_chars(entry)).max(room / 8));
    entry.content = kept.into();
    (kept.len() < content.len()).then(|| kept.chars().count())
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

/// Shares `room` among lists of these sizes: a small one keeps all it has, and large ones get equal parts.
pub fn shares<const N: usize>(mut room: usize, sizes: [usize; N]) -> [usize; N] {
    let mut smallest_first: [usize; N] = std::array::from_fn(|index| index);
    smallest_first.sort_by_key(|index| sizes[*index]);
    let mut shares = [0; N];
    for (served, index) in smallest_first.into_iter().enumerate() {
        shares[index] = sizes[index].min(room / (N - served));
        room -= shares[index];
    }
    shares
}
