//! The rows that nobody writes by hand: facts and the audit log.

use base::Result;
use memory::{AuditFilter, AuditRow, Audited, Fact, Store};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::memory::answer::{Answer, Body, window};
use crate::memory::arguments::{Budget, Format, Paging, Shape, given};
use crate::memory::call::MemoryCall;
use crate::memory::envelope::{Packed, Packer};
use crate::memory::operation::{Access, Operation};

/// List facts about entries, of kind section, status, decision or relationship.
#[derive(Deserialize, JsonSchema)]
pub struct Facts {
    project_id: Option<String>,
    entry_id: Option<String>,
    kind: Option<String>,
    #[serde(flatten)]
    paging: Paging,
    format: Option<Format>,
    #[serde(flatten)]
    budget: Budget,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct FactList {
    count: usize,
    facts: Vec<Fact>,
}

impl Body for FactList {
    fn pack(&self, packer: Packer) -> Option<Packed> {
        Some(Packed { kind: "facts", data: Value::from_iter([("fs", packer.all(&self.facts))]), count: self.count })
    }
}

impl Operation for Facts {
    const NAME: &str = "memory-facts-get";
    const ACCESS: Access = Access::Reads;
    type Reply = Answer<FactList>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        let entry = given(&self.entry_id).map(|id| store.resolve_logged(id)).transpose()?;
        let (entry, shape) = (entry.as_deref(), Shape::compact(self.format));
        let project = call.project_filter(store, &self.project_id, entry.is_some())?;
        let window = self.budget.narrow(self.paging.narrow(window(shape, FactList::default(), call.budget)));
        let slice = store.facts(project.as_deref(), entry, given(&self.kind), window)?;
        Ok(Answer::list(shape, slice, |fact| &fact.id, |facts| FactList { count: facts.len(), facts }))
    }
}

/// List changes to entries and tasks, newest first.
#[derive(Deserialize, JsonSchema)]
pub struct Audit {
    project_id: Option<String>,
    entity_type: Option<Audited>,
    entity_id: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct AuditRows {
    count: usize,
    entries: Vec<AuditRow>,
}

impl Body for AuditRows {}

impl Operation for Audit {
    const NAME: &str = "audit-get";
    const ACCESS: Access = Access::Reads;
    type Reply = Answer<AuditRows>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        let entity = given(&self.entity_id).map(|id| store.resolve_logged(id)).transpose()?;
        let (entity, shape) = (entity.as_deref(), Shape::default());
        let project = call.project_filter(store, &self.project_id, entity.is_some())?;
        let filter = AuditFilter { project: project.as_deref(), entity_type: self.entity_type, entity };
        let slice = store.audit(&filter, self.paging.narrow(window(shape, AuditRows::default(), call.budget)))?;
        Ok(Answer::list(shape, slice, |row| &row.id, |entries| AuditRows { count: entries.len(), entries }))
    }
}
