//! Answering for `git status` from the watcher, which is far quicker on a large tree.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::Result;
use base::paths::normalized;

use crate::git::{CachedRepository, Changes, View, stored};
use crate::tree::Snapshot;

/// How a file differs from HEAD. The default is not at all.
#[derive(Clone, Copy, Default)]
pub struct State {
    pub is_staged: bool,
    pub is_unstaged: bool,
    pub is_untracked: bool,
    /// HEAD lacks it.
    pub is_new: bool,
    /// An earlier command of the line may have staged it.
    pub is_in_doubt: bool,
}

/// A working tree whose status a watcher keeps true.
#[derive(Clone)]
pub struct Watched {
    pub cached: Arc<CachedRepository>,
    pub files: Arc<Snapshot>,
}

impl Watched {
    /// The changed files that the pathspecs match. `None` where only git can tell, as for a glob or a conflict.
    pub fn changed(&self, view: &View, folder: &Path, pathspecs: &[String]) -> Result<Option<Vec<(PathBuf, State)>>> {
        let (top, config) = (&view.repository.top, &view.repository.config);
        let scopes = Vec::from_iter(pathspecs.iter().map(|pathspec| normalized(&folder.join(pathspec))));
        let is_plain = |pathspec: &String| !pathspec.is_empty() && !pathspec.contains(['*', '?', '[', '\\', ':']);
        let is_answerable = self.files.unwatched.is_none()
            && pathspecs.iter().all(is_plain)
            && scopes.iter().all(|scope| scope.starts_with(top))
            && !config.is_on("core.ignorecase", false)
            && config.is_on("status.showuntrackedfiles", true);
        if !is_answerable {
            return Ok(None);
        }
        let changes = self.cached.status.blocking_lock().refresh(view, &self.files)?;
        let mut files = changes.and_then(|changes| self.each_file(view, &changes));
        let is_matched = |path: &Path| scopes.is_empty() || scopes.iter().any(|scope| path.starts_with(scope));
        files.iter_mut().for_each(|files| files.retain(|(path, _)| is_matched(path)));
        Ok(files)
    }

    fn each_file(&self, view: &View, changes: &Changes) -> Option<Vec<(PathBuf, State)>> {
        let Changes { indexed, unstaged, untracked } = changes;
        if !indexed.renamed.is_empty() || !indexed.conflicted.is_empty() {
            return None;
        }
        let mut files = Vec::new();
        for path in changes.tracked() {
            // It is a submodule, or a plain status hides the new files in it.
            if view.absolute(path).is_dir() {
                return None;
            }
            let is_new = indexed.head.and_then(|head| stored::entry(view, head, path)).is_none();
            let (is_staged, is_unstaged) = (indexed.staged.contains_key(path), unstaged.contains_key(path));
            files.push((view.absolute(path), State { is_staged, is_unstaged, is_new, ..State::default() }));
        }
        let new = State { is_unstaged: true, is_untracked: true, is_new: true, ..State::default() };
        for (is_folder, path) in untracked.iter().map(|path| (path.ends_with(b"/"), view.absolute(path))) {
            if is_folder {
                let folder = self.files.folder(path.strip_prefix(&self.files.root).ok()?)?;
                files.extend(folder.files().iter().map(|file| (path.join(file), new)));
            } else {
                files.push((path, new));
            }
        }
        Some(files)
    }
}
