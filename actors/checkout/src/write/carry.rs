//! Merging the difference of two trees into the working files.

use std::path::PathBuf;

use base::text::merge::merge_where_free;
use base::text::{Version, is_binary};
use base::{Error, Result};

use super::change::Operation;
use super::draft::{Collision, Draft, common_folder};
use super::undo::remove_emptied_parents;
use crate::access::Access;
use crate::git::View;
use crate::git::objects::checked_out;
use crate::git::stored::{self, Difference};
use crate::git::trees::Stored;
use crate::journal::{Action, ChangeId};
use crate::node::Node;

/// What to do where a change meets other uncommitted lines, a lease, or a file that no tool may change.
#[derive(Clone, Copy, PartialEq)]
pub enum Collisions {
    LeaveOut,
    /// Then nothing is changed.
    Refuse,
}

#[derive(Default)]
pub struct Carried {
    /// Absolute.
    pub changed: Vec<PathBuf>,
    pub collided: Vec<Collision>,
    pub change: Option<ChangeId>,
}

/// Makes one change of it, which is the author's. `trees` may be commits too. It blocks.
pub fn carry(view: &View, access: &Access, trees: [git2::Oid; 2], collisions: Collisions) -> Result<Carried> {
    carry_files(view, access, stored::differences(view, trees.map(Some))?, collisions)
}

/// [`carry`] for some of the files.
pub fn carry_files(view: &View, access: &Access, files: Vec<Difference>, collisions: Collisions) -> Result<Carried> {
    if files.is_empty() {
        return Ok(Carried::default());
    }
    let report = |_, _: &Access, draft: &Draft, change| {
        let files = draft.steps.iter().filter(|step| !step.is_of_folder());
        Carried { changed: files.map(|step| step.path.clone()).collect(), collided: draft.collisions.clone(), change }
    };
    let change = access.clone().change(Carry { view: view.clone(), files, collisions }, None, |_| Ok(()), report);
    tokio::runtime::Handle::current().block_on(change)
}

/// What [`carry_files`] would do, with nothing changed.
pub(super) fn draft_leaving_out(view: &View, access: &Access, files: Vec<Difference>) -> Result<Draft> {
    if files.is_empty() {
        return Ok(Draft::new(Action::Merge, &view.repository.top));
    }
    Carry { view: view.clone(), files, collisions: Collisions::LeaveOut }.draft(access)
}

impl Carried {
    /// Names what was left out.
    pub fn notice(&self, view: &View) -> Option<String> {
        (!self.collided.is_empty()).then(|| format!("Not merged back: {}.", reasons(view, &self.collided)))
    }
}

fn reasons(view: &View, collided: &[Collision]) -> String {
    let reason = |Collision { path, reason, .. }: &Collision| format!("{} ({reason})", view.door().show(path));
    crate::naming::list(collided.iter().map(reason).collect())
}

struct Carry {
    view: View,
    files: Vec<Difference>,
    collisions: Collisions,
}

impl Operation for Carry {
    fn subjects(&self, _: &Access) -> Result<Vec<PathBuf>> {
        Ok(vec![self.view.repository.top.join(".git")])
    }

    fn draft(&self, access: &Access) -> Result<Draft> {
        let paths = Vec::from_iter(self.files.iter().map(|(path, _)| self.view.absolute(path)));
        let mut draft = Draft::new(Action::Merge, common_folder(&paths).unwrap_or(&self.view.repository.top));
        draft.is_blind = true;
        for ((in_git, sides), path) in self.files.iter().zip(&paths) {
            access.check_cancelled()?;
            if let Err(error) = self.merge(access, &mut draft, in_git, *sides) {
                draft.collisions.push(Collision { path: path.clone(), reason: error.message, lines: String::new() });
            }
        }
        if self.collisions == Collisions::Refuse && !draft.collisions.is_empty() {
            return Err(Error::conflict(format!("Nothing was changed: {}", reasons(&self.view, &draft.collisions))));
        }
        remove_emptied_parents(&access.door, &mut draft)?;
        Ok(draft)
    }
}

impl Carry {
    /// It fails for a collision, though it may have merged the rest of the file.
    fn merge(&self, access: &Access, draft: &mut Draft, in_git: &[u8], sides: [Option<Stored>; 2]) -> Result<()> {
        let (view, path) = (&self.view, self.view.absolute(in_git));
        if !view.admits(in_git) || sides.iter().flatten().any(|side| side.mode == Stored::SUBMODULE) {
            return Err(Error::denied("it is a submodule, or outside the allowed paths"));
        }
        let place = access.door.revisit(&path)?;
        place.check_changeable()?;
        access.check_leases([path.as_path()])?;
        let [old, new] = sides.map(|side| side.map(|stored| self.load(access, in_git, stored)).transpose());
        let (old, new, now) = (old?, new?, place.load()?);
        let is = |side: &Option<(Node, Vec<u8>)>, stored: Option<Stored>| match (side, &now) {
            (Some((side, _)), Some((node, content))) if node.is_file() && side.is_file() && side != node => {
                stored::converted_id(view, in_git, content) == stored.map(|stored| stored.id)
            }
            _ => side.as_ref().map(|side| side.0) == now.as_ref().map(|now| now.0),
        };
        let changes_mode = sides[0].zip(sides[1]).is_some_and(|(old, new)| old.mode != new.mode);
        let (mut after, is_whole) = match (&old, &new, &now) {
            _ if !changes_mode && is(&new, sides[1]) => return Ok(()),
            _ if is(&old, sides[0]) => (new, true),
            (Some(old), Some(new), Some(now)) if [old, new, now].into_iter().all(is_text) => {
                let (merged, is_whole) = merge_where_free(&old.1, &new.1, &now.1);
                (Some((Node { version: Version::of(&merged), ..new.0 }, merged)), is_whole)
            }
            _ => return Err(Error::conflict("it has other uncommitted changes")),
        };
        if let Some((node, content)) = &mut after {
            place.check_size(content.len() as u64)?;
            let kept = now.as_ref().filter(|(now, _)| !changes_mode && now.is_file() && node.is_file());
            node.mode = kept.map_or(node.mode, |(now, _)| now.mode);
            draft.make_folders(&access.door, path.parent())?;
        }
        let (before, node) = (draft.keep(&place, now), after.as_ref().map(|(node, _)| *node));
        if before != node || changes_mode {
            draft.contents.extend(after.map(|(node, content)| (node.version, content)));
            draft.step(&path, before, node);
        }
        if is_whole { Ok(()) } else { Err(Error::conflict("other uncommitted changes are in the same lines")) }
    }

    fn load(&self, access: &Access, path: &[u8], stored: Stored) -> Result<(Node, Vec<u8>)> {
        let content = checked_out(&self.view, path, stored)?;
        let rights = if stored.mode & 0o100 == 0 { 0o666 } else { 0o777 };
        let mode = access.origin.umask.applied_to(stored.mode | rights);
        Ok((Node { mode, version: Version::of(&content) }, content))
    }
}

fn is_text((node, content): &(Node, Vec<u8>)) -> bool {
    node.is_file() && !is_binary(content, encoding_rs::UTF_8)
}
