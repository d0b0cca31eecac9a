//! The list of worktrees.

use std::collections::BTreeSet;

use base::Result;
use base::budget::{fit_items, json_chars};
use base::repository::Worktree;
use base::work::Work;
use bstr::BString;
use checkout::git::revision::ahead_and_behind;
use checkout::git::{Changes, Repositories};
use checkout::overlap::{Conflict, conflicts};
use git2::Oid;
use runtime::Call;
use schemars::JsonSchema;
use serde::Serialize;

use super::worktrees::Worktrees;
use crate::repository::{repositories, requester, with_changes};

#[derive(Serialize, JsonSchema)]
pub struct WorktreeState {
    path: String,
    /// `HEAD` when detached.
    branch: String,
    agents: Vec<String>,
    /// The files with uncommitted changes.
    changed: Vec<String>,
    /// Commits that the main checkout's branch lacks.
    ahead: usize,
    behind: usize,
    conflicts: Vec<Conflict>,
}

/// The rows, and whether any list in them was cut.
pub async fn list(Worktrees { all, own, leading }: Worktrees, call: &Call) -> Result<(Vec<WorktreeState>, bool)> {
    let (mut changed, mut heads) = (Vec::new(), Vec::new());
    for worktree in &all {
        let (paths, head) = status_of(worktree, call).await.unwrap_or_else(|error| {
            call.notice(format!("The changes in {} are not known: {error}", worktree.path.display()));
            Default::default()
        });
        changed.push((worktree.clone(), paths));
        heads.push(head);
    }
    let target = all.iter().position(|worktree| worktree.path == leading).and_then(|position| heads[position]);
    let call = call.clone();
    Work::blocking(move || {
        let (view, mut rows) = (&own.view, Vec::new());
        for (((worktree, paths), head), conflicts) in changed.iter().zip(heads).zip(conflicts(view, &changed)?) {
            let (ahead, behind) = ahead_and_behind(view, head, target)?;
            rows.push(WorktreeState {
                path: worktree.path.to_string_lossy().into(),
                branch: worktree.branch.clone().unwrap_or_else(|| "HEAD".into()),
                agents: call.server.agents_in(&worktree.path).iter().map(|agent| agent.name.clone()).collect(),
                changed: paths.iter().filter(|path| view.admits(path)).map(|path| view.show(path)).collect(),
                ahead,
                behind,
                conflicts,
            });
        }
        let is_cut = fit(&mut rows, &call);
        Ok((rows, is_cut))
    })
    .await
}

/// Its changed paths and its HEAD. No watcher is started for a worktree that nobody works in.
async fn status_of(worktree: &Worktree, call: &Call) -> Result<(BTreeSet<BString>, Option<Oid>)> {
    let (there, top) = (call.in_worktree(&worktree.path).await?, &worktree.path);
    let changes = if there.server.agents_in(top).is_empty() {
        let repository = Repositories::default().at(top, &call.caller.origin);
        Work::blocking(move || Changes::covering(&repository.view(requester(&there))?, None)).await?
    } else {
        let repository = repositories(&there).await?.at(top, &call.caller.origin);
        with_changes(repository, there, |view, known, _| Changes::covering(view, known.changes)).await?
    };
    Ok((changes.all(), changes.indexed.head))
}

/// Cuts the lists of files evenly, so that every worktree keeps its row if that can be.
fn fit(rows: &mut Vec<WorktreeState>, call: &Call) -> bool {
    let budget = call.budget.saturating_sub(r#"{"worktrees":,"truncated":true}"#.len());
    if json_chars(rows) <= budget {
        return false;
    }
    let share = budget / rows.len() / 4;
    for row in rows.iter_mut() {
        fit_items(&mut row.changed, share);
        row.conflicts.iter_mut().for_each(|conflict| _ = fit_items(&mut conflict.files, share / 2));
        fit_items(&mut row.conflicts, 2 * share);
    }
    fit_items(rows, budget);
    call.notice("The lists were truncated (limits.replyChars); git_diff with a worktree's `path` gives its changes.");
    true
}
