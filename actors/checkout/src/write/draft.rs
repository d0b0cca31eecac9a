//! A change that is worked out and not yet made.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use base::stamps::Stamp;
use base::text::Version;
use base::{Error, Result};

use crate::door::{Door, Place};
use crate::journal::{Action, ChangeId};
use crate::node::{Node, Step};

/// Only this folder can make one, so every draft has passed the door and the check for unseen work.
pub struct Draft {
    pub(super) action: Action,
    pub(super) path: PathBuf,
    /// Where `path` is renamed to.
    pub(super) destination: Option<PathBuf>,
    /// Each folder before what it holds.
    pub(super) steps: Vec<Step>,
    /// What the steps write, and what undoing them needs.
    pub(super) contents: HashMap<Version, Vec<u8>>,
    /// The files as they were when read, to notice a program that writes one before it is replaced.
    pub(super) observed: HashMap<PathBuf, Metadata>,
    /// The text appended to a secret file, which is all of it that may be shown. Nothing of it is kept.
    pub(super) secret_addition: Option<String>,
    pub(super) undoes: Option<ChangeId>,
    /// Whether it brings back text that the agent may never have been shown.
    pub(super) is_blind: bool,
    pub(super) collisions: Vec<Collision>,
    /// Of a substitution, how many matches each step replaces.
    pub(super) matches: Vec<usize>,
}

/// A file into which lines could not be merged.
#[derive(Clone)]
pub struct Collision {
    pub path: PathBuf,
    pub reason: String,
    /// The lost lines, as a diff.
    pub lines: String,
}

impl Draft {
    pub(super) fn new(action: Action, path: &Path) -> Self {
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
            collisions: Vec::new(),
            matches: Vec::new(),
        }
    }

    pub(super) fn step(&mut self, path: &Path, before: Option<Node>, after: Option<Node>) {
        self.steps.push(Step { path: path.into(), before, after });
    }

    /// Keeps what was loaded from a place.
    pub(super) fn keep(&mut self, place: &Place, loaded: Option<(Node, Vec<u8>)>) -> Option<Node> {
        let (node, content) = loaded?;
        if !node.is_dir() {
            self.contents.insert(node.version, content);
            self.observed.extend(place.metadata().map(|metadata| (place.path().into(), metadata.clone())));
        }
        Some(node)
    }

    /// Gives the file at `place` new content.
    pub(super) fn put(&mut self, place: &Place, old: Option<(Node, Vec<u8>)>, content: Vec<u8>) -> Result<()> {
        place.check_size(content.len() as u64)?;
        let before = self.keep(place, old);
        let after = Node { mode: before.map_or(Node::NEW_FILE_MODE, |node| node.mode), version: Version::of(&content) };
        self.contents.insert(after.version, content);
        self.step(place.path(), before, Some(after));
        Ok(())
    }

    /// Creates what is missing of `folder` and those above it.
    pub(super) fn make_folders(&mut self, door: &Door, folder: Option<&Path>) -> Result<()> {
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
        missing.retain(|folder| !self.steps.iter().any(|step| step.path == *folder));
        missing.into_iter().rev().for_each(|folder| self.step(folder, None, Some(Node::NEW_FOLDER)));
        Ok(())
    }

    pub(crate) fn content(&self, node: Option<Node>) -> &[u8] {
        node.and_then(|node| self.contents.get(&node.version)).map_or(&[], Vec::as_slice)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn destination(&self) -> Option<&Path> {
        self.destination.as_deref()
    }

    pub fn collisions(&self) -> &[Collision] {
        &self.collisions
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Each file of a substitution, with its number of matches.
    pub fn matches(&self) -> impl Iterator<Item = (&Path, usize)> {
        self.steps.iter().map(|step| step.path.as_path()).zip(self.matches.iter().copied())
    }

    /// What a write or an edit finds in its file, and what it leaves there.
    pub fn before_and_after(&self) -> [&[u8]; 2] {
        let step = self.steps.last();
        [self.content(step.and_then(|step| step.before)), self.content(step.and_then(|step| step.after))]
    }

    /// The version that a write or an edit leaves its file at.
    pub fn version(&self) -> Version {
        let after = self.steps.last().and_then(|step| step.after);
        match self.secret_addition {
            Some(_) => Version::of_secret(self.content(after).len() as u64),
            None => after.map_or(Version::NONE, |node| node.version),
        }
    }

    /// Names the state of everything that the change replaces, and what it puts there.
    pub fn basis(&self) -> String {
        let replaced = self.steps.iter().filter(|step| !step.is_of_folder());
        let state = |Step { path, before, after }: &Step| {
            // Not all files of these are hashed. Their change time would move with any other link to them.
            if self.action == Action::Erase || self.destination.is_some() {
                return format!("{path:?} {:?}", path.symlink_metadata().ok().as_ref().map(Stamp::ignoring_renames));
            }
            format!("{path:?} {:?}", [before, after].map(|node| node.map(|node| node.version)))
        };
        let states: String = replaced.map(state).collect();
        Version::of(states.as_bytes()).to_string()
    }
}

/// What a change of these paths is listed under: the only one, or the folder that holds them all.
pub(super) fn common_folder(paths: &[PathBuf]) -> Option<&Path> {
    paths.first()?.ancestors().find(|folder| paths.iter().all(|path| path.starts_with(folder)))
}

pub fn cannot_write(door: &Door, path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::failed(format!("Cannot write file `{}`: {cause}", door.show(path)))
}
