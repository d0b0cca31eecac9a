//! PostgreSQL's tables, described as `psql`'s `\d` describes them.

use std::collections::HashMap;

use base::Error;
use base::error::clip;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Row};

use super::failure::Failure;
use super::session::Session;
use crate::schema::{Column, Enum, Schema, Table, TableFilter};

/// `$2` widens the search to every schema, for a table that is asked for by name.
const TABLES: &str = "
    SELECT c.oid, nspname::text, relname::text, relkind, relispartition
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND relpersistence <> 't' AND (nspname = ANY ($1) OR $2)
    ORDER BY nspname, relname";

const SCHEMAS: &str = "SELECT nspname::text FROM pg_namespace WHERE nspname !~ '^pg_(temp|toast)' ORDER BY 1";

/// Until a table has been analyzed, `reltuples` is -1, or 0 before PostgreSQL 14.
const FACTS: &str = "
    SELECT oid, (SELECT description FROM pg_description WHERE objoid = c.oid AND classoid = c.tableoid AND objsubid = 0),
        nullif(concat_ws(' ',
            CASE WHEN relispartition THEN 'PARTITION OF ' || (SELECT inhparent::regclass FROM pg_inherits
                WHERE inhrelid = c.oid) || ' ' || pg_get_expr(relpartbound, oid) END,
            CASE relkind WHEN 'p' THEN 'PARTITION BY ' || pg_get_partkeydef(oid) END), ''),
        CASE WHEN reltuples > 0 THEN reltuples::bigint
            WHEN relkind = 'p' THEN (SELECT coalesce(sum(CASE WHEN leaf.reltuples > 0 THEN leaf.reltuples::bigint
                ELSE pg_stat_get_live_tuples(relid) END), 0)::bigint
                FROM pg_partition_tree(c.oid) JOIN pg_class leaf ON leaf.oid = relid WHERE isleaf)
            ELSE pg_stat_get_live_tuples(oid) END
    FROM pg_class c WHERE oid = ANY ($1)";

const COLUMNS: &str = "
    SELECT attrelid, attnum, attname::text, format_type(atttypid, atttypmod), attnotnull, attidentity, attgenerated,
        CASE WHEN atthasdef THEN
            (SELECT pg_get_expr(adbin, adrelid, true) FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum) END,
        (SELECT description FROM pg_description
            WHERE objoid = attrelid AND classoid = 'pg_class'::regclass AND objsubid = attnum)
    FROM pg_attribute WHERE attrelid = ANY ($1) AND attnum > 0 AND NOT attisdropped ORDER BY attrelid, attnum";

const INDEXES: &str = "
    SELECT indrelid, pg_get_indexdef(indexrelid, 0, true) || CASE WHEN indisvalid THEN '' ELSE ' INVALID' END
    FROM pg_index WHERE indrelid = ANY ($1) ORDER BY indisprimary DESC, indexrelid::regclass::text";

/// A key to a partitioned table has a copy for each partition, on the same table, which `\d` leaves out.
const CONSTRAINTS: &str = "
    SELECT conrelid, contype, conkey,
        CASE WHEN contype <> 'p' THEN quote_ident(conname) || ' ' || pg_get_constraintdef(oid, true) END
    FROM pg_constraint c WHERE conrelid = ANY ($1) AND contype IN ('p', 'f', 'c')
        AND (conparentid = 0 OR conrelid <> (SELECT conrelid FROM pg_constraint WHERE oid = c.conparentid))
    ORDER BY conname";

/// Those in the schemas `$2`, and those that the tables use.
const ENUMS: &str = "
    SELECT nspname::text, typname::text,
        array(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder)
    FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace
    WHERE typtype = 'e' AND (nspname = ANY ($2)
        OR ARRAY[t.oid, typarray] && array(SELECT DISTINCT atttypid FROM pg_attribute WHERE attrelid = ANY ($1)))
    ORDER BY 1, 2";

type Oid = u32;

pub async fn describe(session: &mut Session, filter: &TableFilter) -> Result<Schema, Failure> {
    let configured = &filter.default_schemas;
    let schemas = match &session.server.target.schemas {
        _ if !filter.schemas.is_empty() => filter.schemas.clone(),
        in_url if !in_url.is_empty() && *configured == ["public"] => in_url.clone(),
        _ => configured.clone(),
    };
    let begin = session.begin("READ ONLY ISOLATION LEVEL REPEATABLE READ") + "SET LOCAL jit = off";
    let result =
        match futures::join!(session.client().batch_execute(&begin), catalog(session.client(), &schemas, filter)) {
            (Err(error), _) | (_, Err(Failure::Driver { error, .. })) => Err(error),
            (Ok(()), worded) => Ok(worded),
        };
    session.end("ROLLBACK", result).await?
}

async fn catalog(client: &Client, schemas: &[String], filter: &TableFilter) -> Result<Schema, Failure> {
    let named = async |everywhere: bool| {
        let rows = client.query_typed(TABLES, &[(&schemas, Type::TEXT_ARRAY), (&everywhere, Type::BOOL)]).await?;
        Ok::<_, Failure>(filter.narrow(rows.iter().map(named_table).collect())?)
    };
    let found = match named(false).await {
        Err(Failure::Worded(_)) if filter.schemas.is_empty() => named(true).await?,
        other => other?,
    };
    if found.is_empty() {
        check_schemas_exist(client, schemas).await?;
    }
    let (oids, mut tables): (Vec<Oid>, Vec<Table>) = found.into_iter().unzip();
    if tables.len() > filter.max_detailed {
        return Ok(Schema { tables, enums: Vec::new(), has_details: false });
    }
    let of_tables = [(&oids as _, Type::OID_ARRAY)];
    let enum_schemas = if filter.table.is_some() { &[] } else { schemas };
    let of_enums = [(&oids as _, Type::OID_ARRAY), (&enum_schemas as _, Type::TEXT_ARRAY)];
    let (facts, columns, indexes, constraints, enums) = futures::try_join!(
        client.query_typed(FACTS, &of_tables),
        client.query_typed(COLUMNS, &of_tables),
        client.query_typed(INDEXES, &of_tables),
        client.query_typed(CONSTRAINTS, &of_tables),
        client.query_typed(ENUMS, &of_enums),
    )?;
    let places: HashMap<Oid, usize> = oids.iter().copied().zip(0..).collect();
    let place = |row: &Row| places[&row.get::<_, Oid>(0)];
    let mut primary_keys = vec![Vec::<i16>::new(); tables.len()];
    for row in &facts {
        let table = &mut tables[place(row)];
        (table.comment, table.partitioning, table.row_count_estimate) = (row.get(1), row.get(2), row.get(3));
    }
    // A definition is null when its object was dropped a moment ago.
    for row in &constraints {
        match letter(row, 1) {
            b'p' => primary_keys[place(row)] = row.get(2),
            b'f' => tables[place(row)].foreign_keys.extend(row.get::<_, Option<String>>(3)),
            _ => tables[place(row)].checks.extend(row.get::<_, Option<String>>(3)),
        }
    }
    for row in &indexes {
        tables[place(row)].indexes.extend(row.get::<_, Option<String>>(1));
    }
    for row in &columns {
        tables[place(row)].columns.push(column(row, &primary_keys[place(row)]));
    }
    let enums = enums.iter().map(|row| Enum { schema: row.get(0), name: row.get(1), values: row.get(2) });
    Ok(Schema { tables, enums: enums.collect(), has_details: true })
}

async fn check_schemas_exist(client: &Client, schemas: &[String]) -> Result<(), Failure> {
    let existing: Vec<String> = client.query_typed(SCHEMAS, &[]).await?.iter().map(|row| row.get(0)).collect();
    let Some(missing) = schemas.iter().find(|schema| !existing.contains(schema)) else { return Ok(()) };
    let error = Error::not_found(format!("There is no schema `{}`", clip(missing, 100)));
    Err(error.hint(format!("The database has: {}.", clip(&existing.join(", "), 1000))).into())
}

fn letter(row: &Row, index: usize) -> u8 {
    row.get::<_, i8>(index).cast_unsigned()
}

fn named_table(row: &Row) -> (Oid, Table) {
    let kind = match (letter(row, 3), row.get(4)) {
        (b'p', _) => "partitioned table",
        (_, true) => "partition",
        (b'v', _) => "view",
        (b'm', _) => "materialized view",
        (b'f', _) => "foreign table",
        _ => "table",
    };
    (row.get(0), Table { schema: row.get(1), name: row.get(2), kind: kind.into(), ..Table::default() })
}

fn column(row: &Row, primary_key: &[i16]) -> Column {
    let expression: Option<String> = row.get(7);
    let default = match (letter(row, 5), letter(row, 6)) {
        (b'a', _) => Some("generated always as identity".into()),
        (b'd', _) => Some("generated by default as identity".into()),
        (_, b's') => expression.map(|expression| format!("generated always as ({expression}) stored")),
        (_, b'v') => expression.map(|expression| format!("generated always as ({expression})")),
        _ => expression,
    };
    Column {
        name: row.get(2),
        r#type: row.get(3),
        nullable: !row.get::<_, bool>(4),
        default,
        is_primary_key: primary_key.contains(&row.get(1)),
        comment: row.get(8),
    }
}
