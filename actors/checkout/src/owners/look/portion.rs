//! What a commit takes of one file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::Result;

use super::context::Look;
use crate::journal::{Owners, Ownership, Party};
use crate::owners::choice::Choice;
use crate::owners::commands::{Command, Kind};
use crate::owners::lines::{Fate, Share, State, Tangle, share};
use crate::owners::reading::is_withheld;

const STEPS_TRACED: u32 = 1000;

pub enum Part {
    Nothing,
    /// With its content, if the journal has that.
    Whole(Option<Arc<Vec<u8>>>),
    /// The content, as a working file would have it.
    Lines(Vec<u8>),
    Tangled(Tangle),
}

pub struct Portion {
    pub part: Part,
    /// Whose lines go in, and whose stay.
    pub taken: Owners,
    pub left: Owners,
    /// The absolute path that it was moved from, if the lines that others changed there are left out here.
    pub moved_from: Option<PathBuf>,
}

impl Look<'_> {
    /// As last recorded.
    pub fn portion(&mut self, path: &Path, choice: &Choice) -> Result<Portion> {
        let known = self.known(path)?.unwrap_or_default();
        let (taken, left) = divide(&known.ownership, path, choice);
        let baseline = known.top.as_ref().map(|top| self.baseline(top)).transpose()?.flatten();
        let is_new = || baseline.as_ref().is_some_and(|baseline| baseline.entry(baseline.recorded, path).is_none());
        let is_shared = !taken.is_empty() && !left.is_empty();
        if is_shared && is_new() && is_left(self.creator(path)?.as_deref(), &taken, &left) {
            return Ok(Portion { part: Part::Tangled(Tangle::NewFile), taken, left, moved_from: None });
        }
        let lines_of = |base: &State, file: &State, ownership| {
            share(base, file, ownership, |owners| choice.fate(path, owners))
                .map_or_else(Part::Tangled, |share| Part::Lines(share.content))
        };
        if let Some((moved, baseline)) = known.ownership.moved.as_ref().zip(baseline.as_ref())
            && let (_, left) = divide(&moved.ownership, path, choice)
            && !taken.is_empty()
            && !left.is_empty()
            && let file = self.state_of(known.node, path)?
            && let Some(base) = self.base_before_move(moved, baseline, &file)
        {
            let part = lines_of(&base, &file, &moved.ownership);
            return Ok(Portion { part, taken, left, moved_from: Some(moved.from.clone().into()) });
        }
        let part = if is_shared {
            let file = self.state_of(known.node, path)?;
            let base = baseline.map_or_default(|baseline| {
                baseline.base(baseline.entry(baseline.recorded, path), path, &file, is_withheld(self.door, path))
            });
            lines_of(&base.state, &file, &known.ownership)
        } else if taken.is_empty() && (!left.is_empty() || !choice.wider.contains_key(path)) {
            Part::Nothing
        } else {
            Part::Whole(self.state_of(known.node.filter(|_| known.differs), path)?.content)
        };
        Ok(Portion { part, taken, left, moved_from: None })
    }

    /// The name of the agent that has surely made a file which HEAD lacks. With none, `outside` has.
    pub(super) fn creator(&self, path: &Path) -> Result<Option<String>> {
        let mut steps = self.journal.last_steps(path, STEPS_TRACED)?.into_iter();
        Ok(steps.find(|record| record.step.before.is_none()).and_then(|record| record.agent.or(record.maker)))
    }

    /// Whether a running commit leaves this party's lines in the file.
    pub(super) fn is_left_out(&self, path: &Path, party: &Party) -> bool {
        let leaves =
            |command: &Arc<Command>| matches!(&command.kind, Kind::Commit(choice) if !choice.takes(path, party));
        self.running.commands.values().any(leaves)
    }

    /// The lines that a running commit has taken of the file, if the new base consists of them.
    pub(super) fn committed_share(
        &self,
        path: &Path,
        [old_base, new_base]: [&State; 2],
        file: &State,
        ownership: &Ownership,
    ) -> Option<Share> {
        let committed = new_base
            .content
            .as_deref()
            .filter(|_| old_base.node != new_base.node && new_base.node != file.node && !new_base.is_opaque())?;
        self.running.commands.values().find_map(|command| {
            let Kind::Commit(choice) = &command.kind else { return None };
            share(old_base, file, ownership, |owners| choice.fate(path, owners))
                .ok()
                .filter(|share| share.content == *committed)
        })
    }
}

/// Whose lines are taken, and whose are left.
fn divide(ownership: &Ownership, path: &Path, choice: &Choice) -> (Owners, Owners) {
    let (mut taken, mut left) = (Owners::new(), Owners::new());
    for owners in ownership.claims.iter().map(|claim| &claim.owners) {
        let fate = choice.fate(path, owners);
        for party in owners {
            let is_taken = fate == Fate::Taken || (fate == Fate::Disputed && choice.takes(path, party));
            (if is_taken { &mut taken } else { &mut left }).insert(party.clone());
        }
    }
    (taken, left)
}

fn is_left(creator: Option<&str>, taken: &Owners, left: &Owners) -> bool {
    let is_among =
        |parties: &Owners| parties.iter().any(|party| party.name() == creator.unwrap_or(Party::Outside.name()));
    is_among(left) && !is_among(taken)
}
