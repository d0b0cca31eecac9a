//! SQLite's tables, as `db_schema` describes them.

use std::time::Duration;

use base::Result;
use rusqlite::{Connection, ErrorCode, Row};

use super::connection::explain;
use crate::schema::{Column, Schema, Table, TableFilter};

const TABLES: &str = r"
    SELECT name, iif(type = 'table' AND rootpage = 0, 'virtual table', type) FROM sqlite_schema
    WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name";

/// An `INTEGER PRIMARY KEY` is the row id, which is never null and has no index.
const COLUMNS: &str = r#"
    SELECT name, type, dflt_value, pk > 0,
        NOT "notnull" AND (pk = 0 OR EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk'))
    FROM pragma_table_xinfo(?1) WHERE hidden <> 1"#;

const INDEXES: &str = "
    SELECT coalesce(made.sql, iif(origin = 'pk', 'PRIMARY KEY (', 'UNIQUE (')
        || (SELECT group_concat(name, ', ' ORDER BY seqno) FROM pragma_index_info(list.name)) || ')')
    FROM pragma_index_list(?1) list LEFT JOIN sqlite_schema made ON made.type = 'index' AND made.name = list.name
    ORDER BY list.name";

const FOREIGN_KEYS: &str = r#"
    SELECT 'FOREIGN KEY (' || group_concat("from", ', ' ORDER BY seq) || ') REFERENCES ' || "table"
        || coalesce('(' || group_concat("to", ', ' ORDER BY seq) || ')', '')
        || iif(on_update = 'NO ACTION', '', ' ON UPDATE ' || on_update)
        || iif(on_delete = 'NO ACTION', '', ' ON DELETE ' || on_delete)
    FROM pragma_foreign_key_list(?1) GROUP BY id ORDER BY id DESC"#;

/// Rows are counted up to here; past it the span of the row ids stands in.
const COUNTED_ROWS: i64 = 10_000;

pub fn describe(connection: &Connection, filter: &TableFilter, timeout: Duration) -> Result<Schema> {
    let failed = |error| explain(&error, timeout);
    let _snapshot = connection.unchecked_transaction().map_err(failed)?;
    let named = |row: &Row<'_>| {
        Ok(((), Table { schema: "main".into(), name: row.get(0)?, kind: row.get(1)?, ..Table::default() }))
    };
    let found = filter.narrow(all(connection, TABLES, [], named).map_err(failed)?)?;
    let mut tables: Vec<_> = found.into_iter().map(|((), table)| table).collect();
    let has_details = tables.len() <= filter.max_detailed;
    for table in tables.iter_mut().filter(|_| has_details) {
        match add_details(connection, table) {
            // A view of a dropped table, or a virtual table whose extension is not here.
            Err(error) if error.sqlite_error_code().is_none_or(|code| code == ErrorCode::Unknown) => {
                table.comment = Some(format!("Cannot be described: {error}"));
            }
            other => other.map_err(failed)?,
        }
    }
    Ok(Schema { tables, enums: Vec::new(), has_details })
}

fn add_details(connection: &Connection, table: &mut Table) -> rusqlite::Result<()> {
    table.columns = all(connection, COLUMNS, [&table.name], |row| {
        Ok(Column {
            name: row.get(0)?,
            r#type: row.get(1)?,
            default: row.get(2)?,
            is_primary_key: row.get(3)?,
            nullable: row.get(4)?,
            comment: None,
        })
    })?;
    table.indexes = all(connection, INDEXES, [&table.name], |row| row.get(0))?;
    table.foreign_keys = all(connection, FOREIGN_KEYS, [&table.name], |row| row.get(0))?;
    if table.kind == "table" {
        let name = format!("\"{}\"", table.name.replace('"', "\"\""));
        let number = |sql: String| connection.query_one(&sql, [], |row| row.get::<_, i64>(0));
        let span =
            || number(format!("SELECT (SELECT max(_rowid_) FROM {name}) - (SELECT min(_rowid_) FROM {name}) + 1"));
        table.row_count_estimate =
            match number(format!("SELECT count(*) FROM (SELECT 1 FROM {name} LIMIT {COUNTED_ROWS})"))? {
                COUNTED_ROWS => span().or_else(|_| number(format!("SELECT count(*) FROM {name}")))?,
                few => few,
            };
    }
    Ok(())
}

fn all<T>(
    connection: &Connection,
    sql: &str,
    params: impl rusqlite::Params,
    convert: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
) -> rusqlite::Result<Vec<T>> {
    connection.prepare_cached(sql)?.query_map(params, convert)?.collect()
}
