//! Reading the small text files that settings come from: configs, manifests and `.env`.

use std::io;
use std::path::Path;

const MAX_BYTES: u64 = 8 << 20;

/// The file's text, decoded as its BOM says. A FIFO is refused unopened, since it would block.
pub fn read(path: &Path) -> io::Result<String> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > MAX_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MB", MAX_BYTES >> 20)));
    }
    Ok(encoding_rs::UTF_8.decode(&std::fs::read(path)?).0.into_owned())
}
