//! What the memory holds.

use base::Error;
use base::error::clip;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

/// An enum whose variants have a stored name.
macro_rules! choice {
    ($name:ident { $($variant:ident $text:literal),+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        pub enum $name {
            $(#[serde(rename = $text)] $variant),+
        }

        impl $name {
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text),+ }
            }
        }
    };
}

choice!(ProjectStatus { Active "active", Archived "archived", Completed "completed" });
choice!(Section { Plan "plan", Design "design", Tasks "tasks", General "general" });
choice!(EntryStatus { Draft "draft", Review "review", Done "done" });
choice!(TaskStatus { Pending "pending", InProgress "in_progress", Completed "completed", Cancelled "cancelled" });
choice!(Priority { Low "low", Medium "medium", High "high", Critical "critical" });
choice!(Relation { DependsOn "depends_on", Implements "implements", RelatedTo "related_to", Supersedes "supersedes" });
choice!(Classifiable { Project "project", Entry "entry", Task "task" });
choice!(Audited { Entry "entry", Task "task" });
choice!(Action { Created "created", Updated "updated", Deleted "deleted" });

/// `noun` is what the id should have named, such as "Task".
pub fn unknown_id(noun: &'static str, id: &str) -> Error {
    Error { missing: Some(noun), ..Error::not_found(format!("{noun} {} not found", clip(id, 100))) }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "MemoryProject")]
pub struct Project {
    pub id: String,
    pub name: String,
    pub description: Option<String>,
    pub status: ProjectStatus,
    pub created_at: String,
    pub updated_at: String,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Entry {
    pub id: String,
    pub project_id: String,
    pub section: Section,
    pub title: String,
    pub content: String,
    pub status: EntryStatus,
    pub parent_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Value>,
    pub created_at: String,
    pub updated_at: String,
}

#[derive(Serialize, JsonSchema)]
pub struct CompactEntry {
    pub id: String,
    pub project_id: String,
    pub section: Section,
    pub status: EntryStatus,
    pub title: String,
    pub summary_short: String,
    pub summary_dense: String,
    pub keywords: Vec<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Task {
    pub id: String,
    pub project_id: String,
    pub sdd_entry_id: Option<String>,
    pub title: String,
    pub description: Option<String>,
    pub status: TaskStatus,
    pub priority: Priority,
    pub created_at: String,
    pub updated_at: String,
    pub claimed_by: Option<String>,
    pub claim_expires_at: Option<String>,
    /// The holder's agent id, since agents of different servers may have the same name.
    #[serde(skip)]
    pub claimant_id: Option<String>,
    /// The tasks that must be completed or cancelled first.
    pub blocked_by: Vec<String>,
    /// Oldest first.
    pub notes: Vec<Note>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "TaskNote")]
pub struct Note {
    pub text: String,
    pub agent: Option<String>,
    pub created_at: String,
}

impl Task {
    pub fn is_open(&self) -> bool {
        matches!(self.status, TaskStatus::Pending | TaskStatus::InProgress)
    }

    pub(crate) fn end_claim(&mut self) {
        (self.claimed_by, self.claim_expires_at, self.claimant_id) = (None, None, None);
    }
}

#[derive(Serialize, JsonSchema)]
pub struct CompactTask {
    pub id: String,
    pub project_id: String,
    pub sdd_entry_id: Option<String>,
    pub title: String,
    pub status: TaskStatus,
    pub priority: Priority,
}

#[derive(Serialize, JsonSchema)]
pub struct Classification {
    pub id: String,
    pub classifiable_type: Classifiable,
    pub classifiable_id: String,
    pub tag: String,
    #[serde(serialize_with = "shortest")]
    pub confidence: f64,
    pub created_at: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Decision {
    pub id: String,
    pub entry_id: String,
    pub decision: String,
    pub rationale: String,
    pub alternatives_considered: Option<String>,
    pub created_at: String,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Relationship {
    pub id: String,
    pub source_entry_id: String,
    pub target_entry_id: String,
    pub relationship_type: Relation,
    pub created_at: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Fact {
    pub id: String,
    pub project_id: String,
    pub entry_id: Option<String>,
    pub kind: String,
    pub subject: String,
    pub predicate: String,
    pub object: String,
    #[serde(serialize_with = "shortest")]
    pub weight: f64,
    pub source: String,
    pub created_at: String,
}

#[derive(Serialize, JsonSchema)]
pub struct AuditRow {
    pub id: String,
    pub entity_type: Audited,
    pub entity_id: String,
    pub action: Action,
    /// JSON, as a string.
    pub changes: Option<String>,
    pub project_id: Option<String>,
    pub timestamp: String,
    pub agent: Option<String>,
}

/// `1` rather than `1.0`, so that a client which encodes a result again gets the length that `metrics` gives.
pub fn shortest_number(number: f64) -> Value {
    if number.fract() == 0.0 { (number as i64).into() } else { number.into() }
}

fn shortest<S: Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    shortest_number(*number).serialize(serializer)
}

pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// ISO 8601 with milliseconds, which sorts as text.
pub fn iso_time(time: jiff::Timestamp) -> String {
    format!("{time:.3}")
}
