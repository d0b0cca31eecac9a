//! Telling from one line that it does not define a name, which spares parsing the files that only use it.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::languages::Language;
use super::name::Name;
use super::patterns::regex;

/// A longer line is not worth a closer look before its file is parsed.
const LONGEST_JUDGED_LINE: usize = 1000;

/// Words after which a name is used and not defined, in any language.
static BEFORE_USE: LazyLock<Regex> =
    LazyLock::new(|| regex(&[r"\b(return|else|await|throw|case|= new|= yield)\s+NAME"]));

/// Whether the line could define the name. It says yes too often, never too rarely.
pub(super) fn could_define(language: &Language, name: &Name, line: &[u8]) -> bool {
    let line = line.trim_ascii_end();
    let line = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line);
    name.places(line).any(|at| {
        line.len() > LONGEST_JUDGED_LINE || {
            let general = [&line[..at], b"NAME", &line[at + name.last().len()..]].concat();
            language.defining_line.is_match(&general) && !BEFORE_USE.is_match(&general)
        }
    })
}
