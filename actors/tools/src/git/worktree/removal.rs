//! Removing a worktree.

use std::path::PathBuf;

use base::activity::Activity;
use base::work::Work;
use base::{Error, Result};
use checkout::branches::tidy_around;
use checkout::copies::remove_worktree;
use checkout::naming::list;
use checkout::owners::warn_if_failed;
use runtime::Call;
use runtime::agent::Audience;

use super::worktrees::Worktrees;
use crate::fs;
use crate::repository::WorktreeView;

/// The top of the branch's worktree, unless something is under way there.
pub async fn check(worktrees: &Worktrees, branch: &str, call: &Call) -> Result<PathBuf> {
    let top = worktrees.on_branch(branch).ok_or_else(|| worktrees.none_on(branch))?.path.clone();
    let refuse = |cause: &str| Error::conflict(format!("{} stays, since {cause}", top.display()));
    if top == worktrees.leading {
        return Err(refuse("it is the main checkout"));
    }
    // One whose settings cannot be read has had no call, and so holds no agent or job.
    let Ok(there) = call.in_worktree(&top).await else { return Ok(top) };
    if there.server.is_first() {
        return Err(refuse("this server was started for it").hint("Remove it from another worktree."));
    }
    let others = there.server.agents_at_work().into_iter().filter(|agent| agent.id != call.agent.id);
    let others = Vec::from_iter(others.map(|agent| format!("`{}`", agent.name)));
    if !others.is_empty() {
        return Err(refuse(&format!("{} still works there", list(others))));
    }
    if there.server.is_served_elsewhere() && Activity::of(&there.workspace).is_anyone_but(&call.agent.id) {
        return Err(refuse("an agent of another server still works there"));
    }
    if there.server.is_busy().await {
        return Err(refuse("a job runs there").hint("Wait for it, or end it with shell_bg_stop."));
    }
    Ok(top)
}

/// A caller that works in it goes to the main checkout.
pub async fn remove(worktrees: &Worktrees, branch: &str, call: &Call) -> Result<PathBuf> {
    let top = check(worktrees, branch, call).await?;
    // Its journal must know that nothing is left uncommitted, or it would be kept for a week.
    if let Ok(there) = call.in_worktree(&top).await {
        warn_if_failed(fs::record(&there).await.map(drop));
    }
    let WorktreeView { call: in_main, view } = WorktreeView::at(worktrees.leading.clone(), call).await?;
    let is_own = top == call.whereabouts.own && call.caller.audience != Audience::Person;
    let top = Work::blocking(move || {
        remove_worktree(&view, &top)?;
        tidy_around(&top);
        if is_own {
            in_main.move_agent_here()?;
            in_main.notice(format!("Your calls go to {} from now on.", in_main.project.root.display()));
        }
        Ok(top)
    })
    .await?;
    call.server.close_removed().await;
    Ok(top)
}
