//! Finds the secret files of a workspace, ignored ones too, and reads their values.
//!
//! A later look reads only the folders and files that have changed, so it costs one `stat` for each, or none for
//! a folder that a watcher vouches for.

use std::any::Any;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::SystemTime;

use rayon::prelude::*;

use super::committed::{public_in, uncommitted};
use super::extract::Found;
use super::files;
use super::mask::Pattern;
use crate::repository::{HeadReader, Heads};
use crate::settings::{Project, Workspace};
use crate::settings_file;
use crate::stamps::Stamps;

/// Folders nearest to the root come first, so those left out are the deepest.
const MAX_FOLDERS: usize = 50_000;
/// Fewer folders than this are read sooner than other threads wake.
const MANY_FOLDERS: usize = 200;
/// Tools fill these, and a person keeps no secret there.
const GENERATED: [&str; 6] = [".git", ".gradle", ".next", ".turbo", ".cache", "__pycache__"];
/// These mark a folder as a build's output or a virtual environment.
const MARKS_OF_GENERATED: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// What a watcher knows of a checkout, up to now.
pub trait Witness: Send + Sync {
    /// The same value for as long as no name has changed in a watched folder.
    fn names(&self) -> Weak<dyn Any + Send + Sync>;

    fn watches(&self, folder: &Path) -> bool;
}

#[derive(Default)]
pub struct SecretFiles {
    /// The projects with a `tools.fs.secrets` of their own.
    with_rules: Vec<Arc<Project>>,
    roots: Vec<PathBuf>,
    folders: HashMap<PathBuf, Listing>,
    /// The secret files that `folders` hold.
    found: BTreeSet<PathBuf>,
    files: HashMap<PathBuf, Reading>,
    /// The [`Witness::names`] that `folders` agree with, and those of them that it does not watch.
    vouched: Option<(Weak<dyn Any + Send + Sync>, Vec<PathBuf>)>,
}

struct Listing {
    stamps: Stamps,
    folders: Vec<PathBuf>,
    files: Vec<PathBuf>,
}

pub struct Reading {
    stamps: Stamps,
    /// The id of HEAD's version.
    committed: Option<git2::Oid>,
    /// Where it leads, if it is a link.
    pub target: Option<PathBuf>,
    pub secrets: BTreeSet<Pattern>,
    /// The values that HEAD's version has, which are no secret wherever else they stand.
    pub public: BTreeSet<Pattern>,
}

impl SecretFiles {
    pub fn files(&self) -> impl Iterator<Item = (&Path, &Reading)> {
        self.files.iter().map(|(path, reading)| (path.as_path(), reading))
    }

    /// Says whether any secret file has come, gone or changed.
    pub fn look(&mut self, workspace: &Workspace, heads: &Heads, witness: Option<&dyn Witness>) -> bool {
        let with_rules = workspace.projects.iter().filter(|project| project.files.secrets.is_some());
        let with_rules: Vec<_> = with_rules.cloned().collect();
        if with_rules != self.with_rules {
            *self = Self { with_rules, files: std::mem::take(&mut self.files), ..Self::default() };
        }
        let roots = [&workspace.root].into_iter().chain(workspace.projects.iter().map(|project| &project.root));
        let roots = roots.filter(|_| workspace.is_project);
        let changed = self.changed_folders(witness);
        let mut needs_walk = roots.clone().ne(&self.roots);
        for (folder, new) in filter_map(&changed, |folder| Some((folder.clone(), self.list(folder)))) {
            // Most changes are of ordinary files, and need no walk through all the other folders.
            needs_walk |=
                self.folders.get(&folder).is_none_or(|old| old.folders != new.folders || old.files != new.files);
            self.folders.insert(folder, new);
        }
        if needs_walk {
            (self.roots, self.vouched) = (roots.cloned().collect(), None);
            self.found = self.walk(workspace);
        }
        let mut paths = self.found.clone();
        paths.extend(workspace.config_file.clone());
        paths.insert(workspace.root.join(".git/config"));

        let (mut old, mut head, mut has_changed) = (std::mem::take(&mut self.files), heads.reader(), false);
        for path in paths {
            let known = old.remove(&path).filter(|reading| reading.holds(&path, &mut head));
            has_changed |= known.is_none();
            let reading = known.unwrap_or_else(|| Reading::of(&path, heads));
            self.files.insert(path, reading);
        }
        // A file that has gone may live on under a plain name, as after `mv .env env.bak`, so its values stay secret.
        let has_gone = |path: &PathBuf, reading: &mut Reading| {
            !reading.secrets.is_empty() && reading.target.is_none() && !path.exists()
        };
        self.files.extend(old.extract_if(has_gone));
        has_changed || !old.is_empty()
    }

    fn changed_folders(&mut self, witness: Option<&dyn Witness>) -> Vec<PathBuf> {
        let vouched = self.vouched.as_ref().filter(|(names, _)| witness.is_some_and(|now| now.names().ptr_eq(names)));
        let doubted = match vouched {
            Some((_, unwatched)) => {
                Vec::from_iter(unwatched.iter().filter_map(|folder| self.folders.get_key_value(folder)))
            }
            None => Vec::from_iter(&self.folders),
        };
        let changed = filter_map(&doubted, |(folder, listing)| (!listing.stamps.hold()).then(|| folder.to_path_buf()));
        // A folder that is listed after the witness spoke could change back unnoticed, so the witness must wait for a
        // look at which none of its folders has changed.
        if let Some(witness) = witness.filter(|_| vouched.is_none())
            && !changed.iter().any(|folder| witness.watches(folder))
        {
            let unwatched = self.folders.keys().filter(|folder| !witness.watches(folder));
            self.vouched = Some((witness.names(), unwatched.cloned().collect()));
        }
        changed
    }

    fn walk(&mut self, workspace: &Workspace) -> BTreeSet<PathBuf> {
        let (mut old, mut files) = (std::mem::take(&mut self.folders), BTreeSet::new());
        let mut level = self.roots.clone();
        while !level.is_empty() {
            level.retain(|folder| {
                !self.folders.contains_key(folder) && !workspace.private_folders().contains(&&**folder)
            });
            level.truncate(MAX_FOLDERS - self.folders.len());
            old.extend(filter_map(&level, |folder| {
                (!old.contains_key(folder)).then(|| (folder.clone(), self.list(folder)))
            }));
            let listed = Vec::from_iter(level.drain(..).filter_map(|folder| old.remove_entry(&folder)));
            for (folder, listing) in listed {
                level.extend(listing.folders.iter().cloned());
                files.extend(listing.files.iter().cloned());
                self.folders.insert(folder, listing);
            }
        }
        files
    }

    fn list(&self, folder: &Path) -> Listing {
        let stamps = Stamps::take([folder.into()], SystemTime::now());
        let (mut folders, mut found, mut is_generated) = (Vec::new(), Vec::new(), false);
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                is_generated |= MARKS_OF_GENERATED.iter().any(|mark| name == *mark);
                let may_be_wanted = !self.with_rules.is_empty() || files::has_telling_word(&name);
                found.extend(may_be_wanted.then(|| entry.path()).filter(|path| self.is_wanted(path)));
            } else if !files::is_install_folder(&name) && !GENERATED.iter().any(|generated| name == *generated) {
                folders.push(entry.path());
            }
        }
        folders.retain(|_| !is_generated);
        Listing { stamps, folders, files: found }
    }

    fn is_wanted(&self, path: &Path) -> bool {
        files::is_named_by_default(path)
            || files::is_template(path)
            || files::is_config_name(path)
            || files::is_named_by_holder(self.with_rules.iter().map(Arc::as_ref), path)
    }
}

/// On all cores, if there are many.
fn filter_map<T: Sync, R: Send>(folders: &[T], look: impl Fn(&T) -> Option<R> + Sync) -> Vec<R> {
    match folders.len() < MANY_FOLDERS {
        true => folders.iter().filter_map(look).collect(),
        false => folders.par_iter().filter_map(&look).collect(),
    }
}

impl Reading {
    fn of(path: &Path, heads: &Heads) -> Self {
        let stamps = Stamps::take([path.into()], SystemTime::now());
        let target = path.is_symlink().then(|| path.canonicalize().ok()).flatten();
        let real = target.as_deref().unwrap_or(path);
        // A config's tokens are this server's, whether or not they are committed.
        let committed = heads.content(real).filter(|_| !files::is_config_name(path));
        let text = settings_file::read(path).ok().filter(|_| !files::is_template(path)).unwrap_or_default();
        let (secrets, public) = match committed {
            Some(committed) => {
                let public = public_in(path, &committed);
                (uncommitted(path, text.as_bytes(), &public), public)
            }
            None => (Found::in_file(path, &text), BTreeSet::new()),
        };
        Self { stamps, committed: heads.reader().id_of(real), target, secrets, public }
    }

    fn holds(&self, path: &Path, head: &mut HeadReader) -> bool {
        self.stamps.hold() && head.id_of(self.target.as_deref().unwrap_or(path)) == self.committed
    }
}
