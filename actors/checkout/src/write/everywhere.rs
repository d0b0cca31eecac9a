//! One substitution in many files.

use std::path::{Path, PathBuf};

use base::text::{check_not_lossy, check_not_mixed, encode, encoding_of, is_utf16};
use base::{Error, Result};
use encoding_rs::UTF_8;

use super::draft::{Draft, common_folder};
use super::substitution::Substitution;
use crate::access::Access;
use crate::door::Place;
use crate::journal::Action;
use crate::naming::notice_names;
use crate::notebook::is_notebook;

/// The change is held in memory, and other writes wait for it.
pub const MOST_REPLACED_FILES: usize = 5000;
const MOST_BYTES: usize = 200 << 20;

impl Access {
    /// Of all `files` or none. They are absolute, and may have no match.
    pub fn draft_substitution(&self, files: &[PathBuf], substitution: &Substitution) -> Result<Draft> {
        let too_much = |what: String| {
            Error::invalid(format!("Nothing was changed: it matches in more than {what}"))
                .hint("Do it in parts, by `path` or `fileGlob`.")
        };
        if files.len() > MOST_REPLACED_FILES {
            return Err(too_much(format!("{MOST_REPLACED_FILES} files")));
        }
        let mut draft = Draft::new(Action::Replace, common_folder(files).unwrap_or(&self.door.project.root));
        let (mut bytes, mut binary) = (0, Vec::new());
        for file in files {
            self.check_cancelled()?;
            match self.substitute(file, substitution, &mut draft) {
                Ok(Some(size)) => bytes += size,
                Ok(None) => binary.push(self.door.show(file)),
                Err(error) => {
                    let cause = format!("Nothing was changed, because of `{}`. {error}", self.door.show(file));
                    return Err(Error::new(error.kind, cause).hint("A `fileGlob` that starts with `!` leaves it out."));
                }
            }
            if bytes > MOST_BYTES {
                return Err(too_much(format!("{} MB of files", MOST_BYTES >> 20)));
            }
        }
        notice_names(&self.notices, "Binary, so left as they are", binary.into_iter());
        Ok(draft)
    }

    /// Returns the bytes that it adds to the draft, or `None` for a binary file.
    fn substitute(&self, file: &Path, substitution: &Substitution, draft: &mut Draft) -> Result<Option<usize>> {
        let place = self.door.revisit(file)?;
        if place.metadata().is_none() {
            return Ok(Some(0));
        }
        let (node, old) = place.load_file()?;
        // A match in the real text would tell what a secret is.
        let hidden = self.door.hidden(place.path(), &old);
        let Some((content, count)) =
            replaced(&place, hidden.shown(), substitution, self.door.project.files.max_file_size)?
        else {
            return Ok(None);
        };
        if content == hidden.shown() {
            return Ok(Some(0));
        }
        place.check_changeable()?;
        let own_text = substitution.own_text();
        check_not_lossy(&own_text, &old, UTF_8)?;
        check_not_mixed(&own_text, &old, None)?;
        let is_still_masked = |refilled: &Vec<u8>| self.door.hidden(place.path(), refilled).shown() == content;
        let refilled = (hidden.shown() != old).then(|| hidden.refill(&content)).flatten().filter(is_still_masked);
        let content = refilled.map_or_else(|| hidden.restore(content, &place.shown()), Ok)?;
        let size = old.len().max(content.len());
        draft.put(&place, Some((node, old)), content)?;
        draft.matches.push(count);
        Ok(Some(size))
    }
}

/// A file's new bytes and the number of matches, or `None` if it is binary.
fn replaced(
    place: &Place,
    file: &[u8],
    substitution: &Substitution,
    max_bytes: u64,
) -> Result<Option<(Vec<u8>, usize)>> {
    let (encoding, bom) = encoding_of(file, UTF_8);
    let (bom, body) = file.split_at(bom);
    // Other text is taken as bytes, so that those which are not UTF-8 stay.
    let decoded = is_utf16(encoding).then(|| encoding.decode_without_bom_handling_and_without_replacement(body));
    let text = match &decoded {
        Some(decoded) => decoded.as_deref().map(str::as_bytes),
        None => Some(body),
    };
    let Some(text) = text.filter(|text| memchr::memchr(0, text).is_none()) else { return Ok(None) };
    if substitution.may_split_character(text) {
        return Err(Error::invalid("It is not UTF-8, and a match may begin inside a character")
            .hint("Change it with fs_edit, and pass its `encoding`."));
    }
    // A short name occurs in the base64 of any picture.
    let has_pictures = is_notebook(place.path());
    let is_picture = |line: &[u8]| has_pictures && line.trim_ascii_start().starts_with(b"\"image/");
    let Some((new, count)) = substitution.apply(text, is_picture, max_bytes as usize) else {
        return Err(Error::invalid(format!(
            "`{}` would be over {max_bytes} bytes (tools.fs.maxFileSize)",
            place.shown()
        )));
    };
    let new = if decoded.is_some() { encode(&String::from_utf8_lossy(&new), encoding)?.into_owned() } else { new };
    Ok(Some(([bom, &new].concat(), count)))
}
