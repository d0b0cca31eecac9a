//! Running a statement so that nothing it does outlives the call.
//!
//! Every read is a cursor in a read-only transaction that is rolled back. That does not hold a superuser back from
//! the server's files and sessions, so a superuser's reads run confined: as `pg_read_all_data`, inside a procedure
//! where the role cannot be changed. Where that role would see less, the read runs as the superuser instead, once
//! the catalog has shown that it reaches only harmless functions.

use base::Error;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;

use super::connect::{INSTALL_CONFINEMENT, Role};
use super::failure::Failure;
use super::lexer::{Sql, Token};
use super::params::bound;
use super::screen;
use super::session::{BatchSummary, ROLL_BACK, Session};
use crate::errors::transaction_control;
use crate::rows::Rows;
use crate::statement::Reading;

/// With `row_security` off, a policy that would hide rows from this role is an error instead.
const CONFINE: &str = "SET LOCAL ROLE pg_read_all_data; SET LOCAL row_security = off;";
/// A cursor is otherwise planned to give its first tenth soonest, and so scans a table that the plain statement would
/// not.
const PLAN_AS_A_WHOLE: &str = "SET LOCAL cursor_tuple_fraction = 1;";
const DECLARE: &str = "DECLARE better_mcp_query NO SCROLL CURSOR FOR ";
/// Some writes, such as those of large objects, get past a read-only transaction; all take a transaction id.
const DID_WRITE: &str = "SELECT pg_catalog.txid_current_if_assigned();";
const READER_ROLE: &str = "Put a role that only reads in tools.db.url: `CREATE ROLE reader LOGIN BYPASSRLS PASSWORD '…'; \
                           GRANT USAGE ON SCHEMA public TO reader; GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader`.";

type Outcome = Result<Reading, Failure>;

/// A statement that comes out as a write is known to be a single one.
pub async fn attempt(session: &mut Session, sql: &Sql<'_>) -> Outcome {
    let is_query = is_report(sql) || matches!(sql.verb(), "select" | "with" | "values" | "table");
    let reading = if is_query { query(session, sql).await? } else { writes() };
    if matches!(reading, Reading::Writes(_)) {
        // A write that runs at once reports its own syntax errors.
        if !sql.statement.may_write || !sql.is_surely_single() || sql.statement.needs_approval {
            check_syntax(session, sql).await?;
        }
        if sql.statement.may_write && controls_transaction(sql) {
            return Err(transaction_control().into());
        }
    }
    Ok(reading)
}

async fn query(session: &mut Session, sql: &Sql<'_>) -> Outcome {
    if let Some(objection) = screen::objection(&sql.tokens, session.profile.role == Role::Superuser) {
        return Ok(Reading::Writes(objection));
    }
    let outcome = match session.profile.role {
        Role::Plain => run(session, sql, false).await,
        Role::Superuser => as_superuser(session, sql).await,
        Role::UnconfinableSuperuser => match unvouched_function(session, sql).await? {
            None => run(session, sql, false).await,
            Some(function) => {
                let why =
                    format!("{function}() cannot be confined for a superuser on a standby or before PostgreSQL 14");
                Ok(Reading::Writes(Error::denied(why).hint(READER_ROLE)))
            }
        },
    };
    match outcome {
        Err(failure) if failure.is(&SqlState::READ_ONLY_SQL_TRANSACTION) => Ok(Reading::Writes(failure.explain())),
        // What a cursor cannot hold: a `WITH` that changes data, `SELECT INTO`, or a syntax error.
        Err(failure)
            if failure.is_from(&SqlState::FEATURE_NOT_SUPPORTED, "transformDeclareCursorStmt")
                || failure.is_from(&SqlState::SYNTAX_ERROR, "transformSelectStmt")
                || failure.is_from(&SqlState::SYNTAX_ERROR, "scanner_yyerror") =>
        {
            Ok(writes())
        }
        other if sql.statement.may_write && may_have_caught(session, sql, &other) => {
            if may_hide_writes(session, sql).await? { Ok(writes()) } else { other }
        }
        other => other,
    }
}

/// Whether a function may have caught a refusal to write, and gone on or raised an error of its own.
fn may_have_caught(session: &Session, sql: &Sql<'_>, outcome: &Outcome) -> bool {
    match outcome {
        Ok(Reading::Rows(_)) => !is_report(sql) || sql.names().any(|name| matches!(name, "analyze" | "analyse")),
        Ok(Reading::Writes(_)) => false,
        Err(failure) => {
            let is_from_function = failure.reported().is_some_and(|error| error.where_().is_some());
            is_from_function && !session.busy && !failure.is(&SqlState::QUERY_CANCELED)
        }
    }
}

async fn may_hide_writes(session: &mut Session, sql: &Sql<'_>) -> Result<bool, Failure> {
    match session.refresh_definitions().await {
        Ok(()) => Ok(session.server.definitions.load().hide_writes(sql)),
        // A role that is kept from the catalog can still query.
        Err(error) if error.code() == Some(&SqlState::INSUFFICIENT_PRIVILEGE) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

fn is_report(sql: &Sql<'_>) -> bool {
    matches!(sql.verb(), "explain" | "show")
}

fn writes() -> Reading {
    Reading::Writes(Error::denied(
        "Cannot execute this in a read-only transaction (SQLSTATE 25006): only queries, EXPLAIN and SHOW are reads",
    ))
}

fn controls_transaction(sql: &Sql<'_>) -> bool {
    matches!(sql.verb(), "begin" | "start" | "commit" | "end" | "rollback" | "abort" | "savepoint" | "release")
        || sql.names().take(2).eq(["prepare", "transaction"])
}

/// Fails unless the text is one well-formed statement. In a failed transaction the server parses but runs nothing.
async fn check_syntax(session: &mut Session, sql: &Sql<'_>) -> Result<(), Failure> {
    let begin = session.begin("READ ONLY") + "SELECT 1 / 0";
    let parsed = match session.client().batch_execute(&begin).await {
        Err(error) if error.code() == Some(&SqlState::DIVISION_BY_ZERO) => {
            session.client().execute_typed(sql.text, &bound(&sql.params)).await.map(drop)
        }
        other => other,
    };
    match session.end("ROLLBACK", parsed).await {
        Err(error) if error.code() != Some(&SqlState::IN_FAILED_SQL_TRANSACTION) => Err(error.into()),
        _ => Ok(()),
    }
}

async fn as_superuser(session: &mut Session, sql: &Sql<'_>) -> Outcome {
    let seemed_to_depend = session.server.definitions.load().depend_on_role(sql);
    if (seemed_to_depend || is_report(sql)) && unvouched_function(session, sql).await?.is_none() {
        return run(session, sql, false).await;
    }
    let confined = run(session, sql, true).await;
    let fell_short = match &confined {
        Err(failure) => failure.is(&SqlState::INSUFFICIENT_PRIVILEGE),
        Ok(Reading::Writes(_)) => false,
        Ok(Reading::Rows(_)) => {
            session.refresh_definitions().await?;
            session.server.definitions.load().depend_on_role(sql)
        }
    };
    if !fell_short {
        return confined;
    }
    let Some(function) = unvouched_function(session, sql).await? else {
        return run(session, sql, false).await;
    };
    let why = format!("A superuser's read that can reach {function}() runs as pg_read_all_data.");
    match confined {
        Err(failure) => Ok(Reading::Writes(failure.explain().hint(why).hint(READER_ROLE))),
        Ok(Reading::Rows(mut rows)) => {
            rows.notices.push(format!(
                "Rows may be missing. {why} That role is then current_user, and system views show less to it. \
                 Query without that function, or put a role that is no superuser in tools.db.url."
            ));
            Ok(Reading::Rows(rows))
        }
        writes => writes,
    }
}

/// A function that the statement can reach and that is not known to be harmless.
async fn unvouched_function(session: &mut Session, sql: &Sql<'_>) -> Result<Option<String>, Failure> {
    if sql.tokens.contains(&Token::EscapedName) {
        return Ok(Some("U&\"…\"".into()));
    }
    // Taken from the raw text as well, so that the answer does not rest on the lexer.
    let lower_case = sql.text.to_ascii_lowercase();
    let mut names: Vec<_> = lower_case.split(|c: char| !c.is_alphanumeric() && c != '_').chain(sql.names()).collect();
    names.sort_unstable();
    names.dedup();
    names.iter_mut().for_each(|name| *name = &name[..name.floor_char_boundary(63)]);
    let params = [(&names as _, Type::TEXT_ARRAY), (&sql.text as _, Type::TEXT)];
    let found = session.in_catalog(async |client| client.query_typed_opt(include_str!("harmless.sql"), &params).await);
    Ok(found.await?.map(|row| row.try_get(0)).transpose()?)
}

async fn run(session: &mut Session, sql: &Sql<'_>, confined: bool) -> Outcome {
    match transaction(session, sql, confined, "").await {
        // Behind PgBouncer each transaction may land on a backend that lacks the procedure.
        Err(failure) if confined && lacks_procedure(&failure) => {
            transaction(session, sql, confined, INSTALL_CONFINEMENT).await
        }
        other => other,
    }
}

/// The server reports a missing object's name only in the message, where it reads the same in every language.
fn lacks_procedure(failure: &Failure) -> bool {
    let names_it = |message: &str| message.contains("better_mcp_confined") || message.contains("pg_temp");
    (failure.is(&SqlState::UNDEFINED_FUNCTION) || failure.is(&SqlState::UNDEFINED_SCHEMA))
        && failure.reported().is_some_and(|error| names_it(error.message()))
}

async fn transaction(session: &mut Session, sql: &Sql<'_>, confined: bool, setup: &str) -> Outcome {
    let begin =
        format!("{setup}{}{PLAN_AS_A_WHOLE}{}", session.begin("READ ONLY"), if confined { CONFINE } else { "" });
    let end = format!("{}{ROLL_BACK}", if sql.statement.may_write { DID_WRITE } else { "" });
    // One more than is shown tells whether there are more.
    let limit = sql.statement.limits.max_rows.saturating_add(1).min(i32::MAX as usize);
    let fetch = match confined {
        true => format!("CALL pg_temp.better_mcp_confined({limit}); FETCH ALL FROM better_mcp_stored; {end}"),
        false => format!("FETCH {limit} FROM better_mcp_query; {end}"),
    };
    let (client, mut rows, mut prefix) = (session.client(), Rows::new(sql.statement.limits), String::new());
    let result = if is_report(sql) {
        let report = async {
            client.batch_execute(&begin).await?;
            if !confined {
                return report(session, sql, &end, &mut rows).await;
            }
            client.execute_typed("CALL pg_temp.better_mcp_confined(0, $1)", &[(&sql.text, Type::TEXT)]).await?;
            session.fetch(&format!("FETCH ALL FROM better_mcp_stored; {end}"), &mut rows).await
        };
        report.await
    } else if sql.params.is_empty() && sql.is_surely_single() {
        // One message and one answer. A quote or comment left open finds no end in what follows, so it fails to parse.
        prefix = format!("{begin}{DECLARE}");
        session.fetch(&format!("{prefix}{}\n;{fetch}", sql.text), &mut rows).await
    } else {
        // Pipelined. The extended protocol admits one statement, and DECLARE fails outside a transaction.
        prefix = DECLARE.into();
        let (declare, params) = (format!("{DECLARE}{}", sql.text), bound(&sql.params));
        let (begun, declared, fetched) = futures::join!(
            client.batch_execute(&begin),
            client.execute_typed(&declare, &params),
            session.fetch(&fetch, &mut rows)
        );
        begun.and(declared).and(fetched)
    };
    match result {
        Ok(BatchSummary { second_has_value: wrote, snapshot, .. }) => {
            (session.busy, session.snapshot) = (false, snapshot);
            Ok(if wrote && sql.statement.may_write { writes() } else { Reading::Rows(rows) })
        }
        Err(error) => session.end(ROLL_BACK, Err(error)).await.map_err(Failure::after(&prefix)),
    }
}

/// Runs `EXPLAIN` or `SHOW`, which no cursor can hold.
async fn report(
    session: &Session,
    sql: &Sql<'_>,
    end: &str,
    rows: &mut Rows,
) -> Result<BatchSummary, tokio_postgres::Error> {
    session.fetch_report(sql, rows).await?;
    let ending = session.client().simple_query(end).await?;
    let first_row = ending.iter().find_map(|message| match message {
        tokio_postgres::SimpleQueryMessage::Row(row) => Some(row),
        _ => None,
    });
    Ok(BatchSummary { second_has_value: first_row.is_some_and(|row| row.get(0).is_some()), ..BatchSummary::default() })
}
