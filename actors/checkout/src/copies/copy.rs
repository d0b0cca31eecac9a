//! Lending a copy, and what its borrower can do with it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use base::Result;
use base::author::AgentId;
use base::home::create_private_dir;
use base::notices::Notices;
use base::os::{FileKind, bytes_of};
use base::watches::Watches;
use git2::Oid;
use parking_lot::Mutex;

use super::clean_up::clean_up;
use super::contents::Contents;
use super::environment;
use super::files::{Paths, is_reached_directly, kind_at, listed_paths, remove};
use super::ignored::Ignored;
use super::lock_files;
use super::pool::{Record, Slot};
use super::relocation::Relocation;
use super::siblings::link_siblings;
use super::site::{Site, Wanted};
use crate::git::View;
use crate::git::command::Git;

/// Each copy that is remembered holds a watch for each of its folders.
const MAX_REMEMBERED: usize = 4;
const CLEAN_UP_EVERY: Duration = Duration::from_mins(10);

/// What a server knows of the copies that it has used. Clones share it.
#[derive(Clone, Default)]
pub struct Copies(Arc<Mutex<Known>>);

#[derive(Default)]
struct Known {
    /// By the id of their last use, the latest last.
    idle: Vec<(String, Contents)>,
    cleaned_up: Option<Instant>,
    /// Apart from those of searches, which a flood of events from a build in a copy would otherwise cost their watcher.
    watches: Watches,
}

impl Copies {
    /// A copy that holds what is wanted. It is the borrower's alone until it is dropped, across servers too.
    pub fn borrow(&self, view: &View, author: &AgentId, wanted: &Wanted, notices: &Notices) -> Result<Copy> {
        let copy = self.fill(Slot::take_for(view, author)?, view, Some(author), wanted, notices)?;
        link_siblings(&copy.site)?;
        copy.with_contents(|contents| contents.follow(&copy.site));
        Ok(copy)
    }

    pub(super) fn fill(
        &self,
        mut slot: Slot,
        view: &View,
        author: Option<&AgentId>,
        wanted: &Wanted,
        notices: &Notices,
    ) -> Result<Copy> {
        let original = &view.repository.top;
        let last_use = Record::of(&slot.folder).use_id;
        let known = self.0.lock().idle.extract_if(.., |(use_id, _)| *use_id == last_use).next();
        let use_id = slot.begin_use(original, author)?;
        if !slot.folder.exists() {
            self.0.lock().cleaned_up = None;
            create_private_dir(&slot.folder)?;
        }
        let top = slot.folder.join(original.file_name().unwrap_or("top".as_ref()));
        let site = Site { view: view.clone(), top, watches: self.0.lock().watches.clone() };
        let contents = Contents::provide(known.map(|(_, contents)| contents), &site, wanted, author, notices)?;
        lock_files::tell_of_differences(&site, &contents.furnishings.package_folders, notices);
        Ok(Copy { site, contents: Mutex::new(Some(contents)), use_id, copies: self.clone(), slot: Some(slot) })
    }
}

pub struct Copy {
    pub(super) site: Site,
    /// `None` once the copy has left the pool.
    pub(super) contents: Mutex<Option<Contents>>,
    use_id: String,
    copies: Copies,
    slot: Option<Slot>,
}

impl Copy {
    pub fn top(&self) -> &Path {
        &self.site.top
    }

    /// What is put there is gone when the copy is next borrowed.
    pub fn git_dir(&self) -> PathBuf {
        self.site.git_dir()
    }

    /// An input with nothing left to read. A process that holds it keeps the copy from being lent if the server dies.
    pub(crate) fn lock(&self) -> Result<Stdio> {
        Ok(self.slot.as_ref().map(Slot::share).transpose()?.map_or_else(Stdio::null, Stdio::from))
    }

    /// The commit of its HEAD. The repository has its objects afterwards.
    pub(crate) fn head(&self) -> Result<Oid> {
        let lent = self.with_contents(|contents| contents.tracked.wanted.head).flatten();
        self.export(self.git(&["rev-parse", "HEAD"]), lent)
    }

    pub(crate) fn git(&self, arguments: &[&str]) -> Git<'_> {
        self.site.git(arguments)
    }

    /// Makes a command that is set up for the checkout, with its folder and all its variables, run in the copy.
    pub fn repoint(&self, command: &mut Command) {
        environment::lead_into_copy(&self.site, command);
    }

    /// Turns the checkout's paths into the copy's.
    pub fn inward(&self) -> Relocation {
        self.site.relocation()
    }

    /// Turns the copy's paths into the checkout's.
    pub fn outward(&self) -> Relocation {
        Relocation::new(&self.site.top, self.site.original())
    }

    /// The tree of its index. The repository has its objects afterwards.
    pub fn staged_tree(&self) -> Result<Oid> {
        match self.unchanged_tree() {
            Some(tree) => Ok(tree),
            None => self.export_tree(self.git(&["write-tree"])),
        }
    }

    /// The tree of all its files that git does not ignore. The repository has its objects afterwards.
    pub fn files_tree(&self) -> Result<Oid> {
        let (unchanged, site) = (self.unchanged_tree(), &self.site);
        let known = unchanged.and_then(|_| self.with_contents(|contents| changed_files(site, contents)).flatten());
        let mut files = match known {
            Some(files) => files?,
            None => listed_paths(self.git(&["ls-files", "--modified", "--others", "--exclude-standard", "-z"]))?,
        };
        // A repository that a run has made is no file of this one.
        files.retain(|file| {
            !file.ancestors().any(|above| above.file_name().is_some() && site.top.join(above).join(".git").exists())
        });
        if files.is_empty() {
            return self.staged_tree();
        }
        // Git replaces an index and never rewrites it, so a second name for it serves as a scratch index.
        let scratch = self.git_dir().join("index-of-files");
        remove(&scratch)?;
        fs::hard_link(site.index(), &scratch).or_else(|_| fs::copy(site.index(), &scratch).map(drop))?;
        let on_scratch =
            |arguments: &[&str]| self.git(&["-c", "core.hooksPath=/dev/null"]).args(arguments).on_index(&scratch);
        let is_file = |path: &&PathBuf| {
            let absolute = site.top.join(path);
            is_reached_directly(&absolute) && matches!(kind_at(&absolute), Some(FileKind::File | FileKind::Link))
        };
        let (present, gone): (Vec<_>, Vec<_>) = files.iter().partition(is_file);
        for (paths, action) in [(gone, "--force-remove"), (present, "--add")] {
            if !paths.is_empty() {
                let names = Vec::from_iter(paths.into_iter().flat_map(|path| [bytes_of(path), b"\0"].concat()));
                on_scratch(&["update-index", action, "--replace", "-z", "--stdin"]).input(&names).output()?;
            }
        }
        self.export_tree(on_scratch(&["write-tree"]))
    }

    /// The tree that it was lent with, if its index is surely still that.
    fn unchanged_tree(&self) -> Option<Oid> {
        self.with_contents(|contents| {
            contents.tracked.has_same_index(&self.site).then_some(contents.tracked.wanted.tree)
        })?
    }

    fn export_tree(&self, write_tree: Git) -> Result<Oid> {
        self.export(write_tree, self.with_contents(|contents| contents.tracked.wanted.tree))
    }

    /// Gives the repository what it lacks of the object that a command names. It has all of the one that was `lent`.
    fn export(&self, naming: Git, lent: Option<Oid>) -> Result<Oid> {
        let view = &self.site.view;
        let id = view.repository.parse_id(naming.line()?.as_bytes())?;
        if lent != Some(id) {
            let ends = format!("{id}\n{}", lent.map(|lent| format!("^{lent}\n")).unwrap_or_default());
            let pack = self.git(&["pack-objects", "--revs", "--local", "--stdout", "--window=0", "-q"]);
            view.git(&["unpack-objects", "-q"]).input(&pack.input(ends.as_bytes()).output()?).output()?;
        }
        Ok(id)
    }

    pub(super) fn with_contents<R>(&self, using: impl FnOnce(&mut Contents) -> R) -> Option<R> {
        self.contents.lock().as_mut().map(using)
    }
}

/// The files that runs may have changed, but for ignored ones. `None` if that is not known.
fn changed_files(site: &Site, contents: &mut Contents) -> Option<Result<Paths>> {
    let (mut touched, mut ignored) = (contents.touched(site)?, Ignored::below(&site.top));
    // New rules may have brought other files into view.
    let has_new_rules = touched.iter().any(|path| path.ends_with(".gitignore") && ignored.root_of(path).is_none());
    if has_new_rules {
        return None;
    }
    let tracked = contents.tracked.files_under(&site.view, &touched);
    touched.retain(|path| ignored.root_of(path).is_none());
    Some(tracked.map(|tracked| tracked.into_iter().chain(touched).collect()))
}

impl Drop for Copy {
    fn drop(&mut self) {
        let mut known = self.copies.0.lock();
        known.idle.extend(self.contents.get_mut().take().map(|contents| (self.use_id.clone(), contents)));
        let excess = known.idle.len().saturating_sub(MAX_REMEMBERED);
        known.idle.drain(..excess);
        self.slot = None;
        if known.cleaned_up.is_none_or(|last| last.elapsed() > CLEAN_UP_EVERY) {
            known.cleaned_up = Some(Instant::now());
            let home = self.site.view.door().workspace.home.clone();
            _ = std::thread::Builder::new().spawn(move || clean_up(&home));
        }
    }
}
