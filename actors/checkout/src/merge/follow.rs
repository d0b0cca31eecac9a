//! Moving a checkout to a commit, with all its uncommitted work.
//!
//! The files come before the branch. So a server that is killed between them leaves only more uncommitted lines, and
//! the same call then finishes the job. The other order would leave files that seem to revert the merge.

use std::path::PathBuf;

use base::repository::leading_worktree;
use base::shell_line::Line;
use base::work::Work;
use base::{Error, Result};
use git2::Oid;
use tokio_util::sync::CancellationToken;

use super::files::Files;
use super::note;
use super::tip::Tip;
use crate::commit::Committer;
use crate::git::advance::{Advance, Move};
use crate::git::index::LockedIndex;
use crate::git::stored;
use crate::naming::list;
use crate::owners::{Kind, Recording, warn_if_failed};
use crate::write::{Collision, Draft, PausedWrites};

#[derive(Clone)]
pub struct Destination {
    pub from: Tip,
    pub to: Oid,
}

/// Fails if [`follow`] would be refused now.
pub fn rehearse(committer: &Committer, Destination { from, to }: Destination) -> Work<()> {
    while_paused(committer, move |committer, writes| {
        let index = LockedIndex::take(&committer.view)?;
        // Otherwise another commit has come between, which `follow` will find too.
        if Tip::of(&committer.view)? == from {
            prepare(committer, writes, &index, [from.commit, to]).map(drop)
        } else {
            Ok(())
        }
    })
}

/// `false` if the checkout is no longer where it was. Then, and if it fails, nothing has changed.
pub fn follow(committer: &Committer, Destination { from, to }: Destination, reflog: String) -> Work<bool> {
    while_paused(committer, move |committer, writes| {
        let view = &committer.view;
        let advance = Advance::begin(view, Move { old: Some(from.commit), new: to, concludes: false })?;
        if Tip::of(view)? != from {
            return Ok(false);
        }
        let (files, merged) = prepare(committer, writes, advance.index(), [from.commit, to])?;
        note::write(view, &files.changed, &merged)?;
        // A look at any file also finds those in which HEAD has changed.
        let paths = files.changed.iter().chain(files.clean.first()).map(|(path, _)| view.absolute(path));
        recorded(committer, &Vec::from_iter(paths), || {
            let moved = files.update(committer).and_then(|()| writes.apply(&merged));
            let moved = moved.and_then(|()| advance.move_branch(&reflog));
            if !matches!(moved, Ok(true)) {
                warn_if_failed(writes.take_back(&merged));
                warn_if_failed(files.take_back(committer));
                return moved;
            }
            if let Err(error) = advance.finish() {
                committer
                    .access
                    .notices
                    .add(format!("The merge was made, but git's index lags behind it. {error} Run `git reset`."));
            }
            note::remove(view);
            files.finish(committer);
            _ = view.git(&["update-ref", "ORIG_HEAD", &from.commit.to_string()]).output();
            Ok(true)
        })
    })
}

/// Once the work has begun, nothing cancels it.
pub(super) fn while_paused<R: Send + 'static>(
    committer: &Committer,
    work: impl FnOnce(&Committer, &PausedWrites) -> Result<R> + Send + 'static,
) -> Work<R> {
    let committer =
        Committer { view: committer.view.clone().stopped_by(CancellationToken::new()), ..committer.clone() };
    committer
        .access
        .clone()
        .pausing_writes(committer.view.repository.top.clone(), move |writes| work(&committer, writes))
}

/// Nobody else looks until the work is done, so the journal sees it whole, as the caller's `git merge`.
pub(super) fn recorded<R>(
    Committer { view, access, .. }: &Committer,
    paths: &[PathBuf],
    work: impl FnOnce() -> R,
) -> R {
    let look = |recording: &mut Recording| warn_if_failed(recording.look_at(paths.iter().map(PathBuf::as_path)));
    let mut recording = access.recording();
    look(&mut recording);
    let line = Line::parse("git merge", &[], &view.repository.top, &|_| None);
    let command = recording.begin(access.command("git_merge".into(), Kind::Foreground(line)));
    let outcome = work();
    look(&mut recording);
    recording.end(command);
    outcome
}

/// Sorts the files in which two trees differ, unless one of them is leased or protected.
pub(super) fn sorted(
    committer: &Committer,
    writes: &PausedWrites,
    index: &LockedIndex,
    trees: [Oid; 2],
) -> Result<Files> {
    let view = &committer.view;
    let differences = stored::differences(view, trees.map(Some))?;
    let paths = Vec::from_iter(differences.iter().map(|(path, _)| view.absolute(path)));
    writes.check_leases(&paths)?;
    // Every worktree takes its rules from there.
    if leading_worktree(&view.repository.top).as_ref() == Some(&view.repository.top) {
        let refusal =
            |error: Error| Error::denied(format!("Nothing was merged; a person can merge it with git. {error}"));
        paths.iter().try_for_each(|path| view.door().check_unprotected(path, path)).map_err(refusal)?;
    }
    Files::sort(view, index, differences)
}

/// The files, and the change that merges into those with uncommitted work. It fails unless all of that stays whole.
fn prepare(
    committer: &Committer,
    writes: &PausedWrites,
    index: &LockedIndex,
    trees: [Oid; 2],
) -> Result<(Files, Draft)> {
    let (view, files) = (&committer.view, sorted(committer, writes, index, trees)?);
    let merged = writes.draft(view, note::not_yet_merged(view, &files.changed))?;
    let unresolved =
        index.conflicted()?.into_iter().map(|path| (view.absolute(&path), "it has an unresolved conflict"));
    let staged = files.only_staged.iter().map(|path| (view.absolute(path), "it has other staged changes"));
    let collided = merged.collisions().iter().map(|Collision { path, reason, .. }| (path.clone(), reason.as_str()));
    let obstacles = Vec::from_iter(collided.chain(staged).chain(unresolved));
    if obstacles.is_empty() {
        return Ok((files, merged));
    }
    Err(in_the_way(committer, obstacles)?
        .hint("Once its owners have committed it or taken it back, retry. workspace_changes can wait for that."))
}

/// Names each absolute path, with its reason and its owners.
pub(super) fn in_the_way(Committer { view, access, .. }: &Committer, obstacles: Vec<(PathBuf, &str)>) -> Result<Error> {
    warn_if_failed(access.record_files(obstacles.iter().map(|(path, _)| path.as_path())));
    let holdings = access.journal.holdings()?;
    let describe = |(path, reason): &(PathBuf, &str)| {
        let owners = holdings.iter().filter(|file| file.path == *path).flat_map(|file| &file.owners);
        let owners = Vec::from_iter(owners.map(|party| format!("`{}`", party.name()))).join(" and ");
        let owners = if owners.is_empty() { owners } else { format!(", of {owners}") };
        format!("{}{owners} ({reason})", view.door().show(path))
    };
    let (top, files) = (view.repository.top.display(), list(obstacles.iter().map(describe).collect()));
    Ok(Error::conflict(format!("Nothing was merged, since uncommitted work in {top} is in the way: {files}")))
}
