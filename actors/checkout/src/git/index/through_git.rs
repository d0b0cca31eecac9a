//! What it takes to have git itself change a copy of an index.

use std::fs::{self, File};
use std::path::Path;

use base::Result;
use base::error::Context;

use crate::git::repository::Repository;
use crate::git::trees::Stored;

/// The repository's index, if it has one, with its time, by which git knows which entries to doubt.
pub fn copy_real(repository: &Repository, to: &Path) -> Result<()> {
    let real = repository.git_dir.join("index");
    let copy = || {
        let modified = real.metadata()?.modified()?;
        fs::copy(&real, to)?;
        File::open(to)?.set_modified(modified)
    };
    if real.exists() { copy().context("Cannot copy git's index") } else { Ok(()) }
}

/// One record for `git update-index -z --index-info`. `None` removes the path.
pub fn record(repository: &Repository, path: &[u8], stored: Option<Stored>) -> Vec<u8> {
    let Stored { mode, id } = stored.unwrap_or_else(|| Stored { mode: 0, id: repository.no_object() });
    [format!("{mode:o} {id}\t").as_bytes(), path, b"\0"].concat()
}
