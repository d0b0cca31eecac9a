//! Whether an edit has touched lines that another worktree has changed too.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::Result;
use base::author::AgentId;
use base::home::Home;
use base::os::{Stat, as_path};
use base::repository::{GitDirs, top_of};
use base::text::Version;
use parking_lot::Mutex;

use super::alterations::Alterations;
use super::comparison::{Comparison, KnownAlterations, working_content};
use super::merge_bases::MergeBases;
use super::peers::{Peer, Peers};
use crate::git::{Repositories, Requester, View};
use crate::journal::{Journal, last_author_in};

/// Of one change, such as the delete of a folder, only so many files are looked at.
const MOST_FILES: usize = 200;
/// One change is told of so many files. The others are told at their next edit.
const MOST_OVERLAPS: usize = 5;
const MOST_REMEMBERED: usize = 10_000;

/// A file that an agent has just changed.
pub struct EditedFile {
    /// Absolute.
    pub path: PathBuf,
    /// What the journal keeps its old content under, if there was a file.
    pub before: Option<Version>,
}

/// An edit of lines that other worktrees have changed in another way.
pub struct Overlap {
    /// Absolute.
    pub path: PathBuf,
    /// Where the first collision is now, counted from 1.
    pub line: usize,
    /// Those that the agent has not been told of for this file.
    pub others: Vec<OtherSide>,
}

/// One of those worktrees.
pub struct OtherSide {
    pub top: PathBuf,
    /// Its branch, or where HEAD is detached its path.
    pub name: String,
    /// Whether it has deleted or moved the file.
    pub has_removed: bool,
    file: PathBuf,
}

impl OtherSide {
    /// The agent that last changed the file there. It opens that worktree's journal, and blocks.
    pub fn last_author(&self, home: &Home) -> Option<String> {
        let mut folders = self.file.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.top));
        folders.find_map(|root| last_author_in(&home.workspace_dir(root), &self.file).ok()?)
    }
}

/// Checks the edits of one worktree. What it keeps of git's files and the other worktrees' is checked at each use.
#[derive(Default)]
pub struct Overlaps {
    /// By the top of the worktree that asks.
    peers: Mutex<HashMap<PathBuf, Option<Peers>>>,
    merge_bases: MergeBases,
    alterations: KnownAlterations,
    /// Each agent, with a file and the name of another side.
    told: Mutex<HashSet<(AgentId, PathBuf, String)>>,
}

impl Overlaps {
    /// The overlaps that are news to the agent. It blocks.
    pub(crate) fn check(
        &self,
        files: impl Iterator<Item = EditedFile>,
        agent: &AgentId,
        (journal, repositories): (&Journal, &Repositories),
        requester: Requester,
    ) -> Result<Vec<Overlap>> {
        let project = requester.door.project.clone();
        let Some(top) = top_of(&project.root) else { return Ok(Vec::new()) };
        let common = GitDirs::of(top).common;
        if !common.join("worktrees").exists() {
            return Ok(Vec::new());
        }
        let view = repositories.at(top, &requester.origin).view(requester)?;
        let peers = Peers::current(self.peers.lock().entry(top.into()).or_default(), &view, &common)?;
        let Some(own) = peers.iter().find(|peer| peer.worktree.path == top) else { return Ok(Vec::new()) };
        let check = Check { overlaps: self, view: &view, journal, agent, own, peers: &peers };
        Ok(files.take(MOST_FILES).filter_map(|file| check.file(&file)).take(MOST_OVERLAPS).collect())
    }
}

struct Check<'a> {
    overlaps: &'a Overlaps,
    view: &'a View,
    journal: &'a Journal,
    agent: &'a AgentId,
    own: &'a Arc<Peer>,
    peers: &'a [Arc<Peer>],
}

impl Check<'_> {
    fn file(&self, file: &EditedFile) -> Option<Overlap> {
        let Self { overlaps, view, own, .. } = *self;
        let path = view.path_from_top(&file.path)?;
        let mut comparison = Comparison::new(view, &overlaps.alterations, &path);
        let (edit, mut own_alterations) = (LazyCell::new(|| self.edit(file)), HashMap::new());
        let (mut first, mut others) = (None, Vec::new());
        for peer in self.peers.iter().filter(|peer| !Arc::ptr_eq(peer, own)) {
            let Some(base) = overlaps.merge_bases.of(view, [own, peer]) else { continue };
            let theirs = comparison.alterations(peer, base);
            if theirs.is_empty() || overlaps.told.lock().contains(&self.telling(&file.path, &peer.name)) {
                continue;
            }
            let ours = own_alterations.entry(base).or_insert_with(|| comparison.alterations(own, base));
            if let Some(lines) = ours.colliding_with(&theirs).find(|lines| edit.reach(lines)) {
                first.get_or_insert((lines.start + 1, base));
                let (top, name) = (peer.worktree.path.clone(), peer.name.clone());
                others.push(OtherSide { file: top.join(as_path(&path)), top, name, has_removed: theirs.is_removal() });
            }
        }
        let (line, base) = first?;
        let mut told = overlaps.told.lock();
        if told.len() >= MOST_REMEMBERED {
            told.clear();
        }
        told.extend(others.iter().map(|other| self.telling(&file.path, &other.name)));
        drop(told);
        (!view.is_secret(&path) && comparison.is_merged_by_git(base)).then(|| Overlap {
            path: file.path.clone(),
            line,
            others,
        })
    }

    fn telling(&self, file: &Path, other: &str) -> (AgentId, PathBuf, String) {
        (self.agent.clone(), file.into(), other.into())
    }

    /// Where the old content was not kept, all lines count as edited.
    fn edit(&self, file: &EditedFile) -> Alterations {
        let before = file.before.and_then(|version| self.journal.content(version).ok()?);
        let after = Stat::of_entry(&file.path).ok().and_then(|stat| working_content(&file.path, &stat)?);
        match (before, after) {
            (Some(before), Some(after)) => Alterations::between(Some(&before), Some(&after)),
            _ => Alterations::of_whole_file(None),
        }
    }
}
