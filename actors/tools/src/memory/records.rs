//! What the memory holds, in the shapes that results carry.

use base::Error;
use base::error::clip;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

/// An enum whose variants have a stored name and, for the envelopes, perhaps a short code.
macro_rules! choice {
    ($name:ident { $($(#[$attribute:meta])* $variant:ident $text:literal $code:literal),+ }) => {
        choice!($name { $($(#[$attribute])* $variant $text),+ });

        impl $name {
            pub fn code(self) -> &'static str {
                match self { $(Self::$variant => $code),+ }
            }
        }
    };
    ($name:ident { $($(#[$attribute:meta])* $variant:ident $text:literal),+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        pub enum $name {
            $($(#[$attribute])* #[serde(rename = $text)] $variant),+
        }

        impl $name {
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text),+ }
            }
        }
    };
}

choice!(ProjectStatus { Active "active", Archived "archived", Completed "completed" });
choice!(Section { Plan "plan" "p", Design "design" "d", Tasks "tasks" "t", General "general" "g" });
choice!(EntryStatus { Draft "draft" "dr", Review "review" "rv", Done "done" "dn" });
choice!(TaskStatus {
    Pending "pending" "pd", InProgress "in_progress" "ip", Completed "completed" "cp", Cancelled "cancelled" "cx"
});
choice!(Priority { Low "low" "l", Medium "medium" "m", High "high" "h", Critical "critical" "c" });
choice!(Relation {
    DependsOn "depends_on" "dep", Implements "implements" "imp", RelatedTo "related_to" "rel",
    Supersedes "supersedes" "sup"
});
choice!(Classifiable { Project "project", Entry "entry", Task "task" });
choice!(Audited { Entry "entry", Task "task" });
choice!(Action { Created "created", Updated "updated", Deleted "deleted" });

/// What an id can fail to name.
#[derive(Clone, Copy)]
pub struct Noun(pub &'static str);

impl Noun {
    pub(super) const PROJECT: Self = Self("Project");
    pub(super) const ENTRY: Self = Self("Entry");
    pub(super) const TASK: Self = Self("Task");
    pub(super) const SOURCE: Self = Self("Source entry");
    pub(super) const TARGET: Self = Self("Target entry");

    pub(super) fn not_found(self, id: &str) -> Error {
        Error::not_found(format!("{} {} not found", self.0, clip(id, 100)))
    }

    /// What a message of [`Self::not_found`] is about.
    pub fn of_message(message: &str) -> Option<Self> {
        let all = [Self::PROJECT, Self::ENTRY, Self::TASK, Self::SOURCE, Self::TARGET];
        all.into_iter().find(|noun| message.starts_with(noun.0))
    }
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

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum ViewedEntry {
    Full(Entry),
    Compact(CompactEntry),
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
}

impl Task {
    pub fn end_claim(&mut self) {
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
#[serde(untagged)]
pub enum ViewedTask {
    Full(Task),
    Compact(CompactTask),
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

#[derive(Serialize, JsonSchema)]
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
pub fn stamp(time: jiff::Timestamp) -> String {
    format!("{time:.3}")
}
