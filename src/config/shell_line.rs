//! The commands and words of a shell line, as they are written.

/// Words that come before the program that does the work.
const LAUNCHERS: &str = "env time nice exec sh bash then else do npx bunx corepack cross-env dotenv uv uvx poetry run \
                         python python3 bundle";

/// Each command, with the operator that ends it.
pub fn commands(line: &str) -> Vec<&str> {
    split(line, |before, c| ";|\n".contains(c) || c == '&' && before != '>')
}

/// What follows the last operator.
pub fn last_command(line: &str) -> &str {
    commands(line).pop().unwrap_or_default()
}

/// Each word with its quotes.
pub fn words(command: &str) -> Vec<&str> {
    split(command, |_, c| c.is_whitespace()).into_iter().map(str::trim).filter(|word| !word.is_empty()).collect()
}

/// Whether the word is a launcher such as `npx`, an option or an assignment.
pub fn precedes_program(word: &str) -> bool {
    let program = word.rsplit('/').next().unwrap_or_default();
    word.starts_with('-') || word.contains('=') || LAUNCHERS.split(' ').any(|launcher| launcher == program)
}

/// Cuts after each character outside quotes for which `ends_part` holds, given the one before it.
fn split(line: &str, ends_part: fn(char, char) -> bool) -> Vec<&str> {
    let (mut parts, mut start, mut quote, mut before) = (Vec::new(), 0, None, ' ');
    for (at, c) in line.char_indices() {
        match (c, quote) {
            _ if before == '\\' && quote != Some('\'') => {}
            ('"' | '\'', None) => quote = Some(c),
            (_, Some(open)) if c == open => quote = None,
            (_, None) if ends_part(before, c) => {
                parts.push(&line[start..at + c.len_utf8()]);
                start = at + c.len_utf8();
            }
            _ => {}
        }
        before = c;
    }
    parts.push(&line[start..]);
    parts
}
