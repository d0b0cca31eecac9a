//! Taking back a change, and keeping those made since.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use base::text::merge::{merge, merge_back};
use base::text::{Version, is_binary};
use base::{Error, Result, spelling};

use super::draft::{Collision, Draft};
use super::rename::draft_rename;
use crate::access::Access;
use crate::door::{Door, Place};
use crate::journal::{Action, Change, ChangeId, Record};
use crate::node::{Node, Step};

type Merge = fn(&[u8], &[u8], &[u8]) -> Result<Vec<u8>, usize>;

impl Access {
    /// The change with this id, else the author's last one in force at `path`.
    pub fn change_to_undo(&self, id: Option<&str>, path: Option<&str>) -> Result<Change> {
        let mut named = Vec::new();
        if let Some(path) = path {
            named.push(self.door.enter_unfollowed(path)?.path().to_owned());
            named.extend(self.door.enter(path).map(|followed| followed.path().into()));
        }
        let shown = named.first().map(|path| self.door.show(path)).unwrap_or_default();
        let Some(id) = id.map(ChangeId::parse).transpose()? else {
            self.author.check_known()?;
            let agent = &self.author.id;
            let last = named.iter().find_map(|path| self.journal.last_change_in_force(path, agent).transpose());
            return last.unwrap_or_else(|| {
                Err(Error::not_found(format!("You have no change to `{shown}` to take back"))
                    .hint("fs_undo with no arguments lists recent changes."))
            });
        };
        let change = self.journal.change(id)?;
        if !self.reaches(&change) {
            return Err(Error::denied(format!("Access denied: change {id} is outside the allowed paths")));
        }
        if !named.is_empty() && !self.steps_of(&change)?.iter().any(|step| named.contains(&step.path)) {
            return Err(
                Error::invalid(format!("Change {id} did not touch `{shown}`")).hint("Pass only one of the two.")
            );
        }
        Ok(change)
    }

    /// Whether all of a change lies within the allowed paths. Of one that was found on the disk, a part may.
    pub fn reaches(&self, change: &Change) -> bool {
        let holds_a_root = || self.door.roots().iter().any(|root| root.starts_with(&change.path));
        change.subjects().all(|path| self.door.admits(path)) || (change.action.is_found() && holds_a_root())
    }

    /// What a change did, with its later parts. For a loss, that is taking the lines away.
    pub fn steps_of(&self, change: &Change) -> Result<Vec<Step>> {
        if change.action != Action::Loss {
            return Ok(self.journal.steps_from(change.id)?.into_iter().map(|record| record.step).collect());
        }
        let lost = self.journal.lost_lines(change.id)?.into_iter();
        Ok(lost.map(|lost| Step { path: lost.path, before: lost.with, after: lost.without }).collect())
    }

    pub fn draft_undo(&self, change: &Change) -> Result<Draft> {
        self.journal.check_whole(change.id)?;
        let refused = |error: Error| error.after(format_args!("Change {} cannot be undone.", change.id));
        let draft = match change.action {
            // What collided the first time may fit now.
            Action::Loss => self.draft_restore(change),
            _ if change.undone => Err(Error::conflict("It is already undone.")),
            Action::Erase => Err(Error::invalid("It was a `permanent` delete, of which no copy is kept.")),
            _ => reverse(self, change),
        };
        let is_blind = change.agent_id.as_ref() != Some(&self.author.id) || change.action == Action::Undo;
        let draft = draft.map_err(refused)?;
        Ok(Draft { undoes: draft.collisions.is_empty().then_some(change.id), is_blind, ..draft })
    }
}

fn reverse(access: &Access, change: &Change) -> Result<Draft> {
    let (door, mut draft) = (&access.door, Draft::new(Action::Undo, &change.path));
    let mut steps = match change.action.is_found() {
        true => found_steps(access, change, &mut draft)?,
        false => access.journal.steps(change.id)?,
    };
    let merge = if change.action.is_found() { merge_back } else { merge };
    if let Some(destination) = &change.destination {
        // A rename back takes later edits along.
        let (from, to) = (door.revisit(destination)?, door.revisit(&change.path)?);
        if let Some(agent) = access.journal.later_remover(destination, change.id)? {
            let what = format!("`{}` has since been deleted, moved or replaced by agent `{agent}`.", from.shown());
            return Err(Error::conflict(what).hint("Nothing was changed. Undo that change first."));
        }
        let displaced = steps.iter().find(|step| step.path == change.path).and_then(|step| step.after);
        draft = draft_rename(access, Action::Undo, &from, &to, displaced.is_some() && to.node() == displaced)?;
        let overwritten = steps.iter().find(|step| step.path == *destination).and_then(|step| step.before);
        if let (Some(node), Some(step)) = (overwritten, draft.steps.iter_mut().find(|step| step.path == *destination)) {
            step.after = overwritten;
            draft.contents.insert(node.version, access.kept(node)?);
        }
        steps.retain(|step| !step.path.starts_with(destination) && !step.path.starts_with(&change.path));
    }

    let mut folders: HashSet<PathBuf> = draft.steps.iter().map(|step| step.path.clone()).collect();
    let mut made_folders = Vec::new();
    for step in &steps {
        access.check_cancelled()?;
        let place = door.revisit(&step.path)?;
        place.check_changeable()?;
        if step.before.is_none() && step.is_of_folder() {
            made_folders.push(place);
            continue;
        }
        if place.metadata().is_none() && step.after.is_none() {
            if !step.path.parent().is_some_and(|parent| folders.contains(parent)) {
                draft.make_folders(door, step.path.parent())?;
                folders.extend(step.path.ancestors().skip(1).map(PathBuf::from));
            }
            if !folders.insert(step.path.clone()) {
                continue;
            }
        }
        reverse_step(access, &mut draft, &place, step, merge)?;
    }
    remove_emptied(&mut draft, made_folders)?;
    check_names_are_free(door, &draft)?;
    if draft.steps.is_empty() {
        return Err(Error::conflict("Nothing of it is left to take back, or only folders that hold other files."));
    }
    Ok(draft)
}

/// Where the disk ignores case, a file that comes back would replace one that was made since under another spelling.
fn check_names_are_free(door: &Door, draft: &Draft) -> Result<()> {
    let changed: HashSet<_> = draft.steps.iter().map(|step| &step.path).collect();
    let returning = draft.steps.iter().filter(|step| step.before.is_none() && !step.is_of_folder());
    for step in returning.filter(|step| step.path.symlink_metadata().is_ok()) {
        let holder = spelling::corrected(&step.path, &door.project.checkout);
        if !changed.contains(&holder) {
            let (name, holder) = (door.show(&step.path), door.show(&holder));
            return Err(Error::conflict(format!("`{name}` has been created again since, as `{holder}`"))
                .hint("Nothing was changed. Move or delete that file first."));
        }
    }
    Ok(())
}

fn reverse_step(access: &Access, draft: &mut Draft, place: &Place, step: &Step, merge: Merge) -> Result<()> {
    let loaded = place.load()?;
    let now = loaded.as_ref().map(|(node, _)| *node);
    let overlap = |what: &str| {
        let last = access.journal.last_step(place.path()).ok().flatten().filter(|last| last.step.after == now);
        let first =
            last.map_or_default(|last| format!(" Undo the last change there, {}, first.", last.cursor.change()));
        Error::conflict(format!("`{}` {what}. Nothing was changed.{first}", place.shown()))
            .hint("fs_edit can take it back by hand.")
    };
    match (step.before, step.after, loaded) {
        _ if now == step.before && now != step.after => {}
        (before, _, loaded) if now == step.after => {
            let keeps_mode = |node: Node| now.filter(|now| now.is_file() && node.is_file()).unwrap_or(node).mode;
            let restored = before.map(|node| Node { mode: keeps_mode(node), ..node });
            if let Some(node) = restored.filter(|node| !node.is_dir()) {
                draft.contents.insert(node.version, kept(access, draft, node)?);
            }
            let now = draft.keep(place, loaded);
            draft.step(place.path(), now, restored);
        }
        (Some(before), Some(after), Some((now, content))) if [before, after, now].iter().all(Node::is_file) => {
            if is_binary(&content, encoding_rs::UTF_8) {
                return Err(overlap("is binary, and has changed since"));
            }
            let merged = merge(&kept(access, draft, after)?, &kept(access, draft, before)?, &content)
                .map_err(|line| overlap(&format!("has a later change that overlaps it, near line {line}")))?;
            if merged == content {
                return Err(overlap("no longer has those lines where the change put them"));
            }
            draft.put(place, Some((now, content)), merged)?;
        }
        (_, _, None) => return Err(overlap("has been deleted or moved since")),
        (_, None, _) => return Err(overlap("has been created again since")),
        _ => return Err(overlap("has later changes that would be lost with it")),
    }
    Ok(())
}

fn kept(access: &Access, draft: &Draft, node: Node) -> Result<Vec<u8>> {
    draft.contents.get(&node.version).cloned().map_or_else(|| access.kept(node), Ok)
}

/// One step for each file that a command or a run of saves has changed, less those at which HEAD has moved.
fn found_steps(access: &Access, change: &Change, draft: &mut Draft) -> Result<Vec<Step>> {
    let mut steps = BTreeMap::<PathBuf, Step>::new();
    for Record { mut step, follows_head, .. } in access.journal.steps_from(change.id)? {
        match steps.remove(&step.path) {
            _ if follows_head => continue,
            Some(earlier) if earlier.after == step.before => step.before = earlier.before,
            Some(earlier) => step.before = Some(with_change_between(access, draft, &earlier, &step)?),
            None => {}
        }
        steps.insert(step.path.clone(), step);
    }
    if steps.is_empty() {
        return Err(Error::invalid("It is a move of HEAD, which is for git to take back.")
            .hint("Uncommitted lines that it took away are a change of their own, which fs_undo lists as a loss."));
    }
    // A secret or very large file must not keep the others from coming back.
    let is_kept = |step: &Step| step.before.is_none_or(|node| kept(access, draft, node).is_ok());
    let (steps, uncopied): (Vec<_>, Vec<_>) =
        steps.into_values().filter(|step| step.before != step.after).partition(is_kept);
    let reason = "The journal has no copy of it";
    if let Some(step) = uncopied.first().filter(|_| steps.is_empty()) {
        return Err(Error::not_found(format!("{reason}: `{}`", access.door.show(&step.path))));
    }
    let collision = |step: Step| Collision { path: step.path, reason: reason.into(), lines: String::new() };
    draft.collisions.extend(uncopied.into_iter().map(collision));
    Ok(steps)
}

/// The file as it was before `earlier`, but with what someone else changed before `later`.
fn with_change_between(access: &Access, draft: &mut Draft, earlier: &Step, later: &Step) -> Result<Node> {
    let overlap =
        || Error::conflict(format!("`{}` has a change in between that overlaps it", access.door.show(&later.path)));
    let (Some(first), Some(second), Some(third)) = (earlier.before, earlier.after, later.before) else {
        return Err(overlap());
    };
    let merged = merge_back(&kept(access, draft, second)?, &kept(access, draft, first)?, &kept(access, draft, third)?);
    let merged = merged.map_err(|_| overlap())?;
    let node = Node { version: Version::of(&merged), ..third };
    draft.contents.insert(node.version, merged);
    Ok(node)
}

/// Removes the folders that held nothing but what the draft deletes.
pub(super) fn remove_emptied_parents(door: &Door, draft: &mut Draft) -> Result<()> {
    let parents = |is_deleted: bool| {
        let steps = draft.steps.iter().filter(|step| step.after.is_none() == is_deleted);
        BTreeSet::from_iter(steps.flat_map(|step| step.path.ancestors().skip(1)))
    };
    let spare = (&parents(true) - &parents(false)).into_iter().filter(|folder| door.admits(folder));
    let folders = spare.filter_map(|folder| door.revisit(folder).ok());
    let folders = folders.filter(|folder| folder.check_not_root().is_ok()).collect();
    remove_emptied(draft, folders)
}

/// Removes those of the folders that the draft leaves empty. Each must come before what it holds.
fn remove_emptied(draft: &mut Draft, folders: Vec<Place>) -> Result<()> {
    let removed = draft.steps.iter().filter(|step| step.after.is_none());
    let mut removed: HashSet<PathBuf> = removed.map(|step| step.path.clone()).collect();
    let mut emptied = Vec::new();
    for folder in folders.iter().rev().filter(|folder| folder.metadata().is_some_and(|now| now.is_dir())) {
        let is_needed = draft.destination.as_ref().is_some_and(|destination| destination.starts_with(folder.path()));
        if !is_needed && folder.children()?.iter().all(|child| removed.contains(child.path())) {
            removed.insert(folder.path().into());
            emptied.push(Step { path: folder.path().into(), before: folder.node(), after: None });
        }
    }
    draft.steps.splice(0..0, emptied.into_iter().rev());
    Ok(())
}
