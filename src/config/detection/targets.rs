//! The targets of a Makefile and the recipes of a justfile.

use super::includes::MakeVariables;

pub struct Target {
    pub name: String,
    /// Its prerequisites and recipe.
    pub body: String,
    /// The same with make's variables filled, as far as the files show them.
    pub filled: String,
    /// How many words after its name are its own.
    pub most_arguments: usize,
    /// Files, patterns, special targets and private recipes are not, though a command may lead to them.
    pub is_command: bool,
}

pub fn make(text: &str, variables: &MakeVariables) -> Vec<Target> {
    let mut in_define = false;
    let mut targets = Vec::new();
    for block in blocks(text, is_make_aside) {
        let mut words = block.split_whitespace().skip_while(|word| ["export", "override"].contains(word));
        match words.next() {
            Some("define") => in_define = true,
            Some("endef") => in_define = false,
            _ if in_define => {}
            _ => {
                let Some((names, body)) = rule(block).filter(|(names, _)| !names.contains('=')) else { continue };
                let (filled_names, filled) = (variables.fill(names), variables.fill(body));
                targets.extend(filled_names.split_whitespace().take(100).map(|name| Target {
                    name: name.into(),
                    body: body.into(),
                    filled: filled.clone(),
                    most_arguments: 0,
                    is_command: is_plain(name) && name != "FORCE" && !names.contains(['$', '(']),
                }));
            }
        }
    }
    targets
}

/// `module` is what comes before the names of the file's recipes, such as `db::`.
pub fn just(module: &str, text: &str) -> Vec<Target> {
    let mut private = false;
    let mut targets = Vec::new();
    for block in blocks(text, |_| false) {
        if block.starts_with('[') {
            private |= block.contains("private");
            continue;
        }
        let is_public = !std::mem::take(&mut private);
        let alias = block.strip_prefix("alias ").and_then(|alias| alias.split_once(":="));
        let masked = without_quoted(block);
        let Some((signature, body)) = alias.or_else(|| rule(&masked)) else { continue };
        let body = &block[block.len() - body.len()..];
        let mut words = signature.trim_start_matches('@').split_whitespace();
        let Some(name) = words.next() else { continue };
        let is_variadic = words.clone().any(|parameter| parameter.starts_with(['*', '+']));
        let parameters = words.filter(|word| word.starts_with(|c: char| c.is_alphabetic() || "$_".contains(c)));
        targets.push(Target {
            name: format!("{module}{name}"),
            body: body.into(),
            filled: body.into(),
            most_arguments: if is_variadic { usize::MAX } else { parameters.count() },
            is_command: is_public && is_plain(name) && alias.is_none(),
        });
    }
    targets
}

/// The block with `-` for each byte in quotes or brackets before its first colon, where just's defaults stand.
fn without_quoted(block: &str) -> String {
    let (mut masked, mut closers) = (String::new(), Vec::new());
    for (at, c) in block.char_indices() {
        let was_inside = !closers.is_empty();
        match (c, closers.last()) {
            ('\n', _) | (':', None) => return masked + &block[at..],
            (_, Some(closer)) if c == *closer => _ = closers.pop(),
            ('(', None | Some(')')) => closers.push(')'),
            ('"' | '\'' | '`', None | Some(')')) => closers.push(c),
            _ => {}
        }
        masked.extend(if was_inside { vec!['-'; c.len_utf8()] } else { vec![c] });
    }
    masked
}

/// Each line that starts in the first column, with the indented lines under it and any asides among those.
fn blocks(text: &str, is_aside: fn(&str) -> bool) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let mut lines = rest.split_inclusive('\n');
        let mut read = lines.next()?.len();
        let mut end = read;
        for line in lines.take_while(|line| line.starts_with([' ', '\t', '\r', '\n']) || is_aside(line)) {
            read += line.len();
            if line.starts_with([' ', '\t']) {
                end = read;
            }
        }
        let block = &rest[..end];
        rest = &rest[read..];
        Some(block)
    })
}

/// A comment or a conditional, which does not end a recipe.
fn is_make_aside(line: &str) -> bool {
    let word = line.split(|c: char| c.is_whitespace() || c == '(').next().unwrap_or_default();
    line.starts_with('#') || ["ifeq", "ifneq", "ifdef", "ifndef", "else", "endif"].contains(&word)
}

/// What is before and after the colon of a rule; `None` for an assignment or a comment.
fn rule(block: &str) -> Option<(&str, &str)> {
    let (head, body) = block.trim_start().split_once(':')?;
    (!head.contains(['\n', '#']) && !body.trim_start_matches(':').starts_with('=')).then_some((head, body))
}

fn is_plain(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric) && name.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_')
}
