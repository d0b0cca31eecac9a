//! What a commit would hold, for whoever approves it.

use std::fmt::Write;

use base::Result;
use base::text::Version;
use git2::Oid;

use super::chosen::Chosen;
use crate::git::diff::{Comparison, State};
use crate::git::revision;
use crate::git::view::View;
use crate::naming::list;

pub struct Preview {
    /// The names of the files.
    pub files: String,
    /// The message and the patches.
    pub text: String,
    /// Differs as soon as the commit would.
    pub version: String,
}

/// `budget` is in characters, for the patches.
pub fn preview(view: &View, message: &str, chosen: &Chosen, budget: usize) -> Result<Preview> {
    let old = revision::or_empty_tree(view, chosen.head)?;
    let patches = patches(view, [old, chosen.tree], chosen.files.len(), budget)?;
    let basis = format!("{:?} {:?}", chosen.branch, chosen.files);
    let files = list(chosen.paths().filter(|path| view.admits(path)).map(|path| view.show(path)).collect());
    Ok(Preview {
        files,
        text: format!("{}\n\n{patches}", message.trim()),
        version: Version::of(basis.as_bytes()).to_string(),
    })
}

/// The patches between two trees, which differ in this many files. Those that do not fit are named.
pub fn patches(view: &View, [old, new]: [Oid; 2], files: usize, budget: usize) -> Result<String> {
    let comparison = Comparison { old, new: State::Commit(new), paths: view.roots()?, context: None, known: None };
    let (mut patches, mut unshown) = (String::new(), files);
    for patch in comparison.patches(view, budget)? {
        match patch.text.filter(|_| !view.is_secret(&patch.path)) {
            Some(text) => patches.push_str(&text),
            None => _ = writeln!(patches, "[The change of {} is not shown]", view.show(&patch.path)),
        }
        unshown = unshown.saturating_sub(1 + usize::from(patch.from.is_some()));
    }
    if unshown > 0 {
        _ = writeln!(patches, "({unshown} more files are not shown)");
    }
    Ok(patches)
}
