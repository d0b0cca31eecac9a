//! A commit from start to end: waiting for its turn, running git, and judging what came of it.

use std::fs::File;
use std::io::Take;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use base::notices::Notices;
use base::repository::top_above;
use base::work::Work;
use base::{Error, Result};
use bstr::BString;
use git2::Oid;

use super::acceptance::{accept, accept_if_ours};
use super::attempt::Attempt;
use super::chosen::Chosen;
use super::rescue::Saved;
use crate::git::repositories::{CachedRepository, tracks};
use crate::git::requester::Requester;
use crate::git::revision;
use crate::git::view::View;
use crate::owners::{Kind, warn_if_failed};
use crate::write::Hold;

/// Every agent's writes wait for the hooks, so they cannot take forever.
const TIMEOUT: Duration = Duration::from_mins(10);
/// How long another git process may keep the index locked before a commit gives up.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

/// Opens the repository, unless a merge or the like is under way or another git process keeps the index locked.
pub async fn when_free(cached: Arc<CachedRepository>, requester: Requester) -> Result<View> {
    let (operation, view) = Work::blocking(move || {
        let view = cached.view(requester)?;
        Ok((revision::operation(&view)?, view))
    })
    .await?;
    if let Some(operation) = operation.filter(|operation| *operation != "bisect") {
        return Err(Error::conflict(format!("Nothing was committed: a {operation} is under way"))
            .hint(format!("Finish it with `git {operation} --continue`, or end it with `git {operation} --abort`.")));
    }
    let lock = view.repository.git_dir.join("index.lock");
    let unlocked = async {
        while lock.exists() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(LOCK_PATIENCE, unlocked).await.map_err(|_| {
        Error::conflict(format!("Nothing was committed: another git process holds {}", lock.display()))
            .hint("Retry. If no git process is running, the file is stale and can be deleted.")
    })?;
    Ok(view)
}

/// Makes the commit, and gives its id and files. Writes stay paused until the hooks are over and all that they took is
/// back, so it must run to its end: to cut it short, let `stop` end.
///
/// `read_output` words what git and its hooks printed, for an error.
pub async fn run(
    view: View,
    hold: Hold,
    chosen: Chosen,
    message: String,
    stop: impl Future<Output = ()>,
    read_output: impl FnOnce(Take<File>) -> Work<String>,
    notices: Notices,
) -> Result<(Oid, Vec<BString>)> {
    let (access, chosen) = (hold.access.clone(), Arc::new(chosen));
    let begin = move || Ok((access.begin_command(None, "git_commit".into(), Kind::Commit), access));
    let (command, access) = Work::blocking(begin).await?;
    let outcome = attempt(&view, &hold, &chosen, message, stop, read_output, notices).await;
    on_worker(&view, &chosen, move |view, chosen| {
        let files = Vec::from_iter(chosen.changed.iter().map(|path| view.absolute(path)));
        warn_if_failed(access.record_files(files.iter().map(PathBuf::as_path)));
        Ok(access.end_command(None, command))
    })
    .await?;
    outcome
}

async fn attempt(
    view: &View,
    hold: &Hold,
    chosen: &Arc<Chosen>,
    message: String,
    stop: impl Future<Output = ()>,
    read_output: impl FnOnce(Take<File>) -> Work<String>,
    notices: Notices,
) -> Result<(Oid, Vec<BString>)> {
    let lock = hold.share()?;
    let (mut attempt, saved) = on_worker(view, chosen, move |view, chosen| {
        let saved = Saved::before_hooks(view, chosen.changed.iter());
        Ok((Attempt::start(view, chosen, &message, lock)?, saved))
    })
    .await?;
    let mut was_stopped = false;
    let stopped = async {
        _ = tokio::time::timeout(TIMEOUT, stop).await;
        was_stopped = true;
    };
    let succeeded = attempt.run(stopped).await;
    let output = if !succeeded && let Ok(printed) = attempt.output().await {
        read_output(printed).await.unwrap_or_default()
    } else {
        String::new()
    };
    let (found_nothing, hook_notices) = (attempt.found_nothing(), notices.clone());
    let outcome = on_worker(view, chosen, move |view, chosen| {
        let moved = revision::head(view)?.filter(|id| Some(*id) != chosen.head);
        match moved {
            Some(id) if succeeded => Ok((id, accept(view, chosen, id, &hook_notices)?)),
            // Only the post-commit hook was cut short.
            Some(id) if was_stopped => Ok((id, accept_if_ours(view, chosen, id, &hook_notices)?)),
            _ if was_stopped => Err(Error::failed(format!(
                "Nothing was committed: git was stopped by a cancellation or the limit of {TIMEOUT:?}.\n{output}"
            ))),
            _ if found_nothing => {
                let error = Error::invalid("There is nothing to commit: those files are as HEAD has them");
                Err(chosen.files.iter().filter_map(|path| view.submodule_hint(path)).fold(error, Error::hint))
            }
            _ => Err(Error::failed(format!("Nothing was committed. git or one of its hooks said:\n{output}"))),
        }
    })
    .await;
    let files = outcome.as_ref().map(|(_, files)| files.clone()).unwrap_or_default();
    if !attempt.finish(!files.is_empty()).await && outcome.is_ok() {
        notices.add("The commit was made, but the index was not updated. Run `git reset -- FILES` for its files.");
    }
    let rescue = on_worker(view, chosen, move |view, chosen| Ok(saved.restore(view, chosen.head, &files))).await?;
    let Some(notice) = rescue.notice(view) else { return outcome };
    notices.add(&notice);
    outcome.map_err(|error| error.hint(notice))
}

fn on_worker<R: Send + 'static>(
    view: &View,
    chosen: &Arc<Chosen>,
    work: impl FnOnce(&View, &Chosen) -> Result<R> + Send + 'static,
) -> Work<R> {
    let (view, chosen) = (view.clone(), chosen.clone());
    Work::blocking(move || work(&view, &chosen))
}

/// The name of the repository, if a path has led the caller into a submodule.
pub fn as_submodule(view: &View) -> Option<String> {
    let top = &view.repository.top;
    let outer = top_above(top).filter(|_| !view.holds_project())?;
    tracks(outer, top, &view.requester).ok()?.then(|| view.door().show(top))
}
