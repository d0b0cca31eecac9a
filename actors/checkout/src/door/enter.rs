//! The ways from a path to a [`Place`].

use std::path::Path;

use base::error::clip;
use base::os::bytes_of;
use base::paths::spelled;
use base::trust::Power;
use base::{Error, Result, spelling};

use super::place::Place;
use super::resolve::{Walk, shown_as};
use super::rules::Door;
use crate::node::metadata_at;

const MAX_PATH_BYTES: usize = 4096;

impl Door {
    /// Confines a path as a caller spells it: relative to the project, absolute, `~/…` or `file://…`.
    /// It need not exist.
    pub fn enter(&self, given: &str) -> Result<Place> {
        self.confine(&spelled(given)?, &clip(given, 300))
    }

    /// Confines a literal path, absolute or relative to the project.
    pub fn enter_path(&self, path: &Path) -> Result<Place> {
        self.confine(path, &self.show(&self.project.root.join(path)))
    }

    fn confine(&self, path: &Path, given: &str) -> Result<Place> {
        let bytes = bytes_of(path);
        if bytes.contains(&0) {
            return Err(Error::invalid(format!("The path {given:?} holds a null byte")));
        }
        if bytes.len() > MAX_PATH_BYTES {
            return Err(Error::invalid(format!("The path `{given}` is longer than {MAX_PATH_BYTES} bytes")));
        }
        let walk = Walk::along(path, &self.project.root);
        if let [first, second, ..] = &walk.twins[..]
            && self.admits(first)
        {
            let [first, second] =
                [first, second].map(|twin| url::Url::from_file_path(twin).map(String::from).unwrap_or_default());
            return Err(Error::invalid(format!("`{given}` stands for several names that are not UTF-8"))
                .hint(format!("Name one by its URL, such as {first} or {second}")));
        }
        let is_loop = walk.is_loop();
        let Walk { at: real, metadata, last_link, .. } = walk;
        // A link outside that leads in, such as a linked root, stands for its target.
        let entry = last_link.filter(|link| self.admits(link)).unwrap_or_else(|| real.clone());
        if is_loop && self.admits(&entry) {
            return Err(Error::invalid(format!("`{given}` leads into a loop of symbolic links")));
        }
        if is_loop || !self.admits(&real) {
            return Err(self.outside(given));
        }
        let metadata = metadata.or_else(|| real.symlink_metadata().ok());
        Ok(Place { door: self.clone(), entry, real, metadata })
    }

    /// Confines an absolute path that had no links in it when it was recorded. A link at its end is the place itself.
    pub fn revisit(&self, path: &Path) -> Result<Place> {
        let is_unchanged = |folder: &Path| self.enter_path(folder).is_ok_and(|now| now.path() == folder);
        if !self.admits(path) || !path.parent().filter(|folder| self.admits(folder)).is_none_or(is_unchanged) {
            return Err(Error::conflict(format!("`{}` now lies behind a link.", self.show(path))));
        }
        Ok(Place {
            door: self.clone(),
            entry: path.into(),
            real: path.into(),
            metadata: metadata_at(path, &self.project),
        })
    }

    /// Like [`Door::enter`], but a link at the end of the path is the place itself, wherever it leads.
    pub fn enter_unfollowed(&self, given: &str) -> Result<Place> {
        let path = spelled(given)?;
        let link = path.parent().zip(path.file_name()).and_then(|(parent, name)| {
            let mut link = self.enter_path(parent).ok()?.real.join(name);
            if let [only] = &shown_as(&link)[..] {
                link.clone_from(only);
            }
            let metadata = link.symlink_metadata().ok().filter(|metadata| metadata.is_symlink())?;
            spelling::correct_last(&mut link);
            Some(Place { door: self.clone(), entry: link.clone(), real: link, metadata: Some(metadata) })
        });
        link.filter(|link| self.admits(&link.real)).map_or_else(|| self.enter(given), Ok)
    }

    fn outside(&self, given: &str) -> Error {
        let roots: Vec<_> = self.roots().iter().map(|root| root.to_string_lossy()).collect();
        let key = self.confinement.setting;
        let refusal = Error::denied(format!(
            "Access denied: `{given}` is outside the allowed paths ({key}: {}; BETTER_MCP_HOME and memory's \
             folders are never among them)",
            roots.join(", ")
        ));
        self.workspace.explain(refusal, |power| matches!(power, Power::Path(_)))
    }
}
