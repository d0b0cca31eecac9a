//! Taking an agent's uncommitted lines from one worktree to another.

use std::path::Path;

use base::work::Work;
use base::{Error, Result};
use checkout::commit::Purpose;
use checkout::git::revision;
use checkout::journal::Holding;
use checkout::naming::list;
use checkout::write::{Collisions, carry};
use runtime::Call;

use crate::fs;
use crate::mine::{Mine, own_tree};
use crate::repository::WorktreeView;

/// The caller's lines in the worktree that it leaves.
pub struct LinesToMove {
    pub mine: Mine,
    from: Call,
}

impl LinesToMove {
    /// For a move to the worktree at `destination`, or to a new one. A caller that is there already fetches what it has
    /// left behind.
    pub async fn choose(call: &Call, destination: Option<&Path>) -> Result<Option<Self>> {
        let whereabouts = &call.whereabouts;
        let origin =
            if destination == Some(&whereabouts.own) { whereabouts.left.as_ref() } else { Some(&whereabouts.own) };
        let Some(origin) = origin else { return Ok(None) };
        let from = call.in_worktree(origin).await?;
        fs::access_for(&from).await?.after_earlier_changes(call.take_ticket()).await?;
        let mine = own_tree(&from, Purpose::Commit).await?;
        Work::blocking(move || {
            if let Some(operation) = revision::operation(&mine.view)? {
                return Err(Error::conflict(format!("Nothing was moved, since a {operation} is under way"))
                    .hint("Conclude it first, or leave out `move`."));
            }
            if let Some(tangles) = mine.chosen.tangles(&mine.view) {
                return Err(Error::conflict(format!("Nothing was moved. {tangles}"))
                    .hint("Wait until they are committed, or leave out `move`."));
            }
            Ok(Some(Self { mine, from }))
        })
        .await
    }

    /// The lines are put into the new worktree first, and only then taken out of the old. So whatever stops it half-way
    /// leaves them in both, and the same call goes on from there.
    pub async fn move_to(self, to: WorktreeView) -> Result<()> {
        let Self { mine: Mine { view, access, chosen }, from } = self;
        if to.call.server.top() == from.server.top() {
            return Err(Error::invalid("Nothing was moved, since that worktree and yours are parts of one workspace")
                .hint("Leave out `move`."));
        }
        let arriving = fs::record(&to.call).await?;
        Work::blocking(move || {
            let head = revision::or_empty_tree(&view, chosen.head)?;
            let stays =
                |error: Error| error.hint(format!("You and your lines are still in {}.", from.server.top().display()));
            carry(&to.view, &arriving, [head, chosen.tree], Collisions::Refuse).map_err(stays)?;
            carry(&view, &access, [chosen.tree, head], Collisions::LeaveOut)?;
            access.journal.end_leases(|lease| lease.agent_id == access.author.id)?;
            Ok(())
        })
        .await
    }
}

/// Names the files in which the caller still has lines, in a worktree that it has left. `hint` says what to do.
pub async fn tell_of_lines_left(left: &Call, hint: &'static str) -> Result<()> {
    let (access, left) = (fs::record(left).await?, left.clone());
    Work::blocking(move || {
        let agent = &access.author.id;
        let is_own = |file: &Holding| file.owners.iter().any(|party| party.is(agent) || party.is_likely(agent));
        let files = access.journal.holdings()?.into_iter().filter(is_own);
        let files = Vec::from_iter(files.map(|file| access.door.show(&file.path)));
        if !files.is_empty() {
            left.notice(format!(
                "Uncommitted lines of yours stay in {}: {}. {hint}",
                left.server.top().display(),
                list(files)
            ));
        }
        Ok(())
    })
    .await
}
