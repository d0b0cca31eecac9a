//! Making a linked worktree out of a copy.
//!
//! The copy is finished in the pool and then renamed into place, so a worktree is either whole or not there. Afterwards
//! a spare copy is made, which the next worktree only has to bring up to date.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use base::error::{Context, clip};
use base::home::{path_key, resolve_existing};
use base::notices::Notices;
use base::os::{FileId, bytes_of};
use base::repository::GitDirs;
use base::{Error, Result, settings_file};
use bstr::ByteSlice;
use tokio_util::sync::CancellationToken;

use super::cargo::shared_cargo_folders;
use super::clean_up::has_room_for_another;
use super::copy::{Copies, Copy};
use super::files::{entries, remove};
use super::pool::{Slot, pool_of};
use super::site::{Site, Wanted};
use crate::branches::check_name;
use crate::git::command::check_argument;
use crate::git::{View, revision};

const SPARE: &str = "spare";
/// The folder beside a copy under which git first registers its worktree.
const REGISTERING: &str = ".registering";
const PROGRESS_EVERY: Duration = Duration::from_secs(1);

/// The branch of a new worktree.
struct Branch {
    name: String,
    /// What it is to be made from. `None` if it exists.
    start: Option<String>,
}

impl Copies {
    /// Makes a worktree for `branch` at an absolute path. A new branch starts at `from`, else at a remote's branch of
    /// the same name, else at HEAD.
    pub fn make_worktree(
        &self,
        view: &View,
        path: &Path,
        branch: &str,
        from: Option<&str>,
        progress: &dyn Fn(&str),
        notices: &Notices,
    ) -> Result<()> {
        let path = &resolve_existing(path);
        let (runtime, (finished, wait)) = (tokio::runtime::Handle::current(), mpsc::channel::<()>());
        std::thread::scope(|scope| {
            let maker = scope.spawn(move || {
                let _held = (runtime.enter(), finished);
                self.make_at(view, path, branch, from, notices)
            });
            let began = Instant::now();
            while wait.recv_timeout(PROGRESS_EVERY) == Err(mpsc::RecvTimeoutError::Timeout) {
                progress(&format!("Copying files for {} s", began.elapsed().as_secs()));
            }
            maker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn make_at(&self, view: &View, path: &Path, branch: &str, from: Option<&str>, notices: &Notices) -> Result<()> {
        let (pool, slot) = (pool_of(&view.door().workspace.home, &view.repository.top), Self::spare_of(view)?);
        forget_unfinished(view, path, &pool)?;
        let branch = Branch::find(view, branch, from)?;
        let wanted = branch.wanted(view)?;
        if fs::read_dir(path).map_or_else(|_| path.exists(), |mut held| held.next().is_some()) {
            return Err(Error::conflict(format!("{} exists already", path.display()))
                .hint("Move it away, or use another branch."));
        }
        self.use_spare(slot, view, path, wanted, notices, |copy| move_out(copy, path, &branch, notices))
    }

    pub(super) fn spare_of(view: &View) -> Result<Slot> {
        Slot::wait_for(&pool_of(&view.door().workspace.home, &view.repository.top), SPARE)
    }

    /// Fills the spare copy on the disk of `path`, lets `take` move files out of it, and begins the next spare.
    pub(super) fn use_spare(
        &self,
        mut slot: Slot,
        view: &View,
        path: &Path,
        wanted: Wanted,
        notices: &Notices,
        take: impl FnOnce(&Copy) -> Result<()>,
    ) -> Result<()> {
        let pool = pool_of(&view.door().workspace.home, &view.repository.top);
        let parent = path.parent().unwrap_or(path);
        fs::create_dir_all(parent).context(format_args!("Cannot make {}", parent.display()))?;
        // Nothing can be renamed from another disk, so there the copy is made beside its place.
        let is_pool_near = FileId::at(parent).map(|id| id.device) == FileId::at(&pool).map(|id| id.device);
        if !is_pool_near {
            slot.folder = parent.join(format!(".better-mcp-{}.tmp", path_key(&pool)));
        }
        let folder = slot.folder.clone();
        let made = self.fill(slot, view, None, &wanted, notices).and_then(|copy| take(&copy));
        if is_pool_near {
            self.make_spare(view, pool, path, wanted);
        } else {
            remove(&folder)?;
        }
        made
    }

    fn make_spare(&self, view: &View, pool: PathBuf, like: &Path, wanted: Wanted) {
        let (copies, view, like) = (self.clone(), view.clone().stopped_by(CancellationToken::new()), like.to_owned());
        let runtime = tokio::runtime::Handle::current();
        let make = move || {
            let _entered = runtime.enter();
            if has_room_for_another(&view.door().workspace.home, &like)
                && let Some(slot) = Slot::try_take(&pool.join(SPARE))?
            {
                let spare = copies.fill(slot, &view, None, &wanted, &Notices::default())?;
                spare.with_contents(|contents| contents.follow(&spare.site));
            }
            Ok(())
        };
        // A thread of its own does not keep the server from stopping.
        _ = std::thread::Builder::new()
            .spawn(move || make().inspect_err(|error: &Error| tracing::info!("No spare copy: {error}")));
    }
}

impl Branch {
    fn find(view: &View, name: &str, from: Option<&str>) -> Result<Self> {
        check_name(name)?;
        check_argument("from", from.unwrap_or_default())?;
        let own = format!("refs/heads/{name}");
        let list = ["for-each-ref", "--format=%(refname) %(worktreepath)", &own, &format!("refs/remotes/*/{name}")];
        let listing = view.git(&list).output()?.to_str_lossy().into_owned();
        let refs = Vec::from_iter(listing.lines().filter_map(|line| line.split_once(' ')));
        let start = match (refs.iter().find(|(found, _)| *found == own), from) {
            (Some((_, "")), None) => None,
            (Some((_, "")), Some(_)) => {
                return Err(Error::invalid(format!("The branch `{name}` exists already")).hint("Leave out `from`."));
            }
            (Some((_, folder)), _) => {
                return Err(Error::conflict(format!("The branch `{name}` is checked out in {folder}"))
                    .hint("If that folder has gone, `git worktree prune` frees the branch."));
            }
            (None, Some(from)) => Some(from),
            (None, None) => match refs[..] {
                [(remote, _)] if remote.starts_with("refs/remotes/") => Some(remote),
                _ => Some("HEAD"),
            },
        };
        Ok(Self { name: name.into(), start: start.map(String::from) })
    }

    /// Makes the branch at the commit whose files the worktree has, though its start may have moved since they were
    /// copied. It fails for an existing branch that has moved itself.
    fn pin_to(&self, view: &View, commit: &str) -> Result<()> {
        // By the start's name, git knows what the branch is to track.
        if let Some(start) = &self.start {
            view.git(&["branch", "--quiet", "--", &self.name, start]).despite_cancellation().output()?;
        }
        let update = view.git(&["update-ref", &format!("refs/heads/{}", self.name), commit]);
        update.args(self.start.is_none().then_some(commit)).despite_cancellation().output().map(drop)
    }

    fn wanted(&self, view: &View) -> Result<Wanted> {
        let start = self.start.clone().unwrap_or_else(|| format!("refs/heads/{}", self.name));
        let found =
            view.git(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{start}^{{commit}}")]).line();
        let head = found.and_then(|id| view.repository.parse_id(id.as_bytes())).map_err(|error| match error.kind {
            base::ErrorKind::Cancelled => error,
            _ => Error::not_found(format!("`{}` is no commit, so no branch can start there", clip(&start, 100))),
        })?;
        Ok(Wanted { tree: revision::tree(view, head)?, head: Some(head), branch: Some(self.name.clone()) })
    }
}

/// Registers the copy as a worktree, and renames it to `path` as the last step.
fn move_out(copy: &Copy, path: &Path, branch: &Branch, notices: &Notices) -> Result<()> {
    let Site { view, top, .. } = &copy.site;
    let mut contents = copy.contents.lock().take().ok_or_else(|| Error::failed("The copy has left the pool"))?;
    contents.furnishings.relocate(&copy.site, &contents.tracked, path, notices)?;
    // With no files to write, this is quick, and git sets up whatever its version needs.
    let registered = top.with_file_name(REGISTERING).join(path.file_name().unwrap_or_default());
    remove(&top.with_file_name(REGISTERING))?;
    let head = contents.tracked.wanted.head.map(|commit| commit.to_string());
    let add = ["-c", "worktree.useRelativePaths=false", "worktree", "add", "--quiet", "--no-checkout", "--detach"];
    view.git(&add).args([&registered]).args(&head).despite_cancellation().output()?;
    let git_dir = GitDirs::of(&registered).own;
    let finish = || {
        branch.pin_to(view, head.as_deref().unwrap_or_default())?;
        fs::copy(copy.site.index(), git_dir.join("index"))?;
        remove(&copy.site.index()).and_then(|()| remove(&copy.git_dir()))?;
        fs::rename(registered.join(".git"), copy.git_dir())?;
        fs::write(git_dir.join("gitdir"), [bytes_of(&path.join(".git")), b"\n"].concat())?;
        copy.git(&["symbolic-ref", "HEAD", &format!("refs/heads/{}", branch.name)]).despite_cancellation().output()?;
        fs::rename(top, path).context(format_args!("Cannot make {}", path.display()))
    };
    finish().inspect_err(|_| _ = fs::remove_dir_all(&git_dir))?;
    let variables = view.requester.origin.environment.iter().cloned().collect();
    if let Some(variable) =
        shared_cargo_folders(&copy.site, &variables).first().filter(|_| path.join("Cargo.toml").exists())
    {
        notices.add(format!(
            "Cargo is set to build all checkouts in one folder, where one's build can pass for another's. Give this worktree its own {variable}."
        ));
    }
    // Ending its watchers takes a while.
    _ = std::thread::Builder::new().spawn(move || drop(contents));
    Ok(())
}

/// Drops what a killed server has registered with git: a worktree that is still in the pool, or never got to `path`.
fn forget_unfinished(view: &View, path: &Path, pool: &Path) -> Result<()> {
    let registry = resolve_existing(&view.repository.common_dir.join("worktrees"));
    for (name, _) in entries(&registry) {
        let git_dir = registry.join(name);
        let Ok(link) = settings_file::read(&git_dir.join("gitdir")) else { continue };
        let folder = Path::new(link.trim_end()).with_file_name("");
        let is_ours = folder.starts_with(pool) || bytes_of(&folder).contains_str(path_key(pool));
        if is_ours || folder == path && !path.exists() && !git_dir.join("locked").exists() {
            remove(&git_dir)?;
        }
    }
    Ok(())
}
