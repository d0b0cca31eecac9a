//! A repository as a call sees it, with its cached status.

use std::sync::Arc;

use base::Result;
use base::work::Work;
use checkout::git::{CachedRepository, Changes, Requester, View};
use checkout::tree::Snapshot;
use runtime::Call;

use crate::door::door_of;
use crate::tree;

pub fn requester(call: &Call) -> Requester {
    Requester { door: door_of(call), origin: call.caller.origin.clone(), cancel: call.cancel.clone() }
}

/// What the watcher knows, if it covers the working tree.
#[derive(Default)]
pub struct Known {
    pub changes: Option<Arc<Changes>>,
    pub files: Option<Arc<Snapshot>>,
}

/// Runs `then` on a worker.
pub async fn with_changes<R: Send + 'static>(
    cached: Arc<CachedRepository>,
    call: Call,
    then: impl FnOnce(&View, Known, &Call) -> Result<R> + Send + 'static,
) -> Result<R> {
    let mut watched = None;
    if cached.top.starts_with(&call.project.checkout) {
        // The barrier comes second, so that the cache never gets an older file list than it had.
        let cache = cached.status.clone().lock_owned().await;
        watched = tree::watched(&call).await?.map(|files| (cache, files));
    }
    Work::blocking(move || {
        // Made after the waiting, so that it knows the secrets that were found meanwhile.
        let view = cached.view(requester(&call))?;
        let known = match watched {
            Some((mut cache, files)) => Known { changes: cache.refresh(&view, &files)?, files: Some(files) },
            None => Known::default(),
        };
        then(&view, known, &call)
    })
    .await
}
