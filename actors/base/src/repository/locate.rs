//! Which working tree a path is in, and where git keeps its data. Nothing is cached, as `git init` may run at any time.

use std::path::{Path, PathBuf};

use crate::os::FileId;
use crate::settings_file;

/// Whether this is the top of a working tree. Like git, it passes over a `.git` folder that has no HEAD.
pub fn has_repository(folder: &Path) -> bool {
    let git = folder.join(".git");
    git.metadata().is_ok_and(|found| found.is_file() || git.join("HEAD").exists())
}

/// The nearest folder at or above `path` that has a repository.
pub fn top_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| has_repository(folder))
}

/// The top of the repository that has the history of the file at this absolute path.
pub fn top_above(file: &Path) -> Option<&Path> {
    top_of(file.parent()?)
}

pub struct GitDirs {
    /// Holds this working tree's HEAD.
    pub own: PathBuf,
    /// What linked worktrees share.
    pub common: PathBuf,
}

impl GitDirs {
    /// Follows the pointers of a linked worktree or a submodule at `top`.
    pub fn of(top: &Path) -> Self {
        let follow = |folder: &Path, name: &str, prefix: &str| {
            Some(folder.join(settings_file::read(&folder.join(name)).ok()?.strip_prefix(prefix)?.trim()))
        };
        let own = follow(top, ".git", "gitdir:");
        let common = own.as_ref().and_then(|own| follow(own, "commondir", ""));
        let own = own.unwrap_or_else(|| top.join(".git"));
        Self { common: common.unwrap_or_else(|| own.clone()), own }
    }
}

/// The main checkout whose shared git folder is `common`. A bare repository stands for itself.
pub fn main_checkout_of(common: &Path) -> &Path {
    common.parent().filter(|_| common.ends_with(".git")).unwrap_or(common)
}

/// A submodule has a `.git` file too, but shares nothing.
pub fn is_linked_worktree(folder: &Path) -> bool {
    let GitDirs { own, common } = GitDirs::of(folder);
    own != common
}

/// Whether this is the top of a linked worktree of the repository whose shared git folder is `common`. It goes by the
/// `.git` file alone, which git writes before anything else.
pub fn is_worktree_of(folder: &Path, common: &Path) -> bool {
    let own = GitDirs::of(folder).own;
    let its_common = own.parent().filter(|all| all.ends_with("worktrees")).and_then(Path::parent).and_then(FileId::at);
    its_common.is_some() && its_common == FileId::at(common)
}
