//! Storing files and trees in a repository, with no change to its index or refs. All of it blocks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base::Result;
use base::error::Context;
use base::os::as_path;
use bstr::{BString, ByteSlice};
use git2::{FileMode, Oid};

use super::command::Git;
use super::index::through_git::{copy_real, record};
use super::revision;
use super::stored::{self, parse_stored};
use super::trees::Stored;
use super::view::View;

/// What each path is to have. `None` removes it.
pub type Entries = BTreeMap<BString, Option<Stored>>;

/// Content that any conversion would alter.
const CONVERTIBLE: &[u8] = b"$Id$\r\n";

/// Runs `write` on libgit2, unless the objects need permissions that only git gives.
fn in_process<R>(view: &View, write: impl FnOnce(&git2::Repository) -> Option<R>) -> Option<R> {
    let repository = &view.repository;
    repository.config.get("core.sharedrepository").is_none().then(|| repository.in_process(write)).flatten()
}

/// Stores content that git does not convert. `None` for any other.
pub fn store_verbatim(view: &View, path: &[u8], content: &[u8]) -> Option<Oid> {
    in_process(view, |library| {
        view.repository.stores_verbatim(library, path, content).then(|| library.blob(content).ok())?
    })
}

/// Stores content as `git add` would if it were in the working file at `path`, of which HEAD has `old`.
pub fn store(view: &View, path: &[u8], content: &[u8], old: Option<Stored>) -> Result<Oid> {
    if let Some(id) = store_verbatim(view, path, content) {
        return Ok(id);
    }
    // Git leaves the line endings of a file alone once it has been committed with carriage returns.
    let has_returns = old.and_then(|old| stored::blob(view, old.id, u64::MAX)).is_some_and(|old| old.contains(&b'\r'));
    if has_returns {
        return store_as_it_is(view, content);
    }
    let hashing = view.git(&["hash-object", "-w", "--stdin", "--path"]).args([as_path(path)]);
    view.repository.parse_id(hashing.input(content).line()?.as_bytes())
}

pub fn store_as_it_is(view: &View, content: &[u8]) -> Result<Oid> {
    let hashing = view.git(&["hash-object", "-w", "--stdin"]).input(content);
    view.repository.parse_id(hashing.despite_cancellation().line()?.as_bytes())
}

/// Stores working files, links and submodules as `git add` would. `old` is what HEAD has of them.
pub fn store_working_files(view: &View, old: &Entries) -> Result<Entries> {
    if old.is_empty() {
        return Ok(Entries::new());
    }
    let index = ScratchIndex::new(view)?;
    index.set(old)?;
    let paths = Vec::from_iter(old.keys().flat_map(|path| [path, &b"\0"[..]].concat()));
    index.git(&["update-index", "--add", "--remove", "-z", "--stdin"]).input(&paths).output()?;
    let listing = index.git(&["ls-files", "--stage", "-z"]).output()?;
    let mut entries = Entries::from_iter(old.keys().map(|path| (path.clone(), None)));
    for (entry, path) in listing.split_str("\0").filter_map(|record| record.split_once_str("\t")) {
        if let [mode, id, _] = entry.fields().collect::<Vec<_>>()[..] {
            entries.insert(path.into(), parse_stored(&view.repository, mode, id));
        }
    }
    Ok(entries)
}

/// A blob as a checkout would write it at `path`.
pub fn checked_out(view: &View, path: &[u8], stored: Stored) -> Result<Vec<u8>> {
    let repository = &view.repository;
    let quick = repository.in_process(|library| {
        let is_verbatim = !stored.is_regular() || repository.stores_verbatim(library, path, CONVERTIBLE);
        Some(library.find_blob(stored.id).ok().filter(|_| is_verbatim)?.content().to_vec())
    });
    quick.map_or_else(
        || match stored.is_regular() {
            true => view
                .git(&["cat-file", "--filters", "--path"])
                .args([as_path(path)])
                .args([stored.id.to_string()])
                .output(),
            false => view.git(&["cat-file", "blob", &stored.id.to_string()]).output(),
        },
        Ok,
    )
}

/// The tree of a commit, with these entries in place of its own.
pub fn tree_with(view: &View, commit: Option<Oid>, entries: &Entries) -> Result<Oid> {
    let quick = in_process(view, |library| {
        let tree = commit.map(|id| library.find_commit(id).map(|commit| commit.tree_id())).transpose().ok()?;
        let entries = Vec::from_iter(entries.iter().map(|(path, stored)| (&path[..], *stored)));
        build(library, tree, &entries)?.write().ok()
    });
    if let Some(tree) = quick {
        return Ok(tree);
    }
    let (index, start) = (ScratchIndex::new(view)?, revision::or_empty_tree(view, commit)?);
    index.git(&["read-tree", &start.to_string()]).output()?;
    index.set(entries)?;
    view.repository.parse_id(index.git(&["write-tree", "--missing-ok"]).line()?.as_bytes())
}

/// Opens only the folders that the entries lie in. Their paths start at `tree`.
fn build<'a>(
    library: &'a git2::Repository,
    tree: Option<Oid>,
    entries: &[(&[u8], Option<Stored>)],
) -> Option<git2::TreeBuilder<'a>> {
    let tree = tree.map(|id| library.find_tree(id)).transpose().ok()?;
    let mut builder = library.treebuilder(tree.as_ref()).ok()?;
    let (mut files, mut folders) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for &(path, stored) in entries {
        match path.split_once_str("/") {
            Some((folder, rest)) => folders.entry(folder).or_default().push((rest, stored)),
            None => _ = files.insert(path, stored),
        }
    }
    let folder_mode = i32::from(FileMode::Tree);
    let is_folder = |entry: &git2::TreeEntry| entry.filemode() == folder_mode;
    for (name, entries) in folders {
        let old = builder.get(name).ok()?.filter(is_folder).map(|entry| entry.id());
        match build(library, old, &entries)? {
            inner if !inner.is_empty() => _ = builder.insert(name, inner.write().ok()?, folder_mode).ok()?,
            _ if old.is_some() => builder.remove(name).ok()?,
            _ => {}
        }
    }
    for (name, stored) in files {
        match stored {
            Some(Stored { mode, id }) => _ = builder.insert(name, id, mode.cast_signed()).ok()?,
            None if builder.get(name).ok()?.is_some_and(|entry| !is_folder(&entry)) => builder.remove(name).ok()?,
            None => {}
        }
    }
    Some(builder)
}

/// An index apart from the repository's, which goes when it is dropped.
pub struct ScratchIndex {
    view: View,
    path: PathBuf,
    _folder: tempfile::TempDir,
}

impl ScratchIndex {
    pub fn new(view: &View) -> Result<Self> {
        let folder =
            tempfile::Builder::new().prefix("better-mcp-").tempdir().context("Cannot make a temporary index")?;
        Ok(Self { view: view.clone(), path: folder.path().join("index"), _folder: folder })
    }

    pub fn like_the_real_one(view: &View) -> Result<Self> {
        let index = Self::new(view)?;
        copy_real(&view.repository, &index.path)?;
        Ok(index)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn git(&self, arguments: &[&str]) -> Git<'_> {
        // A split index would leave a shared part behind in the repository, and may expire the real one's.
        self.view.git(&["-c", "core.splitIndex=false"]).args(arguments).on_index(&self.path)
    }

    pub fn set(&self, entries: &Entries) -> Result<()> {
        let records = entries.iter().flat_map(|(path, stored)| record(&self.view.repository, path, *stored));
        let records = Vec::from_iter(records);
        self.git(&["update-index", "-z", "--index-info"]).input(&records).output().map(drop)
    }
}
