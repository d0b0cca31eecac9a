//! What no tool changes, moves or deletes.

use std::path::Path;

use base::spelling::lies_in;
use base::{Error, Result, secrets};

use super::place::Place;
use super::rules::Door;

impl Place {
    /// Refuses to overwrite, edit, move or delete a protected or secret file.
    pub(crate) fn check_changeable(&self) -> Result<()> {
        self.check_unprotected()?;
        if self.metadata().is_some_and(|metadata| !metadata.is_dir()) && self.is_secret() {
            return Err(secrets::refusal(&self.shown()));
        }
        Ok(())
    }

    /// Refuses to move or delete what cannot be changed, or a committed file that has gained a secret.
    pub(crate) fn check_removable(&self) -> Result<()> {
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

    pub(crate) fn check_not_root(&self) -> Result<()> {
        let mut roots = self.door.roots().iter().chain(self.door.workspace.roots());
        if roots.any(|root| lies_in(root, &self.real)) {
            let shown = self.shown();
            return Err(Error::denied(format!("`{shown}` is or holds the root of a project or of the allowed paths"))
                .hint("No tool moves or deletes a root."));
        }
        Ok(())
    }

    /// This place and everything below it, each folder before what it holds, if all of it may be moved or deleted.
    pub(crate) fn removable(&self) -> Result<Vec<Place>> {
        let (mut all, mut waiting) = (Vec::new(), vec![self.clone()]);
        while let Some(place) = waiting.pop() {
            place.check_removable()?;
            waiting.extend(place.children()?.into_iter().rev());
            all.push(place);
        }
        Ok(all)
    }

    pub(crate) fn check_unprotected(&self) -> Result<()> {
        [&self.entry, &self.real].into_iter().try_for_each(|path| self.door.check_unprotected(path, &self.entry))
    }
}

impl Door {
    /// Refuses what no tool changes: `.git`, the config file and the plugin folder. The error names `named`.
    pub(crate) fn check_unprotected(&self, path: &Path, named: &Path) -> Result<()> {
        let mut protected = self.workspace.projects.iter().flat_map(|project| &project.files.protected);
        let what = if path.iter().any(|name| name.eq_ignore_ascii_case(".git")) {
            "git's own data"
        } else if secrets::files::is_config_name(path) || protected.any(|folder| lies_in(path, folder)) {
            "the server's config or plugins"
        } else {
            return Ok(());
        };
        Err(Error::denied(format!("Access denied: `{}` is protected, being {what}", self.show(named)))
            .hint("No tool changes it; ask the user to."))
    }
}
