//! What surrounds an entry: its decisions and relationships.

use base::Result;
use base::budget::json_chars;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lookup::viewed_entry;
use crate::memory::answer::{Answer, Body, Created, Done, done};
use crate::memory::arguments::{MaxChars, MaxItems, Prose, Shape, Text, owned};
use crate::memory::envelope::{Packed, Packer, object};
use crate::memory::operation::{Access, Operation};
use crate::memory::records::{Decision, Entry, Fact, Noun, Relation, Relationship, ViewedEntry, new_id};
use crate::memory::scope::Scope;
use crate::memory::store::Store;
use crate::memory::window::{Window, fit_content, shares};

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
        let data = object([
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

    fn run(&self, store: &Store, scope: &Scope) -> Result<Self::Reply> {
        let (id, compact) = (&*self.entry_id, self.shape.is_compact());
        let mut entry = viewed_entry(store, id, None, self.shape)?;
        if let (ViewedEntry::Full(entry), Some(offset)) = (&mut entry, self.offset) {
            entry.content = entry.content.chars().skip(offset).collect();
        }
        let whole = scope.window(self.shape).room;
        // A huge entry leaves some room for the rest.
        let room = whole.saturating_sub(json_chars(&entry)).max(whole / 4);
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

        let (decisions, relationships) = (decisions.items, relationships.items);
        let context = EntryContext { entry, decisions, relationships, facts: facts.map(|facts| facts.items) };
        let answer = Answer::new(self.shape, EntryInContext { context });
        let budgeted = compact && (self.max_items.is_some() || self.max_chars.is_some());
        let answer = if budgeted { answer.reporting(cut) } else { answer };
        let all = || "memory-facts-get with this entry_id lists every decision and relationship.".into();
        Ok(answer.explaining(cut, all).continuing(kept.map(|kept| self.offset.unwrap_or(0) + kept)))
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

    fn run(&self, store: &Store, _: &Scope) -> Result<Self::Reply> {
        store.require::<Entry>(&self.entry_id, Noun::ENTRY)?;
        let decision = Decision {
            id: new_id(),
            entry_id: self.entry_id.to_string(),
            decision: self.decision.to_string(),
            rationale: self.rationale.to_string(),
            alternatives_considered: owned(&self.alternatives_considered),
            created_at: store.now().into(),
        };
        store.add_decision(&decision)?;
        done(Created { id: decision.id, message: format!("Decision \"{}\" recorded", decision.decision) })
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

    fn run(&self, store: &Store, _: &Scope) -> Result<Self::Reply> {
        store.require::<Entry>(&self.source_entry_id, Noun::SOURCE)?;
        store.require::<Entry>(&self.target_entry_id, Noun::TARGET)?;
        let relationship = Relationship {
            id: new_id(),
            source_entry_id: self.source_entry_id.to_string(),
            target_entry_id: self.target_entry_id.to_string(),
            relationship_type: self.relationship_type,
            created_at: store.now().into(),
        };
        store.add_relationship(&relationship)?;
        let message = format!("Relationship \"{}\" created", self.relationship_type.name());
        done(Created { id: relationship.id, message })
    }
}
