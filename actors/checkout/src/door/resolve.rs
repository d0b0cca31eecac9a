//! Following the links in a path.

use std::ffi::OsStr;
use std::fs::Metadata;
use std::path::{Component, Path, PathBuf};

use base::spelling;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// The entries that results show with this path's last name, where that has U+FFFD for bytes that are not UTF-8.
pub fn shown_as(path: &Path) -> Vec<PathBuf> {
    let name = path.file_name().and_then(OsStr::to_str).filter(|name| name.contains(char::REPLACEMENT_CHARACTER));
    let Some((name, folder)) = name.zip(path.parent()).filter(|_| path.symlink_metadata().is_err()) else {
        return Vec::new();
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut found: Vec<_> =
        entries.filter(|entry| entry.file_name().to_string_lossy() == name).map(|entry| entry.path()).collect();
    found.sort();
    found
}

/// Resolves a path as the kernel would, but goes on past what is missing, and never fails:
/// an error would tell what lies outside the roots.
pub struct Walk {
    pub at: PathBuf,
    /// Of `at`, where the last step looked it up.
    pub metadata: Option<Metadata>,
    links: usize,
    /// The link that the path ends in, if it does.
    pub last_link: Option<PathBuf>,
    /// The entries that one name of the path could stand for, if it is not clear which.
    pub twins: Vec<PathBuf>,
}

impl Walk {
    /// `root` is resolved already, and a relative path starts there.
    pub fn along(path: &Path, root: &Path) -> Self {
        let mut walk = Self { at: root.into(), metadata: None, links: 0, last_link: None, twins: Vec::new() };
        walk.last_link = walk.follow(path.strip_prefix(root).unwrap_or(path), true);
        walk
    }

    pub fn is_loop(&self) -> bool {
        self.links > MAX_LINKS
    }

    /// Returns where the path's last name is, before a link there is followed.
    fn follow(&mut self, path: &Path, is_given: bool) -> Option<PathBuf> {
        let mut last_link = None;
        for component in path.components() {
            (last_link, self.metadata) = (None, None);
            match component {
                Component::RootDir => self.at = "/".into(),
                Component::ParentDir => _ = self.at.pop(),
                Component::CurDir | Component::Prefix(_) => {}
                Component::Normal(name) => {
                    self.at.push(name);
                    // A link's target is exact, while the caller's names are as results show them.
                    match if is_given { shown_as(&self.at) } else { Vec::new() } {
                        mut found if found.len() == 1 => self.at = found.remove(0),
                        found => self.twins.extend(found),
                    }
                    self.metadata = self.at.symlink_metadata().ok();
                    if self.metadata.is_some() {
                        spelling::correct_last(&mut self.at);
                    }
                    if self.metadata.take_if(|metadata| metadata.is_symlink()).is_some() {
                        self.links += 1;
                        last_link = Some(self.at.clone());
                        if let Some(target) = self.at.read_link().ok().filter(|_| self.links <= MAX_LINKS) {
                            self.at.pop();
                            self.follow(&target, false);
                        }
                    }
                }
            }
        }
        last_link
    }
}
