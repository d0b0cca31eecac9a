//! Where the ignored parts of a working tree begin.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use base::ignore_rules::IgnoredFolders;
use base::os::FileKind;
use base::settings_file;

use super::files::{Paths, entries, kind_at};
use super::role::{Role, holds_packages, is_build_folder};

/// It reads each rule file once, so make a new one after files have changed. Paths are from the top.
pub struct Ignored {
    top: PathBuf,
    rules: IgnoredFolders,
    folders: HashMap<PathBuf, bool>,
}

impl Ignored {
    pub fn below(top: &Path) -> Self {
        Self { top: top.into(), rules: IgnoredFolders::below(top), folders: HashMap::new() }
    }

    /// The outermost path at or above this one that git ignores. One that has gone may have been a folder.
    pub fn root_of<'a>(&mut self, path: &'a Path) -> Option<&'a Path> {
        let above = Vec::from_iter(path.ancestors().skip(1).filter(|folder| folder.file_name().is_some()));
        above.into_iter().rev().find(|folder| self.has(folder, true)).or_else(|| {
            let is_folder = kind_at(&self.top.join(path)).is_none_or(|kind| kind == FileKind::Folder);
            self.has(path, is_folder).then_some(path)
        })
    }

    /// The outermost ignored paths, outside the folders that it `skips`.
    pub fn roots(&mut self, skips: impl Fn(&Path) -> bool) -> Paths {
        let (mut roots, mut waiting) = (Paths::new(), vec![PathBuf::new()]);
        while let Some(folder) = waiting.pop() {
            for (name, kind) in entries(&self.top.join(&folder)).into_iter().filter(|(name, _)| name != ".git") {
                let (path, is_folder) = (folder.join(name), kind == FileKind::Folder);
                if self.has(&path, is_folder) {
                    roots.insert(path);
                } else if is_folder && !skips(&path) {
                    waiting.push(path);
                }
            }
        }
        roots
    }

    /// Whether this is an ignored folder that each copy has its own of, outside any package.
    pub fn is_cache(&mut self, folder: &Path) -> bool {
        let in_modules = folder.ancestors().position(|above| above.ends_with("node_modules"));
        let role = if in_modules.is_some_and(|depth| depth > 1) { Role::Package } else { Role::Bookkeeping };
        let is_named_so = folder.file_name().is_some_and(|name| role.has_cache_named(name));
        (is_named_so || in_modules.is_none() && is_build_folder(&self.top.join(folder)))
            && self.root_of(folder).is_some()
    }

    /// For a path whose folder is not ignored.
    pub fn has(&mut self, path: &Path, is_folder: bool) -> bool {
        let absolute = self.top.join(path);
        if !is_folder {
            return self.rules.ignores(&absolute, false);
        }
        if let Some(known) = self.folders.get(path) {
            return *known;
        }
        // A rule like `node_modules/*` leaves out all that a folder holds, but not the folder.
        let is_ignored = self.rules.ignores(&absolute, true)
            || self.rules.ignores(&absolute.join("any name"), false)
                && (ignores_itself(&absolute) || holds_packages(&absolute) || is_build_folder(&absolute));
        self.folders.insert(path.into(), is_ignored);
        is_ignored
    }
}

/// As `.husky/_` and virtual environments do.
pub fn ignores_itself(folder: &Path) -> bool {
    settings_file::read(&folder.join(".gitignore"))
        .is_ok_and(|rules| rules.lines().any(|rule| rule == "*") && !rules.lines().any(|rule| rule.starts_with('!')))
}
