//! Whose lines a commit takes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use base::author::AgentId;

use super::lines::Fate;
use crate::journal::{Owners, Party};

#[derive(Clone)]
pub struct Choice {
    pub caller: AgentId,
    /// Whose lines count as the caller's in every file, beside those of its sub-agents.
    pub adopted: BTreeSet<Party>,
    /// By absolute path, where it takes more than that.
    pub wider: BTreeMap<PathBuf, Reach>,
}

/// Each takes what those before it take.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// The lines of `outside`, unless they are likely another agent's.
    Outside,
    /// All but the lines that are surely another agent's.
    AllUnsure,
    Everyone,
}

impl Choice {
    pub fn of(caller: &AgentId) -> Self {
        Self { caller: caller.clone(), adopted: BTreeSet::new(), wider: BTreeMap::new() }
    }

    pub fn widen(&mut self, path: PathBuf, reach: Reach) {
        let widest = self.wider.entry(path).or_insert(reach);
        *widest = reach.max(*widest);
    }

    pub fn counts_as_callers(&self, party: &Party) -> bool {
        party.is(&self.caller) || self.adopted.contains(party)
    }

    pub fn takes(&self, path: &Path, party: &Party) -> bool {
        let needs = match party {
            _ if self.counts_as_callers(party) => return true,
            Party::Agent { .. } => Reach::Everyone,
            Party::Likely { .. } if !party.is_likely(&self.caller) => Reach::AllUnsure,
            _ => Reach::Outside,
        };
        self.wider.get(path).is_some_and(|reach| *reach >= needs)
    }

    pub(super) fn fate(&self, path: &Path, owners: &Owners) -> Fate {
        // Several likely owners are guesses at one maker, so they have one say.
        let (likely, sure): (Vec<_>, Vec<_>) = owners.iter().partition(|party| matches!(party, Party::Likely { .. }));
        let mut says = Vec::from_iter(sure.into_iter().map(|party| self.takes(path, party)));
        let is_edited_by_caller = |party: &Party| party.is_likely(&self.caller) && says.contains(&true);
        let of_likely = likely.iter().any(|party| self.takes(path, party) || is_edited_by_caller(party));
        says.extend((!likely.is_empty()).then_some(of_likely));
        match (says.contains(&true), says.contains(&false)) {
            (true, true) => Fate::Disputed,
            (true, false) => Fate::Taken,
            (false, _) => Fate::Left,
        }
    }
}
