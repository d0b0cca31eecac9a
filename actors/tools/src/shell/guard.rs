//! Asking the guard about a command line.

use std::collections::BTreeSet;

use base::Result;
use base::shell_line::Line;
use base::work::Work;
use checkout::git::Requester;
use checkout::guard::{Accepted, Asking, Guard, Hazards};
use runtime::Call;
use tokio_util::sync::CancellationToken;

use crate::fs;

/// Refuses a line that is about to run, if it would hit someone else's work.
pub async fn guard_line(call: &Call, line: &Line) -> Result<()> {
    check(call, line, Asking::BeforeStart(Accepted::default())).await.map(drop)
}

/// The call in its own worktree, and in each other one in which the line starts, runs git or visibly writes.
pub async fn worktrees_reached(call: &Call, line: &Line) -> Vec<Call> {
    let of_git = line.git_commands().iter().filter_map(|git| git.folder.as_deref());
    let paths = of_git.chain(line.all_writes().iter().map(|write| write.start())).chain([line.folder()]);
    let others =
        BTreeSet::from_iter(BTreeSet::from_iter(paths).into_iter().filter_map(|path| call.server.top_holding(path)));
    let mut calls = vec![call.clone()];
    for top in others.iter().filter(|top| *top != call.server.top()) {
        calls.extend(call.in_worktree(top).await);
    }
    calls
}

pub(super) async fn check(call: &Call, line: &Line, asking: Asking) -> Result<Accepted> {
    let (mut accepted, mut refusal) = (Accepted::default(), None);
    if Hazards::may_be_in(line) {
        // Each gets to ask, so that one repeat answers them all.
        for there in worktrees_reached(call, line).await {
            match check_in(&there, line, asking.clone()).await {
                Ok(more) => accepted.add(more),
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
    }
    refusal.map_or(Ok(accepted), Err)
}

async fn check_in(call: &Call, line: &Line, asking: Asking) -> Result<Accepted> {
    let (line, workspace) = (line.clone(), call.workspace.clone());
    let hazards = Work::blocking_unless(!line.runs_git(), move || Ok(Hazards::of(&line, &workspace))).await?;
    let (access, files) =
        if hazards.needs_owners() { fs::record_with_files(call).await? } else { (fs::access_for(call).await?, None) };
    // A job that has waited for its turn is checked after its call has ended, so the call's own token will not do.
    let cancel = CancellationToken::new();
    let _stop_with_this_future = cancel.clone().drop_guard();
    let requester = Requester { door: access.door.clone(), origin: call.caller.origin.clone(), cancel };
    Work::blocking(move || Guard { access, requester, files }.check(&hazards, asking)).await
}
