//! The part of a file that is enough to judge an edit by, so that a long file costs no more than a short one.
//!
//! It goes by indentation and can be wrong, so it may only ever spare a closer look.

use std::ops::Range;

/// Words that go on with the statement before them.
const CONTINUATIONS: [&str; 11] =
    ["else", "elsif", "elif", "catch", "except", "finally", "while", "rescue", "ensure", "end", "when"];

/// A line at which a statement or definition seems to begin.
struct Boundary {
    at: usize,
    indentation: usize,
}

/// The text without the statements and definitions that only stand beside `focus`, at any depth.
pub(super) fn surroundings(text: &str, focus: Range<usize>) -> String {
    let mut kept = String::new();
    // For each open block, the first and the latest boundary of a run of whole statements.
    let mut runs = vec![(Boundary { at: 0, indentation: 0 }, 0)];
    let (mut dropped, mut at, mut previous) = (Vec::<Range<usize>>::new(), 0, (0, ""));
    let mut end_runs = |runs: &mut Vec<(Boundary, usize)>, deeper_than: Option<usize>| {
        while let Some((first, latest)) = runs.pop_if(|(first, _)| Some(first.indentation) > deeper_than) {
            drop_range(&mut dropped, first.at..latest);
        }
    };
    for line in text.split_inclusive('\n') {
        let code = line.trim_ascii();
        let indentation = line.len() - line.trim_ascii_start().len();
        if !code.is_empty() {
            end_runs(&mut runs, Some(indentation));
            if begins_statement((indentation, code), previous) {
                match runs.last_mut() {
                    Some((first, latest)) if first.indentation == indentation => *latest = at,
                    _ => runs.push((Boundary { at, indentation }, at)),
                }
            }
            previous = (indentation, code);
        }
        if at <= focus.end && focus.start <= at + line.len() {
            end_runs(&mut runs, None);
        }
        at += line.len();
    }
    if let Some((Boundary { indentation: 0, .. }, latest)) = runs.first_mut() {
        *latest = text.len();
    }
    end_runs(&mut runs, None);
    let mut from = 0;
    for range in dropped {
        kept += &text[from..range.start];
        from = range.end;
    }
    kept + &text[from..]
}

/// Keeps `dropped` in order. A run ends after those inside it, and before any that follow its last boundary.
fn drop_range(dropped: &mut Vec<Range<usize>>, range: Range<usize>) {
    let first = dropped.partition_point(|other| other.start < range.start);
    let end = dropped.partition_point(|other| other.start < range.end);
    dropped.splice(first..end, [range].into_iter().filter(|range| !range.is_empty()));
}

/// Each line is its indentation and its code.
fn begins_statement((indentation, code): (usize, &str), (indentation_before, before): (usize, &str)) -> bool {
    let word = &code[..code.bytes().position(|byte| !byte.is_ascii_alphabetic()).unwrap_or(code.len())];
    let may_begin = !word.is_empty() || ["@", "#[", "//", "/*"].iter().any(|sign| code.starts_with(sign));
    let has_ended = indentation == indentation_before && (before.ends_with([';', '}']) || before == "end");
    // Python ends a block with no sign.
    let has_left_block = indentation < indentation_before && (matches!(word, "def" | "class") || code.starts_with('@'));
    may_begin && (has_ended || has_left_block) && !CONTINUATIONS.contains(&word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_blocks_around_the_focus_are_kept() {
        let method = |name: &str| format!("    void {name}() {{\n        {name}();\n    }}\n");
        let class =
            |names: &[&str]| format!("class A {{\n{}}}\n", String::from_iter(names.iter().copied().map(method)));
        let text = format!("import a;\n{}class B {{}}\n", class(&["a", "b", "c", "focus", "d", "e", "f"]));
        let at = text.rfind("focus").unwrap();
        assert_eq!(surroundings(&text, at..at + 1), class(&["a", "focus", "f"]));
    }
}
