//! What HEAD has at a path, in whichever repository holds it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use git2::{FileMode, Oid, Repository};
use parking_lot::Mutex;

use super::locate::has_repository;

/// Keeps the repository last asked about open. Opening one costs ten times as much as reading its HEAD.
#[derive(Default)]
pub struct Heads(Mutex<Option<Opened>>);

struct Opened {
    top: PathBuf,
    repository: Repository,
    /// The commit for which `answers` hold.
    head: Option<Oid>,
    answers: HashMap<PathBuf, Option<Oid>>,
}

impl Heads {
    pub fn reader(&self) -> HeadReader<'_> {
        HeadReader { heads: self, is_top: HashMap::new(), looked_at: None }
    }

    /// HEAD's version of a file.
    pub fn content(&self, path: &Path) -> Option<Vec<u8>> {
        self.reader().with_id(path, |repository, id| Some(repository.find_blob(id).ok()?.content().to_vec()))
    }
}

/// Answers for many files at one moment, with one look at each folder and HEAD.
pub struct HeadReader<'a> {
    heads: &'a Heads,
    is_top: HashMap<PathBuf, bool>,
    /// The repository whose HEAD it read last.
    looked_at: Option<PathBuf>,
}

impl HeadReader<'_> {
    /// The id of HEAD's version of a file. A repository that cannot be read has none.
    pub fn id_of(&mut self, path: &Path) -> Option<Oid> {
        self.with_id(path, |_, id| Some(id))
    }

    fn with_id<R>(&mut self, path: &Path, using: impl FnOnce(&Repository, Oid) -> Option<R>) -> Option<R> {
        let mut is_top = |folder: &Path| *self.is_top.entry(folder.into()).or_insert_with(|| has_repository(folder));
        let top = path.ancestors().skip(1).find(|folder| is_top(folder))?;
        let knows_head = self.looked_at.replace(top.into()).is_some_and(|known| known == top);
        let mut last = self.heads.0.lock();
        let mut opened = last.take().filter(|opened| opened.top == top).or_else(|| Opened::at(top))?;
        let id = opened.look_up(path.strip_prefix(top).ok()?, knows_head)?;
        let opened = last.insert(opened);
        using(&opened.repository, id?)
    }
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
