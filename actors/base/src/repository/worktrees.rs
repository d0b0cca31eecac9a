//! The working trees of one repository, as git's own files list them.

use std::path::{Path, PathBuf};

use super::locate::{GitDirs, has_repository, top_of};
use crate::home::resolve_existing;
use crate::os::{bytes_of, into_path};
use crate::settings_file;

/// Names the main checkout of a git folder that lies elsewhere, which git itself does not know.
const CHECKOUT_NOTE: &str = "better-mcp-checkout";

/// A working tree: the main checkout, or a linked one.
#[derive(Clone, Debug, PartialEq)]
pub struct Worktree {
    pub path: PathBuf,
    /// Without `refs/heads/`. `None` where HEAD is detached, or kept in a reftable.
    pub branch: Option<String>,
    /// Holds its HEAD and index.
    pub git_dir: PathBuf,
    pub is_main: bool,
}

/// A linked worktree, and the checkout that it belongs to.
#[derive(Clone, Debug, PartialEq)]
pub struct Linked {
    pub top: PathBuf,
    /// The main checkout. A bare repository stands for itself.
    pub main: PathBuf,
}

impl Linked {
    /// `None` unless `top` is the top of a linked worktree.
    pub fn at(top: &Path) -> Option<Self> {
        Some(Self { top: top.into(), main: main_folder(&listing_git_dir(top)?) })
    }

    /// The linked worktree that is the nearest working tree at or above `path`.
    pub fn around(path: &Path) -> Option<Self> {
        Self::at(top_of(path)?)
    }

    /// Whether the worktree has been removed for good. Git goes on listing one whose disk is only unmounted.
    pub fn is_forgotten(&self) -> bool {
        let is_listed = |git_dir: PathBuf| named_top(&git_dir).is_some_and(|top| top == self.top);
        !self.top.exists() && common_dir(&self.main).is_some_and(|common| !linked_git_dirs(&common).any(is_listed))
    }

    /// The same place in the main checkout. Any other path stays as it is.
    pub fn in_main(&self, path: &Path) -> PathBuf {
        transposed(path, &self.top, &self.main)
    }

    /// The same place in this worktree. Any other path stays as it is.
    pub fn in_worktree(&self, path: &Path) -> PathBuf {
        let is_inside_main = self.top.starts_with(&self.main);
        if is_inside_main && path.starts_with(&self.top) {
            path.into()
        } else {
            transposed(path, &self.main, &self.top)
        }
    }
}

/// The place under `to` that `path` has under `from`. Any other path stays as it is.
pub fn transposed(path: &Path, from: &Path, to: &Path) -> PathBuf {
    path.strip_prefix(from).map_or_else(|_| path.into(), |rest| to.components().chain(rest.components()).collect())
}

/// Those of the repository at or around `folder` whose folders exist: the main checkout first, then by path.
pub fn worktrees(folder: &Path) -> Vec<Worktree> {
    let Some(common) = common_dir(folder) else { return Vec::new() };
    let linked = |git_dir: PathBuf| {
        let path = listed_top(&git_dir)?;
        Some(Worktree { path, branch: branch_in(&git_dir), git_dir, is_main: false })
    };
    let mut all: Vec<_> = linked_git_dirs(&common).filter_map(linked).collect();
    all.sort_by(|one, other| one.path.cmp(&other.path));
    let main = |path| Worktree { path, branch: branch_in(&common), git_dir: common.clone(), is_main: true };
    checkout_of(&common, folder).map(main).into_iter().chain(all).collect()
}

/// The tops that git still lists, though they have no `.git`. So it is while git removes one, file by file.
pub fn vanishing_worktrees(folder: &Path) -> Vec<PathBuf> {
    let entries = common_dir(folder).and_then(|common| common.join("worktrees").read_dir().ok()).into_iter().flatten();
    entries.filter_map(|entry| named_top(&entry.ok()?.path())).filter(|top| !top.join(".git").exists()).collect()
}

/// That of the repository at or around `folder`. A bare one has none.
pub fn main_checkout(folder: &Path) -> Option<PathBuf> {
    checkout_of(&common_dir(folder)?, folder)
}

/// Lets linked worktrees find the main checkout at `top`, if its git folder does not lead back to it.
pub fn note_main_checkout(top: &Path) -> std::io::Result<()> {
    match common_dir(top).filter(|common| main_folder(common) == *common && checkout_of(common, top).is_some()) {
        Some(common) => std::fs::write(common.join(CHECKOUT_NOTE), bytes_of(top)),
        None => Ok(()),
    }
}

/// The main checkout. In a bare repository, the worktree of the branch that its HEAD names.
pub fn leading_worktree(folder: &Path) -> Option<PathBuf> {
    main_checkout(folder).or_else(|| {
        let branch = Some(branch_in(&common_dir(folder)?)?);
        worktrees(folder).into_iter().find(|worktree| worktree.branch == branch).map(|worktree| worktree.path)
    })
}

/// The git folder that the worktrees share. `folder` lies in one of them, or is a bare repository.
pub fn common_dir(folder: &Path) -> Option<PathBuf> {
    let is_git_dir = folder.join("HEAD").is_file() && folder.join("objects").is_dir() && !has_repository(folder);
    Some(if is_git_dir { folder.into() } else { resolve_existing(&GitDirs::of(top_of(folder)?).common) })
}

/// The shared git folder that lists `top` as a worktree. A `.git` file alone proves nothing: an archive can bring one.
pub(crate) fn listing_git_dir(top: &Path) -> Option<PathBuf> {
    let GitDirs { own, common } = Some(GitDirs::of(top)).filter(|dirs| dirs.own != dirs.common)?;
    let (own, common) = (own.canonicalize().ok()?, common.canonicalize().ok()?);
    (own.parent()? == common.join("worktrees") && listed_top(&own)? == top).then_some(common)
}

fn linked_git_dirs(common: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    common.join("worktrees").read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The top that a linked worktree's git folder names.
fn named_top(git_dir: &Path) -> Option<PathBuf> {
    let pointer = git_dir.join(settings_file::read(&git_dir.join("gitdir")).ok()?.trim_end_matches('\n'));
    pointer.parent().map(resolve_existing)
}

/// The same, if that is still a working tree.
fn listed_top(git_dir: &Path) -> Option<PathBuf> {
    named_top(git_dir).filter(|top| top.join(".git").is_file())
}

/// `folder` is where the question comes from.
fn checkout_of(common: &Path, folder: &Path) -> Option<PathBuf> {
    let is_bare = setting(common, |config| config.get_bool("core.bare")).unwrap_or(false);
    let own = || top_of(folder).filter(|top| resolve_existing(&GitDirs::of(top).own) == common).map(PathBuf::from);
    Some(main_folder(common)).filter(|main| main != common).or_else(own).filter(|_| !is_bare)
}

/// The folder whose `.git` leads to `common`, else `common` itself.
fn main_folder(common: &Path) -> PathBuf {
    let leads_here = |folder: &PathBuf| resolve_existing(&GitDirs::of(folder).own) == common;
    let of_submodule = || Some(common.join(setting(common, |config| config.get_path("core.worktree"))?));
    let noted = || std::fs::read(common.join(CHECKOUT_NOTE)).ok().map(into_path);
    let found = common.parent().map(PathBuf::from).filter(leads_here);
    let found = found.or_else(|| of_submodule().filter(leads_here)).or_else(|| noted().filter(leads_here));
    resolve_existing(found.as_deref().unwrap_or(common))
}

fn setting<T>(common: &Path, get: impl Fn(&git2::Config) -> Result<T, git2::Error>) -> Option<T> {
    ["config.worktree", "config"].iter().find_map(|name| get(&git2::Config::open(&common.join(name)).ok()?).ok())
}

fn branch_in(git_dir: &Path) -> Option<String> {
    let head = settings_file::read(&git_dir.join("HEAD")).ok()?;
    head.trim_end().strip_prefix("ref: refs/heads/").filter(|name| *name != ".invalid").map(Into::into)
}
