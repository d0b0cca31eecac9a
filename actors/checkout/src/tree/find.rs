//! Finding files by name.

use std::ops::{ControlFlow, Range};
use std::path::Path;

use base::Result;
use base::notices::Notices;
use base::os::{FileKind, as_path, bytes_of};
use bstr::ByteSlice;
use memchr::memmem::Finder;

use super::folder::Folder;
use super::glob::{FileGlob, GLOB_ADVICE};
use super::location::Location;

/// A folder with no more files than this keeps their paths in one list, so that finding in it takes no time to speak
/// of.
pub const QUICK_TO_FIND_IN: u64 = 8000;

/// The `wanted` ones of the files whose paths match a glob, or hold a text in any case.
pub fn find(
    location: &Location,
    folder: &Folder,
    pattern: &str,
    wanted: Range<usize>,
    notices: &Notices,
) -> Result<Vec<String>> {
    // `None` when no file matches, on any page.
    let gather = |clues: &[String], accepts: &dyn Fn(&Path) -> bool| {
        let (mut found, mut files) = (0, Vec::new());
        let clues: Vec<_> = clues.iter().map(|clue| clue.as_bytes().to_lowercase()).collect();
        let shown = bytes_of(&location.shown.join("")).to_lowercase();
        let clues: Vec<_> = clues.iter().filter(|clue| !shown.contains_str(clue)).map(Finder::new).collect();
        _ = candidates(folder, &mut Vec::new(), &clues.iter().collect::<Vec<_>>(), &mut |path| {
            if accepts(path) {
                files.extend((found >= wanted.start).then(|| location.show(path)));
                found += 1;
            }
            if found < wanted.end { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        (found > 0).then_some(files)
    };

    let by_glob = |glob: FileGlob| gather(&glob_clues(pattern), &|path| glob.admits(&location.shown, path));
    let by_text = || {
        let text = pattern.trim_prefix("./");
        let needle = text.as_bytes().to_lowercase();
        let holds = |path: &Path| bytes_of(&location.shown.join(path)).to_lowercase().contains_str(&needle);
        gather(&text.split('/').map(String::from).collect::<Vec<_>>(), &holds)
    };
    let files = if pattern.contains(['*', '?']) {
        by_glob(FileGlob::new(pattern)?)
    } else {
        // Brackets are as often part of a name, like `[id].tsx`.
        let glob = pattern.contains(['[', '{']).then(|| FileGlob::new(pattern).ok()).flatten();
        by_text().or_else(|| by_glob(glob?))
    };
    location.notice_unreadable(notices, folder);
    if files.is_none() {
        if pattern.starts_with(['/', '~']) || pattern.contains("../") || pattern.contains(",*") {
            notices.add(GLOB_ADVICE);
        }
        location.suggest_workspace(notices);
    }
    Ok(files.unwrap_or_default())
}

/// Pieces of names that every path that matches a glob holds. One that ends its name is followed by a slash.
fn glob_clues(glob: &str) -> Vec<String> {
    let groups = glob.find(['[', '{', '\\']).zip(glob.rfind([']', '}', '\\']));
    let plain = match groups {
        _ if glob.starts_with('!') => String::new(),
        Some((start, end)) => format!("{}*{}/", &glob[..start], &glob[end + 1..]),
        None => format!("{glob}/"),
    };
    let clues = plain.split(['*', '?']).flat_map(|text| text.split_inclusive('/'));
    clues.filter(|clue| !matches!(*clue, "/" | "./")).map(String::from).collect()
}

/// Shows `visit`, in order, the files whose paths may hold all the lowercase `clues`.
fn candidates(
    folder: &Folder,
    prefix: &mut Vec<u8>,
    clues: &[&Finder],
    visit: &mut impl FnMut(&Path) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let length = prefix.len();
    let clue = clues.iter().max_by_key(|clue| clue.needle().len());
    if let Some(clue) = clue.filter(|_| folder.totals.files <= QUICK_TO_FIND_IN) {
        for path in folder.path_list().holding(clue) {
            prefix.truncate(length);
            prefix.extend_from_slice(path);
            visit(as_path(prefix))?;
        }
        return ControlFlow::Continue(());
    }
    let mut lowercase = Vec::new();
    for node in folder.listed() {
        lowercase.clear();
        bytes_of(&node.name).to_lowercase_into(&mut lowercase);
        lowercase.push(b'/');
        let mut missing = clues.iter().copied().filter(|clue| clue.find(&lowercase).is_none());
        prefix.truncate(length);
        prefix.extend_from_slice(bytes_of(&node.name));
        if let Some(folder) = &node.folder {
            prefix.push(b'/');
            candidates(folder, prefix, &missing.collect::<Vec<_>>(), visit)?;
        } else if node.kind != FileKind::Folder && missing.next().is_none() {
            visit(as_path(prefix))?;
        }
    }
    ControlFlow::Continue(())
}
