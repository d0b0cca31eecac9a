//! The copies that undo needs. Large ones are plain files, since SQLite would write each twice and sync it.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use base::Result;
use base::os::durable;
use base::text::Version;
use rusqlite::{Connection, params};

use super::database::{Database, execute};

const LARGE_BYTES: usize = 128 << 10;

/// It changes only inside a write transaction, which keeps pruning from taking a copy that is about to be used.
pub struct Contents {
    pub folder: PathBuf,
}

impl Contents {
    pub fn get(&self, database: &Database, version: Version) -> Result<Option<Vec<u8>>> {
        let small = database.rows("SELECT bytes FROM contents WHERE version = ?", [version], |row| row.get(0))?.pop();
        // A crash may have left a file incomplete.
        let large = || std::fs::read(self.path(version)).ok().filter(|bytes| Version::of(bytes) == version);
        Ok(small.or_else(large))
    }

    fn path(&self, version: Version) -> PathBuf {
        self.folder.join(version.to_string())
    }

    pub fn keep(&self, connection: &Connection, version: Version, bytes: &[u8], synced: bool) -> rusqlite::Result<()> {
        if bytes.len() >= LARGE_BYTES {
            let path = self.path(version);
            let is_kept = path.metadata().is_ok_and(|kept| kept.len() == bytes.len() as u64);
            if synced || !is_kept {
                let written = self.write(&path, bytes, synced).inspect_err(|_| _ = std::fs::remove_file(&path));
                written.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
            }
        } else if !connection.prepare_cached("SELECT 1 FROM contents WHERE version = ?")?.exists([version])? {
            execute(connection, "INSERT INTO contents VALUES (?, ?)", params![version, bytes])?;
        }
        Ok(())
    }

    fn write(&self, path: &Path, bytes: &[u8], synced: bool) -> io::Result<()> {
        std::fs::create_dir_all(&self.folder)?;
        let mut file = File::options().create(true).write(true).truncate(false).open(path)?;
        file.write_all(bytes)?;
        if synced {
            durable::sync(&file)?;
            durable::sync(&File::open(&self.folder)?)?;
        }
        Ok(())
    }

    /// Removes the copies that no step needs.
    pub fn prune(&self, connection: &Connection) -> rusqlite::Result<()> {
        let needed = "SELECT ifnull(before_version, 0) FROM steps UNION SELECT ifnull(after_version, 0) FROM steps";
        connection.execute_batch(&format!("DELETE FROM contents WHERE version NOT IN ({needed})"))?;
        let mut unneeded: HashSet<_> = self.files().map(|file| file.path()).collect();
        if !unneeded.is_empty() {
            for version in connection.prepare(needed)?.query_map([], |row| row.get(0))? {
                unneeded.remove(&self.path(version?));
            }
        }
        unneeded.into_iter().for_each(|path| _ = std::fs::remove_file(path));
        Ok(())
    }

    pub fn bytes_in_files(&self) -> i64 {
        self.files().filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len().cast_signed()).sum()
    }

    fn files(&self) -> impl Iterator<Item = std::fs::DirEntry> {
        std::fs::read_dir(&self.folder).into_iter().flatten().flatten()
    }
}
