//! How a search and the index both read files.

use std::fs::File;
use std::io;
use std::sync::LazyLock;

use base::os::files;

/// As in ripgrep, a NUL among this many first bytes makes a file binary, and a later one ends its search.
pub const BINARY_PROBE: usize = 64 << 10;

/// The most threads that one search or one build of an index uses.
pub fn threads() -> usize {
    static THREADS: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from).min(12));
    *THREADS
}

/// Gives fewer bytes if the file has just been shortened.
pub fn read_at<'a>(file: &File, start: u64, length: usize, buffer: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
    buffer.resize(buffer.len().max(length), 0);
    let mut filled = 0;
    while filled < length {
        match files::read_at(file, &mut buffer[filled..length], start + filled as u64)? {
            0 => break,
            read => filled += read,
        }
    }
    Ok(&buffer[..filled])
}
