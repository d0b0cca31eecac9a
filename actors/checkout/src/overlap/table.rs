//! Which files would conflict between each two worktrees.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use base::Result;
use base::error::check_cancelled;
use base::repository::Worktree;
use bstr::{BString, ByteSlice};
use git2::Oid;
use schemars::JsonSchema;
use serde::Serialize;

use super::comparison::{Comparison, KnownAlterations};
use super::merge_bases::MergeBases;
use super::peers::Peer;
use crate::git::command::{Git, Monitor};
use crate::git::{View, stored};

type Paths = BTreeSet<BString>;

/// Another worktree, and the files in which both have changed the same lines.
#[derive(Serialize, JsonSchema)]
pub struct Conflict {
    /// Where its HEAD is detached, its path.
    pub branch: String,
    pub files: Vec<String>,
}

/// The conflicts of each worktree, which comes with the paths that git's status lists there. It blocks.
pub fn conflicts(view: &View, worktrees: &[(Worktree, Paths)]) -> Result<Vec<Vec<Conflict>>> {
    let side = |(worktree, listed): &(Worktree, Paths)| {
        Ok(Side { peer: Peer::read(view, worktree)?, uncommitted: files_among(view, worktree, listed) })
    };
    let sides = worktrees.iter().map(side).collect::<Result<Vec<_>>>()?;
    let (merge_bases, known, mut committed) = (MergeBases::default(), KnownAlterations::default(), HashMap::new());
    let mut conflicts = Vec::from_iter(sides.iter().map(|_| Vec::new()));
    for (one, other) in (0..sides.len()).flat_map(|one| (one + 1..sides.len()).map(move |other| (one, other))) {
        let (ours, theirs) = (&sides[one], &sides[other]);
        let Some(base) = merge_bases.of(view, [&ours.peer, &theirs.peer]) else { continue };
        let our_commits = ours.committed_since(view, base, &mut committed)?;
        let their_commits = theirs.committed_since(view, base, &mut committed)?;
        let in_both = our_commits
            .union(&ours.uncommitted)
            .filter(|path| their_commits.contains(*path) || theirs.uncommitted.contains(*path));
        let mut files = Vec::new();
        for path in in_both.filter(|path| view.admits(path) && !view.is_secret(path)) {
            check_cancelled(&view.requester.cancel)?;
            let mut comparison = Comparison::new(view, &known, path);
            let [ours, theirs] = [ours, theirs].map(|side| comparison.alterations(&side.peer, base));
            if ours.colliding_with(&theirs).next().is_some() && comparison.is_merged_by_git(base) {
                files.push(view.show(path));
            }
        }
        if !files.is_empty() {
            conflicts[one].push(Conflict { branch: theirs.peer.name.clone(), files: files.clone() });
            conflicts[other].push(Conflict { branch: ours.peer.name.clone(), files });
        }
    }
    Ok(conflicts)
}

struct Side {
    peer: Peer,
    uncommitted: Paths,
}

impl Side {
    /// `known` has the answers so far, by base and HEAD.
    fn committed_since(
        &self,
        view: &View,
        base: Oid,
        known: &mut HashMap<[Option<Oid>; 2], Rc<Paths>>,
    ) -> Result<Rc<Paths>> {
        Ok(match known.entry([Some(base), self.peer.tips.first().copied()]) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(unknown) => {
                let paths = stored::differences(view, *unknown.key())?.into_iter().map(|(path, _)| path);
                unknown.insert(Rc::new(paths.collect())).clone()
            }
        })
    }
}

/// Git's status lists a folder of untracked files as one path.
fn files_among(view: &View, worktree: &Worktree, listed: &Paths) -> Paths {
    let mut files = listed.clone();
    if files.extract_if(.., |path| path.ends_with(b"/")).count() > 0 {
        let asking = Git::new(
            &worktree.path,
            &view.requester,
            Monitor::Off,
            &["ls-files", "-z", "--others", "--exclude-standard"],
        );
        // The worktree may just have been removed.
        let untracked = asking.output().unwrap_or_default();
        files.extend(untracked.split_str("\0").filter(|path| !path.is_empty()).map(BString::from));
    }
    files
}
