//! Taking back all of one agent's uncommitted lines, and keeping everyone else's.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use base::ignore_rules::IgnoreRules;
use base::{Error, Result};

use super::change::Operation;
use super::draft::{Collision, Draft, common_folder};
use super::held_diff::STEPS_TRACED;
use super::undo::remove_emptied_parents;
use crate::access::Access;
use crate::journal::{AbsentLines, Action, Owners, Party};
use crate::node::Node;
use crate::owners::{HeldLines, are_in, those_in};

#[derive(Clone)]
pub struct TakeBack {
    pub agent: String,
    /// That of the agent's work as it was shown, so that nothing goes unseen.
    pub version: String,
}

impl Operation for TakeBack {
    fn subjects(&self, access: &Access) -> Result<Vec<PathBuf>> {
        Ok(access.journal.holder(Some(&self.agent))?.files.into_iter().map(|file| file.path).collect())
    }

    fn draft(&self, access: &Access) -> Result<Draft> {
        let mut recording = access.recording();
        recording.look_at([])?;
        let holder = access.journal.holder(Some(&self.agent))?;
        let paths = Vec::from_iter(holder.files.iter().map(|file| file.path.clone()));
        let Some(folder) = common_folder(&paths).filter(|_| holder.version() == self.version) else {
            return Err(Error::conflict(format!(
                "The work of `{}` has changed since it was shown, so nothing was taken back. Look at it again.",
                self.agent
            )));
        };
        let (mut draft, mut lines_in) = (Draft::new(Action::Undo, folder), recording.held_lines(&holder)?);
        draft.is_blind = true;
        let mut foreign = access.journal.replaced_lines()?;
        foreign.retain(|lines| lines.owners.iter().any(|party| party.name() != self.agent));
        let sources = access.sources_of_renames(&holder)?;
        let departed = HashSet::<&Path>::from_iter(sources.values().copied());
        for path in paths.iter().map(PathBuf::as_path).filter(|path| !departed.contains(path)) {
            access.check_cancelled()?;
            let (source, done) = (sources.get(path).copied(), draft.steps.len());
            let mut take = |path| take_back(access, &mut draft, path, lines_in(path)?, &foreign);
            let outcome = match source {
                Some(source) => take(path).and_then(|()| take(source)),
                None => check_origin(access, path).and_then(|()| take(path)),
            };
            if let Err(error) = outcome {
                // Half a rename would leave the file under both names, or under neither.
                draft.steps.truncate(if source.is_some() { done } else { usize::MAX });
                let reason = error.without_hints().message;
                draft.collisions.push(Collision { path: path.into(), reason, lines: String::new() });
            }
        }
        remove_emptied_parents(&access.door, &mut draft)?;
        Ok(draft)
    }
}

/// A file that was moved here from an ignored path has no other copy.
fn check_origin(access: &Access, path: &Path) -> Result<()> {
    let mut steps = access.journal.last_steps(path, STEPS_TRACED)?.into_iter();
    let source = steps.find(|record| record.step.before.is_none()).and_then(|record| record.source);
    match source.filter(|source| IgnoreRules::default().ignores(source, false)) {
        Some(source) => {
            Err(Error::conflict(format!("It was moved here from `{}`, which git ignores.", access.door.show(&source))))
        }
        None => Ok(()),
    }
}

/// It fails where lines stay, though it may have taken back the rest of the file.
fn take_back(access: &Access, draft: &mut Draft, path: &Path, lines: HeldLines, foreign: &[AbsentLines]) -> Result<()> {
    let HeldLines { now, without_own, without_any, others, has_base, .. } = lines;
    if !has_base {
        return Err(Error::invalid("It is in no repository, so what it was before is not known."));
    }
    if without_own.node != now.node {
        if !access.door.admits(path) {
            return Err(Error::denied("It is outside the allowed paths."));
        }
        if let Some(moved) = those_in(foreign, &now.lines()).find(|lines| !are_in(lines, &without_own.lines())) {
            return Err(Error::conflict(format!("It has lines of {} that were moved here.", described(&moved.owners))));
        }
        let place = access.door.revisit(path)?;
        place.check_changeable()?;
        access.check_leases([path])?;
        if [&now, &without_own].iter().any(|state| state.node.is_some() && state.content.is_none()) {
            return Err(Error::invalid("It is secret, filtered or very large, so the journal has no copy of it."));
        }
        let loaded = place.load()?;
        if loaded.as_ref().map(|(node, _)| *node) != now.node {
            return Err(Error::conflict("Something else is there now. Try once more."));
        }
        let after = without_own.node.map(|node| Node { mode: restored_mode(access, node, now.node), ..node });
        if let Some((node, content)) = after.zip(without_own.content.as_deref()) {
            draft.make_folders(&access.door, path.parent())?;
            draft.contents.insert(node.version, content.clone());
        }
        let before = draft.keep(&place, loaded);
        draft.step(path, before, after);
    }
    if without_any.node == without_own.node {
        return Ok(());
    }
    let builders = if others.is_empty() { "a formatter".into() } else { described(&others) };
    Err(Error::conflict(format!("Lines stay that {builders} has edited or builds on.")))
}

fn described(parties: &Owners) -> String {
    Vec::from_iter(parties.iter().map(Party::described)).join(" and ")
}

/// A file keeps its permissions. One that comes back gets those that git would give it.
fn restored_mode(access: &Access, restored: Node, now: Option<Node>) -> u32 {
    let rights = if restored.mode & 0o100 == 0 { 0o666 } else { 0o777 };
    let kept = now.filter(|now| now.is_file() && restored.is_file());
    kept.map_or(access.origin.umask.applied_to(restored.mode | rights), |now| now.mode)
}
