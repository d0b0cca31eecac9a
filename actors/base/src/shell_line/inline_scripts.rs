//! The files that a script edits which stands in the line itself, as in `python3 - <<EOF`.

use std::path::Path;

use super::options::{Options, lists};
use super::word::Word;
use super::writes::Write;

const INTERPRETERS: &str = "python python3 node ruby";
const SCRIPT_OPTIONS: &str = "-c -e --eval";
const WRITING_CALLS: [&str; 5] = [".write(", ".write_text(", ".write_bytes(", ".writelines(", "writeFile"];
const MOST_FILES: usize = 100;

/// The files that it names in quotes, if it writes any. `input` is what the program gets on standard input.
pub fn files_of(program: &str, arguments: &[Word], input: Option<&Word>, folder: Option<&Path>) -> Vec<Write> {
    if !lists(INTERPRETERS, program) {
        return Vec::new();
    }
    let options = Options::parse(arguments, SCRIPT_OPTIONS);
    let script = options.value(SCRIPT_OPTIONS).or(input).map_or("", |script| &script.text);
    if !WRITING_CALLS.iter().any(|call| script.contains(call)) {
        return Vec::new();
    }
    let is_path = |text: &&str| text.contains(['.', '/']) && !text.contains([' ', '\n', '(', ')']);
    let named = script.split(['"', '\'']).filter(is_path).take(MOST_FILES);
    named.filter_map(|path| Write::file(&Word::literal(path), folder)).collect()
}
