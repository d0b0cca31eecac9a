//! Works out the tree that has HEAD's files with the caller's lines.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use base::Result;
use base::activity::Activity;
use bstr::BString;
use git2::Oid;

use super::operation::Operation;
use super::request::{Candidates, Purpose, Request};
use super::store::Store;
use super::uncommitted::{Uncommitted, Watched};
use crate::access::Access;
use crate::git::objects::{self, Entries};
use crate::git::stored::{self, Difference};
use crate::git::{View, revision};
use crate::journal::{Holding, Owners, Party};
use crate::owners::{Choice, Part, Portion, Tangle};

/// A tree, and how it came about.
pub struct Chosen {
    pub head: Option<Oid>,
    pub branch: Option<String>,
    pub tree: Oid,
    /// The checkout is that tree already and no other agent is active, so that nothing needs a copy.
    pub is_in_place: bool,
    /// What it changes, sorted.
    pub(super) files: Vec<Difference>,
    pub(super) choice: Arc<Choice>,
    pub(super) operation: Option<Operation>,
    pub(super) found: Uncommitted,
    /// For each file that was looked into.
    pub(super) outcomes: BTreeMap<BString, Outcome>,
    pub(super) named: BTreeSet<BString>,
    /// Left out, being secret or having gained a secret.
    pub(super) secret: BTreeSet<BString>,
}

pub(super) struct Outcome {
    pub taken: Owners,
    pub left: Owners,
    /// The tree has such a file whole.
    pub tangle: Option<Tangle>,
}

impl Outcome {
    /// A file that cannot be divided stays out, unless it `is_meant` by more than its folder's name.
    fn of(portion: Portion, is_respelled: bool, is_meant: impl FnOnce() -> bool) -> (Part, Self) {
        let Portion { part, taken, left, .. } = portion;
        let tangle = match part {
            Part::Tangled(tangle) => tangle,
            // The journal has measured it against no base, so it does not know the committed lines.
            Part::Lines(_) if is_respelled => Tangle::WholeFile,
            part => return (part, Self { taken, left, tangle: None }),
        };
        match is_meant() {
            true => (Part::Whole(None), Self { taken, left, tangle: Some(tangle) }),
            false => (Part::Nothing, Self { taken: Owners::new(), left: &left | &taken, tangle: None }),
        }
    }
}

impl Chosen {
    /// It stores the tree, and changes nothing else.
    pub fn make(view: &View, access: &Access, watched: Option<Watched>, request: &Request) -> Result<Self> {
        let operation = if request.purpose == Purpose::Commit { Operation::under_way(view)? } else { None };
        let (found, mut recording) = Uncommitted::find(view, access, watched, request.paths.as_deref())?;
        let (head, branch) = (revision::head(view)?, revision::branch(view)?);
        let mut candidates = request.candidates(view, &found, &access.author.id, &access.notices)?;
        let staged = match &operation {
            Some(operation) if request.paths.is_some() => return Err(operation.refuse_paths()),
            Some(operation) => {
                operation.check_beginner(view, &access.author.id, &request.adopt)?;
                operation.take_result(view, &found, &mut candidates)?
            }
            None => Entries::new(),
        };
        let Candidates { choice, files, named } = candidates;
        let is_secret = |path: &BString| {
            view.is_secret(path)
                || (request.purpose == Purpose::Commit && view.door().would_commit_secret(&view.absolute(path)))
        };
        let (secret, files): (BTreeSet<_>, BTreeSet<_>) = files.into_iter().partition(is_secret);

        let (mut portion_of, mut outcomes) = (recording.portions(&choice)?, BTreeMap::new());
        let mut store = Store::new(view, &found, head, staged);
        let is_respelled = |path: &BString| {
            found.names.on_disk(view, path) != view.absolute(path) || found.names.renamed_from(path).is_some()
        };
        // What has come goes before what has gone, since it may hold the lines that others had changed there.
        let mut files = Vec::from_iter(files.into_iter().map(|path| (found.names.on_disk(view, &path), path)));
        let is_gone = |on_disk: &Path| on_disk.symlink_metadata().is_err();
        files.sort_by_cached_key(|(on_disk, _)| is_gone(on_disk));
        let mut moved = BTreeSet::new();
        for (on_disk, path) in files {
            access.check_cancelled()?;
            let mut portion = portion_of(&on_disk)?;
            moved.extend(portion.moved_from.take().filter(|_| matches!(portion.part, Part::Lines(_))));
            if moved.contains(&on_disk) && is_gone(&on_disk) && !portion.taken.is_empty() {
                (portion.part, portion.left) = (Part::Whole(None), Owners::new());
            }
            let (part, outcome) = Outcome::of(portion, is_respelled(&path), || {
                named.contains(&path) || found.owners_of(&path).iter().any(|party| choice.counts_as_callers(party))
            });
            store.add(&path, part)?;
            outcomes.insert(path, outcome);
        }
        let (entries, whole) = store.finish()?;
        drop(portion_of);
        drop(recording);

        let tree = objects::tree_with(view, head, &entries)?;
        let mut files = stored::differences(view, [head, Some(tree)])?;
        files.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        let is_in_place =
            found.paths.is_subset(&whole) && !Activity::of(&view.door().workspace).is_anyone_but(&access.author.id);
        Ok(Self {
            head,
            branch,
            tree,
            is_in_place,
            files,
            choice: Arc::new(choice),
            operation,
            found,
            outcomes,
            named,
            secret,
        })
    }

    /// Whether another agent has lines in the checkout by now that were not chosen.
    pub fn has_company(&self, access: &Access) -> Result<bool> {
        access.replay_steps()?;
        let is_company =
            |file: &Holding, party: &Party| party.agent_id().is_some() && !self.choice.takes(&file.path, party);
        let is_anyone_active = Activity::of(&access.door.workspace).is_anyone_but(&access.author.id);
        Ok(is_anyone_active
            && access
                .journal
                .agents_holdings()?
                .iter()
                .any(|file| file.owners.iter().any(|party| is_company(file, party))))
    }

    pub fn paths(&self) -> impl Iterator<Item = &BString> {
        self.files.iter().map(|(path, _)| path)
    }
}
