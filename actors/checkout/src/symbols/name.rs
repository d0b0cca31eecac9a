//! The names of symbols: as code spells them, and as a caller asks for them.

use std::path::Path;

use base::error::clip;
use base::{Error, Result};

const LONGEST_NAME: usize = 300;

/// A name that is asked for, with what it belongs to: `parse`, `Parser.parse`, `Parser::parse` or `Parser#parse`.
pub struct Name {
    /// Never empty.
    parts: Vec<String>,
}

impl Name {
    pub fn new(given: &str) -> Result<Self> {
        let called = given.split_once('(').map(|(called, _)| called).filter(|called| !called.ends_with("operator"));
        let parts = parts_of(called.unwrap_or(given).trim());
        if parts.is_empty() || given.len() > LONGEST_NAME || given.trim().contains('\n') {
            return Err(Error::invalid(format!("`{}` is not a symbol's name", clip(given, 100)))
                .hint("Pass one such as `parse` or `Parser.parse`; fs_search finds other text."));
        }
        Ok(Self { parts })
    }

    /// The symbol's own name.
    pub fn last(&self) -> &str {
        self.parts.last().map_or("", String::as_str)
    }

    pub(super) fn is_qualified(&self) -> bool {
        self.parts.len() > 1
    }

    /// Whether it names the symbol with this full name. The file and its folders may stand for modules.
    pub(super) fn fits(&self, full_name: &[&str], file: &Path) -> bool {
        let (modules, inner) = self.parts.split_at(self.parts.len().saturating_sub(full_name.len()));
        let is_module = |part: &String| file.iter().any(|step| Path::new(step).file_stem() == Some(part.as_ref()));
        inner.iter().rev().eq(full_name.iter().rev().take(inner.len())) && modules.iter().all(is_module)
    }

    /// Where the symbol's own name stands in `text` as a whole word.
    pub(super) fn places<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
        let word = self.last().as_bytes();
        let joins = |left: Option<&u8>, right: Option<&u8>| [left, right].iter().all(|byte| byte.is_some_and(is_word));
        memchr::memmem::find_iter(text, word).filter(move |at| {
            !joins(text[..*at].last(), word.first()) && !joins(word.last(), text.get(at + word.len()))
        })
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.parts.join("."))
    }
}

fn is_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii()
}

/// The parts of a name, without type arguments, quotes and pointers: `Map` and `get` for `&Map<K, V>::get`.
pub(super) fn parts_of(spelled: &str) -> Vec<String> {
    let (mut parts, mut part, mut depth) = (Vec::new(), String::new(), 0usize);
    let pointee = Some(spelled.trim_start_matches(['&', '*'])).filter(|pointee| !pointee.is_empty());
    let spelled = pointee.unwrap_or(spelled).trim_start_matches("r#");
    // What follows `operator`, and a name that is all signs, is taken as it stands.
    let is_operator = |rest: &str| {
        rest.strip_prefix("operator").is_some_and(|rest| !rest.as_bytes().first().is_none_or(is_word))
            || !rest.as_bytes().iter().any(is_word)
    };
    for (at, character) in spelled.char_indices() {
        match character {
            '.' | ':' if depth == 0 => parts.push(std::mem::take(&mut part)),
            '#' if depth == 0 && !part.is_empty() => parts.push(std::mem::take(&mut part)),
            _ if depth == 0 && part.is_empty() && is_operator(&spelled[at..]) => {
                part = spelled[at..].trim_end().into();
                break;
            }
            '<' | '[' if depth > 0 || !part.is_empty() => depth += 1,
            '>' | ']' if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            '"' | '\'' | '[' | ']' => {}
            // Only the last word names a type: `dyn Trait`, `'a mut Vec`.
            _ if character.is_whitespace() => part.clear(),
            _ => part.push(character),
        }
    }
    parts.push(part);
    parts.retain(|part| !part.is_empty());
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_read_in_the_spelling_of_each_language() {
        for (spelled, parts) in [
            ("Parser.parse", &["Parser", "parse"][..]),
            ("Parser#valid?", &["Parser", "valid?"]),
            ("Parser.#secret", &["Parser", "#secret"]),
            ("&'a mut Map<K, Vec<a::V>>", &["Map"]),
            ("*List[T]", &["List"]),
            ("Map<K>::~Map", &["Map", "~Map"]),
            ("Map<K>::operator<<", &["Map", "operator<<"]),
            ("Set.[]=", &["Set", "[]="]),
            ("<=>", &["<=>"]),
            ("operators.add", &["operators", "add"]),
            ("'quoted'", &["quoted"]),
        ] {
            assert_eq!(parts_of(spelled), parts, "{spelled}");
        }
    }

    #[test]
    fn a_name_fits_the_end_of_a_full_name_or_the_path() {
        let fits = |given| Name::new(given).unwrap().fits(&["Parser", "parse"], Path::new("src/json/read.py"));
        assert!(["parse", "def parse(self)", "Parser::parse", "json.read.Parser.parse"].into_iter().all(fits));
        assert!(!["Parser", "Lexer.parse", "xml.Parser.parse", "Parse"].into_iter().any(fits));
    }

    #[test]
    fn only_whole_words_are_places() {
        let places = |given, text: &str| Vec::from_iter(Name::new(given).unwrap().places(text.as_bytes()));
        assert_eq!(places("a.id", "id $id ids grid éid x.id"), [0, 23]);
        assert_eq!(places("ok?", "ok?x look?"), [0]);
    }
}
