//! Recording what editors and commands have changed.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base::Result;
use base::settings::Project;
use base::text::Version;

use super::change::{Action, Cursor, NewChange};
use super::state::Journal;
use crate::node::{Node, Step};

impl Journal {
    /// Records, with no content, what has become of the files that a watcher saw change while the journal grew from
    /// `since` to `end`. Each absolute path comes with whether the watcher saw it created.
    pub fn record_outside(
        &self,
        project: &Project,
        watched: impl Iterator<Item = (PathBuf, bool)>,
        since: Cursor,
        end: Cursor,
    ) -> Result<()> {
        // The watcher has nothing on a file that an agent made and someone removed before it looked.
        let made = self.steps_between(since, end, u32::MAX)?.into_iter().map(|record| record.step);
        let gone = made.filter(|step| step.after.is_some() && step.path.symlink_metadata().is_err());
        let mut changed = BTreeMap::new();
        for (path, is_new) in watched.chain(gone.map(|step| (step.path, false))) {
            changed.entry(path).or_insert(is_new);
        }
        let mut steps = Vec::new();
        for (path, is_new) in changed {
            let now = Node::at(&path, project).filter(|node| !node.is_dir());
            let before = match self.last_step(&path)? {
                // The event came from a step in the journal, or one has overtaken it.
                Some(last) if last.cursor > end => continue,
                Some(last) if last.step.after == now && now.is_none_or(|now| now.version != Version::NONE) => continue,
                Some(last) if last.step.after.is_some() => last.step.after,
                _ => (!is_new).then_some(Node { mode: Node::NEW_FILE_MODE, version: Version::NONE }),
            };
            if before.is_some() || now.is_some() {
                steps.push(Step { path, before, after: now });
            }
        }
        if !steps.is_empty() {
            self.begin(&NewChange {
                author: None,
                project: &project.name,
                action: Action::Outside,
                path: &project.checkout,
                destination: None,
                undoes: None,
                steps: &steps,
                contents: None,
            })?;
        }
        Ok(())
    }
}
