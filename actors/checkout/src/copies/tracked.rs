//! Making a copy's files and index exactly a given tree, in its submodules too.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::Result;
use base::notices::Notices;
use base::os::{FileKind, as_path, bytes_of};
use base::repository::has_repository;
use base::stamps::Stamp;
use bstr::ByteSlice;
use git2::Oid;

use super::files::{Paths, entries, is_reached_directly, is_under_any, kind_at, listed_paths, outermost, remove};
use super::git_dir;
use super::ignored::Ignored;
use super::site::{Site, Wanted};
use crate::git::command::{Git, MAX_PATHSPECS};
use crate::git::index::through_git::record;
use crate::git::index::{IndexChange, LockedIndex};
use crate::git::repository::Repository;
use crate::git::revision;
use crate::git::trees::Stored;
use crate::git::{View, stored};

/// A change of one of these can change what any other file should be.
const RULE_FILES: [&str; 3] = [".gitignore", ".gitattributes", ".gitmodules"];

/// What a copy held when it was last brought up to date.
pub struct Tracked {
    pub wanted: Wanted,
    index: Option<Stamp>,
    /// The copy's own, once its index has been written in process.
    repository: Option<Arc<Repository>>,
    submodules: BTreeMap<PathBuf, (View, Self)>,
}

impl Tracked {
    /// Compares every file.
    pub fn make(site: &Site, wanted: &Wanted, notices: &Notices) -> Result<Self> {
        let is_used = site.index().exists();
        git_dir::renew(site, wanted)?;
        checking_out(site, &["read-tree", "--reset", "-u", &wanted.tree.to_string()]).output()?;
        if is_used {
            site.git(&["clean", "-ffdq"]).output()?;
        }
        let mut made = Self {
            wanted: wanted.clone(),
            index: Stamp::at(&site.index()),
            repository: None,
            submodules: BTreeMap::new(),
        };
        made.update_submodules(site, &Paths::new(), notices)?;
        Ok(made)
    }

    /// Goes by the trees' difference and by what runs have `touched`. It returns the paths that it has changed, or
    /// `None` if it had to compare every file.
    pub fn update(
        &mut self,
        site: &Site,
        wanted: &Wanted,
        touched: &Paths,
        notices: &Notices,
    ) -> Result<Option<Paths>> {
        git_dir::renew(site, wanted)?;
        let is_sparse = site.view.repository.config.is_on("core.sparsecheckout", false);
        let (mut stale, mut ignored) = (self.differences(site, wanted.tree)?, Ignored::below(&site.top));
        let own = Paths::from_iter(touched.iter().filter(|path| !self.is_in_submodule(path)).cloned());
        stale.extend(files_under(&site.view, wanted.tree, &own)?.into_iter().map(|(path, file)| (path, Some(file))));
        let is_litter = |path: &&PathBuf| !stale.contains_key(*path) && ignored.root_of(path).is_none();
        let litter = Vec::from_iter(own.iter().filter(is_litter));
        let is_rule_file = |path: &PathBuf| RULE_FILES.iter().any(|name| path.ends_with(name));
        let has_repository_in_litter = litter.iter().any(|path| site.top.join(path).join(".git").exists());
        if stale.keys().chain(litter.iter().copied()).any(is_rule_file)
            || has_repository_in_litter
            || is_sparse && !stale.is_empty()
        {
            *self = Self::make(site, wanted, notices)?;
            return Ok(None);
        }
        for path in litter.iter().rev() {
            clear(site, path)?;
        }
        self.rewrite(site, &stale)?;
        let mut changed = Paths::from_iter(litter.into_iter().cloned().chain(stale.into_keys()));
        (self.wanted, self.index) = (wanted.clone(), Stamp::at(&site.index()));
        changed.extend(self.update_submodules(site, touched, notices)?);
        Ok(Some(changed))
    }

    /// Whether the index is surely still the wanted tree.
    pub fn has_same_index(&self, site: &Site) -> bool {
        self.index.is_some() && self.index == Stamp::at(&site.index())
    }

    fn is_in_submodule(&self, path: &Path) -> bool {
        self.submodules.keys().any(|submodule| path.starts_with(submodule) && path != submodule)
    }

    /// Those of the paths' files that the copy's repositories track.
    pub fn files_under(&self, outer: &View, paths: &Paths) -> Result<Paths> {
        let mut files = Paths::from_iter(files_under(outer, self.wanted.tree, paths)?.into_keys());
        for (path, (view, submodule)) in &self.submodules {
            let view = View { repository: view.repository.clone(), requester: outer.requester.clone() };
            files.extend(submodule.files_under(&view, &inside(paths, path))?.iter().map(|file| path.join(file)));
        }
        Ok(files)
    }

    /// What `tree` has at each path where the index differs from it.
    fn differences(&self, site: &Site, tree: Oid) -> Result<BTreeMap<PathBuf, Option<Stored>>> {
        if self.has_same_index(site) {
            let files = stored::differences(&site.view, [Some(self.wanted.tree), Some(tree)])?;
            return Ok(files.into_iter().map(|(path, [_, file])| (as_path(&path).into(), file)).collect());
        }
        let compare = ["diff-index", "--cached", "--name-only", "--ignore-submodules=none", "-z", &tree.to_string()];
        let paths = listed_paths(site.git(&compare))?;
        let files = files_under(&site.view, tree, &paths)?;
        Ok(paths.into_iter().map(|path| (path.clone(), files.get(&path).copied())).collect())
    }

    /// Gives these paths these entries, in the index and on the disk. Each file gets the present time, so that no build
    /// takes it for older than what was built from its last content.
    fn rewrite(&mut self, site: &Site, files: &BTreeMap<PathBuf, Option<Stored>>) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let (mut entries, mut names) = (Vec::new(), Vec::new());
        for (path, file) in files.iter().rev() {
            clear(site, path)?;
            entries.extend(record(&site.view.repository, bytes_of(path), *file));
            if file.is_some() {
                names.extend([bytes_of(path), b"\0"].concat());
            }
        }
        // Git would read and write a large index twice, so there it gets one with these files alone.
        let is_large = site.has_large_index();
        let index = if is_large { site.git_dir().join("index-of-changes") } else { site.index() };
        checking_out(site, &["update-index", "-z", "--index-info"]).on_index(&index).input(&entries).output()?;
        checking_out(site, &["checkout-index", "--force", "-u", "-z", "--stdin"])
            .on_index(&index)
            .input(&names)
            .output()?;
        if is_large {
            let requester = site.view.requester.clone();
            let repository =
                self.repository.take().map_or_else(|| Repository::open(&site.top, &requester).map(Arc::new), Ok)?;
            let change = |(path, stored): (&PathBuf, &_)| IndexChange { path: bytes_of(path).into(), stored: *stored };
            let view = View { repository: self.repository.insert(repository).clone(), requester };
            LockedIndex::take(&view)?.write(&Vec::from_iter(files.iter().map(change)))?;
        }
        Ok(())
    }

    /// Fills each submodule that the checkout has filled, and returns those that it has changed.
    fn update_submodules(&mut self, site: &Site, touched: &Paths, notices: &Notices) -> Result<Paths> {
        let mut declared = declared_submodules(&site.top);
        declared.retain(|path| has_repository(&site.original().join(path)) && site.top.join(path).is_dir());
        let (mut known, mut changed) = (std::mem::take(&mut self.submodules), Paths::new());
        let entries = files_under(&site.view, self.wanted.tree, &declared)?;
        for (path, entry) in entries.into_iter().filter(|(_, entry)| entry.mode == Stored::SUBMODULE) {
            let touched = inside(touched, &path);
            let index = Stamp::at(&site.top.join(&path).join(".git/index"));
            let is_as_wanted = |known: &Self| known.wanted.head == Some(entry.id) && known.index == index;
            let submodule = match known.remove(&path).filter(|_| index.is_some()) {
                Some(known) if touched.is_empty() && is_as_wanted(&known.1) => Some(known),
                known => {
                    changed.insert(path.clone());
                    fill_submodule(site, &path, entry.id, known.map(|(_, known)| known), &touched, notices)?
                }
            };
            self.submodules.extend(submodule.map(|submodule| (path, submodule)));
        }
        Ok(changed)
    }
}

/// `None` if the checkout's submodule lacks the commit.
fn fill_submodule(
    outer: &Site,
    path: &Path,
    commit: Oid,
    known: Option<Tracked>,
    touched: &Paths,
    notices: &Notices,
) -> Result<Option<(View, Tracked)>> {
    let requester = outer.view.requester.clone();
    let repository = Arc::new(Repository::open(&outer.original().join(path), &requester)?);
    let site = Site { view: View { repository, requester }, top: outer.top.join(path), watches: outer.watches.clone() };
    let Ok(tree) = revision::tree(&site.view, commit) else {
        entries(&site.top).into_iter().try_for_each(|(name, _)| remove(&site.top.join(name)))?;
        let name = outer.view.show(bytes_of(path));
        notices
            .add(format!("The submodule `{name}` is left empty, as it lacks its commit. Run `git submodule update`."));
        return Ok(None);
    };
    let wanted = Wanted { tree, head: Some(commit), branch: None };
    let tracked = match known {
        Some(mut known) => known.update(&site, &wanted, touched, notices).map(|_| known)?,
        None => Tracked::make(&site, &wanted, notices)?,
    };
    Ok(Some((site.view, tracked)))
}

fn declared_submodules(top: &Path) -> Paths {
    let (file, mut paths) = (top.join(".gitmodules"), Paths::new());
    if let Some(config) = file.is_file().then(|| git2::Config::open(&file).ok()).flatten()
        && let Ok(settings) = config.entries(Some(r"^submodule\..*\.path$"))
    {
        _ = settings
            .for_each(|setting| paths.extend(setting.has_value().then(|| as_path(setting.value_bytes()).into())));
    }
    paths
}

/// Those of the paths that lie in a folder, from that folder.
fn inside(paths: &Paths, folder: &Path) -> Paths {
    let rests = paths.iter().filter_map(|path| path.strip_prefix(folder).ok());
    rests.filter(|rest| rest.file_name().is_some()).map(PathBuf::from).collect()
}

/// Removes a file or an empty folder, and the folders that this leaves empty.
fn clear(site: &Site, path: &Path) -> Result<()> {
    let absolute = site.top.join(path);
    if path.extension().is_some_and(|extension| extension == "py") {
        // Python takes a compiled file for fresh if its source has the same size and second.
        remove(&absolute.with_file_name("__pycache__"))?;
    }
    if kind_at(&absolute) != Some(FileKind::Folder) {
        remove(&absolute)?;
    }
    for folder in absolute.ancestors().take_while(|folder| *folder != site.top) {
        if is_reached_directly(folder) {
            _ = fs::remove_dir(folder);
        }
    }
    Ok(())
}

/// Git, writing in the copy with all cores and no hooks.
fn checking_out<'a>(site: &'a Site, arguments: &[&str]) -> Git<'a> {
    site.git(&["-c", "core.hooksPath=/dev/null", "-c", "checkout.workers=0"]).args(arguments)
}

/// The files that a tree has at or under the paths.
fn files_under(view: &View, tree: Oid, paths: &Paths) -> Result<BTreeMap<PathBuf, Stored>> {
    if paths.is_empty() {
        return Ok(BTreeMap::new());
    }
    let mut asked = outermost(paths);
    if asked.len() > MAX_PATHSPECS {
        asked.clear();
    }
    let listing =
        view.git(&["ls-tree", "-r", "-z", &tree.to_string()]).paths(asked.into_iter().map(bytes_of)).output()?;
    let file = |record: &[u8]| {
        let (entry, path) = record.split_once_str("\t").filter(|(_, path)| is_under_any(as_path(path), paths))?;
        let [mode, _, id] = entry.fields().collect::<Vec<_>>()[..] else { return None };
        Some((as_path(path).into(), stored::parse_stored(&view.repository, mode, id)?))
    };
    Ok(listing.split_str("\0").filter_map(file).collect())
}
