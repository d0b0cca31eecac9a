//! The layers of a checkout taken together: which files they cover, and which of those may match.

use std::path::{Path, PathBuf};

use base::os::as_path;

use super::layer::Layer;
use super::query::Query;
use super::source::Source;
use super::stripe::Test;
use crate::tree::snapshot::Snapshot;
use crate::tree::targets::{Target, Targets};

pub(in crate::tree) struct Index {
    /// The base first, and any overlay last.
    pub(super) layers: Vec<Layer>,
    /// The files that no layer covered at `cursor`.
    uncovered: Vec<PathBuf>,
    pub(super) cursor: u64,
}

impl Index {
    pub(super) fn new(layers: Vec<Layer>, snapshot: &Snapshot) -> Self {
        let uncovered = uncovered(snapshot, &layers).into_iter().map(|source| source.path).collect();
        Self { layers, uncovered, cursor: snapshot.cursor }
    }

    pub(super) fn is_sound(&self) -> bool {
        self.layers.iter().all(|layer| layer.shard.is_sound())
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
        let test = Test::of(query, self.layers.first()?.shard.weights())?;
        for Layer { shard, stamps, .. } in &self.layers {
            let current = move |(file, spans): (usize, _)| {
                let path = shard.path(file);
                let node =
                    snapshot.top.node(path).filter(|node| node.stamp == stamps[file] && node.is_searched_file())?;
                Some(Target { spans, ..Target::whole(path.into(), node) })
            };
            targets = merge(targets, shard.candidates(&test, folder).filter_map(current));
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

/// The searched files that none of `layers` covers as they are now, in order.
pub(super) fn uncovered(snapshot: &Snapshot, layers: &[Layer]) -> Vec<Source> {
    let mut coverages = Vec::from_iter(layers.iter().map(Layer::coverage));
    let mut sources = Vec::new();
    snapshot.top.visit(&mut Vec::new(), &mut |path, node| {
        let path = as_path(path);
        if node.is_searched_file() && !coverages.iter_mut().any(|covers| covers(path, node.stamp)) {
            sources.push(Source { path: path.into(), stamp: node.stamp, size: node.size, recent: node.recent });
        }
        node.shown.searched
    });
    sources
}
