//! Making an ignored file or folder of a copy what it is in the checkout.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use base::Result;
use base::error::{Context, check_cancelled};
use base::os::files::private_options;
use base::os::{FileFacts, FileKind, bytes_of, exact};
use parking_lot::Mutex;
use rayon::prelude::*;

use super::files::{Paths, entries, is_reached_directly, is_under_any, kind_at, make_link, remove};
use super::inventory::{Inventory, is_foreign};
use super::relocation::Relocation;
use super::role::{Patches, Role, is_build_folder};
use super::site::Site;

/// Larger files are not searched for the checkout's path.
const LARGEST_TEXT: u64 = 8 << 20;
/// A program this large in an environment's `bin` is a package's content, and no launcher.
const LARGEST_LAUNCHER: u64 = 1 << 20;
/// How much older a generated file is made. It was built from the checkout's sources, so `make` and its like must not
/// take it for newer than the copy's.
const AGING: Duration = Duration::from_hours(10 * 365 * 24);

/// Paths are from the top.
pub struct Mirror<'a> {
    pub site: &'a Site,
    /// It leads to where the copy will be used, which need not be where it is.
    pub relocation: Relocation,
    pub inventory: &'a Inventory,
    pub patches: Patches,
    /// Files of the copy's tree that lie in ignored folders. They stay as they are.
    pub tracked: Paths,
    /// What runs have written.
    pub outputs: &'a Paths,
    /// Whether the copy may hold a build of Cargo's, which outlasts the files that it was made from.
    pub has_cargo_build: bool,
    pub report: Mutex<Report>,
}

#[derive(Default)]
pub struct Report {
    /// The files and links that name the copy by its absolute path.
    pub relocated: Paths,
    /// What could not be read.
    pub unreadable: Paths,
}

impl Mirror<'_> {
    /// Mirrors each path with all that it holds. None may lie in another.
    pub fn run(self, paths: &[&Path]) -> Result<Report> {
        paths.par_iter().try_for_each(|path| self.start_at(path))?;
        Ok(self.report.into_inner())
    }

    fn start_at(&self, path: &Path) -> Result<()> {
        let (mut role, mut folder) = (Role::Generated, Path::new("").to_owned());
        let is_included = is_under_any(path, &self.inventory.included);
        for name in path.parent().into_iter().flatten() {
            folder.push(name);
            let is_own = role.has_cache_named(name) || role == Role::Generated && self.is_build_folder(&folder);
            let is_blocked = kind_at(&self.site.top.join(&folder)).is_some_and(|kind| kind != FileKind::Folder);
            if is_own && !is_included && !self.holds_tracked(&folder) || is_blocked {
                return Ok(());
            }
            role = role.of_subfolder(&self.site.original().join(&folder), &self.patches);
        }
        let source = self.site.original().join(path);
        let kind = kind_at(&source).filter(|_| is_reached_directly(&source) || role != Role::Generated);
        if kind.is_some() {
            fs::create_dir_all(self.site.top.join(folder))?;
        }
        self.entry(path, role, kind, kind_at(&self.site.top.join(path)))
    }

    fn is_build_folder(&self, path: &Path) -> bool {
        [self.site.original(), &self.site.top].iter().any(|top| is_build_folder(&top.join(path)))
    }

    fn holds_tracked(&self, folder: &Path) -> bool {
        self.tracked.range(folder.to_owned()..).next().is_some_and(|file| file.starts_with(folder))
    }

    /// `role` is that of its folder. `kind` is what the checkout has there, and `present` what the copy has.
    fn entry(&self, path: &Path, role: Role, kind: Option<FileKind>, mut present: Option<FileKind>) -> Result<()> {
        let (source, place) = (self.site.original().join(path), self.site.top.join(path));
        let has_folder = [kind, present].contains(&Some(FileKind::Folder));
        let is_own = path.file_name().is_some_and(|name| role.has_cache_named(name))
            || role == Role::Generated && has_folder && self.is_build_folder(path);
        // A cache that is listed gives the copy's own a start.
        let is_seeded = is_own && present.is_none() && is_under_any(path, &self.inventory.included);
        if is_own && !is_seeded || self.tracked.contains(path) || path.ends_with(".git") {
            return Ok(());
        }
        let kind = match kind {
            // Through a link, an install would change the folder that it leads to.
            Some(FileKind::Link) if is_link_to_modules(&source) => Some(FileKind::Folder),
            Some(FileKind::Folder) if role == Role::Generated && is_foreign(self.site, &source) => None,
            _ => kind,
        };
        if self.holds_tracked(path) {
            return self.folder(path, role, true);
        }
        if present.is_some() && present != kind {
            present = remove(&place).map(|()| None)?;
        }
        let done = match kind {
            Some(FileKind::Folder) => return self.folder(path, role, present.is_some()),
            Some(FileKind::Link) => self.link(path, present.is_some()),
            Some(FileKind::File) => self.file(path, role, present.is_some()),
            Some(FileKind::Other) | None => Ok(()),
        };
        match done {
            // It has gone meanwhile.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(remove(&place)?),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied && File::open(&source).is_err() => {
                self.report.lock().unreadable.insert(path.into());
                Ok(())
            }
            done => done.context(format_args!("Cannot copy {}", source.display())),
        }
    }

    fn folder(&self, path: &Path, role: Role, is_present: bool) -> Result<()> {
        check_cancelled(&self.site.view.requester.cancel)?;
        let (source, place) = (self.site.original().join(path), self.site.top.join(path));
        let role = role.of_subfolder(&source, &self.patches);
        let mut names = BTreeMap::<_, [Option<FileKind>; 2]>::new();
        let is_behind_link = role != Role::Generated && kind_at(&source).is_some() && exact::open_dir(&source).is_err();
        for (name, kind) in entries(&if is_behind_link { source.canonicalize().unwrap_or(source) } else { source }) {
            names.entry(name).or_default()[0] = Some(kind);
        }
        if is_present {
            entries(&place).into_iter().for_each(|(name, kind)| names.entry(name).or_default()[1] = Some(kind));
        } else {
            fs::create_dir(&place)?;
        }
        names.into_par_iter().try_for_each(|(name, [kind, present])| self.entry(&path.join(name), role, kind, present))
    }

    fn link(&self, path: &Path, is_present: bool) -> io::Result<()> {
        let (source, place) = (self.site.original().join(path), self.site.top.join(path));
        let target = self.relocation.link(&source, &source.read_link()?, &self.relocation.to().join(path));
        if target.starts_with(self.relocation.to()) {
            self.report.lock().relocated.insert(path.into());
        }
        if is_present {
            if place.read_link()? == target {
                return Ok(());
            }
            fs::remove_file(&place)?;
        }
        make_link(&place, &target)
    }

    fn file(&self, path: &Path, role: Role, is_present: bool) -> io::Result<()> {
        let (source, place) = (self.site.original().join(path), self.site.top.join(path));
        let may_link = role == Role::Package && !self.inventory.can_clone;
        if may_link && !is_present && fs::hard_link(&source, &place).is_ok() {
            return Ok(());
        }
        let original = source.symlink_metadata()?;
        let present = is_present.then(|| place.symlink_metadata()).transpose()?;
        let is_program = original.is_executable() && original.len() > LARGEST_LAUNCHER;
        let may_link = may_link || role == Role::Bookkeeping && is_program && !self.inventory.can_clone;
        let may_name_checkout = matches!(role, Role::Generated | Role::Bookkeeping) && !is_program;
        let content = (may_name_checkout && original.len() <= LARGEST_TEXT).then(|| fs::read(&source)).transpose()?;
        let is_text = content.as_ref().is_some_and(|content| !content.contains(&0));
        let content = content.map(|content| if is_text { self.relocated(path, role, content) } else { content });
        let mut time = original.modified()?;
        if role == Role::Generated {
            time = time.checked_sub(AGING).unwrap_or(time);
        }
        let is_output = is_under_any(path, self.outputs);
        if let Some(present) = &present {
            let is_same = match &content {
                _ if present.id() == original.id() => may_link,
                _ if present.mode() != original.mode() => false,
                Some(content) => present.len() == content.len() as u64 && fs::read(&place)? == *content,
                None => present.len() == original.len() && present.modified()? == time,
            };
            if is_same {
                // A run has written the same content again, with a time that is too new.
                let needs_aging = role == Role::Generated && is_output && !self.has_cargo_build;
                return if needs_aging { File::open(&place)?.set_modified(time) } else { Ok(()) };
            }
            fs::remove_file(&place)?;
        }
        // A changed input must look newer than what the copy has built from it.
        let is_input = is_text && is_present && !is_output;
        if role == Role::Generated && (is_input || self.has_cargo_build) {
            time = SystemTime::now();
        }
        if may_link && fs::hard_link(&source, &place).is_ok() {
            return Ok(());
        }
        duplicate(&source, &original, content.as_deref(), &place)?.set_modified(time)
    }

    fn relocated(&self, path: &Path, role: Role, text: Vec<u8>) -> Vec<u8> {
        let is_setting = path.file_name().is_some_and(|name| bytes_of(name).starts_with(b".env"));
        let is_safe = role == Role::Bookkeeping || is_setting || self.relocation.is_unmistakable();
        let moved = is_safe.then(|| self.relocation.script(path, &text)).flatten();
        if moved.is_some() {
            self.report.lock().relocated.insert(path.into());
        }
        moved.unwrap_or(text)
    }
}

/// Whether `node_modules` is a link to a folder elsewhere.
pub fn is_link_to_modules(path: &Path) -> bool {
    path.ends_with("node_modules")
        && path.is_symlink()
        && path.is_dir()
        && !path.with_file_name("").iter().any(|name| name == "node_modules")
}

/// A new file with the source's permissions, and with `content` if that is given.
fn duplicate(source: &Path, original: &Metadata, content: Option<&[u8]>, place: &Path) -> io::Result<File> {
    let file = match content {
        Some(content) => {
            let mut file = private_options().write(true).create_new(true).open(place)?;
            file.write_all(content).map(|()| file)?
        }
        None => reflink_copy::reflink_or_copy(source, place).and_then(|_| File::open(place))?,
    };
    file.set_permissions(original.permissions()).map(|()| file)
}
