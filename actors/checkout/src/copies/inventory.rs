//! Which of a checkout's ignored files go into a copy, and which are left out.

use std::ops::Add;
use std::path::{Path, PathBuf};

use base::Result;
use base::os::{FileFacts, FileKind, Stat};
use base::repository::{has_repository, is_linked_worktree};

use super::files::{Paths, entries, is_under_any, listed_paths};
use super::ignored::{Ignored, ignores_itself};
use super::role::{Role, holds_packages, is_build_folder};
use super::site::Site;

/// Ignored files that are carried whatever their size, in the syntax of `.gitignore`.
pub const INCLUDE_FILE: &str = ".worktreeinclude";
/// For one ignored file or folder. Packages do not count, as they are linked.
const LIMIT_EACH: Size = Size { bytes: 64 << 20, files: 10_000 };
const LIMIT_IN_ALL: Size = Size { bytes: 256 << 20, files: 20_000 };

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Size {
    bytes: u64,
    files: u64,
}

impl Size {
    fn exceeds(self, limit: Self) -> bool {
        self.bytes > limit.bytes || self.files > limit.files
    }
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { bytes: self.bytes + other.bytes, files: self.files + other.files }
    }
}

/// Paths are from the top.
pub struct Inventory {
    /// What [`INCLUDE_FILE`] lists.
    pub included: Paths,
    /// Build folders, and what is too large.
    pub left_out: Paths,
    /// Whether the file system can share a file's content between the two folders, so that bytes cost nothing.
    pub can_clone: bool,
    /// What has been admitted so far. A file that changes counts again, until the next inventory.
    size: Size,
}

impl Inventory {
    pub fn take(site: &Site) -> Result<Self> {
        let mut included = Paths::new();
        if site.original().join(INCLUDE_FILE).is_file() {
            let list = ["ls-files", "--others", "--ignored", "--directory", "-z", "--exclude-from", INCLUDE_FILE];
            included = listed_paths(site.view.git(&list))?;
        }
        let probe = site.git_dir().join("clone");
        let can_clone = reflink_copy::reflink(site.view.repository.git_dir.join("HEAD"), &probe).is_ok();
        let mut inventory = Self { included, left_out: Paths::new(), can_clone, size: Size::default() };
        let mut weighed = Vec::from_iter(candidates(site).into_iter().map(|root| (inventory.weigh(site, &root), root)));
        weighed.sort();
        for (size, root) in weighed {
            if size.exceeds(LIMIT_EACH) || (inventory.size + size).exceeds(LIMIT_IN_ALL) {
                inventory.left_out.insert(root);
            } else {
                inventory.size = inventory.size + size;
            }
        }
        Ok(inventory)
    }

    /// Counts paths that have changed. False means that so much has come that it is time for a new inventory.
    pub fn admit(&mut self, site: &Site, paths: &[&Path]) -> bool {
        let added = paths.iter().fold(Size::default(), |sum, path| sum + self.weigh(site, path));
        self.size = self.size + added;
        !added.exceeds(LIMIT_EACH) && !self.size.exceeds(LIMIT_IN_ALL + LIMIT_EACH)
    }

    pub fn leaves_out(&self, path: &Path) -> bool {
        is_under_any(path, &self.left_out) && !is_under_any(path, &self.included)
    }

    /// Whether nothing in the folder is carried.
    pub fn leaves_out_all_in(&self, folder: &Path) -> bool {
        self.leaves_out(folder) && !self.included.iter().any(|included| included.starts_with(folder))
    }

    /// It stops counting past the limit. A build folder is past it whatever its size.
    fn weigh(&self, site: &Site, path: &Path) -> Size {
        let top = site.original();
        let is_cache = |path: &Path| path.file_name().is_some_and(|name| Role::Generated.has_cache_named(name));
        if is_under_any(path, &self.included)
            || path.ancestors().any(|above| is_cache(above) || holds_packages(&top.join(above)))
        {
            return Size::default();
        }
        if is_build_folder(&top.join(path)) {
            return LIMIT_IN_ALL;
        }
        let (mut size, mut waiting) = (Size::default(), vec![top.join(path)]);
        while let Some(path) = waiting.pop().filter(|_| !size.exceeds(LIMIT_EACH)) {
            match Stat::of_entry(&path) {
                Ok(stat) if stat.kind() != FileKind::Folder => {
                    size = size + Size { bytes: if self.can_clone { 0 } else { stat.size() }, files: 1 };
                }
                Ok(_) if !holds_packages(&path) && !is_build_folder(&path) && !is_foreign(site, &path) => {
                    let held = entries(&path).into_iter().map(|(name, _)| path.join(name));
                    waiting.extend(held.filter(|entry| !is_cache(entry) && !entry.ends_with(".git")));
                }
                _ => {}
            }
        }
        size
    }
}

/// The outermost paths that are ignored in the checkout, and would be in the copy.
pub fn candidates(site: &Site) -> Paths {
    let mut in_copy = Ignored::below(&site.top);
    let mut roots = Ignored::below(site.original()).roots(|folder| is_other_repository(site, folder));
    roots.retain(|root| stays_ignored(site, root, &mut in_copy));
    roots
}

/// The checkout's rules may hold lines that the copy's tree lacks. A file that only those ignore could get committed.
pub fn stays_ignored(site: &Site, root: &Path, in_copy: &mut Ignored) -> bool {
    let source: PathBuf = site.original().join(root);
    root.parent().is_some_and(|folder| folder.file_name().is_some() && in_copy.root_of(folder).is_some())
        || in_copy.has(root, !source.is_file())
        || ignores_itself(&source)
        || holds_packages(&source) && in_copy.has(&root.join("any name"), false)
}

/// Whether a folder of the checkout is a repository that the copy does not have as a submodule.
pub fn is_other_repository(site: &Site, folder: &Path) -> bool {
    let absolute = site.original().join(folder);
    has_repository(&absolute) && !has_repository(&site.top.join(folder)) || is_foreign(site, &absolute)
}

/// Whether the folder at this absolute path is no part of the checkout, though it lies there.
pub fn is_foreign(site: &Site, folder: &Path) -> bool {
    is_linked_worktree(folder) || site.top.starts_with(folder)
}
