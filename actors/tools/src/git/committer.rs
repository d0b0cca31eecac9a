//! What commits and merges share: making a committer for a call, and running its blocking steps.

use std::sync::Arc;

use base::Result;
use base::work::Work;
use checkout::Access;
use checkout::commit::Committer;
use checkout::git::View;
use checkout::owners::Kind;
use runtime::Call;
use tokio::runtime::Handle;

use crate::copies::copies_of;
use crate::fs;
use crate::shell::output::excerpt_of;

const MAX_OUTPUT_CHARS: usize = 8000;
/// After the first, only commits that this server does not make can come between.
pub const MAX_ATTEMPTS: usize = 4;

/// `upshot` is how an error begins when a program has failed.
pub async fn committer_for(call: &Call, view: View, access: Access, upshot: &'static str) -> Result<Committer> {
    let (copies, call) = (copies_of(call).await?, call.clone());
    // What a hook prints is cleaned and masked as a command's output is.
    let read_output = Arc::new(move |output| {
        let secrets = Handle::current().block_on(call.fresh_secrets());
        secrets.map_or_default(|secrets| excerpt_of(output, &secrets.in_output, MAX_OUTPUT_CHARS))
    });
    Ok(Committer { view, access, copies, upshot, read_output })
}

pub fn on_worker<R: Send + 'static>(
    committer: &Committer,
    work: impl FnOnce(&Committer) -> Result<R> + Send + 'static,
) -> Work<R> {
    let committer = committer.clone();
    Work::blocking(move || work(&committer))
}

/// Records the hooks like any command, which notices call `tool`.
pub async fn run_hooks_in_checkout<R: Send + 'static>(
    call: &Call,
    tool: &str,
    committer: &Committer,
    run: impl FnOnce(&Committer) -> Result<R> + Send + 'static,
) -> Result<R> {
    let command = fs::begin_command(call, tool.into(), Kind::Hooks).await?;
    let outcome = on_worker(committer, run).await;
    command.end().await.and(outcome)
}
