//! Telling broken code from code that a grammar merely does not know.

use std::ops::RangeInclusive;
use std::time::Instant;

use tree_sitter::Node;

use super::languages::Language;

/// How many lines of one error are compared with the syntax that the grammar does not know.
const MOST_LINES: usize = 20;

pub(super) enum Verdict {
    Sound,
    /// With the first line that the parser could not place, from 1.
    Broken(usize),
    Unknown,
}

pub(super) fn judge(language: &Language, text: &str, deadline: Instant) -> Verdict {
    let cleaned = language.without_noise(text);
    let Some(tree) = language.parse(&cleaned, None, deadline) else { return Verdict::Unknown };
    if !tree.root_node().has_error() {
        return misindented(language, tree.root_node(), text).map_or(Verdict::Sound, Verdict::Broken);
    }
    let errors = Vec::from_iter(nodes(tree.root_node(), Node::has_error).filter(|node| is_error(*node)).map(lines_of));
    let lines = Vec::from_iter(text.lines());
    let is_unknown_syntax = |error: &RangeInclusive<usize>| {
        let mut lines = lines.iter().take(*error.end()).skip(error.start() - 1).take(MOST_LINES);
        lines.any(|line| language.unknown_syntax.is_match(line.as_bytes()))
    };
    // One error brings others, so a single one that may be valid excuses all but brackets that do not pair.
    let first = errors.first().filter(|_| !errors.iter().any(is_unknown_syntax)).cloned();
    first
        .or_else(|| unpaired_bracket(tree.root_node(), text).map(lines_of))
        .map_or(Verdict::Sound, |lines| Verdict::Broken(*lines.start()))
}

/// The line of a block that is empty, or of a statement that is not in line with the first of its block.
fn misindented(language: &Language, root: Node, text: &str) -> Option<usize> {
    if language.indented.is_empty() {
        return None;
    }
    let starts_line = |node: &Node| {
        let before = text.get(..node.start_byte()).unwrap_or_default().trim_end_matches([' ', '\t']);
        before.is_empty() || before.strip_suffix('\n').is_some_and(|before| !before.trim_end().ends_with('\\'))
    };
    let misfit = nodes(root, |_| true).filter(|node| language.indented.contains(&node.kind())).find_map(|block| {
        let statements = Vec::from_iter(block.named_children(&mut block.walk()).filter(|node| !node.is_extra()));
        let column = match statements.first() {
            _ if block == root => 0,
            Some(first) => first.start_position().column,
            None => return Some(block),
        };
        statements.into_iter().filter(starts_line).find(|statement| statement.start_position().column != column)
    });
    misfit.map(|node| *lines_of(node).start())
}

fn is_error(node: Node) -> bool {
    node.is_error() || node.is_missing()
}

fn lines_of(node: Node) -> RangeInclusive<usize> {
    node.start_position().row + 1..=node.end_position().row + 1
}

/// The nodes in order, without the inside of those that `enters` refuses.
fn nodes<'a>(root: Node<'a>, enters: fn(&Node<'a>) -> bool) -> impl Iterator<Item = Node<'a>> {
    let mut cursor = root.walk();
    std::iter::successors(Some(root), move |node| {
        if !(enters(node) && cursor.goto_first_child()) {
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return None;
                }
            }
        }
        Some(cursor.node())
    })
}

fn unpaired_bracket<'a>(root: Node<'a>, text: &str) -> Option<Node<'a>> {
    // Around an error, the parser can also take the inside of a string for code.
    let count = |bracket| memchr::memchr_iter(bracket, text.as_bytes()).count();
    if count(b'(') == count(b')') && count(b'{') == count(b'}') {
        return None;
    }
    let (mut open, mut at_conditions) = (Vec::new(), Vec::new());
    for token in nodes(root, |_| true).filter(|node| node.child_count() == 0 && !node.is_missing()) {
        let is_directive = token.kind().starts_with('#') || token.kind() == "preproc_directive";
        let directive = text.get(token.byte_range()).filter(|_| is_directive).unwrap_or_default();
        match (token.kind(), directive.trim_start_matches(['#', ' ', '\t'])) {
            // Each branch of `#if` starts from the same brackets.
            (_, "if" | "ifdef" | "ifndef") => at_conditions.push(open.clone()),
            (_, "else" | "elif" | "elifdef" | "elifndef") => open = at_conditions.last().cloned().unwrap_or(open),
            (_, "endif") => _ = at_conditions.pop(),
            ("(" | "{" | "${" | "#{" | "{|", _) => open.push(token),
            (")" | "}" | "|}", _) => {
                let pairs = |opening: &mut Node| (opening.kind() == "(") == (token.kind() == ")");
                if open.pop_if(pairs).is_none() {
                    return open.pop().or(Some(token));
                }
            }
            _ => {}
        }
    }
    open.pop()
}
