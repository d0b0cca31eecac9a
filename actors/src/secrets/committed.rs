//! The secrets in a file that tools may show and change, such as a token added to a committed `.npmrc`.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;

use bstr::ByteSlice;
use encoding_rs::UTF_8;
use similar::DiffTag;

use super::extract::Found;
use super::judge;
use super::mask::{MASK, Pattern, Secrets};
use crate::fs::{committed_content, diff};
use crate::{Error, Result};

/// The secret values in `content` that HEAD's version of this secret-named file lacks.
pub(super) fn uncommitted(path: &Path, content: &[u8], committed: &[u8]) -> BTreeSet<Pattern> {
    let public = Found::in_file(path, &UTF_8.decode(committed).0).0;
    let public: BTreeSet<_> = public.iter().map(Pattern::secret).collect();
    let mut found = Found::in_file(path, &UTF_8.decode(content).0).0;
    // A committed file is a place for stand-ins, and whoever writes one must be able to commit it.
    found.retain(|pattern| !public.contains(pattern.secret()) && !judge::is_stand_in(pattern.secret()));
    found
}

/// The secrets in this content of the file at `path` that HEAD's version lacks: those that are `known` from elsewhere,
/// and its own if it `has_secret_name`.
pub fn new_in(path: &Path, content: &[u8], has_secret_name: bool, known: &Secrets) -> Secrets {
    let mut found = known.present_in(content);
    if has_secret_name || !found.is_empty() {
        let committed = committed_content(path).unwrap_or_default();
        found.retain(|pattern| committed.find(pattern.secret()).is_none());
        if has_secret_name {
            found.extend(uncommitted(path, content, &committed).into_iter().filter(Pattern::is_one_line));
        }
    }
    Secrets::new(found)
}

/// A file's content as agents see it, with the way back, so that a change made to that view keeps the secrets.
pub struct Hidden<'a> {
    real: &'a [u8],
    shown: Cow<'a, [u8]>,
    /// Whether the file may be the only place that has them.
    is_source: bool,
}

impl<'a> Hidden<'a> {
    /// `own` are the secrets that the file is the source of.
    pub fn new(real: &'a [u8], own: &Secrets, known: &Secrets) -> Self {
        match own.mask_bytes(real) {
            Cow::Owned(shown) => Self { real, shown: known.mask_bytes(&shown).into_owned().into(), is_source: true },
            Cow::Borrowed(_) => Self { real, shown: known.mask_bytes(real), is_source: false },
        }
    }

    pub fn shown(&self) -> &[u8] {
        &self.shown
    }

    /// Puts the secrets back into the lines of `changed` that are still as they were shown.
    pub fn restore(&self, changed: Vec<u8>, name: &str) -> Result<Vec<u8>> {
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
