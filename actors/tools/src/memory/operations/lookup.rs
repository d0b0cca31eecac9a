//! Finding and reading entries.

use base::{Error, Result};
use memory::{Classifiable, Classification, Cut, EntryFilter, Project, Query, Section, Slice, Store, Window, search};
use runtime::agent::Audience;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::memory::answer::{Answer, Body, window};
use crate::memory::arguments::{Budget, Format, Paging, Shape, Text};
use crate::memory::call::MemoryCall;
use crate::memory::envelope::{Packed, Packer};
use crate::memory::operation::{Access, Operation};
use crate::memory::views::{ViewedEntry, fit_content, viewed_entries, viewed_entry};

const MAX_BATCH: usize = 200;
const TOO_MANY_HITS: &str = "Only the newest of very many matches are ranked and counted: add a word.";
const RELATED_IS_CUT: &str = "entry-get-context has the whole of the related entry.";

// The arguments of every list of entries.
#[derive(Deserialize, JsonSchema)]
struct Listing {
    #[serde(flatten)]
    paging: Paging,
    #[serde(flatten)]
    shape: Shape,
    #[serde(flatten)]
    budget: Budget,
}

impl Listing {
    fn window(&self, room: Window<'static>) -> Window<'_> {
        let window = self.paging.narrow(room);
        if self.shape.is_compact() { self.budget.narrow(window) } else { window }
    }

    /// The entries that fit, and where the first one's content goes on if not even that one does.
    fn entries(
        &self,
        store: &Store,
        call: &MemoryCall,
        filter: &EntryFilter,
        window: Window,
    ) -> Result<(Slice<ViewedEntry>, Option<usize>)> {
        let mut slice = viewed_entries(store, filter, self.shape, window)?;
        let oversize = slice.items.first_mut().filter(|_| slice.used > window.room);
        let next_offset = oversize.and_then(|entry| fit_content(entry, window.room));
        call.seen().note(store, slice.items.iter().map(|entry| entry.shown(next_offset.is_some())))?;
        Ok((slice, next_offset))
    }

    fn search(&self, store: &Store, call: &MemoryCall, project: Option<&str>, query: &str) -> Result<Answer<Matches>> {
        let found = search::find(store, project, &Query::new(query, self.shape.is_compact())?)?;
        let around = json!({"count": 0, "results": [], "related": [], "hints": [TOO_MANY_HITS, RELATED_IS_CUT]});
        let whole = self.window(window(self.shape, around, call.budget));
        let is_continued = whole.cursor.is_some() || whole.page.is_some_and(|page| page.number > 1);
        let related_keys = if is_continued { &[] } else { &found.related[..] };
        let room = if found.hits.is_empty() { whole.room } else { whole.room / 3 };
        let (related, related_cut) =
            self.entries(store, call, &EntryFilter::Ranked(related_keys), Window { room, ..whole })?;

        let rest = Window { room: whole.room - related.used.min(room), ..whole };
        let (hits, next_offset) = self.entries(store, call, &EntryFilter::Ranked(&found.hits), rest)?;
        let body = |results: Vec<_>| Matches { count: results.len(), results, related: related.items };
        Ok(Answer::list(self.shape, hits, ViewedEntry::id, body)
            .continuing(next_offset)
            .explaining(related_cut.and(Some(Cut::ReplyBudget)), || RELATED_IS_CUT.into())
            .hinting(found.has_more.then_some(TOO_MANY_HITS)))
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Entries {
    count: usize,
    entries: Vec<ViewedEntry>,
}

impl Entries {
    fn of(entries: Vec<ViewedEntry>) -> Self {
        Self { count: entries.len(), entries }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "EntryMatches")]
pub struct Matches {
    count: usize,
    results: Vec<ViewedEntry>,
    /// The best entries that have only some of the words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    related: Vec<ViewedEntry>,
}

impl Body for Entries {
    fn pack(&self, packer: Packer) -> Option<Packed> {
        Some(pack_list(packer, &self.entries))
    }
}

impl Body for Matches {
    fn pack(&self, packer: Packer) -> Option<Packed> {
        let mut packed = pack_list(packer, &self.results);
        if !self.related.is_empty() {
            packed.data["rel"] = packer.all(&self.related);
        }
        Some(packed)
    }
}

fn pack_list(packer: Packer, entries: &[ViewedEntry]) -> Packed {
    Packed { kind: "entry_search", data: Value::from_iter([("es", packer.all(entries))]), count: entries.len() }
}

/// List memory entries. The compact view and toon-d cost fewest tokens.
#[derive(Deserialize, JsonSchema)]
pub struct List {
    project_id: Option<String>,
    section: Option<Section>,
    #[serde(flatten)]
    listing: Listing,
}

impl Operation for List {
    const NAME: &str = "entry-get";
    const ACCESS: Access = Access::Reads;
    type Reply = Answer<Entries>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        let id = &call.project_to_read(store, &self.project_id)?;
        let Listing { shape, .. } = self.listing;
        let window = self.listing.window(window(shape, Entries::of(Vec::new()), call.budget));
        let filter = EntryFilter::Project { id, section: self.section };
        let (slice, next_offset) = self.listing.entries(store, call, &filter, window)?;
        Ok(Answer::list(shape, slice, ViewedEntry::id, Entries::of).continuing(next_offset))
    }
}

/// Search memory by words or a question.
#[derive(Deserialize, JsonSchema)]
pub struct Search {
    project_id: Option<String>,
    query: Text,
    #[serde(flatten)]
    listing: Listing,
}

impl Operation for Search {
    const NAME: &str = "entry-search";
    const ACCESS: Access = Access::Reads;
    type Reply = Answer<Matches>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        self.listing.search(store, call, Some(&call.project_to_read(store, &self.project_id)?), &self.query)
    }
}

/// Search all memory projects.
#[derive(Deserialize, JsonSchema)]
pub struct SearchAll {
    query: Text,
    #[serde(flatten)]
    listing: Listing,
}

impl Operation for SearchAll {
    const NAME: &str = "entry-search-global";
    const ACCESS: Access = Access::Reads;
    type Reply = Answer<Matches>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        self.listing.search(store, call, None, &self.query)
    }
}

/// Get the summaries of several entries.
#[derive(Deserialize, JsonSchema)]
pub struct Batch {
    #[schemars(length(min = 1, max = MAX_BATCH))]
    entry_ids: Vec<String>,
    format: Option<Format>,
    #[serde(flatten)]
    budget: Budget,
}

impl Operation for Batch {
    const NAME: &str = "entry-batch-get";
    const ACCESS: Access = Access::Reads;
    type Reply = Answer<Entries>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        if !(1..=MAX_BATCH).contains(&self.entry_ids.len()) {
            return Err(Error::invalid(format!("`entry_ids` must hold 1 to {MAX_BATCH} ids")));
        }
        let shape = Shape::compact(self.format);
        let window = self.budget.narrow(window(shape, Entries::of(Vec::new()), call.budget));
        let slice = viewed_entries(store, &EntryFilter::Ids(&self.entry_ids), shape, window)?;
        call.seen().note(store, slice.items.iter().map(|entry| entry.shown(false)))?;
        Ok(Answer::list(shape, slice, ViewedEntry::id, Entries::of))
    }
}

/// Get the summary of an entry.
#[derive(Deserialize, JsonSchema)]
pub struct Summary {
    entry_id: Text,
    format: Option<Format>,
}

#[derive(Serialize, JsonSchema)]
pub struct OneEntry {
    entry: ViewedEntry,
    /// In the full view.
    #[serde(skip_serializing_if = "Option::is_none")]
    classifications: Option<Vec<Classification>>,
}

impl Body for OneEntry {
    fn pack(&self, packer: Packer) -> Option<Packed> {
        Some(Packed { kind: "entry_summary", data: packer.one(&self.entry), count: 1 })
    }
}

impl Operation for Summary {
    const NAME: &str = "entry-get-summary";
    const ACCESS: Access = Access::Reads;
    type Reply = Answer<OneEntry>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        let shape = Shape::compact(self.format);
        let entry = viewed_entry(store, &self.entry_id, None, shape)?;
        call.seen().note(store, [entry.shown(false)])?;
        Ok(Answer::new(shape, OneEntry { entry, classifications: None }))
    }
}

/// Get an entry of a memory project, with its classifications.
#[derive(Deserialize, JsonSchema)]
pub struct Read {
    project_id: Text,
    id: Text,
    #[serde(flatten)]
    shape: Shape,
}

impl Operation for Read {
    const NAME: &str = "entry-read";
    const ACCESS: Access = Access::Reads;
    const AUDIENCE: Audience = Audience::Programs;
    type Reply = Answer<OneEntry>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        let project = store.resolve::<Project>(&self.project_id, None)?;
        let entry = viewed_entry(store, &self.id, Some(&project), self.shape)?;
        call.seen().note(store, [entry.shown(false)])?;
        if self.shape.is_compact() {
            return Ok(Answer::new(self.shape, OneEntry { entry, classifications: None }));
        }
        let untagged = OneEntry { entry, classifications: Some(Vec::new()) };
        let room = window(self.shape, &untagged, call.budget);
        let tags = store.classifications(Classifiable::Entry, untagged.entry.id(), room)?;
        let answer = Answer::new(self.shape, OneEntry { classifications: Some(tags.items), ..untagged });
        Ok(answer.explaining(tags.cut, || "The least confident classifications are left out.".into()))
    }
}
