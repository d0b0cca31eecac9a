//! Which worktree and project a call is for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::paths::spelled;
use base::settings::{Project, Workspace};
use base::{Error, Result};
use serde_json::Value;

use crate::agent::{Agent, Audience, Caller};
use crate::entry::Entry;
use crate::reload::Freshness;
use crate::schema::Object;
use crate::state::ServerState;
use crate::whereabouts::Whereabouts;

/// Which project a call says that it should run in.
pub(crate) struct Destination {
    /// The project that an id among its arguments belongs to.
    pub routed: Option<String>,
    /// Its `project` argument.
    pub named: Option<String>,
}

/// That of an id or the paths among the call's arguments, else that of a `project` that is an absolute path, else the
/// agent's own.
pub(crate) async fn choose_worktree(
    server: &ServerState,
    entry: &Entry,
    caller: &Caller,
    agent: &Agent,
    whereabouts: &Whereabouts,
    named: Option<&str>,
    arguments: &mut Object,
) -> Result<ServerState> {
    agent.activity.lock().worktree.clone_from(&whereabouts.own);
    let of_project = named.map(Path::new).filter(|path| path.is_absolute()).and_then(|path| server.top_holding(path));
    let here = match server.worktree(of_project.as_ref().unwrap_or(&whereabouts.own)).await {
        Ok(here) => here,
        Err(_) if entry.outlives_worktree => server.first(),
        Err(error) if whereabouts.own.join(".git").exists() => return Err(error),
        Err(error) => return Err(error.hint(whereabouts.leave_missing(server, caller, agent))),
    };
    let is_only_in_first = |name: &str| {
        let main = here.workspace().linked.as_ref().map(|linked| linked.main.clone());
        let is_apart = |project: &Arc<Project>| main.as_ref().is_some_and(|main| !project.root.starts_with(main));
        here.workspace().project(name).is_err() && server.first().workspace().project(name).is_ok_and(is_apart)
    };
    // Of a workspace with several repositories, a worktree has only its own projects.
    let here = if named.is_some_and(is_only_in_first) { server.first() } else { here };
    let workspace = here.workspace();
    let project = named.and_then(|name| workspace.project(name).ok().cloned());
    let project = project.unwrap_or_else(|| here.default_project(&workspace, caller, agent));
    let mut other = follow_paths(&here, &project.root, entry.path_arguments, arguments)?;
    if let Some((argument, find)) = entry.id_route
        && let Some(id) = arguments.get(argument).and_then(Value::as_str)
    {
        other = find(here.clone(), id.into()).await?.or(other);
    }
    match other {
        Some(top) => server.worktree(&top).await,
        None => Ok(here),
    }
}

/// The other worktree that the paths among a call's arguments lie in, if they do. They are then made absolute.
fn follow_paths(
    here: &ServerState,
    project_root: &Path,
    names: &[&str],
    arguments: &mut Object,
) -> Result<Option<PathBuf>> {
    let values = arguments.iter_mut().filter(|(name, _)| names.contains(&name.as_str()));
    let texts = values.flat_map(|(_, value)| match value {
        Value::Array(items) => items.as_mut_slice(),
        other => std::slice::from_mut(other),
    });
    let mut paths = Vec::new();
    for text in texts {
        // The tool itself says what is wrong with a path.
        if let Some(given) = text.as_str().and_then(|text| spelled(text).ok()) {
            paths.push((text, given.is_relative(), project_root.join(given)));
        }
    }
    let mut tops: Vec<_> = paths.iter().filter_map(|(_, _, path)| here.top_holding(path)).collect();
    tops.dedup();
    match &tops[..] {
        [other] if other != here.top() => {
            for (text, _, path) in paths.into_iter().filter(|(_, is_relative, _)| *is_relative) {
                *text = path.to_string_lossy().into();
            }
            Ok(tops.pop())
        }
        [one, other, ..] => Err(Error::invalid(format!(
            "The paths lie in two worktrees, {} and {}, and a call works in one",
            one.display(),
            other.display()
        ))
        .hint("Make a call for each. git_worktree with `move` takes uncommitted lines from one to another.")),
        _ => Ok(None),
    }
}

/// The call's project, under settings that are as fresh as its tool needs.
pub(crate) async fn choose_project(
    here: &ServerState,
    freshness: Freshness,
    caller: &Caller,
    agent: &Agent,
    Destination { routed, named }: &Destination,
) -> Result<(Arc<Workspace>, Arc<Project>)> {
    let choose = |workspace: &Workspace| {
        let own = here.default_project(workspace, caller, agent);
        match (routed.as_ref().and_then(|name| workspace.project(name).ok()), named) {
            (Some(routed), _) => Ok(routed.clone()),
            (None, Some(name)) => workspace.project(name).cloned(),
            (None, None) => Ok(own),
        }
    };
    let workspace = here.workspace();
    // A name that is unknown may be that of a new project, and a broken project may have been mended.
    if let Ok(project) = choose(&workspace) {
        let knows_route = routed.as_ref().is_none_or(|name| workspace.project(name).is_ok());
        let is_usable = project.broken.is_none() || caller.audience == Audience::Person;
        if knows_route && is_usable && here.settings().are_fresh(&workspace, &project, freshness) {
            return Ok((workspace, project));
        }
    }
    here.settings().reload().await;
    let workspace = here.workspace();
    let project = choose(&workspace)?;
    Ok((workspace, project))
}
