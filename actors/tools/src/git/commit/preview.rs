//! What a commit would hold, for whoever approves it.

use std::fmt::Write;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;

use base::Result;
use base::text::Version;
use runtime::tool::Intent;

use super::selection::{Selection, list};
use super::stored::stored_id;
use crate::git::command::MAX_PATHSPECS;
use crate::git::diff::{Comparison, State};
use crate::git::history::text;
use crate::git::revision;
use crate::git::view::View;

pub fn intent(view: &View, message: &str, selection: &Selection) -> Result<Intent> {
    let Selection { head, branch, files, new, .. } = selection;
    let budget = view.call.budget / 2;
    let comparison = Comparison {
        old: head.map_or_else(|| revision::empty_tree(&view.repository), Ok)?,
        new: State::WorkingTree,
        paths: files.iter().take(MAX_PATHSPECS).cloned().collect(),
        context: None,
        known: None,
    };
    let mut patches = String::new();
    let chosen = |path: &_| files.binary_search(path).is_ok();
    let mut unshown = files.len();
    for patch in comparison.patches(view, budget)? {
        if let Some(text) = patch.text.filter(|_| chosen(&patch.path) && patch.from.as_ref().is_none_or(chosen)) {
            patches.push_str(&text);
            unshown = unshown.saturating_sub(1 + usize::from(patch.from.is_some()));
        }
    }
    let mut basis = format!("{branch:?}").into_bytes();
    for path in files {
        let absolute = view.absolute(path);
        let link = absolute.read_link().map(|target| target.into_os_string().into_vec());
        let content = link.ok().or_else(|| view.door.enter_path(&absolute).and_then(|place| place.bytes()).ok());
        let metadata = absolute.metadata().ok();
        // A file that is too large to read is known by its size and time.
        let stamp = || metadata.as_ref().map(|file| (file.len(), file.modified().ok()));
        let state = content.as_deref().map_or_else(|| format!("{:?}", stamp()), |bytes| Version::of(bytes).to_string());
        let (old, mode) = (head.and_then(|head| stored_id(view, head, path)), metadata.map(|file| file.mode()));
        basis.extend([&path[..], format!(" {old:?} {mode:?} {state}\0").as_bytes()].concat());
        if let Some(content) = content.filter(|bytes| patches.len() + bytes.len() < budget && !bytes.contains(&0))
            && new.binary_search(path).is_ok()
        {
            _ = writeln!(patches, "--- /dev/null\n+++ b/{path}");
            text(&content).lines().for_each(|line| _ = writeln!(patches, "+{line}"));
            unshown = unshown.saturating_sub(1);
        }
    }
    if unshown > 0 {
        _ = writeln!(patches, "({unshown} more files are not shown)");
    }
    let target = list(files.iter().map(|path| view.show(path)).collect());
    Ok(Intent { preview: format!("{}\n\n{patches}", message.trim()), target, basis: Version::of(&basis).to_string() })
}
