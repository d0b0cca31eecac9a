//! Which working tree a call is about: its project's, or a submodule or nested repository that a path leads into.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::repository::{has_repository, top_above, top_of};
use base::{Error, Result};
use parking_lot::Mutex;
use runtime::Call;

use super::command::Git;
use super::environment::Environment;
use super::repository::Worktree;
use super::view::View;
use crate::door::door_of;

/// For how many environments a working tree is remembered at once. Agents come and go.
const MAX_ENVIRONMENTS: usize = 16;

/// By top folder, and apart for agents whose variables make git answer otherwise.
type Known = HashMap<(PathBuf, Environment), Arc<Worktree>>;

/// The actor lends it to a call's work, since following a path takes the disk.
#[derive(Clone, Default)]
pub struct Worktrees(Arc<Mutex<Known>>);

impl Worktrees {
    pub fn at(&self, top: &Path, call: &Call) -> Arc<Worktree> {
        let mut known = self.0.lock();
        let key = (top.to_owned(), Environment::of(call));
        if !known.contains_key(&key) && known.keys().filter(|(other, _)| other == top).count() >= MAX_ENVIRONMENTS {
            known.retain(|(other, _), _| other != top);
        }
        known.entry(key).or_insert_with(|| Arc::new(Worktree::new(top))).clone()
    }

    /// The working tree of a caller's path, or else of the project. It blocks.
    pub fn holding(&self, given: Option<&str>, call: &Call) -> Result<Arc<Worktree>> {
        let top = match given {
            Some(given) => top_for(given, call)?,
            None => project_top(call)?.into(),
        };
        Ok(self.at(&top, call))
    }

    pub fn view(&self, given: Option<&str>, call: &Call) -> Result<View> {
        View::open(&*self.holding(given, call)?, call)
    }
}

pub fn project_top(call: &Call) -> Result<&Path> {
    let root = &call.project.root;
    top_of(root).ok_or_else(|| {
        Error::not_found(format!("{} is not a git repository, nor inside one", root.display()))
            .hint("Run `git init` there, or pass the `project` that has the repository.")
    })
}

/// `top`, unless it lies outside both the workspace and the project's repository.
pub fn reachable<'a>(top: Option<&'a Path>, call: &'a Call) -> Result<&'a Path> {
    match top {
        Some(top) if top.starts_with(&call.workspace.root) => Ok(top),
        _ => project_top(call).map(|own| top.filter(|top| top.starts_with(own)).unwrap_or(own)),
    }
}

/// The top of the repository that a caller's path means. A submodule's name means its entry in the outer repository,
/// as it does to git, and with a slash after it the submodule itself. It blocks.
pub fn top_for(given: &str, call: &Call) -> Result<PathBuf> {
    let place = door_of(call).enter_unfollowed(given)?;
    let path = place.path();
    let outer = reachable(top_above(path), call);
    if !place.metadata().is_some_and(|found| found.is_dir()) || !has_repository(path) {
        return outer.map(PathBuf::from);
    }
    let looks_inside = given.ends_with('/') || given.ends_with("/.") || call.project.root.starts_with(path);
    match outer {
        Ok(outer) if !looks_inside && tracks(outer, path, call)? => Ok(outer.into()),
        _ => reachable(Some(path), call).map(PathBuf::from),
    }
}

/// Whether the repository at `top` has an entry at or under this absolute path.
pub fn tracks(top: &Path, path: &Path, call: &Call) -> Result<bool> {
    let Ok(inside) = path.strip_prefix(top) else { return Ok(false) };
    Ok(!Git::new(top, &["ls-files"]).paths([inside.as_os_str().as_bytes()]).output(call)?.is_empty())
}
