//! A confined path: the handle through which files are read.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use base::os::{FileFacts, exact};
use base::text::Version;
use base::{Error, Result, secrets};
use cap_std::fs::Dir;

use super::missing;
use super::rules::Door;
use crate::disk::{self, Unreadable};
use crate::node::Node;

/// A path inside the allowed roots. Every open of it refuses links, so it stays inside whatever is swapped later.
#[derive(Clone)]
pub struct Place {
    pub(crate) door: Door,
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
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => self.unreadable(error),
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
    pub(crate) fn is_env_file(&self) -> bool {
        secrets::files::is_env_file(&self.real) || secrets::files::is_env_file(&self.entry)
    }

    pub fn has_hard_links(&self) -> bool {
        self.metadata().is_some_and(|metadata| metadata.is_file() && metadata.links() > 1)
    }

    pub fn open_dir(&self) -> Result<Dir> {
        if !self.existing()?.is_dir() {
            return Err(Error::invalid(format!("Not a directory: `{}` is a file", self.shown())));
        }
        exact::open_dir(&self.real).map_err(|error| self.unreadable(error))
    }

    /// The bytes of a regular file within `maxFileSize`, secret or not: [`crate::read`] is for showing one.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        disk::read(&self.real, self.existing()?, self.door.project.files.max_file_size)
            .map_err(|why| self.unreadable(why))
    }

    /// What is here, with a file's bytes or a link's target.
    pub(crate) fn load(&self) -> Result<Option<(Node, Vec<u8>)>> {
        let loaded = self.metadata().map(|metadata| Node::load(&self.real, metadata, &self.door.project));
        loaded.transpose().map_err(|why| self.unreadable(why))
    }

    /// What is here; content that cannot be read has no version.
    pub(crate) fn node(&self) -> Option<Node> {
        self.load().map_or_else(|_| self.metadata().map(Node::unread), |loaded| Some(loaded?.0))
    }

    /// The regular file that must be here.
    pub(crate) fn load_file(&self) -> Result<(Node, Vec<u8>)> {
        let bytes = self.bytes()?;
        Ok((Node { version: Version::of(&bytes), ..Node::unread(self.existing()?) }, bytes))
    }

    /// What this folder holds, by name, each link being itself.
    pub(crate) fn children(&self) -> Result<Vec<Self>> {
        if !self.metadata().is_some_and(Metadata::is_dir) {
            return Ok(Vec::new());
        }
        let entries = self.open_dir()?.entries();
        let names = entries.and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
        let mut names: Vec<_> = names.map_err(|error| self.unreadable(error))?;
        names.sort_unstable();
        let mut children = Vec::new();
        for path in names.into_iter().map(|name| self.real.join(name)) {
            let Ok(metadata) = path.symlink_metadata() else { continue };
            if !self.door.admits(&path) {
                let shown = self.shown();
                return Err(Error::denied(format!(
                    "Access denied: `{shown}` holds BETTER_MCP_HOME or a folder of memory's"
                )));
            }
            children.push(Self { door: self.door.clone(), entry: path.clone(), real: path, metadata: Some(metadata) });
        }
        Ok(children)
    }

    pub fn check_size(&self, size: u64) -> Result<()> {
        if size > self.door.project.files.max_file_size {
            Err(self.unreadable(Unreadable::TooLarge(size)))
        } else {
            Ok(())
        }
    }

    pub(super) fn unreadable(&self, why: impl Into<Unreadable>) -> Error {
        let (shown, limit) = (self.shown(), self.door.project.files.max_file_size);
        match why.into() {
            Unreadable::Folder => Error::invalid(format!("Not a file: `{shown}` is a directory")),
            Unreadable::Special => Error::invalid(format!("Not a file: `{shown}` is a FIFO, socket or device")),
            Unreadable::TooLarge(size) => Error::invalid(format!(
                "`{shown}` is too large: {size} bytes, over the limit of {limit} (tools.fs.maxFileSize)"
            )),
            Unreadable::Failed(error) if error.kind() == io::ErrorKind::NotFound => self.not_found(),
            Unreadable::Failed(error) => Error::failed(format!("Cannot read file `{shown}`: {error}")),
        }
    }

    fn not_found(&self) -> Error {
        missing::not_found(&self.door, &self.entry, &self.real)
    }
}
