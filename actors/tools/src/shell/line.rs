//! Splitting a shell line into commands and words, as they are written. `shlex` gives what the words mean.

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

/// The words of each command, also of those in quotes or brackets, as in `sh -c "a; b"`. It errs towards finding one.
pub fn words_ignoring_quotes(line: &str) -> impl Iterator<Item = impl Iterator<Item = &str>> {
    let is_gap = |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '`' | '(' | ')');
    line.split(['\n', ';', '&', '|']).map(move |command| command.split(is_gap).filter(|word| !word.is_empty()))
}

/// The program that a word names, less its folder and the `@`, `-` or `+` that may start a recipe's line.
pub fn program_of(word: &str) -> &str {
    word.trim_start_matches(['@', '-', '+']).rsplit('/').next().unwrap_or_default()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_hide_operators_and_spaces_unless_ignored() {
        let line = r#"a 2>&1 | sh -c "b; c" d\ e"#;
        assert_eq!(commands(line), ["a 2>&1 |", r#" sh -c "b; c" d\ e"#]);
        assert_eq!(words(last_command(line)), ["sh", "-c", r#""b; c""#, r"d\ e"]);
        let found: Vec<Vec<_>> = words_ignoring_quotes(r#"sh -c "b; (c)""#).map(Iterator::collect).collect();
        assert_eq!(found, [vec!["sh", "-c", "b"], vec!["c"]]);
    }
}
