//! What a change is made of.

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::path::Path;
use std::time::Duration;

use base::author::Author;
use base::error::clip;
use base::text::Version;
use base::{Error, Result};
use rusqlite::ToSql;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::node::Step;

pub const KEPT_FOR: Duration = Duration::from_hours(7 * 24);

/// A change as it is handed to the journal.
pub struct NewChange<'a> {
    /// `None` for what happened outside.
    pub author: Option<&'a Author>,
    /// The project whose confinement it was made under.
    pub project: &'a str,
    pub action: Action,
    pub path: &'a Path,
    /// Where `path` is renamed to.
    pub destination: Option<&'a Path>,
    pub undoes: Option<ChangeId>,
    /// The commands that ran while it was made.
    pub cause: Option<&'a str>,
    pub part_of: Option<ChangeId>,
    pub steps: &'a [Step],
    /// For a change that was found on the disk, one for each step. Any other is yet to be made.
    pub notes: Option<&'a [StepNote]>,
    /// The copies to keep.
    pub contents: Option<&'a HashMap<Version, Vec<u8>>>,
}

pub struct StepNote {
    /// The name of the agent whose command surely made it.
    pub maker: Option<String>,
    pub follows_head: bool,
}

/// A step's place in the journal's order. The default is before all of them.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cursor {
    pub(super) change: ChangeId,
    pub(super) step: i64,
}

impl Cursor {
    pub(crate) fn change(self) -> ChangeId {
        self.change
    }

    /// For callers to hand back later.
    pub fn to_numbers(self) -> [i64; 2] {
        [self.change.0, self.step]
    }

    pub fn from_numbers([change, step]: [i64; 2]) -> Self {
        Self { change: ChangeId(change), step }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Write,
    Append,
    Edit,
    /// Of every match of a pattern, in many files.
    Replace,
    Mkdir,
    Move,
    Delete,
    /// A delete that keeps no copy.
    Erase,
    Undo,
    /// Of what was made in a copy or on another branch.
    Merge,
    /// Found on the disk while no command ran.
    Outside,
    /// Found while a command ran.
    Command,
    /// The lines that the change before it took away unseen.
    Loss,
}

impl Action {
    pub fn is_found(self) -> bool {
        matches!(self, Self::Outside | Self::Command | Self::Loss)
    }
}

/// Later changes have greater ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ChangeId(pub(super) i64);

impl ChangeId {
    /// After every change.
    pub(super) const NEXT: Self = Self(i64::MAX);

    pub fn parse(text: &str) -> Result<Self> {
        let number = text.trim().strip_prefix('c').and_then(|number| number.parse().ok());
        number.map(Self).ok_or_else(|| Self::unknown(text))
    }

    pub(super) fn unknown(text: &str) -> Error {
        Error::not_found(format!("There is no change `{}` in the journal, which keeps 7 days and 1 GB", clip(text, 50)))
            .hint("fs_undo with no arguments lists recent changes.")
    }
}

impl Display for ChangeId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "c{}", self.0)
    }
}

impl ToSql for Action {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        format!("{self:?}").to_lowercase().to_sql(column)
    }
}

impl FromSql for Action {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_value(value.as_str()?.into()).map_err(FromSqlError::other)
    }
}
