//! Comparing one file of several worktrees with their merge bases.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use base::ignore_rules::{GIT, IgnoreRules};
use base::os::exact::open_file;
use base::os::files::read_exact_at;
use base::os::{FileFacts, FileKind, Stat, as_path};
use base::stamps::{Stamp, is_recent};
use git2::Oid;
use parking_lot::Mutex;

use super::alterations::Alterations;
use super::peers::Peer;
use crate::disk;
use crate::git::trees::Stored;
use crate::git::{View, stored};

const MOST_REMEMBERED: usize = 1024;
/// A larger file is not compared.
const LARGEST_FILE: u64 = 4 << 20;

/// The alterations of working files, each by its absolute path and the commit that it was compared with. They hold
/// while the file has the stamp.
#[derive(Default)]
pub(super) struct KnownAlterations(Mutex<HashMap<(PathBuf, Oid), Stamped>>);

type Stamped = (Stamp, Arc<Alterations>);

/// `None` inside stands for no file, and outside for one that cannot be compared.
type Content = Option<Option<Bytes>>;
type Bytes = Arc<Vec<u8>>;

pub(super) struct Comparison<'a> {
    view: &'a View,
    known: &'a KnownAlterations,
    /// From the top of a worktree.
    path: &'a [u8],
    by_commit: HashMap<Oid, Content>,
    by_blob: HashMap<Oid, Content>,
}

impl<'a> Comparison<'a> {
    pub fn new(view: &'a View, known: &'a KnownAlterations, path: &'a [u8]) -> Self {
        Self { view, known, path, by_commit: HashMap::new(), by_blob: HashMap::new() }
    }

    /// What this worktree has made of the commit's version. It is empty where that cannot be told.
    pub fn alterations(&mut self, peer: &Peer, base: Oid) -> Arc<Alterations> {
        let (key, now) = ((peer.worktree.path.join(as_path(self.path)), base), SystemTime::now());
        let stat = Stat::of_entry(&key.0).ok();
        let stamp = stat.filter(|stat| !is_recent(stat, now)).map(|stat| Stamp::of(&stat));
        if let Some((_, known)) = self.known.0.lock().get(&key).filter(|(then, _)| Some(*then) == stamp) {
            return known.clone();
        }
        let compare = |(old, new): (Option<Bytes>, Option<Bytes>)| {
            Alterations::between(old.as_deref().map(Vec::as_slice), new.as_deref().map(Vec::as_slice))
        };
        let new = match stat {
            Some(stat) => working_content(&key.0, &stat).map(|file| file.map(Arc::new)),
            None => self.absent(peer),
        };
        let alterations = Arc::new(self.committed(base).zip(new).map_or_default(compare));
        if let Some(stamp) = stamp {
            let mut known = self.known.0.lock();
            if known.len() == MOST_REMEMBERED {
                known.clear();
            }
            known.insert(key, (stamp, alterations.clone()));
        }
        alterations
    }

    /// Whether git would merge the file as it lies in the view's worktree. It costs more than the rest, so ask last.
    pub fn is_merged_by_git(&mut self, base: Oid) -> bool {
        let (repository, file) = (&self.view.repository, self.view.absolute(self.path));
        let is_verbatim = |library: &git2::Repository| Some(repository.stores_verbatim(library, self.path, b""));
        self.view.holds(self.path)
            && repository.in_process(is_verbatim) != Some(false)
            && (self.committed(base) != Some(None) || !IgnoreRules::default().ignores(&file, false))
    }

    /// A file that is not on the disk was deleted, unless it was never checked out.
    fn absent(&mut self, peer: &Peer) -> Content {
        let (worktree, git_dir) = (&peer.worktree, &peer.worktree.git_dir);
        match self.committed(*peer.tips.first()?)? {
            None => Some(None),
            _ if !worktree.path.join(GIT).exists() => None,
            committed if git_dir.join("info/sparse-checkout").exists() || !git_dir.join("index").exists() => {
                Some(committed)
            }
            _ => Some(None),
        }
    }

    fn committed(&mut self, commit: Oid) -> Content {
        let read = || match stored::entry(self.view, commit, self.path) {
            None => Some(None),
            Some(Stored { mode: Stored::SUBMODULE, .. }) => None,
            Some(Stored { id, .. }) => {
                let read = || stored::blob(self.view, id, LARGEST_FILE).map(|blob| Some(Arc::new(blob)));
                self.by_blob.entry(id).or_insert_with(read).clone()
            }
        };
        self.by_commit.entry(commit).or_insert_with(read).clone()
    }
}

/// The bytes of a file or the target of a link, as a [`Content`]. A folder is no file.
pub(super) fn working_content(file: &Path, stat: &Stat) -> Option<Option<Vec<u8>>> {
    match stat.kind() {
        FileKind::File if stat.size() <= LARGEST_FILE => {
            let mut content = vec![0; stat.size() as usize];
            read_exact_at(&open_file(file).ok()?, &mut content, 0).ok().map(|()| Some(content))
        }
        FileKind::Link => disk::link_target(file).ok().map(Some),
        FileKind::Folder => Some(None),
        FileKind::File | FileKind::Other => None,
    }
}
