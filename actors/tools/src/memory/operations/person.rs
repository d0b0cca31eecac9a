//! The memory as a person reads it: with authors, and with the titles of what ids refer to.

use std::collections::HashMap;

use base::Result;
use memory::{
    CompactEntry, CompactTask, Decision, Entry, EntryFilter, EntryStatus, Page, Pagination, Priority, Query,
    Relationship, Section, Store, Task, TaskStatus, Window, search,
};
use runtime::agent::Audience;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::memory::answer::{Done, done};
use crate::memory::arguments::{PageNumber, Text};
use crate::memory::call::MemoryCall;
use crate::memory::operation::{Access, Operation};

const ON_PAGE: usize = 20;
const MOST_AWAITED: usize = 500;
const COLUMNS: [TaskStatus; 4] =
    [TaskStatus::Pending, TaskStatus::InProgress, TaskStatus::Completed, TaskStatus::Cancelled];

fn whole() -> Window<'static> {
    Window::within(u32::MAX as usize)
}

fn page(number: Option<PageNumber>) -> Window<'static> {
    Window { page: Some(Page { number: number.map_or(1, |number| number.0), limit: ON_PAGE }), ..whole() }
}

/// A page of the tasks of each status.
#[derive(Deserialize, JsonSchema)]
pub struct Board {
    project_id: Option<String>,
    /// By status.
    #[serde(default)]
    pages: HashMap<String, PageNumber>,
}

#[derive(Serialize, JsonSchema)]
pub struct Columns {
    columns: Vec<Column>,
}

#[derive(Serialize, JsonSchema)]
struct Column {
    status: TaskStatus,
    cards: Vec<Card>,
    pagination: Option<Pagination>,
}

#[derive(Serialize, JsonSchema)]
struct Card {
    id: String,
    title: String,
    priority: Priority,
    claimed_by: Option<String>,
    claim_expires_at: Option<String>,
    waits: bool,
}

impl Card {
    fn of(store: &Store, task: Task) -> Result<Self> {
        let waits = task.is_open() && !store.awaited(&task, 1)?.is_empty();
        let Task { id, title, priority, claimed_by, claim_expires_at, .. } = task;
        Ok(Self { id, title, priority, claimed_by, claim_expires_at, waits })
    }
}

impl Operation for Board {
    const NAME: &str = "memory_board";
    const ACCESS: Access = Access::Reads;
    const AUDIENCE: Audience = Audience::Person;
    type Reply = Done<Columns>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        let project = call.project_to_read(store, &self.project_id)?;
        let column = |status: TaskStatus| {
            let tasks = store.tasks_with_status(&project, status, page(self.pages.get(status.name()).copied()))?;
            let cards = tasks.items.into_iter().map(|task| Card::of(store, task)).collect::<Result<_>>()?;
            Ok(Column { status, cards, pagination: tasks.pagination })
        };
        done(Columns { columns: COLUMNS.into_iter().map(column).collect::<Result<_>>()? })
    }
}

/// A page of the entries that answer a query, or without one of all, the last changed first.
#[derive(Deserialize, JsonSchema)]
pub struct Browse {
    project_id: Option<String>,
    #[serde(default)]
    query: String,
    page: Option<PageNumber>,
}

#[derive(Serialize, JsonSchema)]
pub struct Headings {
    entries: Vec<Heading>,
    /// The best entries that have only some of the words.
    related: Vec<Heading>,
    pagination: Option<Pagination>,
}

#[derive(Serialize, JsonSchema)]
struct Heading {
    id: String,
    title: String,
    section: Section,
    status: EntryStatus,
    updated_at: String,
    #[serde(flatten)]
    authors: Authors,
}

#[derive(Serialize, JsonSchema)]
struct Authors {
    created_by: Option<String>,
    updated_by: Option<String>,
}

impl Authors {
    fn of(store: &Store, id: &str) -> Result<Self> {
        store.authors(id).map(|[created_by, updated_by]| Self { created_by, updated_by })
    }
}

fn headings(store: &Store, entries: Vec<Entry>) -> Result<Vec<Heading>> {
    let heading = |Entry { id, title, section, status, updated_at, .. }| {
        Ok(Heading { authors: Authors::of(store, &id)?, id, title, section, status, updated_at })
    };
    entries.into_iter().map(heading).collect()
}

impl Operation for Browse {
    const NAME: &str = "memory_entries";
    const ACCESS: Access = Access::Reads;
    const AUDIENCE: Audience = Audience::Person;
    type Reply = Done<Headings>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        let project = call.project_to_read(store, &self.project_id)?;
        let found = search::find(store, Some(&project), &Query::new(&self.query, true)?)?;
        let filter =
            if self.query.trim().is_empty() { EntryFilter::Latest(&project) } else { EntryFilter::Ranked(&found.hits) };
        let listed = store.entries(&filter, page(self.page))?;
        let related = store.entries(&EntryFilter::Ranked(&found.related), whole())?;
        done(Headings {
            entries: headings(store, listed.items)?,
            related: headings(store, related.items)?,
            pagination: listed.pagination,
        })
    }
}

/// A task with its entry and the tasks that it waits for.
#[derive(Deserialize, JsonSchema)]
pub struct OpenTask {
    id: Text,
}

#[derive(Serialize, JsonSchema)]
pub struct TaskDetails {
    task: Task,
    #[serde(flatten)]
    authors: Authors,
    entry: Option<CompactEntry>,
    awaited: Vec<CompactTask>,
}

impl Operation for OpenTask {
    const NAME: &str = "memory_task";
    const ACCESS: Access = Access::Reads;
    const AUDIENCE: Audience = Audience::Person;
    type Reply = Done<TaskDetails>;

    fn run(&self, store: &Store, _: &MemoryCall) -> Result<Self::Reply> {
        let task: Task = store.get(&self.id, None)?;
        let awaited = if task.is_open() { store.awaited(&task, MOST_AWAITED)? } else { Vec::new() };
        let compact = |Task { id, project_id, sdd_entry_id, title, status, priority, .. }| CompactTask {
            id,
            project_id,
            sdd_entry_id,
            title,
            status,
            priority,
        };
        done(TaskDetails {
            authors: Authors::of(store, &task.id)?,
            entry: store.entries(&EntryFilter::Ids(task.sdd_entry_id.as_slice()), whole())?.items.pop(),
            awaited: awaited.into_iter().map(compact).collect(),
            task,
        })
    }
}

/// An entry with its decisions, its tasks and the entries that it is linked to.
#[derive(Deserialize, JsonSchema)]
pub struct OpenEntry {
    id: Text,
}

#[derive(Serialize, JsonSchema)]
pub struct EntryDetails {
    entry: Entry,
    #[serde(flatten)]
    authors: Authors,
    decisions: Vec<Decision>,
    relationships: Vec<Relationship>,
    /// Its parent, and the ends of its relationships.
    linked: Vec<CompactEntry>,
    tasks: Vec<CompactTask>,
}

impl Operation for OpenEntry {
    const NAME: &str = "memory_entry";
    const ACCESS: Access = Access::Reads;
    const AUDIENCE: Audience = Audience::Person;
    type Reply = Done<EntryDetails>;

    fn run(&self, store: &Store, _: &MemoryCall) -> Result<Self::Reply> {
        let entry: Entry = store.get(&self.id, None)?;
        let relationships = store.relationships(&entry.id, whole())?.items;
        let ends = relationships.iter().flat_map(|link| [&link.source_entry_id, &link.target_entry_id]);
        let linked = Vec::from_iter(ends.chain(&entry.parent_id).cloned());
        done(EntryDetails {
            authors: Authors::of(store, &entry.id)?,
            decisions: store.decisions(&entry.id, whole())?.items,
            linked: store.entries(&EntryFilter::Ids(&linked), whole())?.items,
            tasks: store.tasks(&entry.project_id, Some(&entry.id), whole())?.items,
            relationships,
            entry,
        })
    }
}
