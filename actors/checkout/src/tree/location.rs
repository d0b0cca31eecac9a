//! The folder that a tool works in, and how its files are named in the reply.

use std::path::{Path, PathBuf};

use base::notices::Notices;

use super::folder::Folder;
use crate::door::Door;
use crate::naming::notice_names;

pub struct Location {
    pub(crate) door: Door,
    /// Absolute.
    pub(super) path: PathBuf,
    /// As replies show it; empty for the project's root.
    pub(super) shown: PathBuf,
}

impl Location {
    pub fn new(door: Door, path: &Path) -> Self {
        let shown = Some(door.show(path)).filter(|shown| shown != ".").map_or_default(PathBuf::from);
        Self { door, path: path.into(), shown }
    }

    /// A path below the folder as replies show it.
    pub(super) fn show(&self, path: &Path) -> String {
        self.door.show(&self.path.join(path))
    }

    pub(super) fn notice_unreadable(&self, notices: &Notices, folder: &Folder) {
        let unreadable = folder.unreadable_folders();
        let named = unreadable.iter().map(|(path, cause)| format!("{} ({cause})", self.show(path)));
        notice_names(notices, "Could not read these folders", named);
    }

    /// Says how to look further, if the search covered just one project of several.
    pub(crate) fn suggest_workspace(&self, notices: &Notices) {
        let door @ Door { workspace, project, .. } = &self.door;
        if self.path != project.root || project.root == workspace.root || workspace.projects.len() == 1 {
            return;
        }
        let how = match workspace.projects.iter().find(|other| other.root == workspace.root) {
            Some(whole) => format!("To search the whole workspace, pass `project: \"{}\"`.", whole.name),
            None if door.admits(&workspace.root) => {
                format!("To search the whole workspace, pass `path: \"{}\"`.", door.show(&workspace.root))
            }
            None => "To search the rest of the workspace, pass another `project`; workspace_list_projects lists them."
                .into(),
        };
        notices.add(format!("Only project `{}` was searched. {how}", project.name));
    }
}
