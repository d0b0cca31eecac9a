//! Bringing back the lines of a loss.

use std::sync::Arc;

use base::text::is_binary;
use base::text::merge::merge_back;
use base::{Error, Result};

use super::draft::{Collision, Draft};
use super::preview;
use crate::access::Access;
use crate::journal::{Action, Change, LostLines};
use crate::node::Node;

impl Access {
    /// File by file, so that one which collides holds up no other.
    pub(super) fn draft_restore(&self, loss: &Change) -> Result<Draft> {
        let mut draft = Draft::new(Action::Undo, &loss.path);
        for lost in self.journal.lost_lines(loss.id)?.iter().filter(|lost| self.door.admits(&lost.path)) {
            self.check_cancelled()?;
            let done = draft.steps.len();
            if let Err(error) = self.restore(&mut draft, lost) {
                draft.steps.truncate(done);
                draft.collisions.push(Collision {
                    path: lost.path.clone(),
                    reason: error.without_hints().message,
                    lines: self.as_diff(lost),
                });
            }
        }
        if draft.steps.is_empty() && draft.collisions.is_empty() {
            return Err(Error::conflict("Its lines are back already."));
        }
        Ok(draft)
    }

    fn restore(&self, draft: &mut Draft, LostLines { path, with, without, .. }: &LostLines) -> Result<()> {
        let place = self.door.revisit(path)?;
        place.check_changeable()?;
        let loaded = place.load()?;
        let now = loaded.as_ref().map(|(node, _)| *node);
        if now == *with {
            return Ok(());
        }
        self.check_leases([path.as_path()])?;
        match (*with, *without, loaded) {
            (_, _, loaded) if now.is_none() || now == *without => {
                if let Some(node) = with {
                    draft.contents.insert(node.version, self.kept(*node)?);
                    draft.make_folders(&self.door, path.parent())?;
                }
                let now = draft.keep(&place, loaded);
                draft.step(path, now, *with);
                Ok(())
            }
            (Some(with), Some(without), Some((now, content)))
                if [with, without, now].iter().all(Node::is_file) && !is_binary(&content, encoding_rs::UTF_8) =>
            {
                let merged = merge_back(&self.kept(without)?, &self.kept(with)?, &content);
                match merged
                    .map_err(|line| Error::conflict(format!("A later change overlaps them, near line {line}")))?
                {
                    merged if merged == content => Ok(()),
                    merged => draft.put(&place, Some((now, content)), merged),
                }
            }
            _ => Err(Error::conflict("The file has been replaced since")),
        }
    }

    fn as_diff(&self, LostLines { path, with, without, .. }: &LostLines) -> String {
        let [old, new] = [without, with].map(|node| node.map_or(Ok(Vec::new()), |node| self.kept(node)));
        match (old, new) {
            (Ok(old), Ok(new)) if !self.door.is_secret(path) => {
                preview::of_file(&self.door, path, &old, &new, encoding_rs::UTF_8)
            }
            _ => String::new(),
        }
    }

    pub(super) fn kept(&self, node: Node) -> Result<Vec<u8>> {
        self.journal
            .content(node.version)?
            .map(Arc::unwrap_or_clone)
            .ok_or_else(|| Error::not_found("The journal has no copy of the content."))
    }
}
