//! A copy of git's index, and judging one working file against it as git would.

use std::fs::Metadata;
use std::io::{ErrorKind, Read};
use std::sync::OnceLock;

use base::os::{FileFacts, FileTime, as_path, exact};
use bstr::BString;
use git2::{IndexEntryExtendedFlag, IndexEntryFlag, IndexTime, ObjectType};

use super::changes::Unstaged;
use super::spellings::Spellings;
use crate::git::repository::Repository;
use crate::git::trees::Stored;

/// Larger files are left to the command, which hashes them in pieces.
const MAX_HASHED_BYTES: u64 = 4 << 20;
const STAGE_MASK: u16 = 0x3000;

pub struct Index {
    /// By path.
    pub entries: Vec<Tracked>,
    /// In seconds. A file from that second on may have changed without its times showing it.
    written: i64,
    spellings: OnceLock<Spellings>,
}

pub struct Tracked {
    pub path: BString,
    pub stored: Stored,
    size: u32,
    inode: u32,
    modified: IndexTime,
    changed: IndexTime,
    /// Conflicted, assumed unchanged or outside a sparse checkout: git does not simply compare it.
    pub is_special: bool,
}

pub enum Verdict {
    Clean,
    Changed(Unstaged),
    AskGit,
}

impl Index {
    /// `None` for a split or sparse index, which libgit2 cannot read, and for one with `git add -N` entries, since
    /// any deleted file may then turn out to be renamed.
    pub fn read(repository: &Repository) -> Option<Self> {
        let file = repository.git_dir.join("index");
        let written = file.metadata().map_or(0, |file| file.modified_at().seconds);
        let index = git2::Index::open_ext(&file, repository.format).ok()?;
        let copy = |entry: git2::IndexEntry| {
            let extended = IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended);
            (!extended.is_intent_to_add()).then(|| Tracked {
                is_special: extended.is_skip_worktree()
                    || entry.flags & (STAGE_MASK | IndexEntryFlag::VALID.bits()) != 0,
                path: entry.path.into(),
                stored: Stored { mode: entry.mode, id: entry.id },
                size: entry.file_size,
                inode: entry.ino,
                modified: entry.mtime,
                changed: entry.ctime,
            })
        };
        Some(Self { entries: index.iter().map(copy).collect::<Option<_>>()?, written, spellings: OnceLock::new() })
    }

    pub fn position(&self, path: &[u8]) -> Option<usize> {
        self.entries.binary_search_by(|entry| entry.path.as_slice().cmp(path)).ok()
    }

    /// Whether any tracked file lies in this folder.
    pub fn has_folder(&self, folder: &[u8]) -> bool {
        let prefix = [folder, b"/"].concat();
        let first = self.entries.partition_point(|entry| entry.path < prefix);
        self.entries.get(first).is_some_and(|entry| entry.path.starts_with(&prefix))
    }

    pub fn spellings(&self) -> &Spellings {
        self.spellings.get_or_init(|| Spellings::of(self.entries.iter().map(|entry| entry.path.as_slice())))
    }

    pub fn judge(&self, repository: &Repository, entry: &Tracked) -> Verdict {
        if entry.is_special || entry.stored.mode == Stored::SUBMODULE {
            return Verdict::AskGit;
        }
        let path = repository.top.join(as_path(&entry.path));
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
        let is_racy = i64::from(entry.modified.seconds()) >= self.written;
        let is_untouched = !is_racy && entry.has_times_of(&file);
        if !file.is_file() || !entry.stored.is_regular() {
            return if is_untouched && file.is_symlink() { Verdict::Clean } else { Verdict::AskGit };
        }
        let mode_differs = (file.mode() ^ entry.stored.mode) & 0o100 != 0;
        // A size of 0 is git's mark for an entry whose content must be compared.
        if (mode_differs && repository.config.is_on("core.filemode", true))
            || (entry.size != 0 && entry.size != file.len() as u32)
        {
            return Verdict::Changed(Unstaged::Modified);
        }
        if is_untouched {
            return Verdict::Clean;
        }
        match (file.len() <= MAX_HASHED_BYTES).then(|| entry.has_stored_content(repository)).flatten() {
            Some(true) => Verdict::Clean,
            Some(false) if is_racy || file.modified_at().seconds != i64::from(entry.modified.seconds()) => {
                Verdict::Changed(Unstaged::Modified)
            }
            // Whether git notices a change that kept the size and the time depends on how it was built.
            _ => Verdict::AskGit,
        }
    }
}

impl Tracked {
    /// Compares the very fields that git's index keeps, cut to their width, which a `Stamp` cannot.
    fn has_times_of(&self, file: &Metadata) -> bool {
        let exactly = |time: IndexTime| FileTime { seconds: time.seconds().into(), nanoseconds: time.nanoseconds() };
        (file.len() as u32, file.id().inode as u32) == (self.size, self.inode)
            && file.modified_at() == exactly(self.modified)
            && file.changed_at() == exactly(self.changed)
    }

    /// `None` where only the command can tell, as under a filter.
    fn has_stored_content(&self, repository: &Repository) -> Option<bool> {
        let mut content = Vec::new();
        let file = exact::open_file(&repository.top.join(as_path(&self.path))).ok()?;
        file.take(MAX_HASHED_BYTES + 1).read_to_end(&mut content).ok()?;
        repository.in_process(|library| repository.stores_verbatim(library, &self.path, &content).then_some(()))?;
        Some(repository.hash(ObjectType::Blob, &content).ok()? == self.stored.id)
    }
}
