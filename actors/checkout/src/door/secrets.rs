//! Which files a project keeps secret, and which values in the others.

use std::path::{Path, PathBuf};

use base::repository::HeadReader;
use base::secrets::{self, Hidden, Secrets};

use super::rules::Door;
use crate::disk;
use crate::node::metadata_at;

impl Door {
    /// Whether the content of the file at this absolute path must stay hidden.
    pub fn is_secret(&self, path: &Path) -> bool {
        self.secret_test()(path)
    }

    /// [`Self::is_secret`] for many files at one moment.
    pub fn secret_test(&self) -> impl FnMut(&Path) -> bool {
        let mut head = self.vault.heads().reader();
        move |path| self.is_secret_given(path, &mut head) || self.is_linked_to_secret(path)
    }

    /// Only a name that matches the rules costs a look at HEAD.
    pub(crate) fn is_secret_by_name(&self, path: &Path) -> bool {
        self.is_secret_given(path, &mut self.vault.heads().reader())
    }

    fn is_secret_given(&self, path: &Path, head: &mut HeadReader) -> bool {
        secrets::files::holds_login(&self.project, path)
            || (self.is_named_secret(path)
                && head.id_of(path).is_none()
                && !secrets::files::only_looks_like_key(&self.workspace, &self.project, path))
    }

    /// By `tools.fs.secrets`, which may name the file or a link to it. No system call.
    fn is_named_secret(&self, path: &Path) -> bool {
        secrets::files::is_named(&self.workspace, &self.project, path) || self.secrets.linked.contains(path)
    }

    /// The files that a link with a secret name leads to.
    pub fn link_targets(&self) -> impl Iterator<Item = &Path> {
        self.secrets.linked.iter().map(PathBuf::as_path)
    }

    /// The values to mask in this content of a file that has a secret name, but may be shown since HEAD has it.
    /// Any other file has none, and its `content` is not asked for.
    pub fn new_secrets_in<C: AsRef<[u8]>>(&self, path: &Path, content: impl FnOnce() -> Option<C>) -> Secrets {
        let content = self.is_named_secret(path).then(content).flatten();
        content
            .map(|content| secrets::new_in(path, content.as_ref(), true, &self.secrets.everywhere, self.vault.heads()))
            .unwrap_or_default()
    }

    /// [`Self::new_secrets_in`] for the file as it is now.
    pub fn new_secrets_at(&self, path: &Path) -> Secrets {
        self.new_secrets_in(path, || self.content_at(path))
    }

    /// Whether committing the file, of whatever name, would add a secret value to it. It blocks.
    pub fn would_commit_secret(&self, path: &Path) -> bool {
        let (is_named, known) = (self.is_named_secret(path), &self.secrets.everywhere);
        let content = (is_named || !known.is_empty()).then(|| self.content_at(path)).flatten();
        content.is_some_and(|content| !secrets::new_in(path, &content, is_named, known, self.vault.heads()).is_empty())
    }

    /// Masks the values that no reply shows. Text that will be cut needs it first, as a part is not recognized.
    pub(crate) fn mask_known(&self, text: &mut String) {
        self.secrets.everywhere.mask_in_place(text);
    }

    /// The content of a file as replies show it.
    pub(crate) fn hidden<'a>(&self, path: &Path, content: &'a [u8]) -> Hidden<'a> {
        Hidden::new(content, &self.new_secrets_in(path, || Some(content)), &self.secrets.everywhere)
    }

    /// Whether a hard link to the file is secret. It may block.
    pub(crate) fn is_linked_to_secret(&self, path: &Path) -> bool {
        self.secret_names_of(path).iter().any(|name| self.is_secret_by_name(name))
    }

    /// Whether a hard link to the file would be secret if it were not committed. It may block.
    pub fn is_linked_to_secret_name(&self, path: &Path) -> bool {
        !self.secret_names_of(path).is_empty()
    }

    /// Whether the file would be secret if it were not committed. No system call.
    pub fn has_secret_name(&self, path: &Path) -> bool {
        secrets::files::has_secret_name(&self.workspace, &self.project, path)
    }

    fn secret_names_of(&self, path: &Path) -> Vec<PathBuf> {
        self.vault.hard_links().secret_names(&self.workspace, &self.project, path)
    }

    /// Only to be searched for secrets.
    fn content_at(&self, path: &Path) -> Option<Vec<u8>> {
        disk::read(path, &metadata_at(path, &self.project)?, self.project.files.max_file_size).ok()
    }
}
