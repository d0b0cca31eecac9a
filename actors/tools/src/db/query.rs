//! `db_query`.

use std::sync::Arc;

use base::settings::{Gate, Project};
use base::work::Work;
use base::{Error, Result};
use runtime::Call;
use runtime::agent::Caller;
use runtime::reply::Output;
use runtime::tool::{Effect, Intent, Plan, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::DbActor;
use super::rows::{QueryResult, Rows};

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

#[derive(Clone)]
pub struct Statement {
    pub sql: String,
    pub params: Arc<Vec<Value>>,
    /// Whether a write may follow, so that a change that the read rolled back must not pass for a result.
    pub may_write: bool,
}

/// What came of running a statement where it can change nothing.
pub enum Reading {
    Rows(Rows),
    /// It needs more than a read may do; the error says what.
    Writes(Error),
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
        let (statement, database) = (self.statement(&call)?, owner.database(&call)?);
        Ok(Work::future(async move {
            Ok(match database.read(&statement, &call).await? {
                Reading::Rows(rows) => Plan::Answered(rows.finish(&call)?),
                Reading::Writes(_) => Plan::Gated(Intent { basis: database.fingerprint.clone(), ..intent(statement) }),
            })
        }))
    }

    fn start(self, owner: &mut DbActor, call: Call) -> Result<Work<QueryResult>> {
        let (statement, database) = (self.statement(&call)?, owner.database(&call)?);
        Ok(Work::future(async move {
            if statement.may_write {
                call.approval.check_basis(|| Ok(database.fingerprint.clone()))?;
                return database.write(&statement, &call).await?.finish(&call);
            }
            match database.read(&statement, &call).await? {
                Reading::Rows(rows) => rows.finish(&call),
                Reading::Writes(why) => {
                    let switch = if call.project.db.read_only { "tools.db.readOnly" } else { "--read-only" };
                    Err(Error::denied(why.message)
                        .hint(format!("The database is read-only here ({switch}); nothing was changed.")))
                }
            }
        }))
    }

    fn render(reply: QueryResult) -> Result<Output> {
        reply.render()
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
        let may_write = Self::effect(&call.project, &call.caller) != Effect::Reads;
        Ok(Statement { sql: sql.into(), params: self.params.clone(), may_write })
    }
}

impl Statement {
    pub fn empty() -> Error {
        Error::invalid("`sql` holds no statement")
    }
}

fn intent(Statement { sql, params, .. }: Statement) -> Intent {
    let mut intent = Intent::of(sql);
    for (index, value) in params.iter().enumerate() {
        intent.preview.push_str(&format!("\n-- ${} = {value}", index + 1));
    }
    intent
}
