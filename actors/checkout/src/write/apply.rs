//! Carrying out the steps of a change on the disk, each of them atomically.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::Metadata;
use std::io::{self, ErrorKind, Read};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};

use base::Result;
use base::os::umask::Umask;
use base::os::{FileFacts, as_name, attributes, durable, entries, exact};
use base::stamps::Stamp;
use cap_std::fs::Dir;

use super::draft::{Draft, cannot_write};
use super::lock::WriteLock;
use crate::door::Door;
use crate::journal::Action;
use crate::node::{Node, Step, rebased};
use crate::rename_plan;

/// The file system shares one flush among the syncs that wait at the same time.
const SYNCS_AT_ONCE: usize = 8;

/// Returns the folders whose entries changed, for [`sync`], which needs no lock.
pub fn apply(door: &Door, draft: &Draft, lock: &WriteLock, umask: Umask) -> Result<BTreeSet<PathBuf>> {
    let mut disk = Disk { draft, lock, state_dir: &door.workspace.state_dir, umask, changed_folders: BTreeSet::new() };
    let Err((path, error)) = disk.take_steps() else { return Ok(disk.changed_folders) };
    // Only those that are still empty go.
    for made in draft.steps.iter().rev().filter(|step| step.before.is_none() && step.is_of_folder()) {
        _ = disk.remove(made);
    }
    Err(cannot_write(door, path, error))
}

pub fn sync(folders: BTreeSet<PathBuf>) -> io::Result<()> {
    folders.iter().try_for_each(|folder| match exact::open_dir(folder) {
        // It has been removed since.
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        opened => durable::sync(&opened?.into_std_file()),
    })
}

fn rewrites_file(step: &Step) -> bool {
    [step.before, step.after].iter().all(|node| node.is_some_and(|node| node.is_file()))
}

struct Disk<'a> {
    draft: &'a Draft,
    lock: &'a WriteLock,
    state_dir: &'a Path,
    umask: Umask,
    changed_folders: BTreeSet<PathBuf>,
}

impl<'a> Disk<'a> {
    /// All that is created comes before all that is removed, so that a failure half way loses nothing.
    fn take_steps(&mut self) -> Result<(), (&'a Path, io::Error)> {
        let Draft { steps, path: source, destination, .. } = self.draft;
        if steps.len() > 1 && destination.is_none() && steps.iter().all(rewrites_file) {
            return self.rewrite_together();
        }
        let mut renamed_to = None;
        for step in steps {
            let (Some(after), failed) = (step.after, |error| (step.path.as_path(), error)) else { continue };
            if destination.as_ref() == Some(&step.path) && self.rename(source, &step.path).map_err(failed)? {
                renamed_to = Some(&step.path);
            }
            if !renamed_to.is_some_and(|top| step.path.starts_with(top)) {
                self.create(step, after).map_err(failed)?;
            }
        }
        for step in steps.iter().rev().filter(|step| step.after.is_none()) {
            if renamed_to.is_none() || !step.path.starts_with(source) {
                self.remove(step).map_err(|error| (step.path.as_path(), error))?;
            }
        }
        Ok(())
    }

    /// No file is replaced until all are ready, so that a full disk or a read-only file changes none.
    fn rewrite_together(&mut self) -> Result<(), (&'a Path, io::Error)> {
        let Draft { steps, path, .. } = self.draft;
        let paths = Vec::from_iter(steps.iter().map(|step| step.path.as_path()));
        let temporaries = self.lock.temporaries_beside(&paths).map_err(|error| (path.as_path(), error))?;
        let files = Vec::from_iter(steps.iter().zip(&temporaries));
        let this = &*self;
        let prepare_all = |part: &[(&'a Step, &PathBuf)]| {
            part.iter().try_for_each(|(step, temporary)| {
                let prepare = || this.prepare(&exact::open_dir(exact::split(temporary)?.0)?, step, temporary);
                prepare().map_err(|error| (step.path.as_path(), error))
            })
        };
        let outcome = std::thread::scope(|scope| {
            let parts = files.chunks(files.len().div_ceil(SYNCS_AT_ONCE));
            let writers = Vec::from_iter(parts.map(|part| scope.spawn(|| prepare_all(part))));
            writers.into_iter().try_for_each(|writer| writer.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })
        .and_then(|()| paths.iter().try_for_each(|path| self.check_untouched(path).map_err(|error| (*path, error))))
        .and_then(|()| rename_plan::note(self.state_dir, &temporaries, &paths).map_err(|error| (path.as_path(), error)))
        .and_then(|()| {
            paths.iter().zip(&temporaries).try_for_each(|(path, temporary)| {
                let replaced = self.folder_of(path).and_then(|(folder, _)| self.put_in_place(&folder, temporary, path));
                replaced.map_err(|error| (*path, error))
            })
        });
        rename_plan::forget(self.state_dir);
        match outcome {
            Ok(()) => self.lock.forget_temporaries(),
            Err(_) => self.lock.remove_temporaries(),
        }
        outcome
    }

    fn folder_of<'p>(&mut self, path: &'p Path) -> io::Result<(Dir, &'p OsStr)> {
        let (folder, name) = exact::split(path)?;
        self.changed_folders.insert(folder.into());
        Ok((exact::open_dir(folder)?, name))
    }

    /// Returns false where the two are on different mounts, so that the steps must copy.
    fn rename(&mut self, from: &Path, to: &Path) -> io::Result<bool> {
        let ((from_folder, from_name), (to_folder, to_name)) = (self.folder_of(from)?, self.folder_of(to)?);
        self.check_untouched(to)?;
        match entries::rename(&from_folder, from_name, &to_folder, to_name) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => Ok(false),
            renamed => renamed.map(|()| true),
        }
    }

    fn create(&mut self, step: &Step, node: Node) -> io::Result<()> {
        let (folder, name) = self.folder_of(&step.path)?;
        if node.is_dir() {
            let creation = self.umask.creation(&folder, node.mode | 0o700);
            match entries::create_folder(&folder, name, &creation) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists && folder.is_dir(name) => return Ok(()),
                made => made?,
            }
            creation.complete(&exact::open_dir(&step.path)?.into_std_file());
            return Ok(());
        }
        let temporary = &self.lock.temporaries_beside(&[&step.path])?[0];
        self.prepare(&folder, step, temporary)
            .and_then(|()| self.put_in_place(&folder, temporary, &step.path))
            .inspect_err(|_| self.lock.remove_temporaries())
    }

    /// Makes what the step leaves, under a temporary name in its `folder`.
    fn prepare(&self, folder: &Dir, step: &Step, temporary: &Path) -> io::Result<()> {
        let (draft, name, temporary) = (self.draft, exact::split(&step.path)?.1, exact::split(temporary)?.1);
        let Some(node) = step.after else { return Ok(()) };
        let moved = draft.destination.as_ref().and_then(|destination| step.path.strip_prefix(destination).ok());
        let original = moved.map(|inner| rebased(&draft.path, inner));
        let content = draft.content(step.after);
        let replaced = draft.observed.get(&step.path).filter(|metadata| metadata.is_file() && moved.is_none());
        if replaced.is_some_and(|metadata| metadata.permissions().readonly()) {
            // A rename asks only the folder's permission.
            entries::check_writable(folder, name)?;
        }

        let fill = |content: &mut dyn Read| {
            let creation = self.umask.creation(folder, node.mode);
            let mut file = entries::create_file(folder, temporary, &creation)?;
            io::copy(content, &mut file)?;
            let is_new = step.before.is_none() && matches!(draft.action, Action::Write | Action::Append);
            if let Some(old) = original.as_ref().or(replaced.map(|_| &step.path)) {
                attributes::copy_extended(old, &file);
            }
            if is_new {
                creation.complete(&file);
            } else {
                attributes::set_rights(&file, node.mode, replaced)?;
            }
            durable::sync(&file)
        };
        match &original {
            Some(original) if node.is_link() => {
                original.read_link().and_then(|target| entries::create_link(folder, temporary, target.as_ref()))
            }
            None if node.is_link() => entries::create_link(folder, temporary, as_name(content)),
            Some(original) if node.is_file() => exact::open_file(original).and_then(|mut file| fill(&mut file)),
            None if node.is_file() => fill(&mut &*content),
            _ => Err(io::Error::other("a FIFO, socket or device cannot be copied")),
        }
    }

    fn put_in_place(&self, folder: &Dir, temporary: &Path, path: &Path) -> io::Result<()> {
        self.check_untouched(path)?;
        entries::rename(folder, exact::split(temporary)?.1, folder, exact::split(path)?.1)
    }

    fn remove(&mut self, step: &Step) -> io::Result<()> {
        let (folder, name) = self.folder_of(&step.path)?;
        if step.is_of_folder() {
            self.changed_folders.remove(&step.path);
            return folder.remove_dir(name);
        }
        if self.draft.observed.contains_key(&step.path) {
            self.check_untouched(&step.path)?;
        }
        folder.remove_file(name)
    }

    /// Editors and commands do not take the lock, so this narrows their chance to the instant before a rename.
    fn check_untouched(&self, path: &Path) -> io::Result<()> {
        let Ok(now) = path.symlink_metadata() else { return Ok(()) };
        // Removing one name of a file, as this very change may have done, alters the change time of the others.
        let is_same = |observed: &Metadata| {
            let stamp = if observed.links() > 1 { Stamp::ignoring_renames } else { Stamp::of };
            stamp(observed) == stamp(&now)
        };
        match self.draft.observed.get(path) {
            Some(observed) if is_same(observed) => Ok(()),
            _ => Err(io::Error::other("another program changed it during this call. Read it, then try again.")),
        }
    }
}
