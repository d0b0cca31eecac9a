//! One edit: finding literal text in a file's bytes, and replacing it and nothing else.

use std::borrow::Cow;
use std::ops::Range;

use base::error::clip;
use base::text::{after_lines, count_lines, count_newlines, encode, encoding_of};
use base::{Error, Result};
use bstr::ByteSlice;
use encoding_rs::{Encoding, ISO_2022_JP, UTF_8};
use memchr::memmem;
use schemars::JsonSchema;
use serde::Deserialize;

const MATCHES_NAMED: usize = 20;
const CLOSEST_CHARS: usize = 1500;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Replacement {
    pub old_text: String,
    pub new_text: String,
    #[serde(default)]
    pub all: bool,
}

/// Gives `file` with the replacement made, unless that takes more than `max_bytes`.
pub fn splice(file: &[u8], unmarked: &'static Encoding, edit: &Replacement, max_bytes: u64) -> Result<Vec<u8>> {
    if edit.old_text.is_empty() {
        return Err(Error::invalid("`oldText` is empty").hint("To add text, quote a line beside it, or use fs_write."));
    }
    let (encoding, bom) = encoding_of(file, unmarked);
    if encoding == ISO_2022_JP {
        return Err(Error::invalid("In ISO-2022-JP an edit would change what the bytes after it mean")
            .hint("Write the whole file with fs_write."));
    }
    let body = &file[bom..];
    // UTF-8 is searched as it is, so that invalid bytes keep their places.
    let decoded = (encoding != UTF_8).then(|| encoding.decode_without_bom_handling(body).0);
    let text = decoded.as_deref().map_or(body, str::as_bytes);
    let matches = find(text, edit.old_text.as_bytes(), edit.all);
    match matches.len() {
        0 => return Err(no_match(text, &edit.old_text)),
        2.. if !edit.all => return Err(ambiguous(text, &matches)),
        _ => {}
    }

    let mut offsets = Offsets {
        decoder: decoded.is_some().then(|| encoding.new_decoder_without_bom_handling()),
        body,
        read: 0,
        written: 0,
    };
    let mut edited = Vec::with_capacity(file.len() + edit.new_text.len());
    edited.extend_from_slice(&file[..bom]);
    let (mut copied, mut next_newline) = (0, 0);
    for found in matches {
        if next_newline < found.end {
            next_newline = found.end + memchr::memchr(b'\n', &text[found.end..]).unwrap_or(text.len() - found.end);
        }
        let new_text = with_endings(&edit.new_text, &text[found.clone()], || line_is_crlf(text, next_newline));
        edited.extend_from_slice(&body[copied..offsets.in_bytes(found.start)?]);
        edited.extend_from_slice(&encode(&new_text, encoding)?);
        copied = offsets.in_bytes(found.end)?;
        if edited.len() as u64 > max_bytes {
            return Err(Error::invalid(format!("The result would be over {max_bytes} bytes (tools.fs.maxFileSize)")));
        }
    }
    edited.extend_from_slice(&body[copied..]);
    Ok(edited)
}

/// Where `wanted` is in `text`, its `\n` standing for CRLF too.
/// For `all`, the matches that do not overlap; otherwise enough of any kind to report an ambiguity.
fn find(text: &[u8], wanted: &[u8], all: bool) -> Vec<Range<usize>> {
    let folds = wanted.contains(&b'\n') && !wanted.ends_with(b"\r");
    // Where each CRLF is once its CR is taken out.
    let crlfs = memmem::find_iter(if folds { text } else { &[] }, b"\r\n");
    let folded: Vec<usize> = crlfs.enumerate().map(|(earlier, at)| at - earlier).collect();
    let (haystack, needle): (Cow<[u8]>, Cow<[u8]>) = match folded.is_empty() {
        true => (text.into(), wanted.into()),
        false => (text.replace("\r\n", "\n").into(), wanted.replace("\r\n", "\n").into()),
    };
    let unfolded = |at: usize| at + folded.partition_point(|crlf| *crlf < at);
    let has_wanted_crs = |found: &[u8]| {
        let mut lines = wanted.lines_with_terminator().zip(found.lines_with_terminator());
        needle.len() == wanted.len() || lines.all(|(wanted, found)| wanted.len() <= found.len())
    };

    let finder = memmem::Finder::new(&needle);
    let (mut matches, mut from) = (Vec::new(), 0);
    while let Some(start) = finder.find(&haystack[from..]).map(|at| from + at)
        && (all || matches.len() <= MATCHES_NAMED)
    {
        let found = unfolded(start)..unfolded(start + needle.len());
        let counts = has_wanted_crs(&text[found.clone()]);
        from = start + if all && counts { needle.len() } else { 1 };
        matches.extend(counts.then_some(found));
    }
    matches
}

/// The last line, which has no ending, goes by the one before it.
pub fn line_is_crlf(text: &[u8], line_end: usize) -> bool {
    let newline = if line_end < text.len() { Some(line_end) } else { memchr::memrchr(b'\n', text) };
    newline.is_some_and(|at| text[..at].ends_with(b"\r"))
}

/// Gives each `\n` of the new text the ending of the line that it replaces.
fn with_endings<'a>(new_text: &'a str, replaced: &[u8], line_is_crlf: impl FnOnce() -> bool) -> Cow<'a, str> {
    if !new_text.contains('\n') {
        return new_text.into();
    }
    let old: Vec<&[u8]> = replaced.lines_with_terminator().filter(|line| line.ends_with(b"\n")).collect();
    let usual = old.last().map_or_else(line_is_crlf, |line| line.ends_with(b"\r\n"));
    let (ended, tail) = new_text.rsplit_once('\n').unwrap_or_default();
    let new: Vec<&str> = ended.split('\n').collect();
    // Lines that stay at the end keep their own endings when lines before them come or go.
    let same = |(old, new): &(&&[u8], &&str)| old.trim_ascii_end() == new.trim_ascii_end().as_bytes();
    let kept = old.iter().rev().zip(new.iter().rev()).take_while(same).count();
    let mut text = String::with_capacity(new_text.len() + new.len());
    for (index, line) in new.iter().enumerate() {
        let from_end = new.len() - index;
        let model = if from_end <= kept { old.get(old.len() - from_end) } else { old.get(index) };
        let crlf = model.map_or(usual, |line| line.ends_with(b"\r\n"));
        text.extend([*line, if crlf && !line.ends_with('\r') { "\r\n" } else { "\n" }]);
    }
    (text + tail).into()
}

/// Turns rising offsets in the decoded text into offsets in the file.
struct Offsets<'a> {
    /// `None` where the two are the same.
    decoder: Option<encoding_rs::Decoder>,
    body: &'a [u8],
    read: usize,
    written: usize,
}

impl Offsets<'_> {
    fn in_bytes(&mut self, offset: usize) -> Result<usize> {
        let Some(decoder) = &mut self.decoder else { return Ok(offset) };
        let mut scratch = [0; 4096];
        while self.written < offset && self.read < self.body.len() {
            // No byte decodes to more than three, so a stride cannot pass the offset; the last ones go singly.
            let stride = ((offset - self.written) / 8).clamp(1, 1024).min(self.body.len() - self.read);
            let (_, read, written, _) = decoder.decode_to_utf8(&self.body[self.read..][..stride], &mut scratch, false);
            (self.read, self.written) = (self.read + read, self.written + written);
        }
        if self.written != offset {
            return Err(Error::invalid("`oldText` borders on bytes that are invalid in the file's encoding")
                .hint("Start and end it further from them."));
        }
        Ok(self.read)
    }
}

fn ambiguous(text: &[u8], matches: &[Range<usize>]) -> Error {
    let (mut line, mut counted) = (1, 0);
    let lines = matches.iter().take(MATCHES_NAMED).map(|found| {
        line += count_newlines(&text[counted..found.start]);
        counted = found.start;
        line.to_string()
    });
    let lines = lines.collect::<Vec<_>>().join(", ");
    let count = if matches.len() > MATCHES_NAMED { format!("over {MATCHES_NAMED}") } else { matches.len().to_string() };
    Error::invalid(format!("`oldText` matches {count} times, at lines {lines}"))
        .hint("Quote more of the text around it, or pass `all`.")
}

fn no_match(text: &[u8], old_text: &str) -> Error {
    let mut error = Error::invalid("`oldText` was not found").hint("It must match exactly, spaces included.");
    if !old_text.is_ascii() && !text.is_utf8() {
        error = error.hint("The file is not valid UTF-8: pass its `encoding`.");
    }
    if let Some(line) = closest_line(text, old_text.as_bytes()) {
        let from_line = &text[after_lines(text, line)..];
        let closest = &from_line[..after_lines(from_line, count_lines(old_text.as_bytes())).min(4 * CLOSEST_CHARS)];
        let closest = closest.to_str_lossy();
        error.message += &format!(" The closest text, at line {}:\n{}", line + 1, clip(&closest, CLOSEST_CHARS));
    }
    error
}

/// The index of the line from which as many lines as `wanted` has share the most pairs of letters with it.
fn closest_line(text: &[u8], wanted: &[u8]) -> Option<usize> {
    fn pairs(line: &[u8]) -> impl Iterator<Item = usize> {
        line.trim_ascii().windows(2).map(|pair| usize::from(u16::from_le_bytes([pair[0], pair[1]])))
    }
    let height = count_lines(wanted);
    // For each pair, how many more `wanted` has than the lines in view.
    let mut lacking = vec![0i32; 1 << 16];
    let wanted_pairs = wanted.lines().flat_map(pairs).inspect(|pair| lacking[*pair] += 1).count();
    let (mut shared, mut in_view, mut best) = (0, 0, (0.0, None));
    let mut leaving = text.lines();
    for (index, line) in text.lines().enumerate() {
        for pair in pairs(line) {
            (shared, in_view) = (shared + usize::from(lacking[pair] > 0), in_view + 1);
            lacking[pair] -= 1;
        }
        for pair in (index >= height).then(|| leaving.next()).flatten().into_iter().flat_map(pairs) {
            lacking[pair] += 1;
            (shared, in_view) = (shared - usize::from(lacking[pair] > 0), in_view - 1);
        }
        // `wanted` may be a part of a line, so what the lines have beyond it weighs little.
        let likeness = shared as f64 / (wanted_pairs as f64 + 0.1 * (in_view - shared) as f64);
        if likeness > best.0 {
            best = (likeness, Some((index + 1).saturating_sub(height)));
        }
    }
    best.1
}

#[cfg(test)]
mod tests {
    use encoding_rs::WINDOWS_1252;

    use super::*;

    fn edited(file: &[u8], encoding: &'static Encoding, [old, new]: [&str; 2], all: bool) -> Result<Vec<u8>> {
        splice(file, encoding, &Replacement { old_text: old.into(), new_text: new.into(), all }, 100)
    }

    #[test]
    fn the_rest_of_the_file_keeps_its_bytes() {
        assert_eq!(edited(b"\xff a \xfe", UTF_8, ["a", "b"], false).unwrap(), b"\xff b \xfe");
        assert_eq!(edited(b"\xe9 a", WINDOWS_1252, ["a", "è"], false).unwrap(), b"\xe9 \xe8");
        assert_eq!(edited(b"\xff\xfea\0b\0", UTF_8, ["b", "c"], false).unwrap(), b"\xff\xfea\0c\0");
    }

    #[test]
    fn new_lines_end_as_those_around_them() {
        assert_eq!(edited(b"a\r\nb\r\n", UTF_8, ["a\nb", "a\nx\nb"], false).unwrap(), b"a\r\nx\r\nb\r\n");
    }

    #[test]
    fn several_matches_need_all() {
        assert_eq!(edited(b"a a", UTF_8, ["a", "b"], true).unwrap(), b"b b");
        assert!(edited(b"a a", UTF_8, ["a", "b"], false).unwrap_err().message.contains("`all`"));
        assert!(edited(&[b'a'; 60], UTF_8, ["a", "bb"], true).unwrap_err().message.contains("maxFileSize"));
    }
}
