//! `db_query`.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::budget::room_beside;
use base::settings::{Db, Gate, Project};
use base::work::Work;
use base::{Error, Result};
use runtime::Call;
use runtime::agent::Caller;
use runtime::reply::Output;
use runtime::tool::{Effect, Intent, Plan, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sql::{Cut, Limits, Reading, Rows, Statement};

use super::actor::DbActor;

const MAX_SQL_CHARS: usize = 100_000;
/// The most that both engines can bind.
const MAX_PARAMS: usize = 32_766;

/// Run one SQL statement. Values come back as text.
#[derive(Deserialize, JsonSchema)]
pub struct Query {
    sql: String,
    /// Values for $1, $2…
    #[serde(default)]
    params: Arc<Vec<Value>>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct QueryResult {
    columns: Vec<String>,
    #[schemars(with = "Vec<BTreeMap<String, Option<String>>>")]
    rows: (),
    /// The rows in this reply, or those affected by a write that returns none.
    row_count: u64,
    truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    rows_affected: Option<u64>,
    /// What `render` puts in the place of `rows`, since serde would parse it again.
    #[serde(skip)]
    encoded_rows: String,
}

impl Tool for Query {
    const NAME: &str = "db_query";
    const EFFECT: Effect = Effect::Gated(Gate::Sql);
    type Owner = DbActor;
    type Reply = QueryResult;

    fn effect(project: &Project, caller: &Caller) -> Effect {
        if project.db.read_only || caller.origin.flags.read_only { Effect::Reads } else { Self::EFFECT }
    }

    fn plan(&self, owner: &mut DbActor, call: Call) -> Result<Work<Plan<QueryResult>>> {
        let (statement, database) = (self.statement(&call)?, owner.database(&call));
        Ok(Work::future(async move {
            let database = database.await?;
            Ok(match database.read(&statement).await? {
                Reading::Rows(rows) => Plan::Answered(result_of(rows, &call)),
                Reading::Writes(_) => Plan::Gated(Intent { basis: database.fingerprint(), ..intent(statement) }),
            })
        }))
    }

    fn start(self, owner: &mut DbActor, call: Call) -> Result<Work<QueryResult>> {
        let (statement, database) = (self.statement(&call)?, owner.database(&call));
        Ok(Work::future(async move {
            let database = database.await?;
            if statement.may_write {
                call.approval.check_basis(|| Ok(database.fingerprint()))?;
                return Ok(result_of(database.write(&statement).await?, &call));
            }
            match database.read(&statement).await? {
                Reading::Rows(rows) => Ok(result_of(rows, &call)),
                Reading::Writes(why) => {
                    let switch = if call.project.db.read_only { "tools.db.readOnly" } else { "--read-only" };
                    Err(Error::denied(why.message)
                        .hint(format!("The database is read-only here ({switch}); nothing was changed.")))
                }
            }
        }))
    }

    fn render(reply: QueryResult) -> Result<Output> {
        let frame = Output::json(&reply)?;
        let (before, after) = frame.body().rsplit_once(r#""rows":null"#).unwrap_or_default();
        Ok(Output::text([before, r#""rows":"#, &reply.encoded_rows, after].concat()))
    }
}

impl Query {
    fn statement(&self, call: &Call) -> Result<Statement> {
        let sql = self.sql.trim_start_matches('\u{feff}');
        if sql.len() > MAX_SQL_CHARS && sql.chars().nth(MAX_SQL_CHARS).is_some() {
            return Err(
                Error::invalid("`sql` is over the limit of 100,000 characters").hint("Pass values in `params`.")
            );
        }
        if sql.contains('\0') {
            return Err(Error::invalid("`sql` holds a null byte"));
        }
        if self.params.len() > MAX_PARAMS {
            return Err(Error::invalid(format!("`params` is over the limit of {MAX_PARAMS} values")));
        }
        let widest = QueryResult { row_count: u64::MAX, rows_affected: Some(u64::MAX), ..QueryResult::default() };
        let Db { timeout, max_rows, .. } = call.project.db;
        Ok(Statement {
            sql: sql.into(),
            params: self.params.clone(),
            may_write: Self::effect(&call.project, &call.caller) != Effect::Reads,
            needs_approval: call.needs_approval(Gate::Sql),
            limits: Limits { timeout, max_rows, max_chars: room_beside(&widest, call.budget) },
        })
    }
}

fn result_of(rows: Rows, call: &Call) -> QueryResult {
    let encoded_rows = rows.to_json();
    let Rows { columns, count, cut, affected, notices, .. } = rows;
    notices.into_iter().for_each(|notice| call.notice(notice));
    if let Some(cut) = cut {
        let cause = match cut {
            Cut::MaxRows => format!("Only the first {count} rows are shown (tools.db.maxRows)."),
            Cut::MaxChars => format!("Only the first {count} rows fit the reply (limits.replyChars)."),
            Cut::Values => "Only the first row fits the reply (limits.replyChars), with long values cut at `…`; \
                            substr() reads them in parts."
                .into(),
        };
        call.notice(match affected {
            Some(_) => format!("{cause} The statement ran in full: do not repeat it to see more."),
            None => format!("{cause} For the rest, use ORDER BY with OFFSET {count}, or select less."),
        });
    }
    let row_count = affected.filter(|_| columns.is_empty()).unwrap_or(count as u64);
    QueryResult { columns, rows: (), row_count, truncated: cut.is_some(), rows_affected: affected, encoded_rows }
}

fn intent(Statement { sql, params, .. }: Statement) -> Intent {
    let mut intent = Intent::of(sql);
    for (index, value) in params.iter().enumerate() {
        intent.preview.push_str(&format!("\n-- ${} = {value}", index + 1));
    }
    intent
}
