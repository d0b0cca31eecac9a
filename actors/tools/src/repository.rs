//! A repository as a call sees it, with its cached status.

use std::path::PathBuf;
use std::sync::Arc;

use base::Result;
use base::work::Work;
use checkout::git::{CachedRepository, Changes, Repositories, Requester, View};
use checkout::tree::Snapshot;
use runtime::Call;

use crate::door::door_of;
use crate::{fs, tree};

pub fn requester(call: &Call) -> Requester {
    Requester { door: door_of(call), origin: call.caller.origin.clone(), cancel: call.cancel.clone() }
}

/// Those of the call's worktree. The recorder keeps them, so that its looks and the git tools share one status.
pub async fn repositories(call: &Call) -> Result<Repositories> {
    Ok(fs::access_for(call).await?.recorder.repositories.clone())
}

/// Work that starts from [`repositories`].
pub fn with_repositories<R: Send + 'static>(
    call: Call,
    then: impl FnOnce(Repositories, Call) -> Work<R> + Send + 'static,
) -> Work<R> {
    Work::future(async move { then(repositories(&call).await?, call).await })
}

/// One worktree, as the caller sees it.
#[derive(Clone)]
pub struct WorktreeView {
    pub call: Call,
    pub view: View,
}

impl WorktreeView {
    pub async fn at(top: PathBuf, call: &Call) -> Result<Self> {
        let call = call.in_worktree(&top).await?;
        let repositories = repositories(&call).await?;
        Work::blocking(move || {
            Ok(Self { view: repositories.at(&top, &call.caller.origin).view(requester(&call))?, call })
        })
        .await
    }
}

/// What the watcher knows, if it covers the working tree.
#[derive(Default)]
pub struct FromWatcher {
    pub changes: Option<Arc<Changes>>,
    pub files: Option<Arc<Snapshot>>,
}

/// Runs `then` on a worker.
pub async fn with_changes<R: Send + 'static>(
    cached: Arc<CachedRepository>,
    call: Call,
    then: impl FnOnce(&View, FromWatcher, &Call) -> Result<R> + Send + 'static,
) -> Result<R> {
    let mut watched = None;
    if cached.top.starts_with(&call.project.checkout) {
        let cache = cached.status.clone().lock_owned().await;
        watched = tree::watched(&call).await?.map(|files| (cache, files));
    }
    Work::blocking(move || {
        // Made after the waiting, so that it knows the secrets that were found meanwhile.
        let view = cached.view(requester(&call))?;
        let known = match watched {
            Some((mut cache, files)) => FromWatcher { changes: cache.refresh(&view, &files)?, files: Some(files) },
            None => FromWatcher::default(),
        };
        then(&view, known, &call)
    })
    .await
}
