//! The folder that a tool works in, and how its files are named in the reply.

use std::path::{Path, PathBuf};

use checkout::door::Door;
use runtime::Call;

use super::folder::Folder;
use crate::door::door_of;

const MOST_NAMED: usize = 20;

pub(super) struct Location {
    pub door: Door,
    /// Absolute.
    pub path: PathBuf,
    /// As replies show it; empty for the project's root.
    pub shown: PathBuf,
}

impl Location {
    pub fn new(call: &Call, path: &Path) -> Self {
        let door = door_of(call);
        let shown = Some(door.show(path)).filter(|shown| shown != ".").unwrap_or_default().into();
        Self { door, path: path.into(), shown }
    }

    /// A path below the folder as replies show it.
    pub fn show(&self, path: &Path) -> String {
        self.door.show(&self.path.join(path))
    }

    /// For a search that found nothing: says how to look further, if it covered just one project of several.
    pub fn suggest_workspace(&self, call: &Call) {
        let (workspace, project, door) = (&call.workspace, &call.project, &self.door);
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
        call.notice(format!("Only project `{}` was searched. {how}", project.name));
    }

    pub fn notice_unreadable(&self, call: &Call, folder: &Folder) {
        let unreadable = folder.unreadable_folders();
        let named = unreadable.iter().map(|(path, cause)| format!("{} ({cause})", self.show(path)));
        notice_names(call, "Could not read these folders", named);
    }
}

/// Adds a notice with the first few of `names`, if there are any.
pub(super) fn notice_names(call: &Call, heading: &str, mut names: impl Iterator<Item = String>) {
    let named: Vec<_> = names.by_ref().take(MOST_NAMED).collect();
    match names.count() {
        0 if named.is_empty() => {}
        0 => call.notice(format!("{heading}: {}", named.join(", "))),
        more => call.notice(format!("{heading}: {} and {more} more", named.join(", "))),
    }
}
