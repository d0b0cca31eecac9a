//! Names on disks that ignore case or Unicode's normal form, as those of a Mac do.
//!
//! There one file answers to many names. Leases, the journal and git all go by the name, so it must be the disk's own.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::os::{bytes_of, into_path};

/// Equal for all names that such a disk takes for one.
pub fn folded(name: &str) -> String {
    if name.is_ascii() { name.to_ascii_lowercase() } else { name.to_uppercase().to_lowercase().nfc().collect() }
}

/// Like `starts_with`, but blind to case, as the disks of macOS are: for paths that must not be reached.
pub fn lies_in(path: &Path, folder: &Path) -> bool {
    let (path, folder) = (bytes_of(path), bytes_of(folder));
    path.split_at_checked(folder.len())
        .is_some_and(|(start, rest)| start.eq_ignore_ascii_case(folder) && matches!(rest.first(), None | Some(b'/')))
}

/// Gives the last name of `path`, which exists, the spelling that it has on the disk.
pub fn correct_last(path: &mut PathBuf) {
    let Some((folder, name)) = path.parent().zip(path.file_name()) else { return };
    if is_surely_exact(folder, name) {
        return;
    }
    let (wanted, mut stored) = (folded(&name.to_string_lossy()), None);
    for entry in names_in(folder) {
        if entry == name {
            return;
        } else if stored.is_none() && entry.to_str().is_some_and(|entry| folded(entry) == wanted) {
            stored = Some(entry);
        }
    }
    if let Some(stored) = stored {
        path.set_file_name(stored);
    }
}

/// An absolute path that exists, with each name after `known` as the disk spells it.
pub fn corrected(path: &Path, known: &Path) -> PathBuf {
    let (mut corrected, rest) = path.strip_prefix(known).map_or((PathBuf::new(), path), |rest| (known.into(), rest));
    for name in rest {
        corrected.push(name);
        correct_last(&mut corrected);
    }
    corrected
}

/// Whether any of these names leads to an entry of `folder` that the disk spells otherwise.
pub fn is_any_misspelt<'a>(folder: &Path, names: impl Iterator<Item = &'a OsString>) -> bool {
    let is_doubtful = |name: &&OsString| !is_surely_exact(folder, name) && folder.join(name).symlink_metadata().is_ok();
    let mut doubtful: HashSet<_> = names.filter(is_doubtful).collect();
    if !doubtful.is_empty() {
        names_in(folder).for_each(|name| _ = doubtful.remove(&name));
    }
    !doubtful.is_empty()
}

/// Spells many paths, with one reading of each folder.
#[derive(Default)]
pub struct Listings(HashMap<PathBuf, HashMap<String, Vec<OsString>>>);

impl Listings {
    /// A path from `top` as the disk spells it, if anything is there under any spelling.
    pub fn spelled(&mut self, top: &Path, path: &Path) -> Option<PathBuf> {
        let mut spelled = PathBuf::new();
        for name in path {
            let names = self.0.entry(top.join(&spelled)).or_insert_with_key(|folder| {
                let mut names = HashMap::<_, Vec<_>>::new();
                names_in(folder).for_each(|name| names.entry(folded(&name.to_string_lossy())).or_default().push(name));
                names
            });
            let alike = names.get(&folded(&name.to_string_lossy()))?;
            spelled.push(alike.iter().find(|stored| *stored == name).or(alike.first())?);
        }
        Some(spelled)
    }
}

/// Whether a file that is made at `path` would answer to other spellings.
pub fn is_ignored_at(path: &Path) -> bool {
    let has_letters = |name: &OsString| bytes_of(name).iter().any(u8::is_ascii_alphabetic);
    let sample = path.ancestors().skip(1).find_map(|folder| Some((folder, names_in(folder).find(has_letters)?)));
    sample.is_some_and(|(folder, name)| {
        answers_to_other_case(folder, &name) && !names_in(folder).any(|other| other == in_other_case(&name))
    })
}

fn names_in(folder: &Path) -> impl Iterator<Item = OsString> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name())
}

/// One failed look shows that an ASCII name is exact, so most disks never pay for reading the folder.
fn is_surely_exact(folder: &Path, name: &OsStr) -> bool {
    name.is_ascii() && !answers_to_other_case(folder, name)
}

fn answers_to_other_case(folder: &Path, name: &OsStr) -> bool {
    let other = in_other_case(name);
    other != name && folder.join(other).symlink_metadata().is_ok()
}

fn in_other_case(name: &OsStr) -> OsString {
    let swap =
        |byte: &u8| if byte.is_ascii_lowercase() { byte.to_ascii_uppercase() } else { byte.to_ascii_lowercase() };
    into_path(bytes_of(name).iter().map(swap).collect()).into()
}
