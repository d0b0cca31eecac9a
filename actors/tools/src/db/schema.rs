//! `db_schema`: choosing the tables, and fitting their descriptions into a reply.

use base::budget::{fit_items, json_chars};
use base::error::{clip, nearest};
use base::work::Work;
use base::{Error, Result};
use runtime::Call;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::DbActor;

/// No table with a column is described in less.
const LEAST_TABLE_CHARS: usize = 170;
/// Room for the reply's own keys.
const FRAME_CHARS: usize = 80;

/// Describe the database's tables and views: columns, keys and indexes.
#[derive(Deserialize, JsonSchema)]
pub struct Describe {
    #[serde(default)]
    schemas: Vec<String>,
    table: Option<String>,
    /// Tables to skip.
    #[serde(default)]
    offset: usize,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "SchemaResult")]
pub struct Catalog {
    pub tables: Vec<Table>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub enums: Vec<Enum>,
    /// Stands in for `tables` when they do not fit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    names: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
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

#[derive(Serialize, JsonSchema)]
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

/// Which tables a call asks for.
pub struct Selection {
    /// Empty for the configured ones.
    pub schemas: Vec<String>,
    pub table: Option<String>,
    offset: usize,
    budget: usize,
}

impl Tool for Describe {
    const NAME: &str = "db_schema";
    const EFFECT: Effect = Effect::Reads;
    type Owner = DbActor;
    type Reply = Catalog;

    fn start(self, owner: &mut DbActor, call: Call) -> Result<Work<Catalog>> {
        let database = owner.database(&call)?;
        let Self { schemas, table, offset } = self;
        if schemas.iter().chain(&table).any(|name| name.contains('\0') || name.len() > 1000) || schemas.len() > 1000 {
            return Err(Error::invalid("Give at most 1,000 names, each of up to 1,000 bytes and with no null byte"));
        }
        let table = table.filter(|name| !name.is_empty());
        let selection = Selection { schemas, table, offset, budget: call.budget };
        Ok(Work::future(async move {
            let mut catalog = database.describe(selection, &call).await?;
            catalog.fit(offset, &call);
            Ok(catalog)
        }))
    }
}

impl Selection {
    /// Keeps the wanted ones among tables that are known by name so far.
    pub fn narrow<T>(&self, mut found: Vec<(T, Table)>) -> Result<Vec<(T, Table)>> {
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

    /// Whether so many tables might fit in full, so that their details are worth fetching.
    pub fn may_fit(&self, tables: usize) -> bool {
        tables <= 1 || tables * LEAST_TABLE_CHARS <= self.budget
    }
}

impl Table {
    fn full_name(&self) -> String {
        format!("{}.{}", self.schema, self.name)
    }
}

impl Catalog {
    pub fn of(tables: Vec<Table>, enums: Vec<Enum>) -> Self {
        Self { tables, enums, ..Self::default() }
    }

    pub fn of_names<'a>(tables: impl Iterator<Item = &'a Table>) -> Self {
        Self { names: tables.map(Table::full_name).collect(), truncated: true, ..Self::default() }
    }

    /// One table that is too large by itself is left to the general cut.
    fn fit(&mut self, offset: usize, call: &Call) {
        if self.tables.len() > 1 && json_chars(self) > call.budget {
            *self = Self::of_names(self.tables.iter());
        }
        if self.truncated {
            call.notice("The tables do not fit the reply, so only their names are given. Ask for one with `table`.");
            if fit_items(&mut self.names, call.budget.saturating_sub(FRAME_CHARS)) {
                call.notice(format!("More names follow: pass offset={}.", offset + self.names.len()));
            }
        }
    }
}
