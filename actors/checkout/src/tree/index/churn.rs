//! Tells which files keep changing, such as logs. To index one of those would be wasted work.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use base::stamps::Stamp;

use crate::tree::targets::Target;

/// Indexing a file costs about as much as searching it this many times.
const SEARCHES_UNTIL_STABLE: u64 = 16;

#[derive(Default)]
pub(super) struct Churn {
    searches: u64,
    /// The last change of each file that has changed within [`SEARCHES_UNTIL_STABLE`] searches.
    changes: HashMap<PathBuf, LastChange>,
}

struct LastChange {
    stamp: Stamp,
    /// The number of the search that first saw it.
    search: u64,
    follows_another: bool,
}

impl Churn {
    /// Takes the files that a search has to read directly, and gives those that keep changing.
    pub fn note_search(&mut self, backlog: &[Target]) -> HashSet<PathBuf> {
        self.searches += 1;
        self.changes.retain(|_, change| self.searches - change.search < SEARCHES_UNTIL_STABLE);
        let mut changing = HashSet::new();
        for Target { path, stamp, .. } in backlog {
            let first = LastChange { stamp: *stamp, search: self.searches, follows_another: false };
            let change = self.changes.entry(path.clone()).or_insert(first);
            if change.stamp != *stamp {
                *change = LastChange { stamp: *stamp, search: self.searches, follows_another: true };
            }
            changing.extend(change.follows_another.then(|| path.clone()));
        }
        changing
    }
}
