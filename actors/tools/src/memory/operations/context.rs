//! What surrounds an entry: its decisions and relationships.

use base::Result;
use base::budget::json_chars;
use memory::{Decision, Fact, Relation, Relationship, Store, Window, entries};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::memory::answer::{Answer, Body, Created, Done, REST_OF_CONTEXT, done, window};
use crate::memory::arguments::{MaxChars, MaxItems, Prose, Shape, Text};
use crate::memory::call::MemoryCall;
use crate::memory::envelope::{Packed, Packer};
use crate::memory::operation::{Access, Operation};
use crate::memory::views::{ViewedEntry, fit_content, shares, viewed_entry};

/// Get an entry with its decisions and relationships.
#[derive(Deserialize, JsonSchema)]
pub struct Get {
    entry_id: Text,
    #[serde(flatten)]
    shape: Shape,
    max_items: Option<MaxItems>,
    max_chars: Option<MaxChars>,
    /// Characters of content to skip.
    offset: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct EntryInContext {
    context: EntryContext,
}

#[derive(Serialize, JsonSchema)]
struct EntryContext {
    entry: ViewedEntry,
    decisions: Vec<Decision>,
    relationships: Vec<Relationship>,
    /// In the compact view.
    #[serde(skip_serializing_if = "Option::is_none")]
    facts: Option<Vec<Fact>>,
}

impl Body for EntryInContext {
    fn pack(&self, packer: Packer) -> Option<Packed> {
        let EntryContext { entry, decisions, relationships, facts } = &self.context;
        let data = Value::from_iter([
            ("e", packer.one(entry)),
            ("ds", packer.all(decisions)),
            ("rs", packer.all(relationships)),
            ("fs", packer.all(facts.as_ref()?)),
        ]);
        Some(Packed { kind: "entry_ctx", data, count: 1 })
    }
}

impl Operation for Get {
    const NAME: &str = "entry-get-context";
    const ACCESS: Access = Access::Reads;
    type Reply = Answer<EntryInContext>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        let mut entry = viewed_entry(store, &self.entry_id, None, self.shape)?;
        let (id, compact) = (&entry.id().to_owned(), self.shape.is_compact());
        if let (ViewedEntry::Full(entry), Some(offset)) = (&mut entry, self.offset) {
            entry.content = entry.content.chars().skip(offset).collect();
        }
        let context = EntryContext { entry, decisions: Vec::new(), relationships: Vec::new(), facts: Some(Vec::new()) };
        let (entry_chars, empty) = (json_chars(&context.entry), EntryInContext { context });
        // The entry can be cut too, so it counts as part of the room.
        let whole = window(self.shape, &empty, call.budget + entry_chars).room;
        let mut entry = empty.context.entry;
        // A huge entry leaves some room for the rest.
        let room = whole.saturating_sub(entry_chars).max(whole / 4);
        let window = Window { max_items: self.max_items.filter(|_| compact).map(|max| max.0), ..Window::within(room) };
        let mut decisions = store.decisions(id, window)?;
        let mut relationships = store.relationships(id, window)?;
        let for_facts = Window { max_chars: self.max_chars.map(|max| max.0), ..window };
        let mut facts = compact.then(|| store.facts(None, Some(id), None, for_facts)).transpose()?;

        let sizes = [decisions.used, relationships.used, facts.as_ref().map_or(0, |facts| facts.used)];
        let [for_decisions, for_relationships, for_facts] = shares(room, sizes);
        decisions.fit(for_decisions);
        relationships.fit(for_relationships);
        facts.iter_mut().for_each(|facts| facts.fit(for_facts));
        let cut = decisions.cut.max(relationships.cut).max(facts.as_ref().and_then(|facts| facts.cut));
        let kept = fit_content(&mut entry, whole.saturating_sub(decisions.used + relationships.used));
        call.seen().note(store, [entry.shown(kept.is_some())])?;

        let (decisions, relationships) = (decisions.items, relationships.items);
        let context = EntryContext { entry, decisions, relationships, facts: facts.map(|facts| facts.items) };
        let answer = Answer::new(self.shape, EntryInContext { context });
        let budgeted = compact && (self.max_items.is_some() || self.max_chars.is_some());
        let answer = if budgeted { answer.reporting(cut) } else { answer };
        Ok(answer
            .explaining(cut, || REST_OF_CONTEXT.into())
            .continuing(kept.map(|kept| self.offset.unwrap_or(0) + kept)))
    }
}

/// Record a decision on an entry.
#[derive(Deserialize, JsonSchema)]
pub struct AddDecision {
    entry_id: Text,
    decision: Text,
    rationale: Text,
    alternatives_considered: Option<Prose>,
}

impl Operation for AddDecision {
    const NAME: &str = "entry-add-decision";
    const ACCESS: Access = Access::Adds;
    type Reply = Done<Created>;

    fn run(&self, store: &Store, _: &MemoryCall) -> Result<Self::Reply> {
        let alternatives = self.alternatives_considered.as_deref();
        let id = entries::add_decision(store, &self.entry_id, &self.decision, &self.rationale, alternatives)?;
        done(Created { id, message: format!("Decision \"{}\" recorded", &*self.decision) })
    }
}

/// Link two entries.
#[derive(Deserialize, JsonSchema)]
pub struct AddRelationship {
    source_entry_id: Text,
    target_entry_id: Text,
    relationship_type: Relation,
}

impl Operation for AddRelationship {
    const NAME: &str = "entry-add-relationship";
    const ACCESS: Access = Access::Adds;
    type Reply = Done<Created>;

    fn run(&self, store: &Store, _: &MemoryCall) -> Result<Self::Reply> {
        let id = entries::link(store, &self.source_entry_id, self.relationship_type, &self.target_entry_id)?;
        done(Created { id, message: format!("Relationship \"{}\" created", self.relationship_type.name()) })
    }
}
