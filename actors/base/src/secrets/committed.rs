//! The secrets in a file that tools may show and change, such as a token added to a committed `.npmrc`.

use std::collections::BTreeSet;
use std::path::Path;

use bstr::ByteSlice;
use encoding_rs::UTF_8;

use super::extract::Found;
use super::judge;
use super::mask::{Pattern, Secrets};
use crate::repository::Heads;

/// The values in HEAD's version of a secret-named file.
pub(super) fn public_in(path: &Path, committed: &[u8]) -> BTreeSet<Pattern> {
    Found::in_file(path, &UTF_8.decode(committed).0)
}

/// The secret values in `content` that are not among the file's `public` ones.
pub(super) fn uncommitted(path: &Path, content: &[u8], public: &BTreeSet<Pattern>) -> BTreeSet<Pattern> {
    let public: BTreeSet<_> = public.iter().map(Pattern::secret).collect();
    let mut found = Found::in_file(path, &UTF_8.decode(content).0);
    // A committed file is meant for placeholders, and an agent that writes one must be able to commit it.
    found.retain(|pattern| !public.contains(pattern.secret()) && !judge::is_stand_in(pattern.secret()));
    found
}

/// The secrets in this content of the file at `path` that HEAD's version lacks: those that are `known` from elsewhere,
/// and its own if it `has_secret_name`.
pub fn new_in(path: &Path, content: &[u8], has_secret_name: bool, known: &Secrets, heads: &Heads) -> Secrets {
    let mut found = known.present_in(content);
    if has_secret_name || !found.is_empty() {
        let committed = heads.content(path).unwrap_or_default();
        found.retain(|pattern| committed.find(pattern.secret()).is_none());
        if has_secret_name {
            found.extend(
                uncommitted(path, content, &public_in(path, &committed)).into_iter().filter(Pattern::is_one_line),
            );
        }
    }
    Secrets::new(found)
}
