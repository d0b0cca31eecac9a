//! `db_schema`: fitting the descriptions of tables into a reply.

use base::budget::{fit_items, json_chars, room_beside};
use base::work::Work;
use base::{Error, Result};
use runtime::Call;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sql::{Column, Enum, Schema, Table, TableFilter};

use super::actor::DbActor;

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
pub struct SchemaResult {
    tables: Vec<Table>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    enums: Vec<Enum>,
    /// Stands in for `tables` when they do not fit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    names: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

impl Tool for Describe {
    const NAME: &str = "db_schema";
    const EFFECT: Effect = Effect::Reads;
    type Owner = DbActor;
    type Reply = SchemaResult;

    fn start(self, owner: &mut DbActor, call: Call) -> Result<Work<SchemaResult>> {
        let Self { schemas, table, offset } = self;
        if schemas.iter().chain(&table).any(|name| name.contains('\0') || name.len() > 1000) || schemas.len() > 1000 {
            return Err(Error::invalid("Give at most 1,000 names, each of up to 1,000 bytes and with no null byte"));
        }
        let smallest_table = Table { columns: vec![Column::default()], ..Table::default() };
        let filter = TableFilter {
            schemas,
            default_schemas: call.project.db.schemas.clone(),
            table: table.filter(|name| !name.is_empty()),
            offset,
            max_detailed: (call.budget / json_chars(&smallest_table)).max(1),
        };
        let database = owner.database(&call);
        Ok(Work::future(async move {
            let schema = database.await?.describe(filter, call.project.db.timeout).await?;
            Ok(fit(schema, offset, &call))
        }))
    }
}

/// The tables in full if they fit, else their names. A single table that is too large is left to the general cut.
fn fit(Schema { tables, enums, has_details }: Schema, offset: usize, call: &Call) -> SchemaResult {
    let full = SchemaResult { tables, enums, ..SchemaResult::default() };
    if has_details && (full.tables.len() <= 1 || json_chars(&full) <= call.budget) {
        return full;
    }
    call.notice("The tables do not fit the reply, so only their names are given. Ask for one with `table`.");
    // An empty list would leave its key out.
    let rest = SchemaResult { names: vec![String::new()], truncated: true, ..SchemaResult::default() };
    let mut names = full.tables.iter().map(Table::full_name).collect();
    if fit_items(&mut names, room_beside(&rest, call.budget)) {
        call.notice(format!("More names follow: pass offset={}.", offset + names.len()));
    }
    SchemaResult { names, ..rest }
}
