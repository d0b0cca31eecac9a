//! The content of each version that the journal names.
//!
//! A small one is kept as it is. Any other is a [`Patch`] on the file's previous version, or on nothing where there is
//! none or the chain of patches would take too long to read. One that git has may be a mere reference.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use base::Result;
use base::os::{bytes_of, durable, into_path};
use base::text::Version;
use git2::{Oid, Repository};
use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, Params, Row, params};

use super::database::{Database, execute};
use super::patch::Patch;
use super::recent_reads::RecentReads;
use crate::node::Step;

const SMALL_BYTES: usize = 2 << 10;
/// A patch of this size is a file, since SQLite would write it twice and sync it.
const LARGE_BYTES: usize = 128 << 10;
/// Reading a version takes no longer than moving it in memory this many times.
const MAX_EFFORT_PER_BYTE: usize = 128;

/// A version and its bases, the oldest first. Falling effort ends the walk even in a damaged journal.
const CHAIN: &str = "
    WITH RECURSIVE chain (version, base, effort) AS (
        SELECT version, base, effort FROM patches WHERE version = ?
        UNION ALL
        SELECT patches.version, patches.base, patches.effort FROM chain
        JOIN patches ON patches.version = chain.base AND patches.effort < chain.effort
    )
    SELECT version, chain.base, same_start, same_end, length, packed FROM chain CROSS JOIN patches USING (version)
    ORDER BY chain.effort";

/// It changes only inside a write transaction, which keeps pruning from taking a copy that is about to be used.
pub struct Contents {
    pub folder: PathBuf,
    /// The next patch is made against one of these, and they are the likeliest to be read.
    recent: Mutex<RecentReads>,
    /// The one last read from, with its top.
    repository: Mutex<Option<(PathBuf, Repository)>>,
    /// The bytes stored since this was last taken.
    growth: AtomicUsize,
}

/// One patch of a chain.
struct Link {
    version: Version,
    base: Option<Version>,
    patch: Patch,
    is_in_file: bool,
}

impl Contents {
    pub fn in_folder(state_dir: &Path) -> Self {
        Self {
            folder: state_dir.join("journal-contents"),
            recent: Mutex::default(),
            repository: Mutex::default(),
            growth: AtomicUsize::new(0),
        }
    }

    pub fn drop_caches(&self) {
        *self.recent.lock() = RecentReads::default();
        *self.repository.lock() = None;
    }

    /// `None` if it was never kept, or is gone or damaged.
    pub fn get(&self, database: &Database, version: Version) -> Result<Option<Arc<Vec<u8>>>> {
        database.read(|connection| self.read(connection, version))
    }

    /// The same, for whoever holds the connection.
    pub fn read(&self, connection: &Connection, version: Version) -> rusqlite::Result<Option<Arc<Vec<u8>>>> {
        match self.copy(connection, version)? {
            Some(copy) => Ok(Some(copy)),
            None => Ok(self.blob(connection, version)?.map(Arc::new)),
        }
    }

    /// Keeps a copy, unless there is one. `like` is the file's previous version.
    /// With `synced`, the copy outlasts a power cut if the transaction does.
    pub fn keep(
        &self,
        connection: &Connection,
        version: Version,
        bytes: &[u8],
        like: Option<Version>,
        synced: bool,
    ) -> rusqlite::Result<()> {
        if bytes.len() < SMALL_BYTES {
            let sql = "INSERT OR IGNORE INTO contents VALUES (?, ?)";
            let added = execute(connection, sql, params![version, bytes])?;
            self.growth.fetch_add(added * bytes.len(), Ordering::Relaxed);
            return Ok(());
        }
        if self.copy(connection, version)?.is_none() {
            // A damaged copy may be the base of others, and so takes no base itself.
            let is_new = effort_of(connection, version)?.is_none();
            self.add(connection, version, bytes, like.filter(|_| is_new))?;
            self.recent.lock().keep_whatever_its_size(version, Arc::new(bytes.to_vec()));
        }
        if synced { self.sync(connection, version) } else { Ok(()) }
    }

    /// Keeps both sides of each step, where `contents` has them.
    pub fn keep_steps(
        &self,
        connection: &Connection,
        steps: &[Step],
        contents: &HashMap<Version, Vec<u8>>,
        synced: bool,
    ) -> rusqlite::Result<()> {
        for step in steps {
            let [before, after] = [step.before, step.after].map(|node| node.map(|node| node.version));
            for (version, like) in [(before, None), (after, before)] {
                if let Some((version, bytes)) = version.and_then(|version| contents.get_key_value(&version)) {
                    self.keep(connection, *version, bytes, like, synced)?;
                }
            }
        }
        Ok(())
    }

    /// Notes that the content is byte for byte a blob of the repository at `top`. `git gc` may prune that, so it is
    /// only for what was committed.
    pub fn refer(&self, connection: &Connection, version: Version, top: &Path, blob: Oid) -> rusqlite::Result<()> {
        let sql = "INSERT OR REPLACE INTO blobs VALUES (?, ?, ?)";
        execute(connection, sql, params![version, bytes_of(top), blob.as_bytes()]).map(drop)
    }

    fn blob(&self, connection: &Connection, version: Version) -> rusqlite::Result<Option<Vec<u8>>> {
        let mut statement = connection.prepare_cached("SELECT top, id FROM blobs WHERE version = ?")?;
        let place = statement.query_row([version], |row| Ok((into_path(row.get(0)?), row.get::<_, Vec<u8>>(1)?)));
        let content = place.optional()?.and_then(|(top, id)| {
            let mut last = self.repository.lock();
            let held = last.take().filter(|(held, _)| *held == top).map(|(_, repository)| repository);
            let repository = held.or_else(|| Repository::open(&top).ok())?;
            let (_, repository) = last.insert((top, repository));
            Some(repository.find_blob(Oid::from_bytes(&id).ok()?).ok()?.content().to_vec())
        });
        Ok(content.filter(|content| Version::of(content) == version))
    }

    /// What the journal itself holds.
    fn copy(&self, connection: &Connection, version: Version) -> rusqlite::Result<Option<Arc<Vec<u8>>>> {
        if effort_of(connection, version)?.is_none() {
            return Ok(self.plain(connection, version)?.map(Arc::new));
        }
        if let Some(recent) = self.recent.lock().get(version) {
            return Ok(Some(recent));
        }
        let chain = chain_of(connection, version)?;
        let start = match chain.first().and_then(|oldest| oldest.base) {
            Some(base) => self.plain(connection, base)?,
            None => Some(Vec::new()),
        };
        let content = start.and_then(|start| chain.into_iter().try_fold(start, |base, link| self.apply(link, base)));
        // A crash may have left a file incomplete.
        let content = content.filter(|content| Version::of(content) == version).map(Arc::new);
        Ok(content.inspect(|content| self.recent.lock().keep_whatever_its_size(version, content.clone())))
    }

    fn apply(&self, mut link: Link, base: Vec<u8>) -> Option<Vec<u8>> {
        if link.is_in_file {
            link.patch.packed = std::fs::read(self.patch_file(link.version, link.base)).ok()?;
        }
        link.patch.apply(base)
    }

    fn plain(&self, connection: &Connection, version: Version) -> rusqlite::Result<Option<Vec<u8>>> {
        let mut statement = connection.prepare_cached("SELECT bytes FROM contents WHERE version = ?")?;
        let in_file = || std::fs::read(self.plain_file(version)).ok().filter(|bytes| Version::of(bytes) == version);
        Ok(statement.query_row([version], |row| row.get(0)).optional()?.or_else(in_file))
    }

    fn add(
        &self,
        connection: &Connection,
        version: Version,
        bytes: &[u8],
        like: Option<Version>,
    ) -> rusqlite::Result<()> {
        if let Some(like) = like
            && let Some(base) = self.copy(connection, like)?
        {
            let patch = Patch::between(&base, bytes).map_err(failure)?;
            let effort = effort_of(connection, like)?.unwrap_or(0) + patch.effort();
            if effort <= MAX_EFFORT_PER_BYTE * bytes.len() {
                return self.insert(connection, version, Some(like), effort, &patch);
            }
        }
        let whole = Patch::between(&[], bytes).map_err(failure)?;
        self.insert(connection, version, None, 0, &whole)
    }

    fn insert(
        &self,
        connection: &Connection,
        version: Version,
        base: Option<Version>,
        effort: usize,
        patch: &Patch,
    ) -> rusqlite::Result<()> {
        self.growth.fetch_add(patch.packed.len(), Ordering::Relaxed);
        let in_row = Some(&patch.packed).filter(|packed| packed.len() < LARGE_BYTES);
        if in_row.is_none() {
            let path = self.patch_file(version, base);
            let written =
                std::fs::create_dir_all(&self.folder).and_then(|()| File::create(&path)?.write_all(&patch.packed));
            written.inspect_err(|_| _ = std::fs::remove_file(&path)).map_err(failure)?;
        }
        let [effort, same_start, same_end, length, size] =
            [effort, patch.same_start, patch.same_end, patch.length, patch.packed.len()].map(|number| number as i64);
        let sql = "INSERT OR REPLACE INTO patches VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
        execute(connection, sql, params![version, base, effort, same_start, same_end, length, size, in_row]).map(drop)
    }

    /// Syncs the files that the version is made from.
    fn sync(&self, connection: &Connection, version: Version) -> rusqlite::Result<()> {
        let chain = chain_of(connection, version)?;
        let plain = chain.first().map_or(Some(version), |oldest| oldest.base).map(|plain| self.plain_file(plain));
        let patches = chain.iter().filter(|link| link.is_in_file).map(|link| self.patch_file(link.version, link.base));
        let mut paths: Vec<_> = patches.chain(plain.filter(|path| path.exists())).collect();
        if !paths.is_empty() {
            paths.push(self.folder.clone());
        }
        paths.iter().try_for_each(|path| durable::sync(&File::open(path)?)).map_err(failure)
    }

    fn patch_file(&self, version: Version, base: Option<Version>) -> PathBuf {
        self.folder.join(format!("{version}-{}.zst", base.unwrap_or(Version::NONE)))
    }

    /// The journal's first format kept large versions as they are.
    fn plain_file(&self, version: Version) -> PathBuf {
        self.folder.join(version.to_string())
    }

    /// Removes every version but those that the query `needed` gives, and their bases.
    pub fn retain(&self, connection: &Connection, needed: &str, params: impl Params) -> rusqlite::Result<()> {
        let with_bases = format!(
            "WITH RECURSIVE kept (version) AS ({needed} UNION SELECT base FROM kept JOIN patches USING (version))
             SELECT version FROM kept"
        );
        let kept = versions(connection, &with_bases, params)?;
        for table in ["contents", "patches", "blobs"] {
            let delete = format!("DELETE FROM {table} WHERE version = ?");
            for version in versions(connection, &format!("SELECT version FROM {table}"), [])?.difference(&kept) {
                execute(connection, &delete, [version])?;
            }
        }
        let mut unneeded: HashSet<_> = self.files().map(|file| file.path()).collect();
        if !unneeded.is_empty() {
            let mut in_files = connection.prepare("SELECT version, base FROM patches WHERE packed IS NULL")?;
            for path in in_files.query_map([], |row| Ok(self.patch_file(row.get(0)?, row.get(1)?)))? {
                unneeded.remove(&path?);
            }
            kept.into_iter().for_each(|version| _ = unneeded.remove(&self.plain_file(version)));
        }
        unneeded.into_iter().for_each(|path| _ = std::fs::remove_file(path));
        Ok(())
    }

    /// Makes whole each version that the query `needed` gives and whose base it does not give.
    pub fn detach(&self, connection: &Connection, needed: &str, params: impl Params) -> rusqlite::Result<()> {
        let dependents = format!(
            "WITH needed (version) AS ({needed}) SELECT version FROM patches
             WHERE version IN needed AND base NOT IN (SELECT version FROM needed WHERE version IS NOT NULL)"
        );
        for version in versions(connection, &dependents, params)? {
            if let Some(content) = self.copy(connection, version)? {
                self.add(connection, version, &content, None)?;
                self.sync(connection, version)?;
            }
        }
        Ok(())
    }

    pub fn take_growth(&self) -> usize {
        self.growth.swap(0, Ordering::Relaxed)
    }

    pub fn bytes_in_files(&self) -> i64 {
        self.files().filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len().cast_signed()).sum()
    }

    fn files(&self) -> impl Iterator<Item = std::fs::DirEntry> {
        std::fs::read_dir(&self.folder).into_iter().flatten().flatten()
    }
}

fn versions(connection: &Connection, sql: &str, params: impl Params) -> rusqlite::Result<HashSet<Version>> {
    connection.prepare(sql)?.query_map(params, |row| row.get(0))?.filter_map(Result::transpose).collect()
}

/// `None` for a version that is no patch.
fn effort_of(connection: &Connection, version: Version) -> rusqlite::Result<Option<usize>> {
    let mut statement = connection.prepare_cached("SELECT effort FROM patches WHERE version = ?")?;
    statement.query_row([version], |row| count(row, 0)).optional()
}

fn chain_of(connection: &Connection, version: Version) -> rusqlite::Result<Vec<Link>> {
    let link = |row: &Row| {
        let packed: Option<_> = row.get(5)?;
        let is_in_file = packed.is_none();
        let (same_start, same_end, length) = (count(row, 2)?, count(row, 3)?, count(row, 4)?);
        let patch = Patch { same_start, same_end, length, packed: packed.unwrap_or_default() };
        Ok(Link { version: row.get(0)?, base: row.get(1)?, patch, is_in_file })
    };
    connection.prepare_cached(CHAIN)?.query_map([version], link)?.collect()
}

fn count(row: &Row, column: usize) -> rusqlite::Result<usize> {
    row.get::<_, i64>(column).map(|number| number as usize)
}

fn failure(error: io::Error) -> rusqlite::Error {
    rusqlite::Error::ToSqlConversionFailure(error.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Store {
        folder: tempfile::TempDir,
        connection: Connection,
        contents: Contents,
    }

    impl Store {
        fn new() -> Self {
            let folder = tempfile::tempdir().unwrap();
            let connection = super::super::database::open(Path::new(":memory:")).unwrap();
            Self { contents: Contents::in_folder(folder.path()), folder, connection }
        }

        fn keep(&self, bytes: &[u8], like: Option<Version>) -> Version {
            self.contents.keep(&self.connection, Version::of(bytes), bytes, like, false).unwrap();
            Version::of(bytes)
        }

        /// As after a restart.
        fn read(&self, version: Version) -> Option<Vec<u8>> {
            Contents::in_folder(self.folder.path()).read(&self.connection, version).unwrap().map(Arc::unwrap_or_clone)
        }
    }

    fn noise(length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        fastrand::Rng::with_seed(length as u64).fill(&mut bytes);
        bytes
    }

    #[test]
    fn many_edits_cost_a_few_copies_and_no_chain_grows_long() {
        let (store, mut file) = (Store::new(), noise(200_000));
        let mut versions = vec![store.keep(&file, None)];
        for edit in 0..1000 {
            file.insert(edit, b'x');
            versions.push(store.keep(&file, versions.last().copied()));
        }
        assert!(store.contents.take_growth() < 12 * file.len());
        for version in versions.into_iter().step_by(37) {
            assert!(chain_of(&store.connection, version).unwrap().len() <= MAX_EFFORT_PER_BYTE);
            assert_eq!(store.read(version).as_deref().map(Version::of), Some(version));
        }
    }

    #[test]
    fn a_log_costs_what_is_appended() {
        let (store, mut log) = (Store::new(), noise(1_000_000));
        let mut version = store.keep(&log, None);
        store.contents.take_growth();
        for _ in 0..500 {
            log.extend(noise(100));
            version = store.keep(&log, Some(version));
        }
        assert!(store.contents.take_growth() < 500 * 120);
        assert!(store.read(version) == Some(log));
    }

    #[test]
    fn a_damaged_copy_is_never_given_out_and_keeping_it_again_mends_it() {
        let (mut store, first) = (Store::new(), noise(200_000));
        let base = store.keep(&first, None);
        let second = store.keep(&first[1..], Some(base));
        File::options().write(true).open(store.contents.patch_file(base, None)).unwrap().set_len(1000).unwrap();
        assert_eq!([store.read(base), store.read(second)], [None, None]);

        store.contents = Contents::in_folder(store.folder.path());
        store.keep(&first, Some(second));
        assert!(store.read(second).unwrap() == first[1..]);
    }

    #[test]
    fn a_blob_is_read_from_git_while_it_is_there_and_is_no_base() {
        let (store, bytes) = (Store::new(), noise(10_000));
        let top = tempfile::tempdir().unwrap();
        let blob = Repository::init(top.path()).unwrap().blob(&bytes).unwrap();
        let (version, other) = (Version::of(&bytes), Version::of(b"other"));
        for version in [version, other] {
            store.contents.refer(&store.connection, version, top.path(), blob).unwrap();
        }
        assert_eq!([store.read(version), store.read(other)], [Some(bytes.clone()), None]);
        let edited = store.keep(&bytes[1..], Some(version));

        drop(top);
        assert_eq!([store.read(version), store.read(edited)], [None, Some(bytes[1..].to_vec())]);
        store.keep(&bytes, None);
        assert_eq!(store.read(version), Some(bytes));
    }
}
