//! Chooses the one repository that a commit goes to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::notices::Notices;
use base::repository::top_above;
use base::{Error, Result};

use crate::access::Access;
use crate::git::command::MAX_PATHSPECS;
use crate::git::repositories::{CachedRepository, Repositories, project_top, top_for, tracks};
use crate::git::requester::Requester;
use crate::git::status::Changes;
use crate::git::view::View;
use crate::naming::list;

/// The repository that `paths` lead into, or else in which the caller has lines.
pub fn destination(
    repositories: &Repositories,
    requester: &Requester,
    paths: Option<&[String]>,
    access: &Access,
) -> Result<Arc<CachedRepository>> {
    let top = match paths {
        Some(paths) => of_named(paths, requester)?,
        None => of_touched(repositories, &access.uncommitted_paths()?, requester, &access.notices)?,
    };
    match top {
        Some(top) => Ok(repositories.at(&top, &requester.origin)),
        None => repositories.holding(None, requester),
    }
}

fn of_named(paths: &[String], requester: &Requester) -> Result<Option<PathBuf>> {
    let mut named = BTreeMap::<_, Vec<_>>::new();
    for given in paths {
        named.entry(top_for(given, requester)?).or_default().push(given.clone());
    }
    if named.len() > 1 {
        let groups: Vec<_> = named.into_values().rev().map(list).collect();
        return Err(Error::invalid("Nothing was committed: `paths` leads into several repositories")
            .hint(format!("Make one commit of each: {}.", groups.join("; then "))));
    }
    Ok(named.into_keys().next())
}

/// Of the project's repository and those inside it, the outermost in which the caller has something to commit.
fn of_touched(
    repositories: &Repositories,
    touched: &[PathBuf],
    requester: &Requester,
    notices: &Notices,
) -> Result<Option<PathBuf>> {
    let door = &requester.door;
    let own = project_top(&door.project).unwrap_or(&door.project.root);
    let mut by_top = BTreeMap::<_, Vec<_>>::new();
    for path in touched.iter().filter(|path| door.admits(path)) {
        if let Some(top) = top_above(path).filter(|top| top.starts_with(own)) {
            by_top.entry(top).or_default().push(path.as_path());
        }
    }
    if by_top.keys().all(|top| *top == own) {
        return Ok(None);
    }
    let mut changed = Vec::new();
    for (top, files) in by_top {
        if is_any_changed(&repositories.at(top, &requester.origin).view(requester.clone())?, &files)? {
            changed.push(top);
        }
    }
    let Some((first, others)) = changed.split_first() else { return Ok(None) };
    if !others.is_empty() {
        let others = list(others.iter().map(|top| door.show(top)).collect());
        notices.add(format!("You have also changed files in other repositories: {others}. Each takes a git_commit."));
    }
    Ok(Some(first.into()))
}

/// The journal does not know of what was committed or put back with `git` itself.
fn is_any_changed(view: &View, files: &[&Path]) -> Result<bool> {
    let paths: Vec<_> = files.iter().filter_map(|file| view.path_from_top(file)).collect();
    let asked = if paths.len() <= MAX_PATHSPECS { &paths[..] } else { &[] };
    let changed = Changes::ask(view, &["--untracked-files=all", "--no-renames"], asked)?.all();
    Ok(paths.iter().any(|path| changed.contains(path) && !view.is_secret(path)))
}

/// The name of the repository, if a path has led the caller into a submodule.
pub fn as_submodule(view: &View) -> Option<String> {
    let top = &view.repository.top;
    let outer = top_above(top).filter(|_| !view.holds_project())?;
    tracks(outer, top, &view.requester).ok()?.then(|| view.door().show(top))
}
