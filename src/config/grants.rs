//! Holding back what a repository's settings ask for until a person trusts it.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use base::Result;
use base::home::{Home, is_too_wide};
use base::repository::Linked;
use base::settings::{Plugins, Project};
use base::toolset::Toolset;
use base::trust::{Grant, Power, Repository, lies_within};

/// Which config files get what they ask for without `better-mcp trust`.
#[derive(Clone, Copy, PartialEq)]
pub enum Trusted {
    /// None: it is a branch's own version of the file that was named.
    Nothing,
    /// Only the one that `--config` names.
    Named,
    /// The workspace's own, however it was found: a client of the running server has named it.
    Top,
    /// All, to learn everything that they ask for. Such settings are never served.
    All,
}

/// What the settings have asked to be trusted with. Trust records are read only for what is asked.
pub struct Grants {
    home: Home,
    /// The folder that the person started in. It needs no trust, since tools reach it without a config too.
    start: Option<PathBuf>,
    /// The config file that the person named.
    named: Option<PathBuf>,
    assumes_trust: bool,
    /// The linked worktree that the settings are for.
    pub linked: Option<Linked>,
    asked: RefCell<Vec<Grant>>,
}

impl Grants {
    pub fn new(home: Home, start: &Path, named: Option<&Path>, assumes_trust: bool, linked: Option<Linked>) -> Self {
        let start = (!is_too_wide(start)).then(|| start.into());
        Self { home, start, named: named.map(Into::into), assumes_trust, linked, asked: RefCell::default() }
    }

    pub fn into_asked(self) -> Vec<Grant> {
        self.asked.into_inner()
    }

    /// Whether the person named this config file.
    pub fn is_named(&self, file: &Path) -> bool {
        self.named.as_deref() == Some(file)
    }

    /// Fails with the reason if what `file` asks for is not trusted yet.
    pub fn ask(&self, file: &Path, power: Power) -> Result<()> {
        if self.is_named(file) {
            return Ok(());
        }
        let grant = self.repository(file).grant(power);
        let answer = if grant.is_given || self.assumes_trust { Ok(()) } else { Err((&grant).into()) };
        let mut asked = self.asked.borrow_mut();
        if !asked.contains(&grant) {
            asked.push(grant);
        }
        answer
    }

    /// The same for a path, which needs no trust inside the repository.
    pub fn reach(&self, file: &Path, path: &Path) -> Result<()> {
        let mut near =
            file.parent().into_iter().chain(self.start.as_deref()).chain(self.linked.iter().map(|linked| &*linked.top));
        if near.any(|folder| lies_within(path, folder)) || self.repository(file).holds(path) {
            return Ok(());
        }
        self.ask(file, Power::Path(path.into()))
    }

    /// The part of `path` that tools may reach now. Of an untrusted folder around the repository, that is the
    /// repository.
    pub fn reachable_part(&self, file: &Path, path: PathBuf) -> Option<PathBuf> {
        if self.reach(file, &path).is_ok() {
            return Some(path);
        }
        Some(self.repository(file).top).filter(|top| top.starts_with(&path))
    }

    /// Switches the project's plugins off unless all that `file` names are trusted.
    pub fn hold_plugins(&self, file: &Path, project: &mut Project) {
        if !project.toolsets.contains(&Toolset::Plugins) {
            return;
        }
        let Plugins { dir, allowlist, .. } = &project.plugins;
        let names = allowlist.iter().cloned().map(Some).chain(allowlist.is_empty().then_some(None));
        let refusals: Vec<_> =
            names.filter_map(|name| self.ask(file, Power::Plugins(dir.clone(), name)).err()).collect();
        if let Some(refusal) = refusals.into_iter().next() {
            project.toolsets.retain(|toolset| *toolset != Toolset::Plugins);
            project.off_because.insert(Toolset::Plugins, refusal.message);
        }
    }

    fn repository(&self, file: &Path) -> Repository {
        // A worktree may use the main checkout's file.
        let file = self.linked.as_ref().map_or_else(|| file.into(), |linked| linked.in_worktree(file));
        Repository::around(file.parent().unwrap_or(&file), &self.home)
    }
}
