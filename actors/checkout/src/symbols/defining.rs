//! Telling from one line that it does not define a name, which spares parsing the files that only use it.

use super::languages::Language;
use super::name::Name;

/// A longer line is not worth a closer look before its file is parsed.
const LONGEST_JUDGED_LINE: usize = 1000;

/// Whether the line could define the name. It says yes too often, never too rarely.
pub(super) fn could_define(language: &Language, name: &Name, line: &[u8]) -> bool {
    let line = line.trim_ascii_end();
    let line = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line);
    let is_in_capitals = !name.last().bytes().any(|byte| byte.is_ascii_lowercase());
    let defines = |at: usize, placeholder: &[u8]| {
        language.defining_line.is_match(&[&line[..at], placeholder, &line[at + name.last().len()..]].concat())
    };
    name.places(line).any(|at| {
        line.len() > LONGEST_JUDGED_LINE || defines(at, b"NAME") || (is_in_capitals && defines(at, b"CAPITALS"))
    })
}
