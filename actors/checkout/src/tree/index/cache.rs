//! Where the index of a repository's worktrees is saved: `indexes/<key>/` under `BETTER_MCP_HOME`.
//!
//! | File | Content |
//! |-|-|
//! | `<id>.shard` | A base |
//! | `<id>-<id>.shard` | A shard on top of the base that the first id names |
//! | `<key>.usage` | For each worktree, see [`super::usage`] |
//! | `checkout` | The path that all this lives as long as. Whoever adds or removes a shard locks it |
//!
//! Checksums guard the files, so none needs a sync.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use base::home::{create_private_dir, path_key, resolve_existing};
use base::os::{as_path, bytes_of};
use base::repository::{GitDirs, main_checkout_of, top_of};
use parking_lot::Mutex;
use tempfile::NamedTempFile;

use super::layer::Layer;
use super::shard::{Shard, ShardId};
use super::usage::{self, Usage};

const ALL: &str = "indexes";
const CHECKOUT: &str = "checkout";
const SHARD: &str = "shard";
const USAGE: &str = "usage";

/// The saved shards that a server has open, so that its worktrees hold each in memory once. Clones share them.
#[derive(Clone, Default)]
pub struct OpenShards(Arc<Mutex<HashMap<PathBuf, Weak<Shard>>>>);

impl OpenShards {
    pub fn is_empty(&self) -> bool {
        self.0.try_lock().is_some_and(|open| open.values().all(|shard| shard.strong_count() == 0))
    }

    fn open(&self, path: PathBuf, base: Option<&Shard>) -> Option<Arc<Shard>> {
        let mut open = self.0.lock();
        open.retain(|_, shard| shard.strong_count() > 0);
        let known = open.get(&path).and_then(Weak::upgrade).filter(|shard| shard.is_sound());
        let shard = known.or_else(|| Shard::open(File::open(&path).ok()?, base).map(Arc::new))?;
        open.insert(path, Arc::downgrade(&shard));
        Some(shard)
    }
}

/// One checkout's way to its repository's folder. Its methods block.
pub(super) struct Cache {
    folder: PathBuf,
    root: PathBuf,
    /// The folder is removed when this is gone.
    anchor: PathBuf,
    open: OpenShards,
}

impl Cache {
    pub fn new(home: &Path, root: &Path, open: OpenShards) -> Self {
        let top = top_of(root).unwrap_or(root);
        let common = resolve_existing(&GitDirs::of(top).common);
        let main = main_checkout_of(&common);
        let in_main = PathBuf::from_iter(main.iter().chain(root.strip_prefix(top).unwrap_or(root)));
        let folder = home.join(ALL).join(path_key(&in_main));
        Self { folder, root: root.into(), anchor: if in_main.exists() { in_main } else { main.into() }, open }
    }

    fn usage_file(&self) -> PathBuf {
        usage_file(&self.folder, &self.root)
    }

    fn open(&self, id: ShardId, base: Option<&Shard>) -> Option<Arc<Shard>> {
        self.open.open(shard_file(&self.folder, id, base.map(|base| base.id)), base)
    }

    /// The layers that this checkout last saved, if they are all there.
    pub fn load(&self) -> Vec<Layer> {
        let bytes = fs::read(self.usage_file()).unwrap_or_default();
        usage::decode(&bytes, |id, base| self.open(id, base)).unwrap_or_default()
    }

    /// Notes that this checkout uses these saved layers. If that fails, they are recognised again after a restart.
    pub fn note_usage(&self, layers: &[Layer]) {
        let noted = NamedTempFile::new_in(&self.folder).and_then(|mut file| {
            file.write_all(&usage::encode(&self.root, layers))?;
            Ok(file.persist(self.usage_file())?)
        });
        if let Err(error) = noted {
            tracing::debug!("Cannot note which index {} uses: {error}", self.root.display());
        }
    }

    /// The saved shards on top of `base`, or else all bases.
    pub fn shards(&self, base: Option<&Shard>) -> Vec<Arc<Shard>> {
        let ids = shards_in(&self.folder).filter(|(_, its_base)| *its_base == base.map(|base| base.id));
        ids.filter_map(|(id, _)| self.open(id, base)).collect()
    }

    /// Whether another checkout uses this base too.
    pub fn is_shared(&self, base: &Shard) -> bool {
        usages_in(&self.folder).any(|(_, usage)| usage.checkout != self.root && usage.shards.contains(&base.id))
    }

    /// Waits for any other worktree or server that is writing, and keeps others waiting while the file is open.
    pub fn lock(&self) -> io::Result<File> {
        create_private_dir(&self.folder).map_err(io::Error::other)?;
        let mut lock = File::options().create(true).write(true).truncate(false).open(self.folder.join(CHECKOUT))?;
        lock.lock()?;
        lock.set_len(0)?;
        lock.write_all(bytes_of(&self.anchor))?;
        Ok(lock)
    }

    /// Adds a shard, under the lock.
    pub fn save(
        &self,
        base: Option<&Shard>,
        write: impl FnOnce(&File) -> io::Result<ShardId>,
    ) -> io::Result<Arc<Shard>> {
        let file = NamedTempFile::new_in(&self.folder)?;
        let id = write(file.as_file())?;
        file.persist(shard_file(&self.folder, id, base.map(|base| base.id)))?;
        self.open(id, base).ok_or_else(cannot_read_back)
    }

    /// A shard with no name, which goes when it is dropped.
    pub fn temporary(&self, base: &Shard, write: impl FnOnce(&File) -> io::Result<ShardId>) -> io::Result<Arc<Shard>> {
        create_private_dir(&self.folder).map_err(io::Error::other)?;
        let file = tempfile::tempfile_in(&self.folder)?;
        write(&file)?;
        Shard::open(file, Some(base)).map(Arc::new).ok_or_else(cannot_read_back)
    }

    /// Call it under the lock.
    pub fn remove_unused(&self) {
        remove_unused(&self.folder);
    }
}

fn cannot_read_back() -> io::Error {
    io::Error::other("cannot read the new index back")
}

fn usage_file(folder: &Path, root: &Path) -> PathBuf {
    folder.join(path_key(root)).with_extension(USAGE)
}

fn shard_file(folder: &Path, id: ShardId, base: Option<ShardId>) -> PathBuf {
    let prefix = base.map_or_default(|base| format!("{:016x}-", base.0));
    folder.join(format!("{prefix}{:016x}.{SHARD}", id.0))
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The id of each shard, and that of its base unless it is one.
fn shards_in(folder: &Path) -> impl Iterator<Item = (ShardId, Option<ShardId>)> {
    entries(folder).filter(|file| file.extension() == Some(SHARD.as_ref())).filter_map(|file| {
        let mut ids = file.file_stem()?.to_str()?.rsplit('-').map(|id| u64::from_str_radix(id, 16).ok().map(ShardId));
        Some((ids.next()??, ids.next().flatten()))
    })
}

/// Those of checkouts that still exist.
fn usages_in(folder: &Path) -> impl Iterator<Item = (PathBuf, Usage)> {
    let files = entries(folder).filter(|file| file.extension() == Some(USAGE.as_ref()));
    files.filter_map(|file| Usage::read(&file).filter(|usage| !is_gone(&usage.checkout)).map(|usage| (file, usage)))
}

fn is_gone(folder: &Path) -> bool {
    !folder.as_os_str().is_empty() && matches!(folder.try_exists(), Ok(false))
}

/// Removes what no checkout uses, and what servers that were killed left half written.
fn remove_unused(folder: &Path) {
    let found = Vec::from_iter(entries(folder));
    let mut kept = HashSet::from([folder.join(CHECKOUT)]);
    for (file, Usage { shards, .. }) in usages_in(folder) {
        let base_of = |id: &ShardId| shards.first().copied().filter(|base| base != id);
        kept.extend(shards.iter().map(|id| shard_file(folder, *id, base_of(id))).chain([file]));
    }
    if kept.len() == 1 {
        // Where worktrees come and go one after the other, the next will want a base.
        let bases = shards_in(folder).filter(|(_, base)| base.is_none()).map(|(id, _)| shard_file(folder, id, None));
        kept.extend(bases.max_by_key(|file| file.metadata().and_then(|file| file.modified()).ok()));
    }
    found.iter().filter(|file| !kept.contains(*file)).for_each(|file| _ = fs::remove_file(file));
}

/// Clears up after the checkouts that are gone. A folder that is locked is left to the holder, who does so last.
pub(super) fn sweep(home: &Path) {
    for folder in entries(&home.join(ALL)) {
        let Ok(lock) = File::open(folder.join(CHECKOUT)) else { continue };
        if lock.try_lock().is_ok() {
            match is_gone(as_path(&fs::read(folder.join(CHECKOUT)).unwrap_or_default())) {
                true => _ = fs::remove_dir_all(&folder),
                false => remove_unused(&folder),
            }
        }
    }
}

/// Frees what only the checkout at `root` used. Its folder may be gone, or still being removed.
pub(super) fn release(home: &Path, root: &Path) {
    for folder in entries(&home.join(ALL)).filter(|folder| fs::remove_file(usage_file(folder, root)).is_ok()) {
        if let Ok(lock) = File::open(folder.join(CHECKOUT))
            && lock.lock().is_ok()
        {
            remove_unused(&folder);
        }
    }
}
