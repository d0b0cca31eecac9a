//! Running one statement on SQLite.

use std::borrow::Cow;

use base::{Error, Result};
use rusqlite::config::DbConfig;
use rusqlite::types::{Value as SqlValue, ValueRef};
use rusqlite::{Connection, ErrorCode};
use serde_json::Value;

use super::connection::{Access, explain};
use super::guard::{self, Findings};
use crate::errors::{changes_memory, transaction_control};
use crate::rows::{MAX_ROW_BYTES, Rows};
use crate::statement::{Reading, Statement};

/// The tables with a foreign key to a table that does not exist.
const DANGLING: &str = r#"
    SELECT group_concat(DISTINCT child.name) FROM sqlite_schema child, pragma_foreign_key_list(child.name) link
    WHERE child.type = 'table' AND link."table" COLLATE NOCASE NOT IN (SELECT name FROM sqlite_schema)"#;

/// A memory file is known by its tables, since `DB_PATH` or a hard link can put one anywhere.
const IS_MEMORY: &str = "SELECT count(*) = 3 FROM sqlite_schema
    WHERE type = 'table' AND name IN ('sdd_entries', 'audit_log', 'workspace_bindings')";

pub fn run(connection: &mut Connection, statement: &Statement, access: Access) -> Result<Reading> {
    let failed = |error| explain(&error, statement.limits.timeout);
    if access == Access::Write && connection.query_one(IS_MEMORY, [], |row| row.get(0)).map_err(failed)? {
        return Err(changes_memory());
    }
    let findings = guard::install(connection, access).map_err(failed)?;
    let writes = || Ok(Reading::Writes(Error::denied("SQLite reports that the statement writes or changes a setting")));
    let refusal = |error: rusqlite::Error| {
        let found = *findings.lock();
        if found.reaches_outside {
            Err(Error::denied("db_query stays inside the one database file")
                .hint("ATTACH, VACUUM INTO, extensions and process-wide pragmas are not allowed."))
        } else if found.controls_transaction {
            Err(transaction_control())
        } else if found.turns_off_foreign_keys {
            // An agent that believed in it would count on a DELETE that does not cascade.
            Err(Error::invalid("Foreign keys stay on: each db_query call has its own connection, so no setting lasts")
                .hint("A table can be rebuilt without this step, since DROP TABLE leaves other tables' rows alone."))
        } else if access == Access::Read
            && (found.sets_pragma || error.sqlite_error_code() == Some(ErrorCode::ReadOnly))
        {
            writes()
        } else {
            Err(failed(error))
        }
    };
    let mut prepared = match connection.prepare(&statement.sql) {
        Ok(prepared) => prepared,
        Err(error) => return refusal(error),
    };
    findings.lock().compiled = true;
    // SQLite counts `PRAGMA journal_mode` and `EXPLAIN INSERT` as writes, though they only report.
    let only_reports = findings.lock().is_pragma || prepared.is_explain() != 0;
    if access == Access::Read && !prepared.readonly() && !only_reports {
        return writes();
    }
    let found = *findings.lock();
    if found.drops_table {
        // Otherwise it first deletes every row, which cascades. SQLite compiles the statement again by itself.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY, false).map_err(failed)?;
    }
    bind(&mut prepared, &statement.params)?;
    let mut rows = Rows::new(statement.limits);
    if let Err(error) = fetch(connection, &mut prepared, access, &mut rows) {
        return refusal(error);
    }
    if access == Access::Write {
        rows.affected = Some(if found.defines_table { 0 } else { connection.changes() });
        add_notices(connection, found, &mut rows);
    }
    Ok(Reading::Rows(rows))
}

fn add_notices(connection: &Connection, found: Findings, rows: &mut Rows) {
    if found.sets_for_connection {
        let notice = "This setting ends with the call, which has its own connection. Only what is in the file lasts.";
        rows.notices.push(notice.into());
    }
    if found.drops_table
        && let Ok(Some(tables)) = connection.query_one(DANGLING, [], |row| row.get::<_, Option<String>>(0))
    {
        rows.notices.push(format!("These tables keep their rows, and refer to a table that is now missing: {tables}."));
    }
}

/// SQLite numbers `$2` by where it first appears, so the number is read from the name.
fn bind(prepared: &mut rusqlite::Statement<'_>, params: &[Value]) -> Result<()> {
    let number = |index| prepared.parameter_name(index).and_then(|name| name[1..].parse().ok()).unwrap_or(index);
    let numbers: Vec<usize> = (1..=prepared.parameter_count()).map(number).collect();
    let wanted = numbers.iter().copied().max().unwrap_or(0);
    if wanted != params.len() || numbers.contains(&0) {
        return Err(Error::invalid(format!("The statement takes {wanted} `params`, and {} were given", params.len())));
    }
    for (index, number) in numbers.into_iter().enumerate() {
        let value = match &params[number - 1] {
            Value::Null => SqlValue::Null,
            Value::Bool(truth) => SqlValue::Integer((*truth).into()),
            Value::String(text) => SqlValue::Text(text.clone()),
            other => (other.as_i64().map(SqlValue::Integer))
                .or_else(|| other.as_f64().map(SqlValue::Real))
                .unwrap_or_else(|| SqlValue::Text(other.to_string())),
        };
        prepared.raw_bind_parameter(index + 1, value).map_err(|error| Error::invalid(format!("${number}: {error}")))?;
    }
    Ok(())
}

fn fetch(
    connection: &Connection,
    prepared: &mut rusqlite::Statement<'_>,
    access: Access,
    rows: &mut Rows,
) -> rusqlite::Result<()> {
    rows.set_columns(prepared.column_names());
    let width = prepared.column_count();
    let mut cursor = prepared.raw_query();
    // A write commits at its last step, so it is stepped to its end.
    while (access == Access::Write || rows.cut.is_none())
        && let Some(row) = cursor.next()?
    {
        let texts = (0..width).map(|index| as_text(row.get_ref(index)?, connection));
        let texts = texts.collect::<rusqlite::Result<Vec<_>>>()?;
        rows.push(|index| texts[index].as_deref());
    }
    Ok(())
}

fn as_text<'a>(value: ValueRef<'a>, connection: &Connection) -> rusqlite::Result<Option<Cow<'a, str>>> {
    Ok(Some(match value {
        ValueRef::Null => return Ok(None),
        ValueRef::Integer(number) => number.to_string().into(),
        ValueRef::Real(number) => {
            let mut cast = connection.prepare_cached("SELECT CAST(?1 AS TEXT)")?;
            cast.query_one([number], |row| row.get::<_, String>(0))?.into()
        }
        ValueRef::Text(bytes) => String::from_utf8_lossy(bytes),
        ValueRef::Blob(bytes) => {
            format!("X'{}'", hex::encode_upper(&bytes[..bytes.len().min(MAX_ROW_BYTES / 2)])).into()
        }
    }))
}
