//! Reading what is at a resolved path. No link is followed, so a link that was swapped in since makes the read fail.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::Path;

use base::os::{exact, into_bytes};

pub enum Unreadable {
    Folder,
    /// A FIFO, socket or device.
    Special,
    TooLarge(u64),
    Failed(io::Error),
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

/// Opens a regular file of at most `max_bytes`, and gives its size. `metadata` is what was found there earlier.
pub fn open(path: &Path, metadata: &Metadata, max_bytes: u64) -> Result<(File, u64), Unreadable> {
    let size_of = |metadata: &Metadata| match metadata.len() {
        _ if metadata.is_dir() => Err(Unreadable::Folder),
        _ if !metadata.is_file() => Err(Unreadable::Special),
        size if size > max_bytes => Err(Unreadable::TooLarge(size)),
        size => Ok(size),
    };
    // Checked before the open too, since opening a device or a FIFO has effects of its own.
    size_of(metadata)?;
    let file = exact::open_file(path)?;
    let size = size_of(&file.metadata()?)?;
    Ok((file, size))
}

pub fn read(path: &Path, metadata: &Metadata, max_bytes: u64) -> Result<Vec<u8>, Unreadable> {
    let (file, size) = open(path, metadata, max_bytes)?;
    let mut bytes = Vec::with_capacity(size as usize + 1);
    let size = file.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes)? as u64;
    if size > max_bytes { Err(Unreadable::TooLarge(size)) } else { Ok(bytes) }
}

pub fn link_target(link: &Path) -> io::Result<Vec<u8>> {
    let (folder, name) = exact::split(link)?;
    Ok(into_bytes(exact::open_dir(folder)?.read_link_contents(name)?))
}
