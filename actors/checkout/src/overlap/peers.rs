//! The worktrees of a repository with the commits that they stand on, read again only where git's files have changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use base::Result;
use base::home::resolve_existing;
use base::repository::{GitDirs, Worktree, worktrees};
use base::settings_file;
use base::stamps::Stamps;
use git2::Oid;

use crate::git::command::{Git, Monitor};
use crate::git::{View, revision};

/// One worktree.
pub(super) struct Peer {
    pub worktree: Worktree,
    /// Its branch, or where HEAD is detached its path.
    pub name: String,
    /// What its files descend from: HEAD, and whatever is being merged into it.
    pub tips: Vec<Oid>,
    /// The files that `tips` were read from.
    sources: Vec<PathBuf>,
    stamps: Stamps,
}

impl Peer {
    pub fn read(view: &View, worktree: &Worktree) -> Result<Self> {
        let (started, Worktree { path, branch, git_dir, .. }) = (SystemTime::now(), worktree);
        let common = resolve_existing(&GitDirs::of(path).common);
        let ids_in = |file: &str| {
            let text = settings_file::read(&git_dir.join(file)).unwrap_or_default();
            Vec::from_iter(text.lines().filter_map(|line| view.repository.parse_id(line.as_bytes()).ok()))
        };
        let mut sources = vec![git_dir.join("MERGE_HEAD")];
        let (branch, head) = match branch {
            Some(branch) => {
                let (name, packed) = (format!("refs/heads/{branch}"), common.join("packed-refs"));
                let loose = common.join(&name);
                sources.extend((!loose.exists()).then_some(packed).into_iter().chain([loose]));
                (Some(branch.clone()), revision::tip(view, &name)?)
            }
            None if common.join("reftable").exists() => {
                sources.extend([&common, git_dir].map(|folder| folder.join("reftable/tables.list")));
                let ask = |question: &[&str]| {
                    Git::new(path, &view.requester, Monitor::Off, question).despite_cancellation().line().ok()
                };
                let head =
                    ask(&["rev-parse", "--verify", "HEAD"]).and_then(|id| view.repository.parse_id(id.as_bytes()).ok());
                (ask(&["branch", "--show-current"]).filter(|branch| !branch.is_empty()), head)
            }
            None => (None, ids_in("HEAD").pop()),
        };
        let name = branch.unwrap_or_else(|| path.to_string_lossy().into_owned());
        let tips = head.into_iter().chain(ids_in("MERGE_HEAD")).collect();
        Ok(Self { worktree: worktree.clone(), name, tips, stamps: Stamps::take(sources.clone(), started), sources })
    }
}

/// All worktrees of one repository.
pub(super) struct Peers {
    all: Vec<Arc<Peer>>,
    /// The files that say which there are, where, and on which branch.
    sources: Vec<PathBuf>,
    stamps: Stamps,
    /// Git replaces its files by renaming. So while their folders, which are far fewer, are unchanged, they are too.
    folder_stamps: Option<Stamps>,
}

impl Peers {
    /// Brings `known` up to date, and gives those of the view's repository.
    pub fn current(known: &mut Option<Self>, view: &View, common: &Path) -> Result<Vec<Arc<Peer>>> {
        if let Some(known) = known.as_ref().filter(|known| known.folder_stamps.as_ref().is_some_and(Stamps::hold)) {
            return Ok(known.all.clone());
        }
        let started = SystemTime::now();
        let mut peers = match known.take().filter(|known| known.stamps.hold()) {
            Some(known) => known,
            None => Self::read(view, common)?,
        };
        for peer in peers.all.iter_mut().filter(|peer| !peer.stamps.hold()) {
            *peer = Arc::new(Peer::read(view, &peer.worktree)?);
        }
        // A move of a worktree rewrites its `gitdir` in place, but shows in the folder that it leaves.
        let of_peers = peers.all.iter().flat_map(|peer| peer.sources.iter().chain([&peer.worktree.path]));
        let folders = BTreeSet::from_iter(peers.sources.iter().chain(of_peers).filter_map(|file| file.parent()));
        let folders = folders.into_iter().map(PathBuf::from).chain([common.join("worktrees")]);
        peers.folder_stamps = Some(Stamps::take(folders, started));
        Ok(known.insert(peers).all.clone())
    }

    fn read(view: &View, common: &Path) -> Result<Self> {
        let (started, list) = (SystemTime::now(), resolve_existing(common).join("worktrees"));
        let git_dirs = list.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let pointers = git_dirs.flat_map(|git_dir| ["gitdir", "HEAD"].map(|name| git_dir.join(name)));
        let sources: Vec<PathBuf> = pointers.chain([common.join("HEAD"), list]).collect();
        let stamps = Stamps::take(sources.clone(), started);
        let all = worktrees(&view.repository.top).into_iter().map(|worktree| Peer::read(view, &worktree).map(Arc::new));
        Ok(Self { all: all.collect::<Result<_>>()?, sources, stamps, folder_stamps: None })
    }
}
