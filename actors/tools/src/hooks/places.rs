//! Which worktrees a client's own call reaches, and what to say of one that its agent has left.

use std::path::{Path, PathBuf};

use base::repository::{leading_worktree, transposed};
use base::toolset::Toolset;
use base::work::Work;
use base::{Error, Result};
use checkout::owners::FileChange;
use runtime::Call;

use crate::copies::copies_of;
use crate::repository::WorktreeView;

/// The hook's call in the worktree that holds this absolute path, or else in the agent's own.
pub async fn holding(call: &Call, path: &Path) -> Result<Call> {
    match call.server.top_holding(path) {
        Some(top) => call.in_worktree(&top).await,
        None => Ok(call.clone()),
    }
}

/// The files, which have absolute paths, by worktree. An edit of the one that the agent has left is refused.
pub async fn of_files(call: &Call, files: Vec<FileChange>) -> Result<Vec<(Call, Vec<FileChange>)>> {
    let mut groups = Vec::<(Call, Vec<FileChange>)>::new();
    for file in files {
        let top = call.server.top_holding(&file.path);
        if let Some(left) =
            top.filter(|top| call.whereabouts.has_left(top) && call.server.top() == call.whereabouts.own)
        {
            return Err(refusal(call, &left, &file.path));
        }
        let there = holding(call, &file.path).await?;
        match groups.iter_mut().find(|(other, _)| other.server.top() == there.server.top()) {
            Some((_, files)) => files.push(file),
            None => groups.push((there, vec![file])),
        }
    }
    Ok(groups)
}

fn refusal(call: &Call, left: &Path, file: &Path) -> Error {
    let (own, file) = (&call.whereabouts.own, base::home::resolve_existing(file));
    Error::conflict(format!(
        "You have moved to the worktree {}, and this file is in the checkout that you left",
        own.display()
    ))
    .hint(format!(
        "Edit {} instead. git_worktree with the other branch takes you back.",
        transposed(&file, left, own).display()
    ))
}

/// Says so if a command starts in the checkout that the agent has left, and does not mention its worktree.
pub fn tell_if_astray(call: &Call, line: &str, folder: &Path) {
    let own = &call.whereabouts.own;
    let is_named = own.file_name().is_some_and(|name| line.contains(&format!("/{}", name.display())));
    if let Some(left) = call.server.top_holding(folder).filter(|top| call.whereabouts.has_left(top) && !is_named) {
        call.notice(format!(
            "That ran in {}, which you have left. Your worktree is {}.",
            left.display(),
            own.display()
        ));
    }
}

/// Gives a worktree that the client has made what its commands need.
pub async fn furnish(call: &Call, top: PathBuf) -> Result<()> {
    let is_served = call.workspace.serves(&call.project, Toolset::Git, &call.caller.origin);
    let is_ours = call.server.top_holding(&top).is_some_and(|holder| holder == top);
    let Some(leading) = leading_worktree(&top).filter(|leading| is_served && is_ours && *leading != top) else {
        return Ok(());
    };
    let (source, worktree) = (WorktreeView::at(leading, call).await?, WorktreeView::at(top, call).await?);
    let (copies, call) = (copies_of(&source.call).await?, call.clone());
    Work::blocking(move || {
        if let Err(error) = copies.furnish_worktree(&source.view, &worktree.view, &call.notices) {
            call.notice(format!(
                "This worktree lacks the checkout's ignored files, such as installed packages: {error}"
            ));
        }
        Ok(())
    })
    .await
}
