//! Which repository a path is in, and what its HEAD has there.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use git2::{FileMode, Oid, Repository};
use parking_lot::Mutex;

/// The repository last asked about. Opening one costs ten times as much as reading its HEAD.
static LAST: Mutex<Option<Opened>> = Mutex::new(None);

struct Opened {
    top: PathBuf,
    repository: Repository,
    /// The commit for which `answers` hold.
    head: Option<Oid>,
    answers: HashMap<PathBuf, Option<Oid>>,
}

/// The nearest folder above `path` that has a `.git`.
pub fn repository_top(path: &Path) -> Option<&Path> {
    path.ancestors().skip(1).find(|folder| has_git(folder))
}

fn has_git(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// Tells which files are committed, with one look at each folder and HEAD however many are asked about.
#[derive(Default)]
pub struct Commits {
    has_git: HashMap<PathBuf, bool>,
    /// The repository whose HEAD it read last.
    looked_at: Option<PathBuf>,
}

impl Commits {
    /// A repository that cannot be read vouches for nothing.
    pub(super) fn hold(&mut self, path: &Path) -> bool {
        self.id_of(path).is_some()
    }

    /// The id of HEAD's version of a file.
    pub fn id_of(&mut self, path: &Path) -> Option<Oid> {
        self.with_id(path, |_, id| Some(id))
    }

    fn with_id<R>(&mut self, path: &Path, using: impl FnOnce(&Repository, Oid) -> Option<R>) -> Option<R> {
        let mut has_git = |folder: &Path| *self.has_git.entry(folder.into()).or_insert_with(|| has_git(folder));
        let top = path.ancestors().skip(1).find(|folder| has_git(folder))?;
        let knows_head = self.looked_at.replace(top.into()).is_some_and(|known| known == top);
        let mut last = LAST.lock();
        let mut opened = last.take().filter(|opened| opened.top == top).or_else(|| Opened::at(top))?;
        let id = opened.look_up(path.strip_prefix(top).ok()?, knows_head)?;
        let opened = last.insert(opened);
        using(&opened.repository, id?)
    }
}

/// HEAD's version of a file.
pub fn committed_content(path: &Path) -> Option<Vec<u8>> {
    Commits::default().with_id(path, |repository, id| Some(repository.find_blob(id).ok()?.content().to_vec()))
}

impl Opened {
    fn at(top: &Path) -> Option<Self> {
        Some(Self { top: top.into(), repository: Repository::open(top).ok()?, head: None, answers: HashMap::new() })
    }

    /// The outer `None` says that the repository could not be read.
    fn look_up(&mut self, path: &Path, knows_head: bool) -> Option<Option<Oid>> {
        let head = self.head.filter(|_| knows_head).or_else(|| self.repository.refname_to_id("HEAD").ok())?;
        if self.head.replace(head) != Some(head) {
            self.answers.clear();
        }
        let answer = self.answers.get(path).copied().or_else(|| {
            let entry = self.repository.find_commit(head).ok()?.tree().ok()?.get_path(path).ok();
            // A committed link says nothing of what it leads to.
            Some(entry.filter(|entry| entry.filemode() != i32::from(FileMode::Link)).map(|entry| entry.id()))
        })?;
        self.answers.insert(path.into(), answer);
        Some(answer)
    }
}
