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
    /// Made with `Value::from_iter`, since `json!` would copy its parts.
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

/// Implements [`Pack`]. Envelopes are made only of compact views, so the pattern always matches.
macro_rules! pack {
    ($name:ident: $pattern:pat => { $($key:literal: $value:expr),+ }) => {
        impl Pack for $name {
            const KEYS: &[&str] = &[$($key),+];

            fn values(&self) -> Value {
                match Some(self) {
                    Some($pattern) => json!([$($value),+]),
                    _ => Value::Null,
                }
            }
        }
    };
}

pack!(ViewedEntry: Self::Compact(it) => {
    "id": it.id, "p": it.project_id, "sec": it.section.code(), "st": it.status.code(), "ttl": it.title,
    "sum": it.summary_short, "kw": it.keywords
});
pack!(ViewedTask: Self::Compact(it) => {
    "id": it.id, "p": it.project_id, "e": it.sdd_entry_id, "ttl": it.title, "st": it.status.code(),
    "pr": it.priority.code()
});
pack!(Project: it => { "id": it.id, "n": it.name, "st": it.status });
pack!(Decision: it => { "id": it.id, "d": it.decision, "r": it.rationale });
pack!(Relationship: it => { "s": it.source_entry_id, "t": it.target_entry_id, "rt": it.relationship_type.code() });
pack!(Fact: it => {
    "k": it.kind, "s": it.subject, "p": it.predicate, "o": it.object, "w": shortest_number(it.weight)
});
pack!(Classification: it => { "id": it.id, "t": it.tag, "c": shortest_number(it.confidence) });
