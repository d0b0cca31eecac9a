//! Logs that keep to a size.

use std::io;
use std::path::Path;

use file_rotate::compression::Compression;
use file_rotate::suffix::AppendCount;
use file_rotate::{ContentLimit, FileRotate};

const MAX_BYTES: usize = 10 << 20;

pub type LogFile = FileRotate<AppendCount>;

/// Opens a log, in a folder that exists, for appending. A full one becomes `NAME.1`, and `old_logs` of those are kept.
pub fn open(path: &Path, old_logs: usize) -> io::Result<LogFile> {
    let mut options = crate::os::files::private_options();
    options.create(true).append(true);
    // The library keeps quiet about a file that it cannot open.
    options.open(path)?;
    let limit = ContentLimit::BytesSurpassed(MAX_BYTES);
    Ok(FileRotate::new(path, AppendCount::new(old_logs), limit, Compression::None, Some(options)))
}
