//! What a database's tables look like, and choosing among them.

use base::error::{clip, nearest};
use base::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

pub struct Schema {
    pub tables: Vec<Table>,
    pub enums: Vec<Enum>,
    /// If not, there were too many tables, and each has only its name and kind.
    pub has_details: bool,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "SchemaTable")]
pub struct Table {
    pub schema: String,
    pub name: String,
    /// table, view, materialized view, partitioned table, partition, foreign table or virtual table.
    pub kind: String,
    pub columns: Vec<Column>,
    pub indexes: Vec<String>,
    pub foreign_keys: Vec<String>,
    pub row_count_estimate: i64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<String>,
    /// The partition key, or the parent and bounds of a partition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partitioning: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "SchemaColumn")]
pub struct Column {
    pub name: String,
    pub r#type: String,
    pub nullable: bool,
    pub default: Option<String>,
    pub is_primary_key: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "SchemaEnum")]
pub struct Enum {
    pub schema: String,
    pub name: String,
    pub values: Vec<String>,
}

/// Which tables to describe.
pub struct TableFilter {
    pub schemas: Vec<String>,
    /// Where to look if `schemas` is empty.
    pub default_schemas: Vec<String>,
    pub table: Option<String>,
    /// Tables to skip.
    pub offset: usize,
    /// The most tables whose details are worth fetching.
    pub max_detailed: usize,
}

impl TableFilter {
    /// Keeps the wanted ones among tables that are known by name so far.
    pub(crate) fn narrow<T>(&self, mut found: Vec<(T, Table)>) -> Result<Vec<(T, Table)>> {
        if let Some(wanted) = &self.table {
            let unquoted = wanted.trim().replace('"', "").to_lowercase();
            let exact = |table: &Table| table.name == *wanted || table.full_name() == *wanted;
            let loose = |table: &Table| [&table.name, &table.full_name()].iter().any(|n| n.to_lowercase() == unquoted);
            let any_exact = found.iter().any(|(_, table)| exact(table));
            if !any_exact && !found.iter().any(|(_, table)| loose(table)) {
                let near = nearest(wanted, found.iter().map(|(_, table)| table.name.as_str()));
                let error = Error::not_found(format!("There is no table `{}`", clip(wanted, 100)));
                return Err(error.suggest(wanted, near).hint("Without `table`, db_schema lists them."));
            }
            found.retain(|(_, table)| if any_exact { exact(table) } else { loose(table) });
        }
        found.drain(..self.offset.min(found.len()));
        Ok(found)
    }
}

impl Table {
    pub fn full_name(&self) -> String {
        format!("{}.{}", self.schema, self.name)
    }
}
