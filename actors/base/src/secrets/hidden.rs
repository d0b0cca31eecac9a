//! Changing a text that was shown with masks, so that no `***` is stored in place of a secret.

use std::borrow::Cow;

use bstr::ByteSlice;
use encoding_rs::{Encoding, UTF_8};
use similar::DiffTag;

use super::mask::{MASK, Secrets};
use crate::text::diff;
use crate::{Error, Result};

/// A file's content as agents see it, with the way back, so that a change made to that view keeps the secrets.
pub struct Hidden<'a> {
    real: &'a [u8],
    shown: Cow<'a, [u8]>,
    /// Whether the file may be the only place that has them.
    is_source: bool,
    /// Such a secret is masked in replies, which are decoded, but not in `shown`.
    has_utf16_secret: bool,
}

impl<'a> Hidden<'a> {
    /// `own` are the secrets that the file is the source of.
    pub fn new(real: &'a [u8], own: &Secrets, known: &Secrets) -> Self {
        let (shown, is_source) = match own.mask_bytes(real) {
            Cow::Owned(shown) => (known.mask_bytes(&shown).into_owned().into(), true),
            Cow::Borrowed(_) => (known.mask_bytes(real), false),
        };
        let is_utf16 = Encoding::for_bom(real).is_some_and(|(encoding, _)| encoding != UTF_8);
        let has_utf16_secret =
            is_utf16 && !(own.is_empty() && known.present_in(UTF_8.decode(real).0.as_bytes()).is_empty());
        Self { real, shown, is_source, has_utf16_secret }
    }

    pub fn shown(&self) -> &[u8] {
        &self.shown
    }

    /// For a change that keeps each line in its place: puts back each secret that is alone on its line and still there.
    /// The caller must check that the result is masked as `changed` is.
    pub fn refill(&self, changed: &[u8]) -> Option<Vec<u8>> {
        let (real, shown, new) = (diff::lines(self.real), diff::lines(&self.shown), diff::lines(changed));
        let has_one_mask = |line: &[u8]| line.find_iter(MASK).count() == 1;
        let line = |((real, shown), new): ((&[u8], &[u8]), &[u8])| match shown.split_once_str(MASK) {
            _ if shown == new => Some(real.to_vec()),
            Some((start, end)) if real != shown && has_one_mask(shown) && has_one_mask(new) => {
                Some(new.replace(MASK, real.strip_prefix(start)?.strip_suffix(end)?))
            }
            _ => (real == shown).then(|| new.to_vec()),
        };
        let is_in_place = real.len() == new.len() && shown.len() == new.len();
        let lines =
            is_in_place.then(|| real.into_iter().zip(shown).zip(new).map(line).collect::<Option<Vec<_>>>())??;
        Some(lines.concat())
    }

    /// Puts the secrets back into the lines of `changed` that are still as they were shown.
    pub fn restore(&self, changed: Vec<u8>, name: &str) -> Result<Vec<u8>> {
        let count_masks = |bytes: &[u8]| UTF_8.decode(bytes).0.matches(MASK).count();
        if self.has_utf16_secret && count_masks(&changed) > count_masks(self.real) {
            return Err(Error::denied(format!("`{name}` is unchanged: a `***` would take the place of a secret"))
                .hint("In a UTF-16 file, change the other lines with fs_edit."));
        }
        if matches!(self.shown, Cow::Borrowed(_)) {
            return Ok(changed);
        }
        let (real, shown, new) = (diff::lines(self.real), diff::lines(&self.shown), diff::lines(&changed));
        let mut sources = vec![None; new.len()];
        let mut taken_out = Vec::new();
        for op in diff::compare(&shown, &new) {
            match op.tag() {
                DiffTag::Equal => op.new_range().zip(op.old_range()).for_each(|(to, from)| sources[to] = Some(from)),
                _ => taken_out.extend(op.old_range().filter(|from| real[*from] != shown[*from])),
            }
        }
        let (mut restored, mut has_stray_mask) = (Vec::with_capacity(self.real.len()), false);
        for (line, source) in new.iter().zip(sources) {
            // A line that has only moved, or has other space around it.
            let moved = || taken_out.iter().position(|from| shown[*from].trim() == line.trim());
            match (source, source.is_none().then(moved).flatten()) {
                (Some(from), _) => restored.extend_from_slice(real[from]),
                (_, Some(found)) => {
                    restored.extend(line.replacen(line.trim(), real[taken_out.remove(found)].trim(), 1))
                }
                _ => {
                    has_stray_mask |= line.contains_str(MASK);
                    restored.extend_from_slice(line);
                }
            }
        }
        let is_lost = |from: &&usize| !restored.contains_str(real[**from].trim());
        match taken_out.iter().find(is_lost) {
            Some(lost) if self.is_source || has_stray_mask => {
                let way = match self.is_source {
                    true => {
                        "Leave that line as it is, or ask the user to change it. fs_undo takes back your own change."
                    }
                    false => "Leave that line as it is, or replace the `***` too, as with a variable.",
                };
                let line = lost + 1;
                Err(Error::denied(format!("`{name}` is unchanged: line {line} holds a secret, which would be lost"))
                    .hint(way))
            }
            _ => Ok(restored),
        }
    }
}
