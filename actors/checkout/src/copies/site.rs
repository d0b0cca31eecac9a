//! A copy's folder beside the working tree that it is made from.

use std::path::{Path, PathBuf};

use base::watches::Watches;
use git2::Oid;

use super::relocation::Relocation;
use crate::git::View;
use crate::git::command::{Git, Monitor};

/// About 20,000 files.
const LARGE_INDEX_BYTES: u64 = 2 << 20;

/// What a copy is to hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Wanted {
    /// Its files and its index.
    pub tree: Oid,
    /// `None` before the first commit.
    pub head: Option<Oid>,
    /// The branch's name, short or full. `None` detaches HEAD.
    pub branch: Option<String>,
}

#[derive(Clone)]
pub struct Site {
    /// The repository of the original.
    pub view: View,
    pub top: PathBuf,
    pub watches: Watches,
}

impl Site {
    pub fn original(&self) -> &Path {
        &self.view.repository.top
    }

    pub fn git_dir(&self) -> PathBuf {
        self.top.join(".git")
    }

    pub fn index(&self) -> PathBuf {
        self.top.join(".git/index")
    }

    pub fn has_large_index(&self) -> bool {
        self.index().metadata().is_ok_and(|index| index.len() > LARGE_INDEX_BYTES)
    }

    /// From the original to the copy.
    pub fn relocation(&self) -> Relocation {
        Relocation::new(self.original(), &self.top)
    }

    /// Git in the copy. Should a run have removed its git directory, git finds no other one above it.
    pub fn git(&self, arguments: &[&str]) -> Git<'_> {
        Git::new(&self.top, &self.view.requester, Monitor::Off, arguments)
            .variable("GIT_CEILING_DIRECTORIES", self.top.parent().unwrap_or(&self.top))
    }
}
