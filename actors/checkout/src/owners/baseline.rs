//! What a repository's HEAD has at a path: now, and when it was last recorded.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::Result;
use base::os::as_path;
use base::text::Version;
use bstr::{BString, ByteSlice};
use git2::{AttrCheckFlags, Oid};

use super::lines::State;
use crate::git::advance::finish_abandoned;
use crate::git::stored::{self, is_stored};
use crate::git::trees::Stored;
use crate::git::{Changes, View, revision};
use crate::journal::{Journal, KnownRepository};
use crate::node::Node;

/// A larger file is recorded with no content.
pub const MAX_CONTENT_BYTES: u64 = 8 << 20;
const REMEMBERED_FROM_BYTES: usize = 32 << 10;

pub struct Baseline<'a> {
    journal: &'a Journal,
    pub view: View,
    pub head: Option<Oid>,
    /// What the journal's rows are measured against. For a repository that is new to it, that is `head`.
    pub recorded: Option<Oid>,
    pub is_new: bool,
}

/// A file of a commit, as a checkout would have it.
#[derive(Clone, Default)]
pub struct Base {
    pub state: State,
    /// If the content is byte for byte a blob.
    pub blob: Option<Oid>,
}

impl<'a> Baseline<'a> {
    pub fn of(view: View, known: Option<&KnownRepository>, journal: &'a Journal) -> Result<Self> {
        if let Err(error) = finish_abandoned(&view) {
            tracing::warn!("Git's index lags behind a commit whose server was killed: {error}");
        }
        let head = revision::head(&view)?;
        let recorded = match known {
            Some(known) => known.head.as_ref().map(|id| view.repository.parse_id(id.as_bytes())).transpose()?,
            None => head,
        };
        Ok(Self { journal, view, head, recorded, is_new: known.is_none() })
    }

    pub fn top(&self) -> &Path {
        &self.view.repository.top
    }

    /// What the two commits have at each absolute path where they differ. `None` if the recorded one has been pruned.
    pub fn moved_files(&self) -> Option<BTreeMap<PathBuf, [Option<Node>; 2]>> {
        let files = match self.recorded == self.head {
            true => Vec::new(),
            false => stored::differences(&self.view, [self.recorded, self.head]).ok()?,
        };
        let unread = |stored: Stored| Some(Node { mode: mode_of(stored)?, version: Version::NONE });
        Some(files.iter().map(|(path, sides)| (self.view.absolute(path), sides.map(|side| unread(side?)))).collect())
    }

    /// The absolute paths at or under `path` that git does not ignore, and that may differ from HEAD.
    pub fn dirty_files(&self, path: &Path) -> Result<HashSet<PathBuf>> {
        let within = Vec::from_iter(self.view.path_from_top(path));
        // Git does not look at a file that is marked `skip-worktree` or `assume-unchanged`, though it may be edited.
        let index = self.view.git(&["ls-files", "-v", "-z"]).paths(&within).output()?;
        let marked = index.split_str("\0").filter(|entry| !entry.starts_with(b"H")).filter_map(|entry| entry.get(2..));
        let marked = marked.map(|path| self.view.absolute(path)).filter(|path| path.symlink_metadata().is_ok());
        Ok(self.status(path)?.iter().map(|path| self.view.absolute(path)).chain(marked).collect())
    }

    fn status(&self, path: &Path) -> Result<BTreeSet<BString>> {
        let options = ["--untracked-files=all", "--no-renames", "--ignore-submodules"];
        Ok(Changes::ask(&self.view, &options, &Vec::from_iter(self.view.path_from_top(path)))?.all())
    }

    /// `None` for a folder or a submodule too.
    pub fn entry(&self, commit: Option<Oid>, path: &Path) -> Option<Stored> {
        stored::entry(&self.view, commit?, &self.in_git(path)).filter(|entry| mode_of(*entry).is_some())
    }

    /// `sample` is the working file, whose line endings the base takes where git converts them.
    pub fn base(&self, entry: Option<Stored>, path: &Path, sample: &State, is_withheld: bool) -> Base {
        let Some((entry, mode)) = entry.and_then(|entry| Some((entry, mode_of(entry)?))) else {
            return Base::default();
        };
        let path = self.in_git(path);
        let is_readable = !is_withheld && !self.is_filtered(&path);
        let Some(mut content) = is_readable.then(|| self.blob(entry.id)).flatten() else {
            return Base {
                state: State::new(Node { mode, version: Version::of(entry.id.as_bytes()) }, None),
                blob: None,
            };
        };
        let is_converted = !content.contains(&b'\r') && self.has_carriage_returns(&path, sample);
        if is_converted {
            content = Arc::new(content.replace("\n", "\r\n"));
        }
        let node = Node { mode, version: Version::of(&content) };
        Base { state: State::new(node, Some(content)), blob: (!is_converted).then_some(entry.id) }
    }

    /// Whether a working file that is not byte for byte its base in `commit` is unchanged all the same.
    pub fn is_clean(&self, commit: Option<Oid>, path: &Path, file: &State, base: &State) -> Result<bool> {
        let is_sparse = || self.view.repository.config.is_on("core.sparsecheckout", false);
        let in_git = self.in_git(path);
        let may_be_converted = |content: &[u8]| {
            let repository = &self.view.repository;
            repository.in_process(|library| Some(repository.stores_verbatim(library, &in_git, content))) != Some(true)
        };
        Ok(match &file.content {
            _ if base.node.is_none() || (file.node.is_none() && !is_sparse()) => false,
            Some(content) => may_be_converted(content) && is_stored(&self.view, commit, &in_git, Some(content)),
            None => commit == self.head && self.status(path)?.is_empty(),
        })
    }

    /// Whether a blob with this very content is among the repository's objects.
    pub fn has_object_with(&self, file: &State) -> bool {
        let exists = |library: &git2::Repository| Some(library.odb().ok()?.exists(file.blob_id()?));
        self.view.repository.in_process(exists) == Some(true)
    }

    /// Each edit of a file needs its base, and inflating a large one takes longer than the edit.
    fn blob(&self, id: Oid) -> Option<Arc<Vec<u8>>> {
        let key = Version::of(id.as_bytes());
        let recent = self.journal.recent_reads.lock().get(key);
        recent.or_else(|| {
            let content = Arc::new(stored::blob(&self.view, id, MAX_CONTENT_BYTES)?);
            if content.len() >= REMEMBERED_FROM_BYTES {
                self.journal.recent_reads.lock().keep_whatever_its_size(key, content.clone());
            }
            Some(content)
        })
    }

    fn in_git(&self, path: &Path) -> BString {
        self.view.path_from_top(path).unwrap_or_default()
    }

    /// A filter may take long or use the network, as that of LFS does, so none is run to get a base.
    fn is_filtered(&self, path: &[u8]) -> bool {
        let repository = &self.view.repository;
        let quick = |library: &git2::Repository| {
            // libgit2 finds no attributes at all where it cannot read the index, as a sparse one.
            let is_sure = || library.get_attr_bytes(as_path(path), "filter", AttrCheckFlags::FILE_THEN_INDEX).is_ok();
            let is_verbatim = repository.stores_verbatim(library, path, b"");
            (is_verbatim || is_sure()).then_some(!is_verbatim)
        };
        repository.in_process(quick).unwrap_or_else(|| {
            let asking = self.view.git(&["check-attr", "-z", "filter", "working-tree-encoding"]).paths([path]);
            asking.output().map_or(true, |answer| answer.find_iter("\0unspecified\0").count() < 2)
        })
    }

    fn has_carriage_returns(&self, path: &[u8], sample: &State) -> bool {
        let repository = &self.view.repository;
        let by_config =
            repository.config.get("core.autocrlf") != Some("input") && repository.config.is_on("core.autocrlf", false);
        let by_attributes = |library: &git2::Repository| match &sample.content {
            Some(content) => Some(!repository.stores_verbatim(library, path, b"\r") && content.contains_str("\r\n")),
            None => {
                let ending = library.get_attr_bytes(as_path(path), "eol", AttrCheckFlags::FILE_THEN_INDEX).ok()??;
                Some(ending == b"crlf")
            }
        };
        match &sample.content {
            Some(content) if !content.contains(&b'\r') => false,
            _ => repository.in_process(by_attributes).unwrap_or(by_config),
        }
    }
}

/// As `st_mode`. A submodule has none.
fn mode_of(stored: Stored) -> Option<u32> {
    (stored.mode != Stored::SUBMODULE).then_some(stored.mode)
}
