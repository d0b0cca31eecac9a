//! Array parameters that the statement takes as JSON. As a SQL array, `[]` would be stored as `{}`.

use serde_json::Value;
use tokio_postgres::error::SqlState;

use super::failure::Failure;
use super::lexer::Sql;
use super::params::Param;
use super::session::Session;

const JSON_PARAMS: &str = "
    SELECT array(SELECT type IN ('pg_catalog.json'::regtype, 'pg_catalog.jsonb'::regtype) FROM unnest(parameter_types) type)
    FROM pg_catalog.pg_prepared_statements WHERE name = 'better_mcp_types'";

/// Asks the server which parameters are JSON, and spells the arrays among them so.
pub async fn respell(session: &mut Session, sql: &mut Sql<'_>) -> Result<(), Failure> {
    let values = &sql.statement.params;
    if !values.iter().any(Value::is_array) || !sql.is_preparable() {
        return Ok(());
    }
    let (begin, prepare) = (session.begin("READ ONLY"), format!("PREPARE better_mcp_types AS {}", sql.text));
    let client = session.client();
    let (begun, prepared, found) = futures::join!(
        client.batch_execute(&begin),
        client.execute_typed(&prepare, &[]),
        client.query_typed_one(JSON_PARAMS, &[])
    );
    let found = begun.and(prepared).and(found).and_then(|row| row.try_get::<_, Vec<bool>>(0));
    let takes_json = match session.end("ROLLBACK; DEALLOCATE ALL", found).await {
        // A faulty statement is reported when it runs.
        Err(error) if !session.busy && error.code() != Some(&SqlState::QUERY_CANCELED) => Vec::new(),
        other => other?,
    };
    for ((param, value), takes_json) in sql.params.iter_mut().zip(values.iter()).zip(takes_json) {
        if takes_json && value.is_array() {
            *param = Param::new(&value.to_string().into());
        }
    }
    Ok(())
}
