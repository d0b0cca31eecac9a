//! Tells the names in a statement from its strings and comments. Parsing is left to the server.

use std::ops::Range;

use base::{Error, Result};

use super::params::Param;
use crate::errors::no_statement;
use crate::statement::Statement;

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    /// A keyword or name; in lower case unless it was quoted.
    Name(String),
    /// A name written as `U&"…"`, which can spell any other.
    EscapedName,
    /// The inside of a string, with its escapes as written.
    Text(&'a str),
    /// `$1`, and the bytes of the statement that it takes.
    Parameter(usize, Range<usize>),
    Symbol(char),
}

impl Token<'_> {
    pub fn into_name(self) -> Option<String> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }
}

/// A statement with its tokens, and its parameters as the server takes them.
pub struct Sql<'a> {
    /// Without final semicolons and comments.
    pub text: &'a str,
    pub tokens: Vec<Token<'a>>,
    pub params: Vec<Param>,
    pub statement: &'a Statement,
}

impl<'a> Sql<'a> {
    pub fn new(statement: &'a Statement) -> Result<Self> {
        let (text, tokens) = scan(&statement.sql);
        let params: Vec<_> = statement.params.iter().map(Param::new).collect();
        if tokens.is_empty() {
            return Err(no_statement());
        }
        if params.iter().any(Param::has_null_byte) {
            return Err(Error::invalid("`params` holds a null byte, which PostgreSQL's text cannot"));
        }
        Ok(Self { text, tokens, params, statement })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.tokens.iter().filter_map(|token| if let Token::Name(name) = token { Some(name.as_str()) } else { None })
    }

    /// The first keyword.
    pub fn verb(&self) -> &str {
        self.names().next().unwrap_or_default()
    }

    /// Whether `PREPARE` takes it.
    pub fn is_preparable(&self) -> bool {
        matches!(self.verb(), "insert" | "update" | "delete" | "merge" | "with" | "select" | "values")
    }

    /// The text with its parameters written out, unless it takes other ones than were given.
    pub fn with_literals(&self) -> Option<String> {
        let (mut text, mut copied, mut highest) = (String::new(), 0, 0);
        for token in &self.tokens {
            if let Token::Parameter(number, place) = token {
                let literal = self.params.get(number.checked_sub(1)?)?.literal();
                text.extend([&self.text[copied..place.start], "(", &literal, ")"]);
                (copied, highest) = (place.end, highest.max(*number));
            }
        }
        (highest == self.params.len()).then(|| text + &self.text[copied..])
    }

    /// With no semicolon anywhere it cannot be several statements, however the server reads it.
    pub fn is_surely_single(&self) -> bool {
        !self.text.contains(';')
    }
}

/// The text without final semicolons and comments, and its tokens.
pub fn scan(sql: &str) -> (&str, Vec<Token<'_>>) {
    let mut tokens = scan_with_places(sql);
    while tokens.pop_if(|(token, _)| *token == Token::Symbol(';')).is_some() {}
    let end = tokens.last().map_or(0, |(_, place)| place.end);
    (&sql[..end], tokens.into_iter().map(|(token, _)| token).collect())
}

/// Each token, and the bytes that it takes.
pub fn scan_with_places(sql: &str) -> Vec<(Token<'_>, Range<usize>)> {
    let (mut tokens, mut rest) = (Vec::new(), sql);
    // A string that continues an `E` string on the next line has its escapes too.
    let mut after_escape_string = false;
    while let Some(first) = rest.chars().next() {
        if let Some(length) = blank_length(rest) {
            rest = &rest[length..];
            continue;
        }
        let start = sql.len() - rest.len();
        let opens = |prefix: &str| rest.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
        after_escape_string = opens("e'") || (after_escape_string && first == '\'');
        let (token, length) = if after_escape_string || first == '\'' {
            let (inside, length) = quoted(rest, '\'', after_escape_string);
            (Token::Text(inside), length)
        } else if opens("/*") {
            // Never closed, which the server will say.
            (Token::Text(rest), rest.len())
        } else if opens("u&\"") {
            (Token::EscapedName, quoted(rest, '"', false).1)
        } else if first == '"' {
            let (inside, length) = quoted(rest, '"', false);
            (Token::Name(inside.replace("\"\"", "\"")), length)
        } else if let Some(tag) = dollar_tag(rest) {
            let inside = rest[tag.len()..].split(tag).next().unwrap_or_default();
            (Token::Text(inside), rest.len().min(inside.len() + 2 * tag.len()))
        } else if let Some((number, length)) = parameter(rest) {
            (Token::Parameter(number, start..start + length), length)
        } else if starts_name(first) {
            let length = rest.find(|c: char| !(starts_name(c) || c.is_ascii_digit() || c == '$')).unwrap_or(rest.len());
            (Token::Name(rest[..length].to_ascii_lowercase()), length)
        } else {
            (Token::Symbol(first), 1)
        };
        rest = &rest[length..];
        tokens.push((token, start..start + length));
    }
    tokens
}

fn starts_name(c: char) -> bool {
    c.is_ascii_alphabetic() || c == '_' || !c.is_ascii()
}

/// The length of the space or closed comment that `text` starts with.
fn blank_length(text: &str) -> Option<usize> {
    if text.starts_with("--") {
        return Some(text.find(['\n', '\r']).unwrap_or(text.len()));
    }
    if !text.starts_with("/*") {
        return text.starts_with(|c: char| c.is_ascii_whitespace() || c == '\x0b').then_some(1);
    }
    let (mut depth, mut at) = (1, 2);
    while depth > 0 {
        match text.as_bytes().get(at..at + 2)? {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    Some(at)
}

/// What is between the first `quote` and its match, and the length up to there.
fn quoted(text: &str, quote: char, backslashes: bool) -> (&str, usize) {
    let start = text.find(quote).map_or(text.len(), |at| at + 1);
    let mut chars = text[start..].char_indices().peekable();
    while let Some((at, c)) = chars.next() {
        if backslashes && c == '\\' {
            chars.next();
        } else if c == quote && chars.next_if(|(_, next)| *next == quote).is_none() {
            return (&text[start..start + at], start + at + 1);
        }
    }
    (&text[start..], text.len())
}

/// The number and length of the `$1` that `text` starts with.
fn parameter(text: &str) -> Option<(usize, usize)> {
    let digits = text.strip_prefix('$')?.split(|c: char| !c.is_ascii_digit()).next()?;
    Some((digits.parse().ok()?, digits.len() + 1))
}

/// The `$$` or `$tag$` that `text` starts with.
fn dollar_tag(text: &str) -> Option<&str> {
    let name = text.strip_prefix('$').filter(|name| !name.starts_with(|c: char| c.is_ascii_digit()))?;
    let length = name.find(|c: char| !(starts_name(c) || c.is_ascii_digit()))?;
    name[length..].starts_with('$').then(|| &text[..length + 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_told_from_strings_and_comments() {
        for (sql, names) in [
            ("/* a /* b */ c */ SELECT -- d\r\"E\"\"f\" ; -- g", "select E\"f"),
            ("a 'b''c\\' d", "a d"),
            ("a E'b\\'c' d", "a d"),
            ("a e'b'\n'\\'' d ''", "a d"),
            ("a $x$ b $$ c $x$ d$e$ $1 f", "a d$e$ f"),
        ] {
            assert_eq!(scan(sql).1.into_iter().filter_map(Token::into_name).collect::<Vec<_>>().join(" "), names);
        }
    }

    #[test]
    fn any_text_scans() {
        let mut random = fastrand::Rng::with_seed(3);
        let pieces = ["'", "\"", "e", "u&", "\\", "$", "/*", "*/", "--", "\n", ";", "é", "1", " "];
        for _ in 0..20_000 {
            let sql: String = (0..random.usize(..12)).map(|_| random.choice(pieces).unwrap()).collect();
            let (text, tokens) = scan(&sql);
            assert_eq!(scan(text).1, tokens, "{sql:?}");
        }
    }
}
