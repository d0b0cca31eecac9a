//! Turning text into the bytes of a file in its own encoding, and refusing what would spoil it.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::error::clip;
use crate::{Error, Result};

/// As far as git looks for a null byte.
const SNIFFED_BYTES: usize = 8000;

/// The encoding that an `encoding` argument names.
pub fn encoding_named(label: Option<&str>) -> Result<&'static Encoding> {
    label.filter(|label| !label.is_empty()).map_or(Ok(UTF_8), |label| {
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            Error::invalid(format!("Unknown encoding `{}`", clip(label, 50)))
                .hint("Use a WHATWG label, such as utf-8, utf-16le, windows-1252, latin1 or shift_jis.")
        })
    })
}

/// The encoding of a file and the length of its BOM.
pub fn encoding_of(bytes: &[u8], unmarked: &'static Encoding) -> (&'static Encoding, usize) {
    Encoding::for_bom(bytes).unwrap_or((unmarked, 0))
}

pub fn is_utf16(encoding: &'static Encoding) -> bool {
    encoding == UTF_16LE || encoding == UTF_16BE
}

pub fn is_binary(bytes: &[u8], unmarked: &'static Encoding) -> bool {
    let start = &bytes[..bytes.len().min(SNIFFED_BYTES)];
    if is_utf16(encoding_of(bytes, unmarked).0) {
        return start.chunks(2).any(|unit| unit == [0, 0]);
    }
    memchr::memchr(0, start).is_some()
}

pub fn encode<'a>(text: &'a str, encoding: &'static Encoding) -> Result<Cow<'a, [u8]>> {
    // encoding_rs only decodes UTF-16.
    if is_utf16(encoding) {
        let unit_bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        return Ok(text.encode_utf16().flat_map(unit_bytes).collect());
    }
    let (bytes, _, unmappable) = encoding.encode(text);
    if unmappable {
        let lacking = text.matches(|c: char| !c.is_ascii()).find(|character| encoding.encode(character).2);
        return Err(Error::invalid(format!("{} has no `{}`", encoding.name(), lacking.unwrap_or_default()))
            .hint("Nothing was changed. Leave it out, or write the whole file as utf-8."));
    }
    Ok(bytes)
}

/// Refuses text that came from a lossy read of `old`, and would replace the bytes that did not decode.
pub fn check_not_lossy(text: &str, old: &[u8], unmarked: &'static Encoding) -> Result<()> {
    if text.contains('\u{FFFD}') && unmarked.decode(old).2 {
        return Err(Error::invalid(
            "The new text holds U+FFFD, which stands for bytes of the file that did not decode",
        )
        .hint("Nothing was changed. Read and write it with its `encoding`, such as windows-1252."));
    }
    Ok(())
}

/// Refuses to add UTF-8 to a file in which nothing beyond ASCII is UTF-8, unless the caller `named` an encoding.
pub fn check_not_mixed(addition: &str, old: &[u8], named: Option<&str>) -> Result<()> {
    let is_other = || !old.is_ascii() && old.utf8_chunks().all(|chunk| chunk.valid().is_ascii());
    if named.is_none() && !addition.is_ascii() && Encoding::for_bom(old).is_none() && is_other() {
        return Err(Error::invalid("The file is not UTF-8, and the new text would be")
            .hint("Nothing was changed. Pass the file's `encoding`, such as windows-1252."));
    }
    Ok(())
}
