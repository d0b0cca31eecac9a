//! The index that a status is true for, and judging one working file against it as git would.

use std::fs::File;
use std::io::{ErrorKind, Seek};
use std::sync::OnceLock;
use std::time::SystemTime;

use base::os::{FileFacts, as_path, exact};
use base::stamps::{Stamp, is_recent};
use git2::ObjectType;

use super::changes::Unstaged;
use super::spellings::Spellings;
use crate::git::index::{Entry, IndexFile};
use crate::git::repository::Repository;
use crate::git::stored::Difference;
use crate::git::trees::Stored;

/// With more new or changed entries, a full status is quicker than looking at each.
const MAX_ALTERED: usize = 2000;

pub struct Index {
    pub file: IndexFile,
    /// `None` if the file was too young for its stamp to show the next change.
    stamp: Option<Stamp>,
    spellings: OnceLock<Spellings>,
}

/// The index file of one moment. While it is open, no later one can have its inode.
pub struct Opened {
    file: Option<File>,
    stamp: Option<Stamp>,
    is_recent: bool,
}

pub enum Verdict {
    Clean,
    Changed(Unstaged),
    AskGit,
}

impl Opened {
    pub fn now(repository: &Repository) -> Self {
        let (now, file) = (SystemTime::now(), File::open(repository.git_dir.join("index")).ok());
        let metadata = file.as_ref().and_then(|file| file.metadata().ok());
        Self {
            stamp: metadata.as_ref().map(Stamp::of),
            is_recent: metadata.is_some_and(|it| is_recent(&it, now)),
            file,
        }
    }

    pub fn is_current(&self, repository: &Repository) -> bool {
        Stamp::at(&repository.git_dir.join("index")) == self.stamp
    }

    fn reliable_stamp(&self) -> Option<Stamp> {
        self.stamp.filter(|_| !self.is_recent)
    }

    fn rewound(&self) -> Option<&File> {
        self.file.as_ref().filter(|file| (&mut &**file).rewind().is_ok())
    }
}

impl Index {
    /// `None` for a split or sparse index, and for one with `git add -N` entries, since any deleted file may then turn
    /// out to be renamed.
    pub fn read(repository: &Repository, opened: &Opened) -> Option<Self> {
        let file = IndexFile::read(opened.rewound()?, repository.format)?;
        let has_intents = file.entries().any(Entry::is_intent_to_add);
        (!has_intents).then(|| Self { file, stamp: opened.reliable_stamp(), spellings: OnceLock::new() })
    }

    /// The index as it is now, and the entries that have changed in any way. `None` if it takes a full status to tell
    /// what that means.
    pub fn follow(mut self, opened: &Opened) -> Option<(Self, Vec<Difference>)> {
        let mut altered = Vec::new();
        if self.stamp.is_some() && self.stamp == opened.stamp {
            return Some((self, altered));
        }
        let was_written = self.file.written;
        let file = self.file.update(opened.rewound()?, |old, new| {
            let is_plain = |entry: &Entry| !entry.is_conflicted() && !entry.is_intent_to_add();
            if !old.iter().chain(&new).all(is_plain) || altered.len() >= MAX_ALTERED {
                return None;
            }
            altered.push((old.or(new)?.path().into(), [old, new].map(|side| side.map(Entry::stored))));
            Some(())
        })?;
        if altered.iter().any(|(_, [old, new])| old.is_some() != new.is_some()) {
            self.spellings.take();
        }
        // With an older index, git reads files that it took for unchanged.
        (file.written >= was_written).then(|| (Self { file, stamp: opened.reliable_stamp(), ..self }, altered))
    }

    pub fn spellings(&self) -> &Spellings {
        self.spellings.get_or_init(|| Spellings::of(self.file.entries().map(Entry::path)))
    }

    pub fn judge(&self, repository: &Repository, entry: Entry) -> Verdict {
        if entry.is_special() || entry.mode() == Stored::SUBMODULE {
            return Verdict::AskGit;
        }
        let path = repository.top.join(as_path(entry.path()));
        // To git, a file behind a link is gone.
        let file = exact::open_dir(path.parent().unwrap_or(&path)).and_then(|_| path.symlink_metadata());
        let file = match file {
            Ok(file) => file,
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
                    || exact::met_link(&error) =>
            {
                return Verdict::Changed(Unstaged::Deleted);
            }
            Err(_) => return Verdict::AskGit,
        };
        let is_racy = self.file.is_racy(entry);
        let is_untouched = !is_racy && entry.has_times_of(&file);
        if !file.is_file() || !entry.stored().is_regular() {
            return if is_untouched && file.is_symlink() { Verdict::Clean } else { Verdict::AskGit };
        }
        let mode_differs = (file.mode() ^ entry.mode()) & 0o100 != 0;
        // A size of 0 is git's mark for an entry whose content must be compared.
        if (mode_differs && repository.config.is_on("core.filemode", true))
            || (entry.size() != 0 && entry.size() != file.len() as u32)
        {
            return Verdict::Changed(Unstaged::Modified);
        }
        if is_untouched {
            return Verdict::Clean;
        }
        match has_stored_content(repository, entry) {
            Some(true) => Verdict::Clean,
            Some(false) if is_racy || file.modified_at().seconds != entry.modified_seconds() => {
                Verdict::Changed(Unstaged::Modified)
            }
            // Whether git notices a change that kept the size and the time depends on how it was built.
            _ => Verdict::AskGit,
        }
    }
}

/// `None` where only the command can tell, as under a filter.
fn has_stored_content(repository: &Repository, entry: Entry) -> Option<bool> {
    let (_, content) = entry.read_working_file(&repository.top)?;
    repository.in_process(|library| repository.stores_verbatim(library, entry.path(), &content).then_some(()))?;
    Some(repository.hash(ObjectType::Blob, &content).ok()? == entry.stored().id)
}
