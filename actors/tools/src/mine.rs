//! The tree that has HEAD's files with one agent's lines, for a commit, a diff or a run.

use std::sync::Arc;

use base::Result;
use base::work::Work;
use checkout::Access;
use checkout::commit::{self, Chosen, Purpose, Request};
use checkout::git::{CachedRepository, View};
use runtime::Call;

use crate::fs;
use crate::repository::{FromWatcher, repositories, requester, with_changes};

pub struct Mine {
    pub view: View,
    pub access: Access,
    pub chosen: Chosen,
}

/// For the project's own repository.
pub async fn own_tree(call: &Call, purpose: Purpose) -> Result<Mine> {
    let repository = repositories(call).await?.holding(None, &requester(call))?;
    choose(repository, call, Request { purpose, ..Request::default() }).await
}

/// The repository that a commit goes to, once the changes that the connection sent before this call are made.
pub async fn destination(call: &Call, paths: Option<Vec<String>>) -> Result<Arc<CachedRepository>> {
    let (access, requester) = (fs::access_for(call).await?, requester(call));
    access.clone().after_earlier_changes(call.take_ticket()).await?;
    Work::blocking(move || commit::destination(&access.recorder.repositories, &requester, paths.as_deref(), &access))
        .await
}

pub async fn choose(repository: Arc<CachedRepository>, call: &Call, request: Request) -> Result<Mine> {
    if request.paths.is_none() {
        call.agent.check_known()?;
    }
    // A door knows the secrets that were known when it was made, so this comes first. A run commits none.
    if request.purpose == Purpose::Commit {
        call.fresh_secrets().await?;
    }
    let access = fs::access_for(call).await?;
    let (view, watched) = with_changes(repository, call.clone(), |view, FromWatcher { changes, files }, _| {
        Ok((view.clone(), changes.zip(files)))
    })
    .await?;
    Work::blocking(move || Ok(Mine { chosen: Chosen::make(&view, &access, watched, &request)?, view, access })).await
}
