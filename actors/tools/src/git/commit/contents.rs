//! What a new commit changed.

use std::collections::{BTreeMap, BTreeSet};

use base::Result;
use bstr::{BString, ByteSlice};
use git2::{ObjectType, Oid};

use crate::git::view::View;

/// The sorted files that commit `id` changed, if its one parent is `parent`, or it has none and that is `None`.
pub fn files_since(view: &View, parent: Option<Oid>, id: Oid) -> Result<Option<Vec<BString>>> {
    let quick = view.repository.in_process(|library| {
        let commit = library.find_commit(id).ok().filter(|commit| commit.parent_ids().eq(parent))?;
        let old = parent.map(|id| library.find_commit(id)).transpose().ok()?.map(|parent| parent.tree_id());
        let mut files = BTreeSet::new();
        compare(library, [old, Some(commit.tree_id())], b"", &mut files)?;
        Some(Vec::from_iter(files))
    });
    if quick.is_some() {
        return Ok(quick);
    }
    let arguments = ["diff-tree", "-r", "-z", "--root", "--always", "--name-only", "--format=%P", &id.to_string()];
    let listing = view.repository.git(&arguments).despite_cancellation().output(&view.call)?;
    let (parents, names) = listing.split_once_str("\0").unwrap_or_default();
    let names = names.strip_prefix(b"\n").unwrap_or(names).split_str("\0").filter(|name| !name.is_empty());
    let is_next = parents == parent.map(|id| id.to_string()).unwrap_or_default().as_bytes();
    Ok(is_next.then(|| names.map(BString::from).collect()))
}

/// Opens only the folders that differ, where libgit2's own diff reads them all.
fn compare(
    library: &git2::Repository,
    trees: [Option<Oid>; 2],
    folder: &[u8],
    files: &mut BTreeSet<BString>,
) -> Option<()> {
    let mut entries = BTreeMap::<_, [Option<(Oid, i32)>; 2]>::new();
    for (side, tree) in trees.into_iter().enumerate() {
        let Some(tree) = tree else { continue };
        for entry in &library.find_tree(tree).ok()? {
            let slash: &[u8] = if entry.kind() == Some(ObjectType::Tree) { b"/" } else { b"" };
            let path = [folder, entry.name_bytes(), slash].concat();
            entries.entry(path).or_default()[side] = Some((entry.id(), entry.filemode()));
        }
    }
    for (path, sides) in entries.into_iter().filter(|(_, [old, new])| old != new) {
        match path.ends_with(b"/") {
            true => compare(library, sides.map(|side| side.map(|(id, _)| id)), &path, files)?,
            false => _ = files.insert(path.into()),
        }
    }
    Some(())
}
