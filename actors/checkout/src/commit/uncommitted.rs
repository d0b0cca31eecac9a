//! The files of a repository that differ from HEAD, and who has lines in each.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::Result;
use base::ignore_rules::IgnoreRules;
use base::repository::top_above;
use bstr::{BString, ByteSlice};

use super::respelling::Respellings;
use crate::access::Access;
use crate::git::stored::is_stored;
use crate::git::{Changes, View};
use crate::journal::{Holding, Party};
use crate::owners::Recording;
use crate::tree::Snapshot;

/// The cached status, and the files as they were then, where a watcher keeps them true.
pub type Watched = (Arc<Changes>, Arc<Snapshot>);

pub struct Uncommitted {
    /// With each untracked file by itself.
    pub changes: Changes,
    /// All that `changes` has, whether the caller may see it or not.
    pub paths: BTreeSet<BString>,
    pub owners: BTreeMap<BString, Vec<Party>>,
    pub names: Respellings,
}

impl Uncommitted {
    /// It stays true for as long as the recording lives. `named` are the caller's paths, if it gave any.
    pub fn find<'a>(
        view: &View,
        access: &'a Access,
        watched: Option<Watched>,
        named: Option<&[String]>,
    ) -> Result<(Self, Recording<'a>)> {
        let (mut changes, snapshot) = match watched {
            Some((changes, snapshot)) => (Arc::unwrap_or_clone(changes), Some(snapshot)),
            None => (Changes::ask(view, &["--branch", "--untracked-files=all", "--no-renames"], &[])?, None),
        };
        add_moved_but_ignored(view, access, &mut changes)?;
        let names = respellings(view, access, &mut changes, named)?;

        let (mut recording, top) = (access.recording(), &view.repository.top);
        let is_listed = |path: &Path| {
            snapshot.as_ref().is_some_and(|files| path.strip_prefix(&files.root).is_ok_and(|path| files.lists(path)))
        };
        match &snapshot {
            Some(snapshot) => recording.catch_up(snapshot)?,
            None => recording.look_at([])?,
        }
        let recorded = access.journal.differing_paths(top)?;
        let listed = changes.all().into_iter().filter(|path| !path.ends_with(b"/"));
        let listed = Vec::from_iter(listed.map(|path| names.on_disk(view, &path)));
        recording.look_at(listed.iter().chain(&recorded).map(PathBuf::as_path).filter(|path| !is_listed(path)))?;

        // A plain status names a new folder as a whole, or hides it. Asking git again would take longer than the commit.
        let tracked = changes.tracked();
        let is_new = |path: &BString| {
            let mut folders = path.find_iter("/").map(|slash| path[..=slash].as_bstr());
            !tracked.contains(path)
                && !changes.untracked.contains(path)
                && (folders.any(|folder| changes.untracked.contains(folder))
                    || is_stored(view, changes.indexed.head, path, None))
        };
        let new = recorded.iter().filter(|path| is_listed(path)).filter_map(|path| names.in_git(view, path));
        let new = Vec::from_iter(new.filter(is_new));
        changes.untracked.retain(|path| !path.ends_with(b"/"));
        changes.untracked.extend(new);

        let paths = changes.all();
        let in_git = |file: Holding| Some((names.in_git(view, &file.path)?, file.owners));
        let here = access.journal.holdings()?.into_iter().filter_map(in_git);
        let owners = here.filter(|(path, _)| paths.contains(path)).collect();
        Ok((Self { changes, paths, owners, names }, recording))
    }

    pub fn owners_of(&self, path: &BString) -> &[Party] {
        self.owners.get(path).map_or(&[], Vec::as_slice)
    }
}

/// A file that was tracked despite an ignore rule stays so after an agent has moved it, as after `git mv`.
fn add_moved_but_ignored(view: &View, access: &Access, changes: &mut Changes) -> Result<()> {
    let rules = IgnoreRules::default();
    let deleted = changes.deleted().map(|path| view.absolute(path)).filter(|path| rules.ignores(path, false));
    let moved = deleted.filter_map(|path| access.journal.moved_to(&path).transpose()).collect::<Result<Vec<_>>>()?;
    let is_file_here = |path: &&PathBuf| {
        path.symlink_metadata().is_ok_and(|found| !found.is_dir()) && top_above(path) == Some(&view.repository.top)
    };
    let moved = moved.iter().filter(is_file_here).filter_map(|path| view.path_from_top(path));
    let head = changes.indexed.head;
    changes.untracked.extend(moved.filter(|path| is_stored(view, head, path, None)));
    Ok(())
}

/// Adds the renames that change only the case of a name, among the `named` paths or else the caller's files.
fn respellings(view: &View, access: &Access, changes: &mut Changes, named: Option<&[String]>) -> Result<Respellings> {
    if !view.repository.config.is_on("core.ignorecase", false) {
        return Ok(Respellings::default());
    }
    let touched = BTreeSet::from_iter(access.uncommitted_paths()?.iter().filter_map(|path| view.path_from_top(path)));
    let scope = match named {
        Some(paths) => paths.iter().map(|given| view.locate(given)).collect::<Result<_>>()?,
        None => Vec::from_iter(touched.iter().cloned()),
    };
    Respellings::find(view, changes, &scope, &touched)
}
