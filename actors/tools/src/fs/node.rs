//! What is at a path, and the step from one such state to the next.

use std::fs::Metadata;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use base::os::exact;
use base::text::Version;
use base::{Error, Result, spelling};
use rustix::fs::FileType;

use super::{Access, Door, Place};

const SURVEYED_BYTES: u64 = 64 << 20;

/// A file, link or folder. Two are equal when type and content are, whatever their permissions.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// `st_mode`: the type and the permissions.
    pub mode: u32,
    /// Of a file's bytes or a link's target.
    pub version: Version,
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.file_type() == other.file_type() && self.version == other.version
    }
}

impl Node {
    /// The permissions of both are what the agent's umask leaves of them.
    pub const NEW_FOLDER: Self = Self { mode: 0o040_777, version: Version::NONE };
    pub const NEW_FILE_MODE: u32 = 0o100_666;

    /// One whose content was not looked at.
    pub fn unread(metadata: &Metadata) -> Self {
        Self { mode: metadata.mode(), version: Version::NONE }
    }

    fn file_type(&self) -> FileType {
        FileType::from_raw_mode(self.mode as _)
    }

    pub fn is_file(&self) -> bool {
        self.file_type().is_file()
    }

    pub fn is_dir(&self) -> bool {
        self.file_type().is_dir()
    }

    pub fn is_link(&self) -> bool {
        self.file_type().is_symlink()
    }
}

#[derive(Clone, Debug)]
pub struct Step {
    pub path: PathBuf,
    pub before: Option<Node>,
    pub after: Option<Node>,
}

impl Step {
    pub fn is_of_folder(&self) -> bool {
        self.after.or(self.before).is_some_and(|node| node.is_dir())
    }
}

impl Door {
    /// Whatever is at a path that was confined earlier, a link being itself.
    /// After a rename that changed only the case, nothing is at the old name, though the disk may answer to it.
    pub(super) fn revisit(&self, path: PathBuf) -> Place {
        let mut place = self.listed(path);
        place.metadata.take_if(|_| spelling::corrected(&place.real, &self.project.checkout) != place.real);
        place
    }

    /// For a path whose last name its folder has just listed.
    fn listed(&self, path: PathBuf) -> Place {
        Place { door: self.clone(), entry: path.clone(), metadata: path.symlink_metadata().ok(), real: path }
    }
}

impl Place {
    /// What is here, with a file's bytes or a link's target.
    pub(super) fn load(&self) -> Result<Option<(Node, Vec<u8>)>> {
        let Some(metadata) = &self.metadata else { return Ok(None) };
        let content = match metadata {
            _ if metadata.is_dir() => return Ok(Some((Node::unread(metadata), Vec::new()))),
            _ if metadata.is_symlink() => link_target(&self.real).map_err(|error| self.unreadable(&error))?,
            _ => self.bytes()?,
        };
        Ok(Some((Node { mode: metadata.mode(), version: Version::of(&content) }, content)))
    }

    /// What is here; content that cannot be read has no version.
    pub(super) fn node(&self) -> Option<Node> {
        self.load().map_or_else(|_| self.metadata.as_ref().map(Node::unread), |loaded| Some(loaded?.0))
    }

    /// The regular file that must be here.
    pub(super) fn load_file(&self) -> Result<(Node, Vec<u8>)> {
        let bytes = self.bytes()?;
        Ok((Node { mode: self.existing()?.mode(), version: Version::of(&bytes) }, bytes))
    }

    /// This place and everything below it, each folder before what it holds, if all of it may be moved or deleted.
    pub(super) fn removable(&self) -> Result<Vec<Place>> {
        let (mut all, mut waiting) = (Vec::new(), vec![self.clone()]);
        while let Some(place) = waiting.pop() {
            place.check_removable()?;
            waiting.extend(place.children()?.into_iter().rev());
            all.push(place);
        }
        Ok(all)
    }

    pub(super) fn children(&self) -> Result<Vec<Place>> {
        if !self.metadata.as_ref().is_some_and(Metadata::is_dir) {
            return Ok(Vec::new());
        }
        let entries = self.open_dir()?.entries();
        let names = entries.and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
        let mut names: Vec<_> = names.map_err(|error| self.unreadable(&error))?;
        names.sort_unstable();
        let children = names.into_iter().map(|name| self.door.listed(self.real.join(name)));
        let admitted = |child: Place| match self.door.admits(&child.real) {
            true => Ok(child),
            false => Err(Error::denied(format!(
                "Access denied: `{}` holds BETTER_MCP_HOME or a folder of memory's",
                self.shown()
            ))),
        };
        children.filter(|child| child.metadata.is_some()).map(admitted).collect()
    }
}

impl Access {
    /// Looks at files of which no copy is kept. Past a budget, only those that the agent has seen are hashed.
    pub(super) fn survey(&self) -> impl FnMut(&Place) -> Option<Node> {
        let mut bytes = 0;
        move |place| {
            let metadata = place.metadata()?;
            bytes += metadata.len();
            let is_hashed = bytes <= SURVEYED_BYTES || self.knowledge.of(place.path()).is_some();
            if is_hashed { place.node() } else { Some(Node::unread(metadata)) }
        }
    }
}

fn link_target(link: &Path) -> std::io::Result<Vec<u8>> {
    let (folder, name) = exact::split(link)?;
    Ok(exact::open_dir(folder)?.read_link_contents(name)?.into_os_string().into_vec())
}
