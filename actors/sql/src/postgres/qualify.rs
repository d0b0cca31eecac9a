//! Respells a statement that cannot run in a transaction, so that it needs no search path.
//!
//! Outside a transaction there is no `SET LOCAL`, and behind a pooler a plain `SET` would stay with one backend while
//! the statement went to another. So the server says what each name means under our path, and that is written out.

use std::ops::Range;

use tokio_postgres::types::Type;
use tokio_postgres::{Client, Error};

use super::lexer::{Token, scan_with_places};
use super::params::identifier;
use super::session::Session;

/// Words that are no table's name unless quoted.
const RESERVED: [&str; 7] = ["analyse", "analyze", "concurrently", "freeze", "full", "only", "verbose"];
/// What belongs to no schema.
const GLOBAL_KINDS: [&str; 5] = ["database", "schema", "subscription", "system", "tablespace"];

/// One that does not exist is put in the first schema, where the statement then fails or passes over it.
const RELATION: &str = "
    SELECT coalesce(nspname::text, parts[pg_catalog.cardinality(parts) - 1], $2)::text,
        coalesce(relname::text, parts[pg_catalog.cardinality(parts)])
    FROM (SELECT pg_catalog.parse_ident($1) AS parts) given
        LEFT JOIN pg_catalog.pg_class c ON c.oid = pg_catalog.to_regclass($1)
        LEFT JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace";
const PATH_IN_FORCE: &str = "SELECT pg_catalog.current_schemas(false)::text";
const INDEX_DEFINITION: &str =
    "SELECT pg_catalog.pg_get_indexdef(indexrelid) FROM pg_catalog.pg_index WHERE indrelid = $1::regclass";

/// The statement as it may be sent under any search path, or `None` if it depends on ours, as a procedure's body can.
/// `schema` is the first that the URL names.
pub async fn statement(session: &mut Session, text: &str, schema: &str) -> Result<Option<String>, Error> {
    let begin = session.begin("");
    let client = session.client();
    let respelt = async {
        client.batch_execute(&begin).await?;
        respell(client, &Outline::of(text), schema).await
    };
    let respelt = respelt.await;
    session.end("ROLLBACK", respelt).await
}

async fn respell(client: &Client, outline: &Outline<'_>, schema: &str) -> Result<Option<String>, Error> {
    let Some(relations) = outline.relations() else {
        return Ok(is_path_the_default(client).await?.then(|| outline.text.into()));
    };
    let (mut respelt, mut copied) = (String::new(), 0);
    for word in relations {
        let place = &outline.words[word];
        let relation = Relation::find(client, &outline.text[place.clone()], schema).await?;
        respelt.extend([&outline.text[copied..place.start], " ", &relation.qualified(), " "]);
        copied = place.end;
        if outline.is(0, "create") {
            return Ok(Some(respelt + &index_definition(client, outline, &relation, copied).await?));
        }
    }
    Ok(Some(respelt + &outline.text[copied..]))
}

async fn is_path_the_default(client: &Client) -> Result<bool, Error> {
    let ours: String = client.query_typed_one(PATH_IN_FORCE, &[]).await?.try_get(0)?;
    client.batch_execute("SET LOCAL search_path TO DEFAULT").await?;
    Ok(ours == client.query_typed_one(PATH_IN_FORCE, &[]).await?.try_get::<_, String>(0)?)
}

/// What follows the table in `CREATE INDEX`, which starts at byte `from`, with its functions, types, operators and
/// classes qualified. The server prints that, for the same index on an empty copy of the table.
async fn index_definition(
    client: &Client,
    outline: &Outline<'_>,
    table: &Relation,
    from: usize,
) -> Result<String, Error> {
    let copy = format!("pg_temp.{}", identifier(&table.name));
    client.execute_typed(&format!("CREATE TABLE {copy} (LIKE {})", table.qualified()), &[]).await?;
    let unique = if outline.is(1, "unique") { "UNIQUE" } else { "" };
    client.execute_typed(&format!("CREATE {unique} INDEX ON {copy} {}", &outline.text[from..]), &[]).await?;
    client.batch_execute("SET LOCAL search_path = pg_catalog").await?;
    let printed: String = client.query_typed_one(INDEX_DEFINITION, &[(&copy, Type::TEXT)]).await?.try_get(0)?;

    // It leaves out the tablespace, which goes before the predicate.
    let printed = Outline::of(&printed);
    let start_of =
        |outline: &Outline, word| outline.find(word).map_or(outline.text.len(), |at| outline.words[at].start);
    let (method, predicate) = (start_of(&printed, "using"), start_of(&printed, "where"));
    let tablespace = outline.text.get(start_of(outline, "tablespace")..start_of(outline, "where"));
    let tablespace = tablespace.filter(|_| start_of(outline, "tablespace") > from).unwrap_or_default();
    Ok([&printed.text[method..predicate], tablespace, &printed.text[predicate..]].join(" "))
}

struct Relation {
    schema: String,
    name: String,
}

impl Relation {
    async fn find(client: &Client, written: &str, first_schema: &str) -> Result<Self, Error> {
        let row = client.query_typed_one(RELATION, &[(&written, Type::TEXT), (&first_schema, Type::TEXT)]).await?;
        Ok(Self { schema: row.try_get(0)?, name: row.try_get(1)? })
    }

    fn qualified(&self) -> String {
        format!("{}.{}", identifier(&self.schema), identifier(&self.name))
    }
}

/// The keywords and names of a statement that lie outside parentheses. A dotted name is one word.
struct Outline<'a> {
    text: &'a str,
    words: Vec<Range<usize>>,
}

impl<'a> Outline<'a> {
    fn of(text: &'a str) -> Self {
        let (mut words, mut depth, mut follows_dot) = (Vec::<Range<usize>>::new(), 0, false);
        for (token, place) in scan_with_places(text) {
            match (&token, words.last_mut()) {
                (Token::Symbol('('), _) => depth += 1,
                (Token::Symbol(')'), _) => depth -= 1,
                (Token::Name(_) | Token::EscapedName, Some(last)) if depth == 0 && follows_dot => last.end = place.end,
                (Token::Name(_) | Token::EscapedName, _) if depth == 0 => words.push(place),
                _ => {}
            }
            follows_dot = token == Token::Symbol('.');
        }
        Self { text, words }
    }

    fn is(&self, word: usize, keyword: &str) -> bool {
        self.words.get(word).is_some_and(|place| self.text[place.clone()].eq_ignore_ascii_case(keyword))
    }

    fn is_among(&self, word: usize, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.is(word, keyword))
    }

    fn find(&self, keyword: &str) -> Option<usize> {
        (0..self.words.len()).find(|word| self.is(*word, keyword))
    }

    /// The first name from this word on.
    fn name_from(&self, start: usize) -> Option<usize> {
        let word = (start..self.words.len()).find(|word| !self.is_among(*word, &RESERVED))?;
        if self.is(word, "if") && self.is(word + 1, "exists") { self.name_from(word + 2) } else { Some(word) }
    }

    /// The words that name tables and indexes, unless the statement may reach some in other ways.
    fn relations(&self) -> Option<Vec<usize>> {
        let verb = self.text[self.words.first()?.clone()].to_ascii_lowercase();
        Some(match verb.as_str() {
            "vacuum" | "cluster" => {
                let end = self.find("using").unwrap_or(self.words.len());
                (1..end).filter(|word| !self.is_among(*word, &RESERVED)).collect()
            }
            "discard" => Vec::new(),
            "create" | "alter" | "drop" | "reindex" if self.is_among(1, &GLOBAL_KINDS) => Vec::new(),
            "create" if self.is_among(1, &["index", "unique"]) => vec![self.name_from(self.find("on")? + 1)?],
            "drop" | "reindex" if self.is_among(1, &["index", "table"]) => vec![self.name_from(2)?],
            "alter" if self.is(1, "table") => {
                let table = self.name_from(2)?;
                self.is(table + 1, "detach").then_some(vec![table, self.name_from(table + 3)?])?
            }
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relations_are_told_from_keywords() {
        for (text, expected) in [
            (r#"CREATE UNIQUE INDEX CONCURRENTLY IF NOT EXISTS "on" ON ONLY s."T" (a) WHERE b"#, Some(r#"s."T""#)),
            ("create index concurrently on/* c */index(a)", Some("index")),
            ("DROP INDEX CONCURRENTLY IF EXISTS i RESTRICT", Some("i")),
            ("REINDEX (VERBOSE) TABLE CONCURRENTLY t", Some("t")),
            ("REINDEX SCHEMA s", Some("")),
            (r#"VACUUM FULL ANALYZE a (x, y), "full", s.b"#, Some(r#"a "full" s.b"#)),
            ("CLUSTER VERBOSE t USING i", Some("t")),
            ("ALTER TABLE IF EXISTS ONLY t DETACH PARTITION p CONCURRENTLY", Some("t p")),
            ("CREATE DATABASE d", Some("")),
            ("CALL p()", None),
        ] {
            let outline = Outline::of(text);
            let names = |words: Vec<usize>| Vec::from_iter(words.iter().map(|at| &text[outline.words[*at].clone()]));
            assert_eq!(outline.relations().map(|words| names(words).join(" ")).as_deref(), expected, "{text}");
        }
    }
}
