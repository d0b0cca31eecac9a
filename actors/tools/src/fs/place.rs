//! A confined path: the handle through which files are read, and the rules for changing one.

use std::fs::Metadata;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use base::error::nearest;
use base::os::exact;
use base::spelling::lies_in;
use base::{Error, Result, secrets};
use cap_std::fs::Dir;
use unicode_normalization::UnicodeNormalization;

use super::door::Door;

/// How many names of a folder are searched for the one that was meant.
const MAX_CANDIDATES: usize = 5000;

/// A path inside the allowed roots. Every open of it refuses links, so it stays inside whatever is swapped later.
#[derive(Clone)]
pub struct Place {
    pub(super) door: Door,
    /// Where the name itself is: the link, if the path ends in one, else the same as `real`.
    pub(super) entry: PathBuf,
    pub(super) real: PathBuf,
    pub(super) metadata: Option<Metadata>,
}

impl Place {
    /// Absolute, with every link resolved.
    pub fn path(&self) -> &Path {
        &self.real
    }

    /// Like [`Place::path`], but a link at the end is not resolved.
    pub fn entry(&self) -> &Path {
        &self.entry
    }

    /// The path for results and messages.
    pub fn shown(&self) -> String {
        self.door.show(&self.entry)
    }

    /// What was there when the path was resolved.
    pub fn metadata(&self) -> Option<&Metadata> {
        self.metadata.as_ref()
    }

    /// What was there, or an error that names the nearest path that exists.
    pub fn existing(&self) -> Result<&Metadata> {
        self.metadata.as_ref().ok_or_else(|| match self.real.symlink_metadata() {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => self.unreadable(&error),
            _ => self.not_found(),
        })
    }

    /// Whether its own name, that of its link's target or that of a hard link makes it a secret file.
    pub fn is_secret(&self) -> bool {
        let Self { door, entry, real, .. } = self;
        door.is_secret_by_name(real)
            || (entry != real && door.is_secret_by_name(entry))
            || (self.has_hard_links() && door.is_linked_to_secret(real))
    }

    /// Whether it is a file of variables, by its own name or that of its link's target.
    pub(super) fn is_env_file(&self) -> bool {
        secrets::files::is_env_file(&self.real) || secrets::files::is_env_file(&self.entry)
    }

    pub(super) fn has_hard_links(&self) -> bool {
        self.metadata().is_some_and(|metadata| metadata.is_file() && metadata.nlink() > 1)
    }

    pub fn open_dir(&self) -> Result<Dir> {
        if !self.existing()?.is_dir() {
            return Err(Error::invalid(format!("Not a directory: `{}` is a file", self.shown())));
        }
        exact::open_dir(&self.real).map_err(|error| self.unreadable(&error))
    }

    /// The bytes of a regular file within `maxFileSize`, secret or not: [`super::read`] is for showing one.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        // Checked before the open too, since opening a device or a FIFO has effects of its own.
        self.check_regular(self.existing()?)?;
        let file = exact::open_file(&self.real).map_err(|error| self.unreadable(&error))?;
        let metadata = file.metadata().map_err(|error| self.unreadable(&error))?;
        self.check_regular(&metadata)?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        let limit = self.door.project.files.max_file_size.saturating_add(1);
        file.take(limit).read_to_end(&mut bytes).map_err(|error| self.unreadable(&error))?;
        self.check_size(bytes.len() as u64)?;
        Ok(bytes)
    }

    fn check_regular(&self, metadata: &Metadata) -> Result<()> {
        if !metadata.is_file() {
            let kind = if metadata.is_dir() { "a directory" } else { "a FIFO, socket or device" };
            return Err(Error::invalid(format!("Not a file: `{}` is {kind}", self.shown())));
        }
        self.check_size(metadata.len())
    }

    pub(super) fn check_size(&self, size: u64) -> Result<()> {
        let limit = self.door.project.files.max_file_size;
        if size > limit {
            let shown = self.shown();
            return Err(Error::invalid(format!(
                "`{shown}` is too large: {size} bytes, over the limit of {limit} (tools.fs.maxFileSize)"
            )));
        }
        Ok(())
    }

    pub(super) fn unreadable(&self, error: &io::Error) -> Error {
        match error.kind() {
            io::ErrorKind::NotFound => self.not_found(),
            _ => Error::failed(format!("Cannot read file `{}`: {error}", self.shown())),
        }
    }

    fn not_found(&self) -> Error {
        let error = Error::not_found(format!("Path not found: `{}`", self.shown()));
        if self.entry != self.real {
            return error.hint(format!("It is a link to `{}`, which does not exist.", self.door.show(&self.real)));
        }
        let given = self.real.strip_prefix(&self.door.project.root).unwrap_or(&self.real);
        let from_workspace = self.door.enter_path(&self.door.workspace.root.join(given));
        if let Some(meant) = from_workspace.ok().filter(|meant| meant.metadata.is_some() && meant.real != self.real) {
            return error.hint(format!("Paths start at the project's root. Did you mean `{}`?", meant.shown()));
        }
        let mut folders = self.real.ancestors().skip(1).take_while(|folder| self.door.admits(folder));
        let Some((folder, dir)) = folders.find_map(|folder| Some((folder, exact::open_dir(folder).ok()?))) else {
            return error;
        };
        let mut missing = self.real.iter().skip(folder.iter().count());
        let wanted = missing.next().unwrap_or_default().to_string_lossy();
        let entries = dir.entries().into_iter().flatten().flatten().take(MAX_CANDIDATES);
        let names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        let names = names.iter().map(String::as_str).filter(|name| *name != wanted);
        let meant = |name| self.door.show(&folder.join(name).iter().chain(missing.clone()).collect::<PathBuf>());
        if let Some(twin) = names.clone().find(|name| name.nfc().eq(wanted.nfc())) {
            return error.hint(format!("`{}` looks the same, but its accents are encoded otherwise.", meant(twin)));
        }
        let is_slip = |name: &&str| name.len() > 2 && strsim::osa_distance(name, &wanted) == 1;
        match names.clone().find(is_slip).or_else(|| nearest(&wanted, names)) {
            Some(name) => error.hint(format!("Did you mean `{}`?", meant(name))),
            None => error.hint(format!("The nearest folder that exists is `{}`.", self.door.show(folder))),
        }
    }

    /// Refuses to overwrite, edit, move or delete a protected or secret file.
    pub(super) fn check_changeable(&self) -> Result<()> {
        self.check_unprotected()?;
        if self.metadata().is_some_and(|metadata| !metadata.is_dir()) && self.is_secret() {
            return Err(secrets::refusal(&self.shown()));
        }
        Ok(())
    }

    /// Refuses to move or delete what cannot be changed, or a committed file that has gained a secret.
    pub(super) fn check_removable(&self) -> Result<()> {
        self.check_changeable()?;
        if !self.door.new_secrets_at(&self.real).is_empty() {
            return Err(Error::denied(format!(
                "Access denied: `{}` holds a secret that is not committed",
                self.shown()
            ))
            .hint("fs_edit changes its other lines. Ask the user to move or delete it."));
        }
        Ok(())
    }

    pub(super) fn check_not_root(&self) -> Result<()> {
        let projects = self.door.workspace.projects.iter().map(|project| &project.root);
        let mut roots = self.door.roots().iter().chain(projects).chain([&self.door.workspace.root]);
        if roots.any(|root| lies_in(root, &self.real)) {
            let shown = self.shown();
            return Err(Error::denied(format!("`{shown}` is or holds the root of a project or of the allowed paths"))
                .hint("No tool moves or deletes a root."));
        }
        Ok(())
    }

    /// Refuses what no tool changes: `.git`, the config file and the plugin folder.
    pub(super) fn check_unprotected(&self) -> Result<()> {
        for path in [&self.entry, &self.real] {
            let mut protected = self.door.workspace.projects.iter().flat_map(|project| &project.files.protected);
            let what = if path.iter().any(|name| name.eq_ignore_ascii_case(".git")) {
                "git's own data"
            } else if secrets::files::is_config_name(path) || protected.any(|folder| lies_in(path, folder)) {
                "the server's config or plugins"
            } else {
                continue;
            };
            return Err(Error::denied(format!("Access denied: `{}` is protected, being {what}", self.shown()))
                .hint("No tool changes it; ask the user to."));
        }
        Ok(())
    }
}
