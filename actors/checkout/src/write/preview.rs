//! Showing a change to an agent, with its secrets masked.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::Result;
use base::error::clip;
use base::text::Version;
use base::text::diff::unified;
use encoding_rs::{Encoding, UTF_8};

use super::draft::Draft;
use crate::access::Access;
use crate::door::Door;
use crate::journal::{Action, ChangeId};
use crate::node::{Node, Step, rebased};

impl Draft {
    /// For whoever must approve it, in about `budget` characters.
    pub fn preview(&self, door: &Door, budget: usize) -> String {
        let shown = door.show(&self.path);
        let heading = match (&self.destination, &self.secret_addition, self.action) {
            (_, Some(addition), _) => return format!("append to {shown}:\n{}", clip(addition, budget)),
            (Some(destination), ..) => format!("move {shown} to {}\n", door.show(destination)),
            (.., Action::Erase) => format!("delete {shown} for good\n"),
            _ => String::new(),
        };
        let sources = sources_of_renames(&self.steps, &self.path, self.destination());
        heading + &of_steps(door, &self.steps, &sources, |version| self.contents.get(&version), budget)
    }

    /// The diff of a write or an edit.
    pub fn diff(&self, door: &Door, unmarked: &'static Encoding) -> String {
        let [old, new] = self.before_and_after();
        of_file(door, &self.path, old, new, unmarked)
    }
}

impl Access {
    /// A past change, in about `budget` characters.
    pub fn diff_of(&self, id: ChangeId, budget: usize) -> Result<String> {
        let change = self.journal.change(id)?;
        let steps = self.steps_of(&change)?;
        let sources = sources_of_renames(&steps, &change.path, change.destination.as_deref());
        let content = |version| self.journal.content(version).ok()?.map(Arc::unwrap_or_clone);
        Ok(of_steps(&self.door, &steps, &sources, content, budget))
    }
}

/// A unified diff with the file's secrets masked, empty if nothing differs.
pub(super) fn of_file(door: &Door, path: &Path, old: &[u8], new: &[u8], unmarked: &'static Encoding) -> String {
    let mut diff = unified(&door.show(path), old, new, unmarked);
    for content in [old, new] {
        door.new_secrets_in(path, || Some(content)).mask_in_place(&mut diff);
    }
    diff
}

/// Where each path that arrives by a rename comes from. A change that is no move of `top` has only contents to go by.
fn sources_of_renames<'a>(steps: &'a [Step], top: &Path, destination: Option<&Path>) -> HashMap<PathBuf, &'a Path> {
    let departures = steps.iter().filter(|step| step.after.is_none());
    if let Some(destination) = destination {
        let arrival = |step: &'a Step| Some((rebased(destination, step.path.strip_prefix(top).ok()?), &*step.path));
        return departures.filter_map(arrival).collect();
    }
    let mut by_content = HashMap::<_, Vec<_>>::new();
    for step in departures.rev() {
        let version = step.before.map(|node| node.version).filter(|version| *version != Version::NONE);
        by_content.entry(version).or_default().extend(version.map(|_| &*step.path));
    }
    let arrivals = steps.iter().filter(|step| step.before.is_none());
    let source = |step: &Step| Some((step.path.clone(), by_content.get_mut(&Some(step.after?.version))?.pop()?));
    arrivals.filter_map(source).collect()
}

/// A whole change: a diff where the content is at hand and fits in `budget` characters, else a line.
fn of_steps<C: AsRef<[u8]>>(
    door: &Door,
    steps: &[Step],
    sources: &HashMap<PathBuf, &Path>,
    content: impl Fn(Version) -> Option<C>,
    budget: usize,
) -> String {
    let (mut text, departed) = (String::new(), HashSet::<&Path>::from_iter(sources.values().copied()));
    let steps = Vec::from_iter(steps.iter().filter(|step| step.after.is_some() || !departed.contains(&*step.path)));
    for (done, step) in steps.iter().enumerate() {
        if text.len() >= budget + budget / 4 {
            _ = writeln!(text, "… and {} more paths", steps.len() - done);
            break;
        }
        let (name, mut step) = (door.show(&step.path), Step::clone(step));
        if let Some(source) = sources.get(&step.path) {
            _ = writeln!(text, "rename {} → {name}", door.show(source));
            if step.before.is_none() {
                continue;
            }
            // What matters of a move over a file is what that file loses.
            step.after = None;
        }
        let room = budget.saturating_sub(text.len());
        let diff = if room > 0 { of_step(door, &step, &content) } else { String::new() };
        match (step.before, step.after) {
            _ if diff.len() > room => _ = writeln!(text, "{}\n[The rest of {name} is not shown]", clip(&diff, room)),
            _ if !diff.is_empty() => text += &diff,
            (None, _) => _ = writeln!(text, "create {name}"),
            (_, None) => _ = writeln!(text, "remove {name}"),
            _ => _ = writeln!(text, "replace {name}"),
        }
    }
    text
}

/// Empty for a folder, a secret file, or one whose content is not at hand.
fn of_step<C: AsRef<[u8]>>(door: &Door, step: &Step, content: impl Fn(Version) -> Option<C>) -> String {
    let sides = [step.before, step.after].map(|node| node.map(|node: Node| content(node.version)));
    if step.is_of_folder() || door.is_secret(&step.path) || sides.iter().any(|side| matches!(side, Some(None))) {
        return String::new();
    }
    let [old, new] = sides.each_ref().map(|side| side.iter().flatten().next().map_or(&[][..], C::as_ref));
    of_file(door, &step.path, old, new, UTF_8)
}
