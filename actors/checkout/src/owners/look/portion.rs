//! What a commit takes of one file.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use base::Result;
use base::author::AgentId;

use super::context::Look;
use crate::journal::{Owners, Ownership};
use crate::owners::choice::Choice;
use crate::owners::commands::Kind;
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
}

impl Look<'_> {
    /// As last recorded.
    pub fn portion(&mut self, path: &Path, choice: &Choice) -> Result<Portion> {
        let known = self.known(path)?.unwrap_or_default();
        let (mut taken, mut left) = (BTreeSet::new(), BTreeSet::new());
        for owners in known.ownership.claims.iter().map(|claim| &claim.owners) {
            let fate = choice.fate(path, owners);
            for party in owners {
                let is_taken = fate == Fate::Taken || (fate == Fate::Disputed && choice.takes(path, party));
                (if is_taken { &mut taken } else { &mut left }).insert(party.clone());
            }
        }
        let baseline = known.top.as_ref().map(|top| self.baseline(top)).transpose()?.flatten();
        let is_new = || baseline.as_ref().is_some_and(|baseline| baseline.entry(baseline.recorded, path).is_none());
        let part = match (taken.is_empty(), left.is_empty()) {
            (false, false)
                if is_new() && self.creator(path)?.is_some_and(|creator| is_left(&creator, &taken, &left)) =>
            {
                Part::Tangled(Tangle::NewFile)
            }
            (false, false) => {
                let file = self.state_of(known.node, path)?;
                let base = baseline.map_or_default(|baseline| {
                    baseline.base(baseline.entry(baseline.recorded, path), path, &file, is_withheld(self.door, path))
                });
                share(&base.state, &file, &known.ownership, |owners| choice.fate(path, owners))
                    .map_or_else(Part::Tangled, |share| Part::Lines(share.content))
            }
            (true, is_unowned) if !is_unowned || !choice.wider.contains_key(path) => Part::Nothing,
            _ => Part::Whole(self.state_of(known.node.filter(|_| known.differs), path)?.content),
        };
        Ok(Portion { part, taken, left })
    }

    /// Whose command or tool has made a file that HEAD lacks, or none for `outside`. `None` if that is not known.
    pub(super) fn creator(&self, path: &Path) -> Result<Option<Option<AgentId>>> {
        let mut steps = self.journal.last_steps(path, STEPS_TRACED)?.into_iter();
        Ok(steps.find(|record| record.step.before.is_none()).map(|record| record.agent_id))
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

fn is_left(creator: &Option<AgentId>, taken: &Owners, left: &Owners) -> bool {
    let is_among = |parties: &Owners| parties.iter().any(|party| party.doer() == creator.as_ref());
    is_among(left) && !is_among(taken)
}
