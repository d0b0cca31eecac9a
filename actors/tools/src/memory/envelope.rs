//! The `toon-r` and `toon-d` formats: JSON with short keys, or with none.

use memory::{
    Classification, Decision, EntryStatus, Fact, Priority, Project, Relation, Relationship, Section, TaskStatus,
    shortest_number,
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::arguments::Format;
use super::views::{ViewedEntry, ViewedTask};

/// A compact result in `toon-r` or `toon-d`.
#[derive(Serialize, JsonSchema)]
pub struct Envelope {
    v: u8,
    fmt: &'static str,
    /// What `d` holds.
    t: &'static str,
    ok: u8,
    d: Value,
    m: Continuation,
}

#[derive(Serialize, JsonSchema)]
struct Continuation {
    /// 1 if a budget dropped something.
    tr: u8,
    n: usize,
    next: Option<String>,
}

pub struct Packed {
    pub kind: &'static str,
    pub data: Value,
    pub count: usize,
}

impl Envelope {
    pub(super) fn new(packer: Packer, packed: Packed, truncated: bool, next: Option<String>) -> Self {
        let m = Continuation { tr: truncated.into(), n: packed.count, next };
        Self { v: 1, fmt: if packer.keyed { "toon-r" } else { "toon-d" }, t: packed.kind, ok: 1, d: packed.data, m }
    }
}

#[derive(Clone, Copy)]
pub struct Packer {
    keyed: bool,
}

/// A record of an envelope.
pub trait Pack {
    const KEYS: &[&str];

    /// An array in the order of the keys.
    fn values(&self) -> Value;
}

impl Packer {
    pub fn of(format: Format) -> Option<Self> {
        matches!(format, Format::ToonR | Format::ToonD).then_some(Self { keyed: format == Format::ToonR })
    }

    pub fn one<T: Pack>(self, record: &T) -> Value {
        match record.values() {
            Value::Array(values) if self.keyed => T::KEYS.iter().copied().zip(values).collect(),
            values => values,
        }
    }

    pub fn all<T: Pack>(self, records: &[T]) -> Value {
        records.iter().map(|record| self.one(record)).collect()
    }
}

/// An object that takes over its values, which `json!` would copy.
pub fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    fields.into_iter().collect()
}

/// A value that envelopes abbreviate.
trait Coded {
    fn code(self) -> &'static str;
}

macro_rules! codes {
    ($name:ident { $($variant:ident $code:literal),+ }) => {
        impl Coded for $name {
            fn code(self) -> &'static str {
                match self { $(Self::$variant => $code),+ }
            }
        }
    };
}

codes!(Section { Plan "p", Design "d", Tasks "t", General "g" });
codes!(EntryStatus { Draft "dr", Review "rv", Done "dn" });
codes!(TaskStatus { Pending "pd", InProgress "ip", Completed "cp", Cancelled "cx" });
codes!(Priority { Low "l", Medium "m", High "h", Critical "c" });
codes!(Relation { DependsOn "dep", Implements "imp", RelatedTo "rel", Supersedes "sup" });

impl Pack for ViewedEntry {
    const KEYS: &[&str] = &["id", "p", "sec", "st", "ttl", "sum", "kw"];

    fn values(&self) -> Value {
        let Self::Compact(entry) = self else { return Value::Null };
        let (section, status) = (entry.section.code(), entry.status.code());
        json!([entry.id, entry.project_id, section, status, entry.title, entry.summary_short, entry.keywords])
    }
}

impl Pack for ViewedTask {
    const KEYS: &[&str] = &["id", "p", "e", "ttl", "st", "pr"];

    fn values(&self) -> Value {
        let Self::Compact(task) = self else { return Value::Null };
        json!([task.id, task.project_id, task.sdd_entry_id, task.title, task.status.code(), task.priority.code()])
    }
}

impl Pack for Project {
    const KEYS: &[&str] = &["id", "n", "st"];

    fn values(&self) -> Value {
        json!([self.id, self.name, self.status])
    }
}

impl Pack for Decision {
    const KEYS: &[&str] = &["id", "d", "r"];

    fn values(&self) -> Value {
        json!([self.id, self.decision, self.rationale])
    }
}

impl Pack for Relationship {
    const KEYS: &[&str] = &["s", "t", "rt"];

    fn values(&self) -> Value {
        json!([self.source_entry_id, self.target_entry_id, self.relationship_type.code()])
    }
}

impl Pack for Fact {
    const KEYS: &[&str] = &["k", "s", "p", "o", "w"];

    fn values(&self) -> Value {
        json!([self.kind, self.subject, self.predicate, self.object, shortest_number(self.weight)])
    }
}

impl Pack for Classification {
    const KEYS: &[&str] = &["id", "t", "c"];

    fn values(&self) -> Value {
        json!([self.id, self.tag, shortest_number(self.confidence)])
    }
}
