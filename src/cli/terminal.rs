//! The name that this program was run under, and printing.

use std::io::Write;
use std::path::Path;

use serde_json::Value;

pub fn invoked_as_mcp_memory() -> bool {
    std::env::args_os().next().is_some_and(|program| Path::new(&program).file_name() == Some("mcp-memory".as_ref()))
}

pub fn program_name() -> &'static str {
    if invoked_as_mcp_memory() { "mcp-memory" } else { "better-mcp" }
}

/// Prints a line. A reader that has left, like `head`, is no failure.
pub fn say(line: impl std::fmt::Display) {
    _ = writeln!(std::io::stdout(), "{line}");
}

pub fn complain(line: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "{line}");
}

/// A value as a person reads it, with no way to send escape codes to their terminal.
pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.replace(char::is_control, " "),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

/// An agent wrote the text, and escape codes or direction marks in it could hide what a person must see.
pub fn printable(line: &str) -> String {
    let hides =
        |c: char| (c.is_control() && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    line.chars().map(|c| if hides(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Those of a JSON array. Anything else has none.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
