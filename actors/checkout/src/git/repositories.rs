//! Which working tree a question is about: its project's, or a submodule or nested repository that a path leads into.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::origin::Origin;
use base::os::bytes_of;
use base::repository::{has_repository, top_above, top_of};
use base::settings::Project;
use base::{Error, Result};
use parking_lot::Mutex;

use super::command::{Git, Monitor};
use super::repository::Repository;
use super::requester::{Environment, Requester};
use super::status::StatusCache;
use super::view::View;
use crate::door::Place;

/// For how many environments a working tree is remembered at once. Agents come and go.
const MAX_ENVIRONMENTS: usize = 16;

/// What is kept of one repository between questions.
pub struct CachedRepository {
    pub top: PathBuf,
    repository: Mutex<Option<Arc<Repository>>>,
    /// Locked while it is brought up to date, so that callers who come together share one scan.
    pub status: Arc<tokio::sync::Mutex<StatusCache>>,
}

impl CachedRepository {
    /// Opens the repository anew if anything that it was opened from has changed. It blocks.
    pub fn view(&self, requester: Requester) -> Result<View> {
        let mut held = self.repository.lock();
        let repository = match held.as_ref().filter(|repository| repository.is_current()) {
            Some(repository) => repository.clone(),
            None => held.insert(Arc::new(Repository::open(&self.top, &requester)?)).clone(),
        };
        Ok(View { repository, requester })
    }
}

/// By top folder, and apart for agents whose variables make git answer otherwise.
type Known = HashMap<(PathBuf, Environment), Arc<CachedRepository>>;

/// The repositories of a checkout that have been asked about. Clones share them.
#[derive(Clone, Default)]
pub struct Repositories(Arc<Mutex<Known>>);

impl Repositories {
    pub fn at(&self, top: &Path, origin: &Origin) -> Arc<CachedRepository> {
        let mut known = self.0.lock();
        let key = (top.to_owned(), Environment::of(origin));
        if !known.contains_key(&key) && known.keys().filter(|(other, _)| other == top).count() >= MAX_ENVIRONMENTS {
            known.retain(|(other, _), _| other != top);
        }
        let new =
            || Arc::new(CachedRepository { top: top.into(), repository: Mutex::default(), status: Arc::default() });
        known.entry(key).or_insert_with(new).clone()
    }

    /// Each of libgit2's handles holds the whole index, and the objects that it has read.
    pub(crate) fn close_handles(&self) {
        let all = Vec::from_iter(self.0.lock().values().cloned());
        all.iter().filter_map(|cached| cached.repository.lock().clone()).for_each(|open| open.forget_attributes());
    }

    /// The working tree of a caller's path, or else of the project. It blocks.
    pub fn holding(&self, given: Option<&str>, requester: &Requester) -> Result<Arc<CachedRepository>> {
        let top = match given {
            Some(given) => top_for(given, requester)?,
            None => project_top(&requester.door.project)?.into(),
        };
        Ok(self.at(&top, &requester.origin))
    }

    /// The repository of [`Self::holding`].
    pub fn view(&self, given: Option<&str>, requester: Requester) -> Result<View> {
        self.holding(given, &requester)?.view(requester)
    }

    /// The repository that has the history of a file.
    pub fn view_of_file(&self, file: &Place, requester: Requester) -> Result<View> {
        self.at(reachable(top_above(file.path()), &requester)?, &requester.origin).view(requester)
    }

    /// The repository of the submodule at `path` in `outer`.
    pub fn view_of_submodule(&self, outer: View, path: &[u8]) -> Result<View> {
        self.at(&outer.absolute(path), &outer.requester.origin).view(outer.requester)
    }
}

/// The top of the working tree that holds the project.
pub fn project_top(project: &Project) -> Result<&Path> {
    let root = &project.root;
    top_of(root).ok_or_else(|| {
        Error::not_found(format!("{} is not a git repository, nor inside one", root.display()))
            .hint("Run `git init` there, or pass the `project` that has the repository.")
    })
}

/// `top`, unless it lies outside both the workspace and the project's repository.
fn reachable<'a>(top: Option<&'a Path>, Requester { door, .. }: &'a Requester) -> Result<&'a Path> {
    match top {
        Some(top) if top.starts_with(&door.workspace.root) => Ok(top),
        _ => project_top(&door.project).map(|own| top.filter(|top| top.starts_with(own)).unwrap_or(own)),
    }
}

/// The top of the repository that a caller's path means. A submodule's name means its entry in the outer repository,
/// as it does to git, and with a slash after it the submodule itself. It blocks.
pub fn top_for(given: &str, requester: &Requester) -> Result<PathBuf> {
    let place = requester.door.enter_unfollowed(given)?;
    let path = place.path();
    let outer = reachable(top_above(path), requester);
    if !place.metadata().is_some_and(|found| found.is_dir()) || !has_repository(path) {
        return outer.map(PathBuf::from);
    }
    let looks_inside = given.ends_with('/') || given.ends_with("/.") || requester.door.project.root.starts_with(path);
    match outer {
        Ok(outer) if !looks_inside && tracks(outer, path, requester)? => Ok(outer.into()),
        _ => reachable(Some(path), requester).map(PathBuf::from),
    }
}

/// Whether the repository at `top` has an entry at or under this absolute path.
pub fn tracks(top: &Path, path: &Path, requester: &Requester) -> Result<bool> {
    let Ok(inside) = path.strip_prefix(top) else { return Ok(false) };
    Ok(!Git::new(top, requester, Monitor::Off, &["ls-files"]).paths([bytes_of(inside)]).output()?.is_empty())
}
