//! The one function through which tools change files: locks, leases, the journal, then the disk.

use std::collections::HashMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use base::error::clip;
use base::settings::Gate;
use base::text::Version;
use base::work::Work;
use base::{Error, Result};
use runtime::tool::{Intent, Plan};

use super::journal::{Action, ChangeId};
use super::knowledge::{END, START};
use super::lock::Need;
use super::node::{Node, Step};
use super::{Access, Door, Place, apply, diff};

/// What a tool that changes files must say; [`plan`] and [`run`] do the rest.
pub trait Operation: Clone + Send + 'static {
    type Reply: Send + 'static;

    /// The paths as the caller gave them.
    fn target(&self) -> String;

    /// The paths that are locked for it.
    fn subjects(&self, access: &Access) -> Result<Vec<PathBuf>>;

    /// Whether it deletes with no undo.
    fn erases(&self) -> bool {
        false
    }

    /// Looks at the disk and works out the change, or refuses it.
    fn draft(&self, access: &Access) -> Result<Draft>;

    fn reply(self, access: &Access, draft: &Draft, id: Option<ChangeId>) -> Self::Reply;
}

/// A change that is worked out and not yet made.
pub struct Draft {
    pub action: Action,
    pub path: PathBuf,
    /// Where `path` is renamed to.
    pub destination: Option<PathBuf>,
    /// Each folder before what it holds.
    pub steps: Vec<Step>,
    /// What the steps write, and what undoing them needs.
    pub contents: HashMap<Version, Vec<u8>>,
    /// The files as they were when read, to notice a program that writes one before it is replaced.
    pub observed: HashMap<PathBuf, Metadata>,
    /// The text appended to a secret file, which is all of it that may be shown. Nothing of it is kept.
    pub secret_addition: Option<String>,
    pub undoes: Option<ChangeId>,
    /// Whether it brings back text that the agent may never have been shown.
    pub is_blind: bool,
}

impl Draft {
    pub fn new(action: Action, path: &Path) -> Self {
        Self {
            action,
            path: path.into(),
            destination: None,
            steps: Vec::new(),
            contents: HashMap::new(),
            observed: HashMap::new(),
            secret_addition: None,
            undoes: None,
            is_blind: false,
        }
    }

    pub fn step(&mut self, path: &Path, before: Option<Node>, after: Option<Node>) {
        self.steps.push(Step { path: path.into(), before, after });
    }

    /// Keeps what was loaded from a place.
    pub fn keep(&mut self, place: &Place, loaded: Option<(Node, Vec<u8>)>) -> Option<Node> {
        let (node, content) = loaded?;
        if !node.is_dir() {
            self.contents.insert(node.version, content);
            self.observed.extend(place.metadata().map(|metadata| (place.path().into(), metadata.clone())));
        }
        Some(node)
    }

    /// Gives the file at `place` new content.
    pub fn put(&mut self, place: &Place, old: Option<(Node, Vec<u8>)>, content: Vec<u8>) -> Result<()> {
        place.check_size(content.len() as u64)?;
        let before = self.keep(place, old);
        let after = Node { mode: before.map_or(Node::NEW_FILE_MODE, |node| node.mode), version: Version::of(&content) };
        self.contents.insert(after.version, content);
        self.step(place.path(), before, Some(after));
        Ok(())
    }

    /// Creates what is missing of `folder` and those above it.
    pub fn make_folders(&mut self, door: &Door, folder: Option<&Path>) -> Result<()> {
        let mut missing = Vec::new();
        for folder in folder.into_iter().flat_map(Path::ancestors) {
            match folder.symlink_metadata() {
                Ok(metadata) if metadata.is_dir() => break,
                Err(_) if door.is_root(folder) => {
                    return Err(cannot_write(door, &self.path, format!("the root {} is gone", folder.display())));
                }
                Err(_) if door.admits(folder) => missing.push(folder),
                _ => return Err(cannot_write(door, &self.path, format!("`{}` is not a folder", door.show(folder)))),
            }
        }
        missing.into_iter().rev().for_each(|folder| self.step(folder, None, Some(Node::NEW_FOLDER)));
        Ok(())
    }

    pub fn content(&self, node: Option<Node>) -> &[u8] {
        node.and_then(|node| self.contents.get(&node.version)).map_or(&[], Vec::as_slice)
    }

    /// The version that a write or an edit leaves its file at.
    pub fn version(&self) -> Version {
        let after = self.steps.last().and_then(|step| step.after);
        match self.secret_addition {
            Some(_) => Version::of_secret(self.content(after).len() as u64),
            None => after.map_or(Version::NONE, |node| node.version),
        }
    }

    fn preview(&self, door: &Door, budget: usize) -> String {
        let shown = door.show(&self.path);
        let heading = match (&self.destination, &self.secret_addition, self.action) {
            (_, Some(addition), _) => return format!("append to {shown}:\n{}", clip(addition, budget)),
            (Some(destination), ..) => format!("move {shown} to {}\n", door.show(destination)),
            (.., Action::Erase) => format!("delete {shown} for good\n"),
            _ => String::new(),
        };
        heading + &diff::of_steps(door, &self.steps, |version| self.contents.get(&version), budget)
    }

    /// Names the state of everything that the change replaces, and what it puts there.
    fn basis(&self) -> String {
        let replaced = self.steps.iter().filter(|step| !step.is_of_folder());
        let state = |Step { path, before, after }: &Step| {
            // Not all files of these are hashed.
            if self.action == Action::Erase || self.destination.is_some() {
                return format!("{path:?} {:?}", path.symlink_metadata().ok().as_ref().map(stamp));
            }
            format!("{path:?} {:?}", [before, after].map(|node| node.map(|node| node.version)))
        };
        let states: String = replaced.map(state).collect();
        Version::of(states.as_bytes()).to_string()
    }
}

/// Tells that a file has changed, without reading it.
pub fn stamp(metadata: &Metadata) -> (u64, u64, i64, i64) {
    (metadata.ino(), metadata.len(), metadata.mtime(), metadata.mtime_nsec())
}

pub fn cannot_write(door: &Door, path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::failed(format!("Cannot write file `{}`: {cause}", door.show(path)))
}

/// For `Tool::plan`. Where nobody will look at a preview, it does not touch the disk.
pub fn plan<O: Operation, R: Send + 'static>(operation: &O, access: Access) -> Work<Plan<R>> {
    let target = operation.target();
    if !access.call.needs_approval(Gate::Files) {
        return Work::done(Plan::Gated(Intent { target, ..Intent::default() }));
    }
    let operation = operation.clone();
    Work::blocking(move || {
        let draft = permitted_draft(&operation, &access)?;
        let preview = draft.preview(&access.door, access.call.workspace.reply_chars / 2);
        Ok(Plan::Gated(Intent { target, preview, basis: draft.basis() }))
    })
}

/// The reply that the operation would give, with nothing changed.
pub fn rehearse<O: Operation>(operation: O, access: Access) -> Work<O::Reply> {
    Work::blocking(move || permitted_draft(&operation, &access).map(|draft| operation.reply(&access, &draft, None)))
}

pub fn run<O: Operation>(operation: O, access: Access) -> Work<O::Reply> {
    let need = if operation.erases() { Need::Erasing } else { Need::Writing };
    access.locked_for(need, move |access, mut lock| {
        lock.cover(&operation.subjects(access)?)?;
        // The wait may have outlasted the caller, who must not find the change made after giving up on it.
        access.call.check_cancelled()?;
        let draft = permitted_draft(&operation, access)?;
        access.call.approval.check_basis(|| Ok(draft.basis()))?;
        if draft.steps.is_empty() {
            return Ok(operation.reply(access, &draft, None));
        }
        let begun = match access.journal.begin(&access.call, &draft) {
            Err(_) if need == Need::Erasing => None,
            begun => Some(begun?),
        };
        let changed_folders =
            apply::apply(&access.door, &draft, &lock, access.call.caller.origin.umask).map_err(|error| {
                let Some(id) = begun else { return error };
                _ = access.journal.settle(|path| access.door.revisit(path.into()).node());
                match access.journal.change(id) {
                    Ok(_) => error.hint(format!("The part that was done before this is change {id}.")),
                    Err(_) => error,
                }
            })?;
        // The delete may have made room for its own record.
        let id = begun.or_else(|| access.journal.begin(&access.call, &draft).ok());
        // The change is made. If this fails, the next holder of the lock settles it.
        if let Some(Err(error)) = id.map(|id| access.journal.finish(id)) {
            tracing::warn!("{error}");
        }
        learn(access, &draft);
        drop(lock);
        access.news.send_replace(());
        apply::sync(changed_folders).map_err(|error| cannot_write(&access.door, &draft.path, error))?;
        Ok(operation.reply(access, &draft, id))
    })
}

fn permitted_draft(operation: &impl Operation, access: &Access) -> Result<Draft> {
    let draft = operation.draft(access);
    // A lease is the more useful of two reasons to refuse: reading again would not get past it.
    match &draft {
        Ok(draft) => access.check_leases(draft.steps.iter().map(|step| step.path.as_path()))?,
        Err(_) => access.check_leases(operation.subjects(access)?.iter().map(PathBuf::as_path))?,
    }
    draft
}

fn learn(access: &Access, draft: &Draft) {
    for Step { path, before, after } in &draft.steps {
        let Some(after) = after.filter(|node| node.is_file() && draft.secret_addition.is_none()) else { continue };
        let moved = draft.destination.as_ref().and_then(|destination| path.strip_prefix(destination).ok());
        match (moved, draft.action, before) {
            (Some(inner), ..) => access.knowledge.moved(&rebased(&draft.path, inner), path),
            (_, Action::Write, _) | (_, Action::Append, None) => {
                access.knowledge.saw(path, after.version, (START, END));
            }
            (.., Some(before)) if !draft.is_blind => access.knowledge.edited(path, before.version, after.version),
            _ => {}
        }
    }
}

/// Like `join`, which would end the path in a slash if `inner` is empty.
pub fn rebased(base: &Path, inner: &Path) -> PathBuf {
    base.iter().chain(inner).collect()
}
