//! Checking the changes that a client makes with its own tools.

use base::Result;
use base::text::Version;

use super::unseen::Fate;
use crate::access::Access;
use crate::journal::Position;
use crate::node::Node;
use crate::owners::{ChangeKind, Edit, FileChange};

/// The changes that a client is about to make in the workspace, each with the version that is there now.
pub struct Expected(pub(super) Vec<(FileChange, Option<Version>)>);

impl Expected {
    pub fn edit(&self) -> Edit {
        Edit::of(self.0.iter().map(|(file, _)| file.clone()).collect())
    }
}

impl Access {
    /// Refuses what leases or unseen work forbid. It blocks.
    pub fn check_built_in(&self, files: Vec<FileChange>) -> Result<Expected> {
        // A path that makes no sense is for the client to refuse.
        let place_of = |file: &FileChange| match file.kind {
            ChangeKind::Deleted => self.door.enter_unfollowed(&file.path.to_string_lossy()).ok(),
            _ => self.door.enter_path(&file.path).ok(),
        };
        let mut places = Vec::from_iter(files.into_iter().filter_map(|file| Some((place_of(&file)?, file))));
        self.check_leases(places.iter().map(|(place, _)| place.path()))?;
        places.retain(|(place, _)| place.path().starts_with(&self.door.workspace.root));
        let mut expected = Vec::new();
        for (place, file) in places {
            let node = place.node();
            match (file.kind, node) {
                (ChangeKind::Edited, _) | (_, None) => {}
                (ChangeKind::Deleted, Some(node)) => self.check_seen(&place, node, Fate::Removed)?,
                (_, Some(node)) => self.check_seen(&place, node, Fate::Rewritten)?,
            }
            expected.push((FileChange { path: place.path().into(), ..file }, node.map(|node| node.version)));
        }
        Ok(Expected(expected))
    }

    /// The client has made the change, and the author has seen what it wrote itself. It blocks.
    pub fn learn_built_in(&self, made: &Expected) {
        for (FileChange { path, kind, .. }, before) in &made.0 {
            let Some(after) =
                self.door.enter_path(path).ok().and_then(|place| place.node()).filter(|node: &Node| node.is_file())
            else {
                continue;
            };
            match (kind, before) {
                (ChangeKind::Written, _) | (ChangeKind::Edited, None) => {
                    self.knowledge.saw(path, after.version, Position::WHOLE_FILE);
                }
                (ChangeKind::Edited, Some(before)) => self.knowledge.edited(path, *before, after.version),
                (ChangeKind::Replaced | ChangeKind::Deleted, _) => {}
            }
        }
    }
}
