//! The last status of a working tree, kept true by looking only at the paths that the watcher reports.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use base::Result;
use base::os::{as_path, bytes_of};
use base::stamps::Stamps;
use bstr::{BString, ByteSlice};
use git2::Oid;

use super::changes::Changes;
use super::index::{Index, Tracked, Verdict};
use crate::git::command::MAX_PATHSPECS;
use crate::git::repository::Repository;
use crate::git::trees::Stored;
use crate::git::view::View;
use crate::tree;

/// Files that change what git makes of other files.
const RULE_FILES: [&[u8]; 3] = [b".gitignore", b".gitattributes", b".gitmodules"];

/// The last status of one working tree, if there was one.
#[derive(Default)]
pub struct StatusCache(Option<Status>);

struct Status {
    repository: Arc<Repository>,
    position: Position,
    index_stamp: Stamps,
    /// How far into the watcher's log the changes are true.
    cursor: u64,
    changes: Arc<Changes>,
    /// Read only when the status is asked for again, since the index often changes before that.
    index: Option<Index>,
    /// The index entries of which the watcher says nothing: submodules, and files in ignored or missing folders.
    unwatched: BTreeSet<usize>,
}

/// Where HEAD and its upstream are.
#[derive(PartialEq)]
struct Position {
    branch: Option<Vec<u8>>,
    head: Option<Oid>,
    upstream: Option<Oid>,
}

impl StatusCache {
    /// The changes of the whole working tree, unless the watcher does not cover it. `files` must be newer than those of
    /// the last call. It blocks.
    pub fn refresh(&mut self, view: &View, files: &tree::Snapshot) -> Result<Option<Arc<Changes>>> {
        let (held, repository) = (&mut self.0, &view.repository);
        // Taken out meanwhile, so that a failure leaves nothing half updated.
        let last = held.take();
        let position = repository.in_process(|library| Position::of(library, repository));
        let watched = WatchedFiles::of(files, repository);
        let (Some(position), Some(watched)) = (position, watched) else { return Ok(None) };
        if let Some(mut last) = last
            && Arc::ptr_eq(&last.repository, repository)
            && last.position == position
            && last.index_stamp.hold()
            && last.catch_up(&watched, view)?
        {
            return Ok(Some(held.insert(last).changes.clone()));
        }
        repository.forget_attributes();
        let stamped = [repository.git_dir.join("index"), repository.top.join(".gitattributes")];
        let index_stamp = Stamps::take(stamped, SystemTime::now());
        let changes = Arc::new(Changes::ask(view, &["--branch"], &[])?);
        *held = Some(Status {
            repository: repository.clone(),
            position,
            index_stamp,
            cursor: files.cursor,
            changes: changes.clone(),
            index: None,
            unwatched: BTreeSet::new(),
        });
        Ok(Some(changes))
    }
}

impl Status {
    /// Applies what has happened since the cursor, unless it takes a full status to tell.
    fn catch_up(&mut self, watched: &WatchedFiles, view: &View) -> Result<bool> {
        let Some(touched) = watched.changed_since(self.cursor) else { return Ok(false) };
        if touched.iter().any(|path| is_rule_file(path)) {
            return Ok(false);
        }
        if self.index.is_none() {
            self.index = Index::read(&self.repository);
            let entries = self.index.iter().flat_map(|index| &index.entries).enumerate();
            let unwatched = entries.filter(|(_, entry)| !entry.is_special && !watched.reports(entry));
            self.unwatched = unwatched.map(|(position, _)| position).collect();
        }
        let Some(index) = &self.index else { return Ok(false) };
        let changes = Arc::make_mut(&mut self.changes);
        let lists_untracked = self.repository.config.is_on("status.showuntrackedfiles", true);
        let mut to_judge = self.unwatched.clone();
        let mut doubtful = BTreeSet::new();
        for path in &touched {
            if let Some(position) = index.position(path) {
                to_judge.insert(position);
                let is_watched = watched.reports(&index.entries[position]);
                _ = if is_watched { self.unwatched.remove(&position) } else { self.unwatched.insert(position) };
                continue;
            }
            if watched.ignores_case && index.spellings().has_other_for(path) {
                return Ok(false);
            }
            let is_listed = watched.lists(path);
            let folders = || path.find_iter("/").map(|slash| &path[..slash]);
            if let Some(folder) = folders().find(|folder| !index.has_folder(folder)) {
                // Git names such a folder as a whole, and one more file in it changes nothing.
                if !(is_listed && changes.untracked.contains([folder, b"/"].concat().as_bstr())) {
                    doubtful.insert(folder.into());
                }
                continue;
            }
            // Git's rules go on into a repository that holds tracked files, and the watcher's do not.
            let is_nested = folders().any(|folder| watched.is_repository(folder));
            match self.repository.top.join(as_path(path)).symlink_metadata() {
                Ok(file) if !file.is_file() || index.has_folder(path) || is_nested => _ = doubtful.insert(path.clone()),
                Ok(_) if is_listed && lists_untracked => _ = changes.untracked.insert(path.clone()),
                _ => changes.forget_untracked(path),
            }
        }
        for entry in to_judge.into_iter().map(|position| &index.entries[position]) {
            match index.judge(&self.repository, entry) {
                Verdict::Clean => _ = changes.unstaged.remove(&entry.path),
                Verdict::Changed(how) => _ = changes.unstaged.insert(entry.path.clone(), how),
                Verdict::AskGit => _ = doubtful.insert(entry.path.clone()),
            }
        }
        if doubtful.len() > MAX_PATHSPECS {
            return Ok(false);
        }
        if !doubtful.is_empty() {
            let paths: Vec<BString> = doubtful.into_iter().collect();
            changes.replace(&paths, Changes::ask(view, &["--no-renames"], &paths)?);
        }
        self.cursor = watched.files.cursor;
        Ok(true)
    }
}

/// In any case, since the disk may ignore it.
fn is_rule_file(path: &[u8]) -> bool {
    let name = path.rsplit_once_str("/").map_or(path, |(_, name)| name);
    RULE_FILES.iter().any(|rule_file| name.eq_ignore_ascii_case(rule_file))
}

impl Position {
    fn of(library: &git2::Repository, repository: &Repository) -> Option<Self> {
        let head = library.find_reference("HEAD").ok()?;
        let Ok(Some(branch)) = head.symbolic_target() else {
            return Some(Self { branch: None, head: Some(head.target()?), upstream: None });
        };
        let merges = format!("branch.{}.merge", branch.trim_start_matches("refs/heads/"));
        let upstream = match repository.config.get(&merges) {
            Some(_) => library.refname_to_id(library.branch_upstream_name(branch).ok()?.to_str().ok()?).ok(),
            None => None,
        };
        Some(Self { branch: Some(branch.into()), head: library.refname_to_id(branch).ok(), upstream })
    }
}

/// The watcher's file list, in git's paths.
struct WatchedFiles<'a> {
    files: &'a tree::Snapshot,
    /// The top of the working tree, from the watched folder.
    top: PathBuf,
    /// `core.ignoreCase`.
    ignores_case: bool,
}

impl<'a> WatchedFiles<'a> {
    /// `None` for a repository in a folder that is ignored, and so not watched.
    fn of(files: &'a tree::Snapshot, repository: &Repository) -> Option<Self> {
        let top = repository.top.strip_prefix(&files.root).ok()?;
        let ignores_case = repository.config.is_on("core.ignorecase", false);
        files.tracks(&top.join(".git")).then(|| Self { files, top: top.into(), ignores_case })
    }

    fn lists(&self, path: &[u8]) -> bool {
        self.files.lists(&self.top.join(as_path(path)))
    }

    fn is_repository(&self, folder: &[u8]) -> bool {
        self.files.is_repository(&self.top.join(as_path(folder)))
    }

    /// Whether every change to the entry gets into the log. A submodule's own index and HEAD do not.
    fn reports(&self, entry: &Tracked) -> bool {
        let path = self.top.join(as_path(&entry.path));
        // A disk that ignores case may hold the file under another spelling, which the log would then have.
        let is_logged = if self.ignores_case { self.files.has(&path) } else { self.files.tracks(&path) };
        entry.stored.mode != Stored::SUBMODULE && is_logged
    }

    /// `None` when anything may have changed.
    fn changed_since(&self, cursor: u64) -> Option<BTreeSet<BString>> {
        let changes = self.files.changes_since(cursor)?;
        if changes.iter().any(|change| self.top.starts_with(&change.path)) {
            return None;
        }
        let inside = changes.iter().filter_map(|change| change.path.strip_prefix(&self.top).ok());
        Some(inside.filter(|path| *path != ".git").map(|path| bytes_of(path).into()).collect())
    }
}
