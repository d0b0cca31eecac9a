//! Finding the commit that two worktrees last had in common.

use std::collections::HashMap;

use git2::{ErrorCode, Oid};
use parking_lot::Mutex;

use super::peers::Peer;
use crate::git::View;

const MOST_REMEMBERED: usize = 4096;
/// How many new commits may lie between a tip and one whose merge base is known.
const MOST_STEPS_BACK: usize = 16;

/// Remembers the answers, since history under a given commit never changes.
#[derive(Default)]
pub(super) struct MergeBases(Mutex<HashMap<[Oid; 2], Option<Oid>>>);

impl MergeBases {
    /// `None` for unrelated histories.
    pub fn of(&self, view: &View, [one, other]: [&Peer; 2]) -> Option<Oid> {
        let pairs = one.tips.iter().flat_map(|one| other.tips.iter().map(|other| [*one, *other]));
        let newer = |one, other| if self.of_commits(view, [one, other]) == Some(one) { other } else { one };
        pairs.filter_map(|pair| self.of_commits(view, pair)).reduce(newer)
    }

    fn of_commits(&self, view: &View, [one, other]: [Oid; 2]) -> Option<Oid> {
        if one == other {
            return Some(one);
        }
        if let Some(known) = self.known(one, other) {
            return known;
        }
        let quick = view.repository.in_process(|library| {
            let derived = self.derived(library, one, other).or_else(|| self.derived(library, other, one));
            derived.or_else(|| match library.merge_base(one, other) {
                Ok(base) => Some(Some(base)),
                Err(error) => (error.code() == ErrorCode::NotFound).then_some(None),
            })
        });
        let found = quick.unwrap_or_else(|| {
            let asking = view.git(&["merge-base", &one.to_string(), &other.to_string()]).despite_cancellation();
            view.repository.parse_id(asking.line().ok()?.as_bytes()).ok()
        });
        let mut known = self.0.lock();
        if known.len() == MOST_REMEMBERED {
            known.clear();
        }
        known.insert([one.min(other), one.max(other)], found);
        found
    }

    fn known(&self, one: Oid, other: Oid) -> Option<Option<Oid>> {
        self.0.lock().get(&[one.min(other), one.max(other)]).copied()
    }

    /// Plain commits on top of one that `other` lacks bring the two no closer, so long histories are walked once.
    fn derived(&self, library: &git2::Repository, tip: Oid, other: Oid) -> Option<Option<Oid>> {
        let only_parent =
            |id: &Oid| library.find_commit(*id).ok().filter(|commit| commit.parent_count() == 1)?.parent_id(0).ok();
        let mut earlier = std::iter::successors(only_parent(&tip), only_parent).take(MOST_STEPS_BACK);
        let (ancestor, base) = earlier.find_map(|ancestor| Some((ancestor, self.known(ancestor, other)?)))?;
        (base != Some(ancestor)).then_some(base)
    }
}
