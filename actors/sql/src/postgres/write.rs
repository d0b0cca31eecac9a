//! Running a statement that writes, and leaving the connection as it was for the next caller.

use tokio_postgres::Error;
use tokio_postgres::error::SqlState;

use super::connect::Role;
use super::failure::Failure;
use super::lexer::Sql;
use super::memory::MemoryTables;
use super::params::{Param, bound};
use super::qualify;
use super::session::Session;
use crate::rows::Rows;

const PREPARE: &str = "PREPARE better_mcp_write AS ";
/// A `COMMIT` that fails ends the message and frees the backend, so what can fail or be cleared up comes before it.
const COMMIT: &str = "SET CONSTRAINTS ALL IMMEDIATE; DEALLOCATE ALL; COMMIT;";
/// What `DISCARD ALL` does, which cannot share a message with `COMMIT` as it must behind PgBouncer.
const RESET: &str = "CLOSE ALL; SET SESSION AUTHORIZATION DEFAULT; RESET ALL; DEALLOCATE ALL; UNLISTEN *; \
                     DISCARD SEQUENCES; SELECT pg_catalog.pg_advisory_unlock_all();";
/// Any function or trigger can make a temporary object. This spares a superuser's confinement where it is the only one.
const DISCARD_OTHER_TEMP: &str = "
    DO $$ BEGIN
        IF EXISTS (SELECT FROM pg_catalog.pg_depend
            WHERE refclassid = 'pg_catalog.pg_namespace'::regclass AND refobjid = pg_catalog.pg_my_temp_schema()
                AND objid IS DISTINCT FROM pg_catalog.to_regproc('pg_temp.better_mcp_confined')::oid)
        THEN DISCARD TEMP; END IF;
    END $$";

/// The statement has been through `read::attempt`, so it is known to be a single one.
pub async fn run(session: &mut Session, sql: &Sql<'_>) -> Result<Rows, Failure> {
    if sql.verb() == "copy" && sql.names().any(|name| matches!(name, "stdin" | "stdout")) {
        return Err(base::Error::invalid("COPY has no STDIN or STDOUT here").hint("Use SELECT or INSERT.").into());
    }
    let spares_confinement =
        session.profile.role == Role::Superuser && !sql.names().any(|name| matches!(name, "pg_temp" | "do" | "call"));
    let reset = format!("{RESET}{}", if spares_confinement { DISCARD_OTHER_TEMP } else { "DISCARD TEMP" });
    let mut rows = Rows::new(sql.statement.limits);
    let begin = session.begin("");
    let (mut memory, mut refusal) = (None, None);
    let mut result = async {
        memory = MemoryTables::at(&begin, session.client()).await?;
        execute(session, sql, &mut rows).await?;
        if let Some(memory) = &memory {
            refusal = memory.refusal(session.client()).await?;
        }
        Ok(())
    }
    .await;
    if let Some(refusal) = refusal {
        session.end(&format!("ROLLBACK; {reset}"), Ok(())).await?;
        return Err(refusal.into());
    }
    let refuses_transactions = [SqlState::ACTIVE_SQL_TRANSACTION, SqlState::INVALID_TRANSACTION_TERMINATION];
    match result.as_ref().map_err(Error::code) {
        Ok(()) => {
            session.may_have_committed = true;
            result = session.client().batch_execute(&format!("{COMMIT}{reset}")).await;
            session.busy = result.is_err();
        }
        // VACUUM, CREATE INDEX CONCURRENTLY, or a procedure that commits.
        Err(Some(code)) if refuses_transactions.contains(code) && !sql.is_preparable() => {
            session.end(&format!("ROLLBACK; {reset}"), Ok(())).await?;
            if memory.is_some() && matches!(sql.verb(), "do" | "call") {
                let cause = "This database holds better-mcp's memory, so code that commits by itself is not run";
                return Err(base::Error::denied(cause).hint("Send its steps as calls of their own.").into());
            }
            return run_outside_transaction(session, sql, &reset).await;
        }
        Err(_) => {}
    }
    if session.busy {
        result = session.end(&format!("ROLLBACK; {reset}"), result).await;
        // A connection that still answers has told what became of the statement.
        session.may_have_committed &= session.busy;
    }
    if matches!(sql.verb(), "set" | "reset" | "listen" | "prepare" | "declare" | "lock") {
        let notice = "Each call is a transaction and session of its own, so this has no effect on later calls.";
        rows.notices.push(notice.into());
    }
    result.map(|()| rows).map_err(Failure::after(if is_prepared(sql) { PREPARE } else { "" }))
}

async fn run_outside_transaction(session: &mut Session, sql: &Sql<'_>, reset: &str) -> Result<Rows, Failure> {
    let text = in_the_urls_schema(session, sql.with_literals().unwrap_or_else(|| sql.text.into())).await?;
    let mut rows = Rows::new(sql.statement.limits);
    (session.busy, session.may_have_committed) = (true, true);
    // Sent together: a pooler keeps the backend until it has answered both.
    let (result, cleared) = futures::join!(session.fetch(&text, &mut rows), session.client().batch_execute(reset));
    session.busy = cleared.is_err();
    session.may_have_committed = session.busy;
    // A position would be one in our spelling of the statement.
    let skipped = if text == sql.text { "" } else { &text };
    rows.affected = Some(result.map_err(Failure::after(skipped))?.affected);
    Ok(rows)
}

/// Makes sure that the statement will mean what it does under our search path, which nothing may `SET`.
async fn in_the_urls_schema(session: &mut Session, text: String) -> Result<String, Failure> {
    let (server, profile) = (session.server.clone(), session.profile.clone());
    let (Some(schema), Some(path)) = (server.target.schemas.first(), &profile.search_path) else { return Ok(text) };
    let obstacle = match qualify::statement(session, &text, schema).await {
        Ok(Some(qualified)) => return Ok(qualified),
        Err(error) if session.busy => return Err(error.into()),
        Err(error) => Failure::after(&text)(error).explain(),
        Ok(None) => base::Error::invalid("Nothing was changed: this runs outside a transaction, where a pooler cannot keep the URL's schema for it")
            .hint("Put the database's direct address in tools.db.url, or make the schema the role's own: `ALTER ROLE … SET search_path`."),
    };
    session.trade_for(server.connect_with_path(path).await.ok_or(obstacle)?);
    Ok(text)
}

/// The driver gives rows as text only for statements without parameters, so those with some are prepared in SQL.
fn is_prepared(sql: &Sql<'_>) -> bool {
    !sql.params.is_empty() && sql.is_preparable()
}

async fn execute(session: &Session, sql: &Sql<'_>, rows: &mut Rows) -> Result<(), Error> {
    let affected = if sql.params.is_empty() {
        session.fetch(sql.text, rows).await?.affected
    } else if is_prepared(sql) {
        session.client().execute_typed(&format!("{PREPARE}{}", sql.text), &[]).await?;
        let arguments: Vec<_> = sql.params.iter().map(Param::literal).collect();
        session.fetch(&format!("EXECUTE better_mcp_write({})", arguments.join(",")), rows).await?.affected
    } else if sql.verb() == "call"
        && let Some(text) = sql.with_literals()
    {
        // PREPARE does not take it.
        session.fetch(&text, rows).await?.affected
    } else if sql.verb() == "explain" {
        session.fetch_report(sql, rows).await.map(|()| 0)?
    } else {
        session.client().execute_typed(sql.text, &bound(&sql.params)).await?
    };
    rows.affected = Some(affected);
    Ok(())
}
