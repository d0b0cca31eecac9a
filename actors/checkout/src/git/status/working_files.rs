//! Keeping the unstaged and the untracked files true, one path at a time.

use std::collections::BTreeSet;
use std::io::ErrorKind;

use base::os::{as_path, bytes_of};
use bstr::{BString, ByteSlice};

use super::changes::Changes;
use super::index::{Index, Verdict};
use super::watched::WatchedFiles;
use crate::git::command::MAX_PATHSPECS;
use crate::git::view::View;

/// Files that change what git makes of other files.
const RULE_FILES: [&[u8]; 3] = [b".gitignore", b".gitattributes", b".gitmodules"];

/// `None` from a method says that it takes a full status to tell.
pub struct WorkingFiles<'a> {
    view: &'a View,
    index: &'a Index,
    watched: &'a WatchedFiles<'a>,
    changes: &'a mut Changes,
    unwatched: &'a mut BTreeSet<BString>,
    /// The files and folders to ask git about.
    doubtful: BTreeSet<BString>,
}

impl<'a> WorkingFiles<'a> {
    pub fn new(
        view: &'a View,
        index: &'a Index,
        watched: &'a WatchedFiles,
        changes: &'a mut Changes,
        unwatched: &'a mut BTreeSet<BString>,
    ) -> Self {
        Self { view, index, watched, changes, unwatched, doubtful: BTreeSet::new() }
    }

    /// For a path that has entered or left the index, and that is then examined.
    pub fn note_added_or_removed(&mut self, path: &BString) -> Option<()> {
        if self.watched.ignores_case
            && (self.index.spellings().has_other_for(path) || self.disk_has_other_spelling(path))
        {
            return None;
        }
        self.changes.unstaged.remove(path);
        self.changes.untracked.remove(path);
        self.unwatched.remove(path);
        // Git lists what else such a folder holds once it has a tracked file.
        match folders(path).find(|folder| self.is_listed_whole(folder)) {
            Some(folder) if self.index.file.has_folder(folder) => {
                self.changes.forget_untracked(&folder.into());
                self.examine_contents(folder)
            }
            _ => Some(()),
        }
    }

    fn examine_contents(&mut self, folder: &[u8]) -> Option<()> {
        for entry in self.view.absolute(folder).read_dir().ok()? {
            let entry = entry.ok()?;
            let path = BString::from([folder, b"/", bytes_of(&entry.file_name())].concat());
            if entry.file_type().ok()?.is_dir() && self.index.file.has_folder(&path) {
                self.examine_contents(&path)?;
            } else if self.index.file.entry(&path).is_none() {
                self.examine_untracked(&path)?;
            }
        }
        Some(())
    }

    /// Looks at these paths, and at those of which the watcher says nothing.
    pub fn examine(mut self, touched: &BTreeSet<BString>) -> Option<()> {
        let index = self.index;
        for path in touched {
            match index.file.entry(path) {
                Some(entry) if entry.is_special() || self.watched.reports(entry) => _ = self.unwatched.remove(path),
                Some(_) => _ = self.unwatched.insert(path.clone()),
                None => self.examine_untracked(path)?,
            }
        }
        for (path, entry) in touched.union(self.unwatched).filter_map(|path| Some((path, index.file.entry(path)?))) {
            match index.judge(&self.view.repository, entry) {
                Verdict::Clean => _ = self.changes.unstaged.remove(path),
                Verdict::Changed(how) => _ = self.changes.unstaged.insert(path.clone(), how),
                Verdict::AskGit => _ = self.doubtful.insert(path.clone()),
            }
        }
        if !self.doubtful.is_empty() {
            let paths = (self.doubtful.len() <= MAX_PATHSPECS).then(|| Vec::from_iter(self.doubtful))?;
            self.changes.replace(&paths, Changes::ask(self.view, &["--no-renames"], &paths).ok()?);
        }
        Some(())
    }

    fn examine_untracked(&mut self, path: &BString) -> Option<()> {
        let (index, watched) = (self.index, self.watched);
        if watched.ignores_case && index.spellings().has_other_for(path) {
            return None;
        }
        let is_listed = watched.lists(path);
        if let Some(folder) = folders(path).find(|folder| !index.file.has_folder(folder)) {
            match self.view.absolute(folder).symlink_metadata() {
                Err(error) if error.kind() == ErrorKind::NotFound => self.changes.forget_untracked(&folder.into()),
                // Git names such a folder as a whole, and one more file in it changes nothing.
                _ if is_listed && self.is_listed_whole(folder) => {}
                _ => _ = self.doubtful.insert(folder.into()),
            }
            return Some(());
        }
        // Git's rules go on into a repository that holds tracked files, and the watcher's do not.
        let is_nested = folders(path).any(|folder| watched.is_repository(folder));
        let lists_untracked = self.view.repository.config.is_on("status.showuntrackedfiles", true);
        match self.view.absolute(path).symlink_metadata() {
            Ok(file) if !file.is_file() || index.file.has_folder(path) || is_nested => {
                _ = self.doubtful.insert(path.clone())
            }
            Ok(_) if is_listed && lists_untracked => _ = self.changes.untracked.insert(path.clone()),
            _ => self.changes.forget_untracked(path),
        }
        Some(())
    }

    fn is_listed_whole(&self, folder: &[u8]) -> bool {
        self.changes.untracked.contains([folder, b"/"].concat().as_bstr())
    }

    /// Whether the path, or a folder above it, has a namesake in another case.
    fn disk_has_other_spelling(&self, path: &[u8]) -> bool {
        let mut folder = self.view.repository.top.clone();
        path.split_str("/").any(|name| {
            let is_namesake = |other: &[u8]| other != name && other.eq_ignore_ascii_case(name);
            let mut entries = folder.read_dir().into_iter().flatten().flatten();
            folder.push(as_path(name));
            entries.any(|entry| is_namesake(bytes_of(&entry.file_name())))
        })
    }
}

/// Those above the path, from the top down.
fn folders(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path.find_iter("/").map(|slash| &path[..slash])
}

/// In any case, since the disk may ignore it.
pub fn is_rule_file(path: &[u8]) -> bool {
    let name = path.rsplit_once_str("/").map_or(path, |(_, name)| name);
    RULE_FILES.iter().any(|rule_file| name.eq_ignore_ascii_case(rule_file))
}
