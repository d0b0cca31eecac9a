//! Counting lines.

pub fn count_newlines(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

pub fn count_lines(bytes: &[u8]) -> usize {
    count_newlines(bytes) + usize::from(bytes.last().is_some_and(|last| *last != b'\n'))
}

/// Where the text goes on after `count` lines.
pub fn after_lines(text: &[u8], count: usize) -> usize {
    let Some(last) = count.checked_sub(1) else { return 0 };
    memchr::memchr_iter(b'\n', text).nth(last).map_or(text.len(), |at| at + 1)
}
