//! A repository as opened under one configuration.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use base::os::as_path;
use base::stamps::Stamps;
use base::{Error, Result};
use bstr::ByteSlice;
use git2::{AttrCheckFlags, ObjectFormat, RepositoryOpenFlags};
use parking_lot::Mutex;

use super::command::{Git, Monitor};
use super::config::Config;
use super::requester::Requester;

const MAX_IDLE_HANDLES: usize = 4;
const MAX_REMEMBERED_BYTES: usize = 16 << 20;

/// By default libgit2 parses a folder of over a hundred entries anew for each file that is looked up in it.
///
/// # Safety
/// It sets globals, so no other thread may run yet.
pub unsafe fn cache_large_folders() {
    // SAFETY: The caller's promise is all that these need.
    unsafe {
        _ = git2::opts::set_cache_object_limit(git2::ObjectType::Tree, 2 << 20);
        _ = git2::opts::set_cache_max_size(16 << 20);
    }
}

pub struct Repository {
    pub top: PathBuf,
    pub git_dir: PathBuf,
    /// What linked worktrees share.
    pub common_dir: PathBuf,
    pub format: ObjectFormat,
    pub config: Config,
    /// Whether libgit2 sees the same objects and settings as git does.
    suits_library: bool,
    /// Whether a mailmap renames authors; libgit2 matches it differently.
    pub maps_authors: bool,
    stamps: Stamps,
    idle_handles: Mutex<Vec<git2::Repository>>,
    remembered: Mutex<Remembered>,
    /// The least length of a short hash, once git has been asked.
    pub abbreviation: OnceLock<usize>,
}

#[derive(Default)]
struct Remembered {
    outputs: HashMap<String, Arc<[u8]>>,
    bytes: usize,
}

impl Repository {
    pub fn open(top: &Path, requester: &Requester) -> Result<Self> {
        let started = SystemTime::now();
        let questions = ["rev-parse", "--git-dir", "--git-common-dir", "--show-object-format", "--glob=refs/replace"];
        let answers = Git::new(top, requester, Monitor::Off, &questions).output()?;
        let [git_dir, common_dir, format, replacements @ ..] = &answers.lines().collect::<Vec<_>>()[..] else {
            return Err(Error::failed(format!("git cannot say where the repository of {} is", top.display())));
        };
        let [git_dir, common_dir] = [git_dir, common_dir].map(|folder| top.join(as_path(folder)));
        let mut config = Config::read(top, requester)?;

        let mut sources = std::mem::take(&mut config.sources);
        let shared = ["config", "info/exclude", "info/attributes", "info/grafts", "shallow", "refs/replace"];
        sources.extend(shared.map(|name| common_dir.join(name)));
        // In a reftable, this list stands for every ref: the replacements, and the HEAD that `includeIf` may ask about.
        let table_lists = [&common_dir, &git_dir].map(|folder| folder.join("reftable/tables.list"));
        sources.extend(table_lists.into_iter().filter(|list| list.exists()));
        // The number of packed objects sets the length of short hashes.
        sources.extend([common_dir.join("objects/pack"), top.join(".mailmap")]);
        sources.extend(Some(top.join(".git")).filter(|link| link.is_file()));
        let conditional = [
            ("extensions.worktreeconfig", "config.worktree"),
            ("core.sparsecheckout", "info/sparse-checkout"),
            ("includeif.onbranch:", "HEAD"),
            ("mailmap.blob", "index"),
        ];
        sources.extend(conditional.iter().filter(|(key, _)| config.has_section(key)).map(|(_, n)| git_dir.join(n)));

        let rewrites_history = !replacements.is_empty() || common_dir.join("info/grafts").exists();
        Ok(Self {
            top: top.into(),
            git_dir,
            common_dir,
            format: if *format == b"sha256" { ObjectFormat::Sha256 } else { ObjectFormat::Sha1 },
            suits_library: !rewrites_history
                && !config.is_callers_own
                && !config.is_partial_clone()
                && config.get("core.worktree").is_none(),
            maps_authors: config.has_section("mailmap.") || top.join(".mailmap").exists(),
            config,
            stamps: Stamps::take(sources, started),
            idle_handles: Mutex::default(),
            remembered: Mutex::default(),
            abbreviation: OnceLock::new(),
        })
    }

    /// Whether nothing that it was opened from has changed.
    pub fn is_current(&self) -> bool {
        self.stamps.hold()
    }

    /// Tries `read` on libgit2. `None` leaves the question to the command, which also words any error.
    pub fn in_process<R>(&self, read: impl FnOnce(&git2::Repository) -> Option<R>) -> Option<R> {
        if !self.suits_library {
            return None;
        }
        let idle = self.idle_handles.lock().pop();
        let open = || git2::Repository::open_ext(&self.top, RepositoryOpenFlags::NO_SEARCH, [""; 0]).ok();
        let handle = idle.or_else(open)?;
        let answer = read(&handle);
        let mut idle = self.idle_handles.lock();
        if idle.len() < MAX_IDLE_HANDLES {
            idle.push(handle);
        }
        answer
    }

    pub fn hooks_folder(&self) -> PathBuf {
        self.config.hooks.clone().unwrap_or_else(|| self.common_dir.join("hooks"))
    }

    /// Drops the attributes that libgit2 has cached, which it checks by size and time only.
    pub fn forget_attributes(&self) {
        self.idle_handles.lock().clear();
    }

    /// The output of a command that `key` determines: history under a given commit never changes.
    pub fn remember(&self, key: String, run: impl FnOnce() -> Result<Vec<u8>>) -> Result<Arc<[u8]>> {
        if let Some(output) = self.remembered.lock().outputs.get(&key) {
            return Ok(output.clone());
        }
        let output: Arc<[u8]> = run()?.into();
        let bytes = key.len() + output.len();
        let mut remembered = self.remembered.lock();
        if remembered.bytes + bytes > MAX_REMEMBERED_BYTES {
            *remembered = Remembered::default();
        }
        if bytes <= MAX_REMEMBERED_BYTES {
            remembered.bytes += bytes;
            remembered.outputs.insert(key, output.clone());
        }
        Ok(output)
    }

    pub fn no_object(&self) -> git2::Oid {
        if self.format == ObjectFormat::Sha256 { git2::Oid::ZERO_SHA256 } else { git2::Oid::ZERO_SHA1 }
    }

    pub fn parse_id(&self, hex: &[u8]) -> Result<git2::Oid> {
        Ok(git2::Oid::from_str_ext(&hex.to_str_lossy(), self.format)?)
    }

    pub fn hash(&self, kind: git2::ObjectType, content: &[u8]) -> Result<git2::Oid> {
        Ok(git2::Oid::hash_object_ext(kind, content, self.format)?)
    }

    /// Whether git would store `content`, read from the working tree at `path`, byte for byte.
    pub fn stores_verbatim(&self, library: &git2::Repository, path: &[u8], content: &[u8]) -> bool {
        let keeps_line_ends =
            || !self.config.is_on("core.autocrlf", false) && lacks_attributes(library, path, &["text", "eol", "crlf"]);
        (!content.contains(&b'\r') || keeps_line_ends())
            && (!content.contains_str("$Id") || lacks_attributes(library, path, &["ident"]))
            && (!self.config.has_section("filter.") || lacks_attributes(library, path, &["filter"]))
            && lacks_attributes(library, path, &["working-tree-encoding"])
    }
}

pub fn lacks_attributes(library: &git2::Repository, path: &[u8], names: &[&str]) -> bool {
    let value = |name| library.get_attr_bytes(as_path(path), name, AttrCheckFlags::FILE_THEN_INDEX);
    names.iter().all(|name| matches!(value(name), Ok(None)))
}
