//! The structure of a text, as far as indentation and punctuation show it in any language.

use std::ops::Range;

const CLOSERS: &[u8] = b"})]";
/// These go on with the statement above them that has the same indentation.
const CONTINUATIONS: [&str; 6] = ["else", "elif", "elsif", "except", "finally", "catch"];

pub fn is_blank(line: &[u8]) -> bool {
    line.trim_ascii().is_empty()
}

pub fn indent(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}

/// How unlike a whole block or paragraph these lines are.
pub fn raggedness(text: &[&[u8]], lines: &Range<usize>) -> usize {
    let of_cut = |at: usize| {
        let Some(next) = text[at..].iter().find(|line| !is_blank(line)) else { return 0 };
        let is_at_blank = at == 0 || is_blank(text[at - 1]) || is_blank(text[at]);
        4 * indent(next) + 2 * usize::from(CLOSERS.contains(&next[indent(next)])) + usize::from(!is_at_blank)
    };
    of_cut(lines.start) + of_cut(lines.end)
}

/// For each line, the one that it is indented under or goes on with.
pub fn parents(text: &[&[u8]]) -> Vec<Option<usize>> {
    let (mut open, mut parents) = (Vec::<usize>::new(), vec![None; text.len()]);
    for (number, line) in text.iter().enumerate().filter(|(_, line)| !is_blank(line)) {
        while open.pop_if(|above| indent(text[*above]) > indent(line)).is_some() {}
        let sibling = open.pop_if(|above| indent(text[*above]) == indent(line));
        parents[number] = sibling.filter(|_| is_continuation(line)).or(open.last().copied());
        open.push(number);
    }
    parents
}

fn is_continuation(line: &[u8]) -> bool {
    let rest = line.trim_ascii_start().trim_prefix(b"}").trim_ascii_start();
    let is_word = |word: &&str| {
        rest.strip_prefix(word.as_bytes())
            .is_some_and(|rest| !rest.first().is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_'))
    };
    CONTINUATIONS.iter().any(is_word)
}

/// A line as its text, the comma or semicolon that ends it, and the rest.
pub fn split_separator(line: &[u8]) -> [&[u8]; 3] {
    let (text, ending) = line.split_at(line.trim_ascii_end().len());
    let (text, separator) = text.split_at(text.len() - usize::from(text.ends_with(b",") || text.ends_with(b";")));
    [text, separator, ending]
}
