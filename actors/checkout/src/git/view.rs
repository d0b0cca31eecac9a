//! A repository as one caller may see it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::os::{as_path, bytes_of};
use base::repository::{has_repository, top_above};
use base::{Error, Result};
use bstr::BString;
use tokio_util::sync::CancellationToken;

use super::command::Git;
use super::repository::Repository;
use super::requester::Requester;
use crate::door::{Door, Place};

/// A repository as one caller may see it. Paths here are git's: bytes, from the top of the working tree, which is the
/// empty path.
#[derive(Clone)]
pub struct View {
    pub(crate) repository: Arc<Repository>,
    pub(crate) requester: Requester,
}

impl View {
    pub fn door(&self) -> &Door {
        &self.requester.door
    }

    /// The same, with commands that end with this token.
    pub fn stopped_by(mut self, cancel: CancellationToken) -> Self {
        self.requester.cancel = cancel;
        self
    }

    pub(crate) fn git(&self, arguments: &[&str]) -> Git<'_> {
        Git::new(&self.repository.top, &self.requester, self.repository.config.monitor(), arguments)
    }

    /// Whether the caller's project lies in the repository, so that no path had to lead here.
    pub fn holds_project(&self) -> bool {
        self.door().project.root.starts_with(&self.repository.top)
    }

    /// Confines a caller's path. It need not exist, and a link at its end is a file of its own, as it is to git.
    pub fn locate(&self, given: &str) -> Result<BString> {
        self.path_of(&self.door().enter_unfollowed(given)?)
    }

    pub(crate) fn path_of(&self, place: &Place) -> Result<BString> {
        let top = &self.repository.top;
        self.path_from_top(place.path()).ok_or_else(|| {
            Error::invalid(format!("`{}` is not in this project's repository, {}", place.shown(), top.display()))
                .hint("Pass the `project` that holds it.")
        })
    }

    pub(crate) fn path_from_top(&self, absolute: &Path) -> Option<BString> {
        Some(bytes_of(absolute.strip_prefix(&self.repository.top).ok()?).into())
    }

    /// Whether a file's history is this repository's, and not that of one inside it.
    pub(crate) fn holds(&self, path: &[u8]) -> bool {
        top_above(&self.absolute(path)) == Some(&self.repository.top)
    }

    /// Whether a submodule or another repository inside this one starts at the path.
    pub fn is_submodule(&self, path: &[u8]) -> bool {
        !path.is_empty() && has_repository(&self.absolute(path))
    }

    /// Says how to look into a submodule, if the path names one.
    pub fn submodule_hint(&self, path: &[u8]) -> Option<String> {
        self.is_submodule(path).then(|| {
            let name = self.show(path);
            format!("`{name}` is a submodule's entry in this repository. Pass `{name}/` for the files inside it.")
        })
    }

    /// The parts of the repository that `allowedPaths` admits.
    pub fn roots(&self) -> Result<Vec<BString>> {
        let top = &self.repository.top;
        if self.door().roots().iter().any(|root| top.starts_with(root)) {
            return Ok(vec![BString::default()]);
        }
        let inside = self.door().roots().iter().filter_map(|root| root.strip_prefix(top).ok());
        let roots: Vec<BString> = inside.map(|root| bytes_of(root).into()).collect();
        if roots.is_empty() {
            return Err(Error::denied(format!(
                "Access denied: the repository {} is outside the allowed paths (tools.fs.allowedPaths)",
                top.display()
            )));
        }
        Ok(roots)
    }

    pub fn absolute(&self, path: &[u8]) -> PathBuf {
        self.repository.top.join(as_path(path.trim_suffix(b"/")))
    }

    pub fn admits(&self, path: &[u8]) -> bool {
        self.door().admits(&self.absolute(path))
    }

    pub fn is_secret(&self, path: &[u8]) -> bool {
        self.door().is_secret(&self.absolute(path))
    }

    /// From the project's root. A folder that git ends with a slash keeps it.
    pub fn show(&self, path: &[u8]) -> String {
        self.door().show(&self.absolute(path)) + if path.ends_with(b"/") { "/" } else { "" }
    }
}

/// Whether `path` is `folder` or lies in it.
pub fn is_within(path: &[u8], folder: &[u8]) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| matches!(rest.first(), None | Some(b'/')))
}
