//! The folder that trust is given to, and the records of what it was given.

use std::path::{Component, Path, PathBuf};

use sha2::{Digest, Sha256};

use super::{Grant, Power};
use crate::Result;
use crate::error::Context;
use crate::home::{Home, is_too_wide};
use crate::os::bytes_of;
use crate::repository::{listing_git_dir, main_checkout_of, top_of};

pub struct Repository {
    pub top: PathBuf,
    /// Linked worktrees share this folder with their main checkout.
    records: PathBuf,
}

impl Repository {
    /// The working tree that holds `folder`, else the folder itself. A repository of dotfiles does not count.
    pub fn around(folder: &Path, home: &Home) -> Self {
        let top = top_of(folder).filter(|top| !is_too_wide(top)).unwrap_or(folder);
        let owner = listing_git_dir(top).map_or_else(|| top.into(), |common| main_checkout_of(&common).to_owned());
        Self { top: top.into(), records: home.path().join("trust").join(digest(&[bytes_of(&owner)])) }
    }

    pub fn holds(&self, path: &Path) -> bool {
        lies_within(path, &self.top)
    }

    /// Looks up whether the power, or one that includes it, has been given.
    pub fn grant(&self, power: Power) -> Grant {
        let including = match &power {
            Power::Plugins(folder, Some(_)) => vec![Power::Plugins(folder.clone(), None)],
            Power::Path(path) => {
                let above = path.ancestors().skip(1).filter(|folder| lies_within(path, folder));
                above.map(|folder| Power::Path(folder.into())).collect()
            }
            _ => Vec::new(),
        };
        let given = [&power].into_iter().chain(&including).map(|power| self.record(power)).find(|path| path.exists());
        let is_given = given.is_some();
        Grant { record: given.unwrap_or_else(|| self.record(&power)), power, repository: self.top.clone(), is_given }
    }

    /// Takes back all that was given, and tells whether there was any.
    pub fn revoke(&self) -> Result<bool> {
        match std::fs::remove_dir_all(&self.records) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(false),
            removed => removed.map(|()| true).context(format_args!("Cannot remove {}", self.records.display())),
        }
    }

    /// These names are stored data: a change to them loses everyone's trust.
    fn record(&self, power: &Power) -> PathBuf {
        let name = match power {
            Power::Plugins(folder, name) => {
                let folder = bytes_of(folder.trim_prefix(&self.top));
                match name {
                    Some(name) => digest(&[b"plugin", folder, name.as_bytes()]),
                    None => digest(&[b"plugins", folder]),
                }
            }
            Power::Path(path) => digest(&[b"path", bytes_of(path)]),
            Power::DatabaseHost(host) => digest(&[b"database-host", host.as_bytes()]),
            Power::Memory(recipient) => digest(&[b"memory", recipient.as_bytes()]),
            Power::HttpHost(host) => digest(&[b"http-host", host.as_bytes()]),
            Power::HttpOrigin(origin) => digest(&[b"http-origin", origin.as_bytes()]),
            Power::HttpToken(token) => digest(&[b"http-token", token.as_bytes()]),
        };
        self.records.join(name)
    }
}

/// Both paths have their links resolved. A `..` then remains only after a missing folder, and could lead anywhere.
pub fn lies_within(path: &Path, folder: &Path) -> bool {
    path.strip_prefix(folder).is_ok_and(|rest| !rest.components().any(|part| part == Component::ParentDir))
}

fn digest(parts: &[&[u8]]) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    hex::encode(&hash.finalize()[..16])
}
