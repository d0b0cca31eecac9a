//! Concluding a merge, cherry-pick or revert.

use std::collections::BTreeSet;

use base::author::AgentId;
use base::{Error, Result};
use bstr::{BString, ByteSlice};
use git2::Oid;

use super::request::Candidates;
use super::uncommitted::Uncommitted;
use crate::git::objects::Entries;
use crate::git::{View, revision};
use crate::journal::Party;
use crate::naming::list;
use crate::owners::{Reach, beginner};

#[derive(Clone, PartialEq)]
pub enum Operation {
    /// With the parents beside HEAD.
    Merge(Vec<Oid>),
    CherryPick(Oid),
    Revert,
}

impl Operation {
    /// It fails for one that only git can go on with.
    pub fn under_way(view: &View) -> Result<Option<Self>> {
        Ok(match revision::operation(view)? {
            None | Some("bisect") => None,
            Some("merge") => {
                let heads = std::fs::read(view.repository.git_dir.join("MERGE_HEAD"))?;
                Some(Self::Merge(heads.fields().map(|id| view.repository.parse_id(id)).collect::<Result<_>>()?))
            }
            Some("cherry-pick") => revision::tip(view, "CHERRY_PICK_HEAD")?.map(Self::CherryPick),
            Some("revert") => Some(Self::Revert),
            Some(name) => {
                return Err(under_way(name)
                    .hint(format!("Finish it with `git {name} --continue`, or end it with `git {name} --abort`.")));
            }
        })
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Merge(_) => "merge",
            Self::CherryPick(_) => "cherry-pick",
            Self::Revert => "revert",
        }
    }

    /// The ref by which hooks know of it, and its commits.
    pub(super) fn heads(&self) -> Option<(&'static str, &[Oid])> {
        match self {
            Self::Merge(others) => Some(("MERGE_HEAD", others)),
            Self::CherryPick(picked) => Some(("CHERRY_PICK_HEAD", std::slice::from_ref(picked))),
            Self::Revert => None,
        }
    }

    pub fn refuse_paths(&self) -> Error {
        under_way(self.name()).hint("Whoever began it concludes it with a git_commit that has no `paths`.")
    }

    /// Adds to the candidates those files of the result that the working tree has the last word on, and gives the
    /// index's entries for all that are staged.
    pub(super) fn take_result(&self, view: &View, found: &Uncommitted, candidates: &mut Candidates) -> Result<Entries> {
        let (indexed, choice) = (&found.changes.indexed, &mut candidates.choice);
        let mut staged = Entries::from_iter(indexed.renamed.values().map(|path| (path.clone(), None)));
        staged.extend(indexed.staged.clone());
        let is_callers = |party: &Party| {
            party.doer().is_some_and(|id| id.is_within(&choice.caller)) || choice.adopted.contains(party)
        };

        let unresolved = indexed.conflicted.iter().filter(|path| may_have_markers(view, path));
        let unresolved = Vec::from_iter(unresolved.map(|path| view.show(path)));
        if !unresolved.is_empty() {
            return Err(under_way(self.name())
                .hint(format!("Resolve the conflicts in these files first: {}.", list(unresolved))));
        }
        // What someone else has added to a merged file since is not part of the result.
        let is_amended = |path: &&BString| {
            found.changes.unstaged.contains_key(*path)
                && found.owners_of(path).iter().all(is_callers)
                && view.admits(path)
        };
        let whole = BTreeSet::from_iter(staged.keys().filter(is_amended).chain(&indexed.conflicted).cloned());
        whole.iter().for_each(|path| choice.widen(found.names.on_disk(view, path), Reach::Everyone));
        candidates.files.retain(|path| !staged.contains_key(path));
        candidates.files.extend(whole);
        candidates.named.extend(indexed.conflicted.clone());
        Ok(staged)
    }

    /// Only whoever began it may conclude it, and who names that one among the `adopted`.
    pub(super) fn check_beginner(&self, view: &View, caller: &AgentId, adopted: &[String]) -> Result<()> {
        let beginner = beginner(&view.repository.git_dir);
        let name = beginner.name();
        if beginner.is(caller) || adopted.iter().any(|adopted| adopted == name) {
            return Ok(());
        }
        Err(under_way(self.name()).hint(format!(
            "`{name}` began it. Wait for its end, or conclude it yourself by passing `adopt: [\"{name}\"]`."
        )))
    }
}

pub(super) fn may_have_markers(view: &View, path: &BString) -> bool {
    let content = view.door().revisit(&view.absolute(path)).and_then(|place| place.bytes()).unwrap_or_default();
    let has = |marker: &[u8]| content.lines().any(|line| line.starts_with(marker));
    !view.admits(path) || view.is_secret(path) || (has(b"<<<<<<< ") && has(b">>>>>>> "))
}

fn under_way(name: &str) -> Error {
    Error::conflict(format!("Nothing was committed: a {name} is under way"))
}
