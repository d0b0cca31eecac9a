//! Taking back all of one agent's uncommitted lines, and keeping everyone else's.

use std::path::{Path, PathBuf};

use base::{Error, Result};

use super::change::Operation;
use super::draft::{Collision, Draft, common_folder};
use super::undo::remove_emptied_parents;
use crate::access::Access;
use crate::journal::{Action, Party};
use crate::node::Node;
use crate::owners::HeldLines;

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
        for path in &paths {
            access.check_cancelled()?;
            if let Err(error) = take_back(access, &mut draft, path, lines_in(path)?) {
                let reason = error.without_hints().message;
                draft.collisions.push(Collision { path: path.clone(), reason, lines: String::new() });
            }
        }
        remove_emptied_parents(&access.door, &mut draft)?;
        Ok(draft)
    }
}

/// It fails where lines stay, though it may have taken back the rest of the file.
fn take_back(access: &Access, draft: &mut Draft, path: &Path, lines: HeldLines) -> Result<()> {
    let HeldLines { now, without_own, without_any, others, has_base, .. } = lines;
    if !has_base {
        return Err(Error::invalid("It is in no repository, so what it was before is not known."));
    }
    if without_own.node != now.node {
        let place = access.door.revisit(path)?;
        place.check_changeable()?;
        access.check_leases([path])?;
        if [&now, &without_own].iter().any(|state| state.node.is_some() && state.content.is_none()) {
            return Err(Error::invalid("It is secret, filtered or very large, so the journal has no copy of it."));
        }
        let loaded = place.load()?;
        if loaded.as_ref().map(|(node, _)| *node) != now.node {
            return Err(Error::conflict("It has just been changed."));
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
    let names = Vec::from_iter(others.iter().map(Party::described)).join(" and ");
    Err(Error::conflict(format!(
        "Lines stay that {} has edited or builds on.",
        if names.is_empty() { "a formatter" } else { &names }
    )))
}

/// A file keeps its permissions. One that comes back gets those that git would give it.
fn restored_mode(access: &Access, restored: Node, now: Option<Node>) -> u32 {
    let rights = if restored.mode & 0o100 == 0 { 0o666 } else { 0o777 };
    let kept = now.filter(|now| now.is_file() && restored.is_file());
    kept.map_or(access.origin.umask.applied_to(restored.mode | rights), |now| now.mode)
}
