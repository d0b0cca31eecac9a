//! Statements and values as PostgreSQL takes them, from the spelling that it shares with SQLite.

use std::borrow::Cow;

use base::Result;
use sql::Param;
use tokio_postgres::types::{FromSql, ToSql, Type};

use crate::store::values::{Columns, Value, wrong_type};

/// PostgreSQL's text cannot hold NUL, so it and the character that escapes it are each stored as two.
/// This keeps the order of texts, and which are the start of which.
const ESCAPE: char = '\u{1}';
const ESCAPES: [(char, char); 2] = [('\0', '\u{1}'), (ESCAPE, '\u{2}')];

pub struct Statement {
    pub sql: String,
    /// `None` for a script.
    pub values: Option<Vec<(Box<dyn ToSql + Send + Sync>, Type)>>,
}

impl Statement {
    pub fn script(sql: &str) -> Self {
        Self { sql: sql.into(), values: None }
    }

    pub fn new(sql: &str, values: &[Value]) -> Self {
        let placeholder = |number: usize| match values.get(number - 1) {
            // As the columns do, whatever the database's own collation is.
            Some(Value::Text(_)) => format!("(${number} COLLATE \"C\")"),
            _ => format!("${number}"),
        };
        let bound = |value: &Value| -> (Box<dyn ToSql + Send + Sync>, Type) {
            match value {
                Value::Null => (Box::new(Param::NULL), Type::UNKNOWN),
                Value::Integer(number) => (Box::new(*number), Type::INT8),
                Value::Real(number) => (Box::new(*number), Type::FLOAT8),
                Value::Text(text) => (Box::new(escaped(text)), Type::TEXT),
            }
        };
        Self { sql: translated(sql, placeholder), values: Some(values.iter().map(bound).collect()) }
    }

    /// One query that does for `sql` with each of the keys, which are all text or all integers.
    pub fn for_each(sql: &str, keys: &[Value]) -> Self {
        let (mut texts, mut numbers) = (Vec::new(), Vec::new());
        for key in keys {
            match key {
                Value::Text(text) => texts.push(escaped(text)),
                Value::Integer(number) => numbers.push(*number),
                Value::Null | Value::Real(_) => {}
            }
        }
        let keys: (Box<dyn ToSql + Send + Sync>, Type) = match texts.is_empty() {
            true => (Box::new(numbers), Type::INT8_ARRAY),
            false => (Box::new(texts), Type::TEXT_ARRAY),
        };
        // OFFSET keeps the planner to one look into an index for each key.
        let sql = format!(
            "SELECT found.* FROM unnest($1) WITH ORDINALITY AS wanted (key, place), LATERAL ({} OFFSET 0) AS found
             ORDER BY wanted.place",
            translated(sql, |_| "wanted.key".into())
        );
        Self { sql, values: Some(vec![keys]) }
    }
}

/// Replaces `?` and `?N`, and drops the `+` by which SQLite is told not to use a column's index.
fn translated(sql: &str, placeholder: impl Fn(usize) -> String) -> String {
    let (mut translated, mut highest, mut is_quoted) = (String::with_capacity(sql.len() + 64), 0, false);
    let mut chars = sql.chars().peekable();
    while let Some(c) = chars.next() {
        is_quoted ^= c == '\'';
        match c {
            '?' if !is_quoted => {
                let digits: String = std::iter::from_fn(|| chars.next_if(char::is_ascii_digit)).collect();
                let number = digits.parse().unwrap_or(highest + 1);
                highest = highest.max(number);
                translated.push_str(&placeholder(number));
            }
            '+' if !is_quoted && chars.peek().is_some_and(char::is_ascii_alphabetic) => {}
            _ => translated.push(c),
        }
    }
    translated
}

fn escaped(text: &str) -> String {
    ESCAPES.iter().rev().fold(text.into(), |text: String, &(plain, code)| match text.contains(plain) {
        true => text.replace(plain, &format!("{ESCAPE}{code}")),
        false => text,
    })
}

fn unescaped(text: &str) -> Cow<'_, str> {
    if !text.contains(ESCAPE) {
        return text.into();
    }
    let mut chars = text.chars();
    let next = || match chars.next()? {
        ESCAPE => {
            let following = chars.next();
            Some(ESCAPES.iter().find(|(_, code)| Some(*code) == following).map_or(ESCAPE, |(plain, _)| *plain))
        }
        c => Some(c),
    };
    std::iter::from_fn(next).collect()
}

impl Columns for tokio_postgres::Row {
    fn value(&self, index: usize) -> Result<Value<'_>> {
        self.try_get(index).map_err(|_| wrong_type(index))
    }
}

type Undecoded = Box<dyn std::error::Error + Send + Sync>;

impl<'a> FromSql<'a> for Value<'a> {
    fn from_sql(kind: &Type, raw: &'a [u8]) -> Result<Self, Undecoded> {
        Ok(match *kind {
            Type::BOOL => Self::Integer(bool::from_sql(kind, raw)?.into()),
            Type::INT4 => Self::Integer(i32::from_sql(kind, raw)?.into()),
            Type::INT8 => Self::Integer(i64::from_sql(kind, raw)?),
            Type::FLOAT4 => Self::Real(f32::from_sql(kind, raw)?.into()),
            Type::FLOAT8 => Self::Real(f64::from_sql(kind, raw)?),
            Type::TEXT | Type::NAME => Self::Text(unescaped(str::from_utf8(raw)?)),
            _ => return Err("memory stores no such type".into()),
        })
    }

    fn from_sql_null(_: &Type) -> Result<Self, Undecoded> {
        Ok(Self::Null)
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_are_numbered_as_sqlite_numbers_them() {
        let sql = "SELECT ?, '?+a''?', ?3, ?, ?1 + b WHERE +c";
        assert_eq!(translated(sql, |number| format!("${number}")), "SELECT $1, '?+a''?', $3, $4, $1 + b WHERE c");
    }

    #[test]
    fn escaped_text_has_no_nul_comes_back_whole_and_keeps_its_order() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = || -> String {
            (0..random.usize(..6)).filter_map(|_| random.choice(['\0', '\u{1}', '\u{2}', '\u{3}', 'é'])).collect()
        };
        for _ in 0..2000 {
            let (a, b) = (text(), text());
            assert!(!escaped(&a).contains('\0'));
            assert_eq!(unescaped(&escaped(&a)), a);
            assert_eq!(escaped(&a).cmp(&escaped(&b)), a.cmp(&b));
        }
    }
}
