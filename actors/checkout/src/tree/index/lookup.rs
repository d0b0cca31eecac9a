//! The shards of a checkout taken together: which files they cover, and which of those may match.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::os::as_path;

use super::build::Source;
use super::query::Query;
use super::shard::Shard;
use crate::tree::snapshot::Snapshot;
use crate::tree::targets::{Span, Target, Targets};

pub(in crate::tree) struct Index {
    /// The base, then any overlay.
    pub(super) shards: Vec<Arc<Shard>>,
    /// The files that no shard covered at `cursor`.
    uncovered: Vec<PathBuf>,
    pub(super) cursor: u64,
}

impl Index {
    pub(super) fn new(shards: Vec<Arc<Shard>>, snapshot: &Snapshot) -> Self {
        let uncovered = uncovered(snapshot, &shards).into_iter().map(|source| source.path).collect();
        Self { shards, uncovered, cursor: snapshot.cursor }
    }

    /// The files that must be searched directly, in order. `None` when the log no longer tells.
    pub(super) fn backlog(&self, snapshot: &Snapshot) -> Option<Vec<Target>> {
        let changed = snapshot.changes_between(self.cursor)?.into_iter().map(|change| change.path);
        let mut paths: Vec<_> = changed.chain(self.uncovered.iter().cloned()).collect();
        paths.sort_unstable();
        paths.dedup();
        let target = |path: PathBuf| {
            let node = snapshot.top.node(&path).filter(|node| node.is_searched_file())?;
            Some(Target::whole(path, node))
        };
        Some(paths.into_iter().filter_map(target).collect())
    }

    /// What may match below `folder`, in order and relative to it. `None` when the index cannot help.
    pub fn targets<'a>(
        &'a self,
        snapshot: &'a Snapshot,
        backlog: Vec<Target>,
        folder: &'a Path,
        query: &Query,
    ) -> Option<Targets<'a>> {
        let mut targets: Targets = Box::new(backlog.into_iter());
        let whole = |(path, stamp)| (path, stamp, vec![Span::WHOLE]);
        for (shard, is_base) in self.shards.iter().zip([true, false]) {
            let parts = shard.parts()?;
            let current = move |(path, stamp, spans): (&Path, _, _)| {
                let node = snapshot.top.node(path).filter(|node| node.stamp == stamp && node.is_searched_file())?;
                Some(Target { spans, ..Target::whole(path.into(), node) })
            };
            targets = match parts.candidates(query, folder) {
                Some(found) => merge(targets, found.filter_map(current)),
                None if is_base => return None,
                None => merge(targets, parts.files().map(whole).filter_map(current)),
            };
        }
        let relative =
            move |target: Target| Some(Target { path: target.path.strip_prefix(folder).ok()?.into(), ..target });
        Some(Box::new(targets.filter_map(relative)))
    }
}

/// Joins two lists in path order. Where both have a path, the first wins.
fn merge<'a>(first: Targets<'a>, second: impl Iterator<Item = Target> + Send + 'a) -> Targets<'a> {
    let (mut first, mut second) = (first.peekable(), second.peekable());
    Box::new(std::iter::from_fn(move || {
        let Some(next) = first.next_if(|one| second.peek().is_none_or(|other| one.path <= other.path)) else {
            return second.next();
        };
        second.next_if(|other| other.path == next.path);
        Some(next)
    }))
}

/// The searched files that none of `shards` holds as they are now, in order.
pub(super) fn uncovered(snapshot: &Snapshot, shards: &[Arc<Shard>]) -> Vec<Source> {
    let mut lists: Vec<_> = shards.iter().filter_map(|shard| Some(shard.parts()?.files().peekable())).collect();
    let mut sources = Vec::new();
    snapshot.top.visit(&mut Vec::new(), &mut |path, node| {
        let path = as_path(path);
        let holds = |list: &mut std::iter::Peekable<_>| {
            while list.next_if(|(held, _): &(&Path, _)| *held < path).is_some() {}
            list.peek() == Some(&(path, node.stamp))
        };
        if node.is_searched_file() && !lists.iter_mut().any(holds) {
            sources.push(Source { path: path.into(), stamp: node.stamp, size: node.size });
        }
        node.shown.searched
    });
    sources
}
