//! Finding and reading entries.

use base::{Error, Result};
use memory::{Classifiable, Classification, EntryFilter, Project, Query, Section, Store};
use runtime::agent::Audience;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::memory::answer::{Answer, Body, window};
use crate::memory::arguments::{Budget, Format, Paging, Shape, Text};
use crate::memory::call::MemoryCall;
use crate::memory::envelope::{Packed, Packer};
use crate::memory::operation::{Access, Operation};
use crate::memory::views::{ViewedEntry, fit_content, viewed_entries, viewed_entry};

const MAX_BATCH: usize = 200;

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
    fn answer<T: Serialize>(
        &self,
        store: &Store,
        call: &MemoryCall,
        filter: &EntryFilter,
        body: fn(Vec<ViewedEntry>) -> T,
    ) -> Result<Answer<T>> {
        let window = self.paging.narrow(window(self.shape, body(Vec::new()), call.budget));
        let window = if self.shape.is_compact() { self.budget.narrow(window) } else { window };
        let mut slice = viewed_entries(store, filter, self.shape, window)?;
        let oversize = slice.items.first_mut().filter(|_| slice.used > window.room);
        let next_offset = oversize.and_then(|entry| fit_content(entry, window.room));
        Ok(Answer::list(self.shape, slice, id_of, body).continuing(next_offset))
    }

    fn search(&self, store: &Store, call: &MemoryCall, project: Option<&str>, query: &str) -> Result<Answer<Matches>> {
        let filter = EntryFilter::Search { project, query: &Query::new(query, self.shape.is_compact())? };
        self.answer(store, call, &filter, |results| Matches { count: results.len(), results })
    }
}

fn id_of(entry: &ViewedEntry) -> &str {
    match entry {
        ViewedEntry::Full(entry) => &entry.id,
        ViewedEntry::Compact(entry) => &entry.id,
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
}

impl Body for Entries {
    fn pack(&self, packer: Packer) -> Option<Packed> {
        Some(pack_list(packer, &self.entries))
    }
}

impl Body for Matches {
    fn pack(&self, packer: Packer) -> Option<Packed> {
        Some(pack_list(packer, &self.results))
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
        self.listing.answer(store, call, &EntryFilter::Project { id, section: self.section }, Entries::of)
    }
}

/// Find memory entries that hold all the words.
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
        Ok(Answer::list(shape, slice, id_of, Entries::of))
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

    fn run(&self, store: &Store, _: &MemoryCall) -> Result<Self::Reply> {
        let shape = Shape::compact(self.format);
        let entry = viewed_entry(store, &self.entry_id, None, shape)?;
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
        store.require::<Project>(&self.project_id, None)?;
        let entry = viewed_entry(store, &self.id, Some(&self.project_id), self.shape)?;
        if self.shape.is_compact() {
            return Ok(Answer::new(self.shape, OneEntry { entry, classifications: None }));
        }
        let untagged = OneEntry { entry, classifications: Some(Vec::new()) };
        let tags = store.classifications(Classifiable::Entry, &self.id, window(self.shape, &untagged, call.budget))?;
        let answer = Answer::new(self.shape, OneEntry { classifications: Some(tags.items), ..untagged });
        Ok(answer.explaining(tags.cut, || "The least confident classifications are left out.".into()))
    }
}
