//! From what a caller asks for, to the files to look into and whose lines to take there.

use std::collections::BTreeSet;

use base::author::AgentId;
use base::error::clip;
use base::notices::Notices;
use base::{Error, Result, secrets};
use bstr::BString;

use super::uncommitted::Uncommitted;
use crate::git::view::{View, is_within};
use crate::journal::Party;
use crate::naming::list;
use crate::owners::{Choice, Reach};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Purpose {
    #[default]
    Commit,
    /// A command also needs the lines that are likely the caller's, and those of its parent.
    Run,
}

#[derive(Clone, Default)]
pub struct Request {
    pub purpose: Purpose,
    pub paths: Option<Vec<String>>,
    /// Owners' names, and paths.
    pub adopt: Vec<String>,
}

pub struct Candidates {
    pub choice: Choice,
    pub files: BTreeSet<BString>,
    /// Those of them that the caller has named one by one.
    pub named: BTreeSet<BString>,
}

impl Request {
    pub(super) fn candidates(
        &self,
        view: &View,
        found: &Uncommitted,
        caller: &AgentId,
        notices: &Notices,
    ) -> Result<Candidates> {
        let parties = BTreeSet::from_iter(found.owners.values().flatten());
        let mut candidates = Candidates { choice: Choice::of(caller), files: BTreeSet::new(), named: BTreeSet::new() };
        if self.purpose == Purpose::Run {
            let is_needed =
                |party: &&Party| party.is_likely(caller) || party.doer().is_some_and(|id| caller.is_within(id));
            candidates.choice.adopted.extend(parties.iter().copied().filter(is_needed).cloned());
        }
        for given in &self.adopt {
            // As a path it would be the whole project, with everyone's lines.
            if given.is_empty() {
                return Err(no_such_owner(given, &parties));
            }
            let owners = owners_named(&parties, given);
            if owners.is_empty() && given != Party::Outside.name() {
                let is_changed = candidates.add(view, found, given, [Reach::Everyone; 2])?;
                if !is_changed && view.door().enter_unfollowed(given)?.metadata().is_none() {
                    return Err(no_such_owner(given, &parties));
                }
            }
            candidates.choice.adopted.extend(owners);
        }
        let Some(paths) = &self.paths else {
            let is_wanted = |(path, parties): &(&BString, &Vec<Party>)| {
                parties.iter().any(|party| candidates.choice.counts_as_callers(party)) && view.admits(path)
            };
            let own = Vec::from_iter(found.owners.iter().filter(is_wanted).map(|(path, _)| path.clone()));
            candidates.files.extend(own);
            return Ok(candidates);
        };
        let mut unchanged = Vec::new();
        for given in paths {
            if !candidates.add(view, found, given, [Reach::AllUnsure, Reach::Outside])? {
                let place = view.door().enter_unfollowed(given)?;
                place.existing()?;
                unchanged.push(place.shown());
            }
        }
        if !unchanged.is_empty() {
            notices.add(format!("Left out, being unchanged or ignored: {}.", list(unchanged)));
        }
        Ok(candidates)
    }
}

impl Candidates {
    /// Adds the changed files at a caller's path, with the reach for a file and for a folder. Says whether there are any.
    fn add(&mut self, view: &View, found: &Uncommitted, given: &str, [of_file, of_folder]: [Reach; 2]) -> Result<bool> {
        let place = view.door().enter_unfollowed(given)?;
        let path = view.path_of(&place)?;
        if view.is_secret(&path) {
            return Err(secrets::refusal(&place.shown()));
        }
        let inside = found.paths.range(path.clone()..).take_while(|file| file.starts_with(&path));
        let inside = inside.filter(|file| is_within(file, &path) && view.admits(file));
        let respelled = found.names.within(&path).filter(|file| found.paths.contains(*file));
        let (itself, mut is_changed) = (found.names.in_git(view, place.path()), false);
        for file in inside.chain(respelled) {
            let is_named = Some(file) == itself.as_ref();
            self.choice.widen(found.names.on_disk(view, file), if is_named { of_file } else { of_folder });
            self.files.insert(file.clone());
            self.named.extend(is_named.then(|| file.clone()));
            is_changed = true;
        }
        Ok(is_changed)
    }
}

/// An agent's name stands for its sub-agents too, and for the lines that are likely its own.
fn owners_named(parties: &BTreeSet<&Party>, name: &str) -> Vec<Party> {
    let agents =
        Vec::from_iter(parties.iter().filter(|party| party.doer_name() == Some(name)).filter_map(|party| party.doer()));
    let is_meant = |party: &&Party| {
        party.name() == name || party.doer().is_some_and(|id| agents.iter().any(|agent| id.is_within(agent)))
    };
    parties.iter().copied().filter(is_meant).cloned().collect()
}

fn no_such_owner(given: &str, parties: &BTreeSet<&Party>) -> Error {
    let names = BTreeSet::from_iter(parties.iter().map(|party| party.name().to_owned()));
    let error =
        Error::not_found(format!("`{}` in `adopt` is no path, and owns no uncommitted lines", clip(given, 100)));
    if names.is_empty() { error } else { error.hint(format!("The owners are: {}.", list(names.into_iter().collect()))) }
}
