//! Why a chosen tree may not be committed, and what the caller should know of one that may.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;

use base::{Error, Result};
use bstr::{BString, ByteSlice};

use super::asking::ask_once;
use super::chosen::{Chosen, Outcome};
use super::operation::{Operation, may_have_markers};
use super::request::Request;
use crate::access::Access;
use crate::git::view::{View, is_within};
use crate::journal::Party;
use crate::naming::list;
use crate::owners::Tangle;

impl Chosen {
    pub fn check(&self, view: &View, access: &Access, request: &Request) -> Result<()> {
        if let Some(path) = self.secret.intersection(&self.named).next() {
            return Err(holds_secret(view, path));
        }
        // A lease does not keep anyone from committing their own lines.
        let beyond_own = self.outcomes.keys().map(|path| (path, self.found.names.on_disk(view, path)));
        let is_claimed = |(path, _): &(&BString, PathBuf)| {
            self.named.contains(*path) || self.outcomes[*path].taken.iter().any(|party| !party.is(&self.choice.caller))
        };
        let claimed = Vec::from_iter(beyond_own.filter(is_claimed).map(|(_, on_disk)| on_disk));
        access.check_leases(claimed.iter().map(PathBuf::as_path))?;
        self.refuse_unmerged(view)?;
        if let Some(tangles) = self.tangles(view) {
            return Err(Error::conflict(format!("Nothing was committed. {tangles}")).hint(
                "If your lines only build on theirs, commit after them. Otherwise one of you commits both, with the other's \
                 name or the path in `adopt`. `paths` chooses other files.",
            ));
        }
        if self.files.is_empty() && !matches!(self.operation, Some(Operation::Merge(_))) {
            return Err(self.secret_notice(view).into_iter().fold(self.nothing_to_commit(view), Error::hint));
        }
        self.refuse_displaced(view)?;
        ask_once(view, access, &if request.paths.is_none() { self.likely_left(view) } else { BTreeSet::new() })
    }

    /// Names the files in which the caller's lines cannot go without others', and which the tree thus has whole.
    pub fn tangles(&self, view: &View) -> Option<String> {
        let describe = |(path, Outcome { left, tangle, .. }): (&BString, &Outcome)| {
            let part = match tangle.as_ref()? {
                Tangle::Lines(lines) => format!("at {}", line_numbers(lines)),
                Tangle::NewFile => "a new file of theirs".into(),
                Tangle::WholeFile => "as a whole".into(),
            };
            Some(format!("{} (by {}), {part}", view.show(path), names_of(left)?))
        };
        let files = Vec::from_iter(self.outcomes.iter().filter_map(describe));
        (!files.is_empty()).then(|| format!("Your lines cannot be told apart from others' changes to {}.", list(files)))
    }

    /// What was left out, and whose lines were taken or left where the caller asked for more than its own.
    pub fn notices(&self, view: &View) -> Vec<String> {
        // The lines that a merge brings may have any unsure owner.
        let is_other = |party: &&Party| {
            !party.doer().is_some_and(|id| id.is_within(&self.choice.caller))
                && (self.operation.is_none() || party.agent_id().is_some())
        };
        let (mut taken, mut left) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for (path, outcome) in &self.outcomes {
            let was_asked_for = self.choice.wider.contains_key(&self.found.names.on_disk(view, path));
            for party in outcome.taken.iter().filter(is_other) {
                taken.entry(party.described()).or_default().push(view.show(path));
            }
            for party in outcome.left.iter().filter(is_other).filter(|_| was_asked_for) {
                left.entry(party.described()).or_default().push(view.show(path));
            }
        }
        let taken =
            taken.into_iter().map(|(whose, files)| format!("The commit has the lines of {whose} in {}.", list(files)));
        let left =
            left.into_iter().map(|(whose, files)| format!("The lines of {whose} in {} stay uncommitted.", list(files)));
        taken.chain(left).chain(self.secret_notice(view)).collect()
    }

    fn secret_notice(&self, view: &View) -> Option<String> {
        let names = list(self.secret.iter().map(|path| view.show(path)).collect());
        (!names.is_empty())
            .then(|| format!("Left out, since no tool commits a secret file or a new secret value: {names}."))
    }

    fn likely_left(&self, view: &View) -> BTreeSet<BString> {
        let is_likely = |party: &Party| party.is_likely(&self.choice.caller);
        let is_left = |path: &&BString| match self.outcomes.get(*path) {
            Some(outcome) => outcome.left.iter().any(is_likely),
            None => {
                !self.has(path)
                    && self.found.owners_of(path).iter().any(is_likely)
                    && view.admits(path)
                    && !view.is_secret(path)
            }
        };
        self.found.owners.keys().filter(is_left).cloned().collect()
    }

    fn has(&self, path: &BString) -> bool {
        self.files.binary_search_by(|(file, _)| file.cmp(path)).is_ok()
    }

    /// A conflict can outlast its cause with no operation under way, as after `git stash pop`.
    fn refuse_unmerged(&self, view: &View) -> Result<()> {
        // Where one side has deleted the file, no markers show the conflict.
        let is_resolved = |path: &BString, Outcome { taken, left, .. }: &Outcome| {
            let is_on_both_sides =
                || self.files.iter().any(|(file, [old, new])| file == path && old.and(*new).is_some());
            taken.iter().all(|party| party.is(&self.choice.caller))
                && left.is_empty()
                && is_on_both_sides()
                && !may_have_markers(view, path)
        };
        let is_open = |path: &&BString| {
            !self.named.contains(*path) && self.outcomes.get(*path).is_some_and(|outcome| !is_resolved(path, outcome))
        };
        let unmerged = self.found.changes.indexed.conflicted.iter().filter(is_open);
        let unmerged = Vec::from_iter(unmerged.map(|path| view.show(path)));
        if unmerged.is_empty() {
            return Ok(());
        }
        Err(Error::conflict(format!("Nothing was committed. These files are unmerged: {}", list(unmerged)))
            .hint("Resolve their conflicts, then name each in `paths`."))
    }

    /// A file cannot go in without the deletion of a folder of its name, or of a file with the name of its folder.
    fn refuse_displaced(&self, view: &View) -> Result<()> {
        let is_chosen = |path: &BString| self.outcomes.get(path).is_some_and(|outcome| outcome.left.is_empty());
        let unchosen = BTreeSet::from_iter(self.found.paths.iter().filter(|path| !is_chosen(path)).cloned());
        let is_added =
            |(path, [_, new]): &&(BString, [Option<_>; 2])| new.is_some() && self.outcomes.contains_key(path);
        for (path, _) in self.files.iter().filter(is_added) {
            let above = path.find_iter("/").filter_map(|slash| unchosen.get(path[..slash].as_bstr()));
            let below =
                unchosen.range(BString::from([path, &b"/"[..]].concat())..).take_while(|file| is_within(file, path));
            let displaced = Vec::from_iter(above.chain(below).map(|file| view.show(file)));
            if !displaced.is_empty() {
                let (path, displaced) = (view.show(path), list(displaced));
                return Err(Error::conflict(format!(
                    "Nothing was committed. `{path}` would take the place of {displaced}"
                ))
                .hint("To commit their deletion too, name them in `adopt`."));
            }
        }
        Ok(())
    }

    fn nothing_to_commit(&self, view: &View) -> Error {
        let is_settled = |path: &BString| self.outcomes.get(path).is_some_and(|outcome| outcome.left.is_empty());
        let can_be_adopted = |path: &&BString| {
            !is_settled(path) && !self.secret.contains(*path) && view.admits(path) && !view.is_secret(path)
        };
        let by = |path| Some(format!(" (by {})", names_of(self.found.owners_of(path))?));
        let others = self.found.paths.iter().filter(can_be_adopted);
        let others = Vec::from_iter(others.map(|path| view.show(path) + &by(path).unwrap_or_default()));
        let error = match (others.is_empty(), self.outcomes.is_empty()) {
            (true, true) => Error::invalid("There is nothing to commit: no file that could go in has changed"),
            (true, false) => Error::invalid("There is nothing to commit: those files are as HEAD has them"),
            (false, _) => Error::invalid("There is nothing to commit among your lines, or in `paths`").hint(format!(
                "These have changes, which `adopt` takes by path or by their owner's name: {}.",
                list(others)
            )),
        };
        self.outcomes.keys().filter_map(|path| view.submodule_hint(path)).fold(error, Error::hint)
    }
}

pub(super) fn holds_secret(view: &View, path: &BString) -> Error {
    Error::denied(format!("Nothing was committed: `{}` holds a secret that HEAD lacks", view.show(path)))
        .hint("Replace the `***` that fs_read shows with a variable, or ask the user to commit the file.")
}

/// `None` for nobody.
fn names_of<'a>(parties: impl IntoIterator<Item = &'a Party>) -> Option<String> {
    let name = |party: &Party| if party.agent_id().is_some() { party.name().into() } else { party.described() };
    parties.into_iter().map(name).reduce(|names, name| format!("{names}, {name}"))
}

fn line_numbers(runs: &[Range<usize>]) -> String {
    let run = |lines: &Range<usize>| match lines.len() {
        1 => format!("line {}", lines.start),
        _ => format!("lines {}-{}", lines.start, lines.end - 1),
    };
    list(runs.iter().map(run).collect())
}
