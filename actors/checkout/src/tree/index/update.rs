//! Bringing a checkout's layers up to date, by building as little as it can.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::build::build;
use super::cache::Cache;
use super::cost::{LARGEST_BACKLOG, cost, whole_cost};
use super::layer::Layer;
use super::lookup::uncovered;
use super::shard::Shard;
use super::source::{Reader, Source};
use super::usage::MOST_SAVED_LAYERS;
use crate::tree::snapshot::Snapshot;

// Each of these is one part in so many of the whole checkout.

/// What may differ from a base that no other worktree uses, before that is made anew.
const OUTDATED_PART: u64 = 8;
/// What may differ from a base that others use too.
const ESTRANGED_PART: u64 = 2;
/// What an overlay may cover where the base is shared. More is saved, since other worktrees may differ in the same way.
const PRIVATE_PART: u64 = 64;
/// What a saved shard must add to be worth a layer.
const WORTHWHILE_PART: u64 = 128;
/// The most that one file counts for, so that a few large ones never outdate the base.
const LARGEST_FILES_PART: u64 = 64;

/// Its methods block.
pub(super) struct Update<'a> {
    pub snapshot: &'a Snapshot,
    /// The files that are left to be searched directly.
    pub changing: &'a HashSet<PathBuf>,
    pub cache: Cache,
    pub reader: Reader<'a>,
}

impl Update<'_> {
    /// The layers that this checkout has saved, or else those of other worktrees that fit it.
    pub fn load(&self) -> io::Result<Vec<Layer>> {
        let mut layers = self.cache.load();
        if layers.is_empty() {
            layers = self.adopt(layers)?;
            if !layers.is_empty() {
                self.cache.note_usage(&layers);
            }
        }
        Ok(layers)
    }

    /// Layers that leave next to nothing uncovered.
    pub fn complete(&self, mut layers: Vec<Layer>) -> io::Result<Vec<Layer>> {
        if !layers.is_empty() && is_negligible(&self.missing(&layers)) {
            return Ok(layers);
        }
        layers.retain(|layer| layer.is_saved);
        // A branch switch there and back, or a stash, changes stamps but no content.
        let mut recognised = 0;
        for at in 0..layers.len() {
            let missing = self.missing(&layers);
            recognised += layers[at].recognise(&missing, self.reader)?;
        }
        if recognised > 0 {
            self.cache.note_usage(&layers);
        }
        if self.lacks_much(&layers) {
            layers = self.renew_saved()?;
        }
        let missing = self.missing(&layers);
        if let Some(base) = layers.first().map(|base| &*base.shard).filter(|_| !missing.is_empty()) {
            let shard = self.cache.temporary(base, |file| build(&missing, Some(base), file, self.reader))?;
            layers.push(Layer { is_saved: false, ..layer_of(shard, &missing) });
        }
        Ok(layers)
    }

    fn renew_saved(&self) -> io::Result<Vec<Layer>> {
        let _lock = self.cache.lock()?;
        // Another server or worktree may just have built what is missing.
        let mut layers = self.adopt(self.cache.load())?;
        if self.lacks_much(&layers) {
            let kept = match layers.first() {
                Some(base) if self.cache.is_shared(&base.shard) && !self.lacks(&layers[..1], ESTRANGED_PART) => {
                    if layers.len() < MOST_SAVED_LAYERS {
                        layers.len()
                    } else {
                        1
                    }
                }
                _ => 0,
            };
            layers.truncate(kept);
            let (missing, base) = (self.missing(&layers), layers.first().map(|base| &*base.shard));
            let shard = self.cache.save(base, |file| build(&missing, base, file, self.reader))?;
            layers.push(layer_of(shard, &missing));
        }
        self.cache.note_usage(&layers);
        self.cache.remove_unused();
        Ok(layers)
    }

    /// Takes a saved base that fits better than `layers` do, and then the saved shards on top that add to them.
    fn adopt(&self, mut layers: Vec<Layer>) -> io::Result<Vec<Layer>> {
        let unused = |layers: &[Layer], base: Option<&Shard>| {
            let mut shards = self.cache.shards(base);
            shards.retain(|shard| layers.iter().all(|layer| layer.shard.id != shard.id));
            shards
        };
        let bases = unused(&layers, None);
        if !bases.is_empty() {
            let all = self.missing(&[]);
            let (whole, lacking) = (cost_of(&all), cost_of(&self.missing(&layers)));
            let to_beat = (whole - lacking + self.part(WORTHWHILE_PART)).max(whole - whole / ESTRANGED_PART);
            layers = self.best_of(bases, &all, to_beat)?.map_or(layers, |base| vec![base]);
        }
        while (1..MOST_SAVED_LAYERS).contains(&layers.len())
            && let shards = unused(&layers, Some(&layers[0].shard))
            && !shards.is_empty()
            && let Some(layer) = self.best_of(shards, &self.missing(&layers), self.part(WORTHWHILE_PART))?
        {
            layers.push(layer);
        }
        Ok(layers)
    }

    /// The shard that covers the most of `sources`, if that would cost more than `to_beat` to search.
    fn best_of(&self, shards: Vec<Arc<Shard>>, sources: &[Source], mut to_beat: u64) -> io::Result<Option<Layer>> {
        let mut ranked =
            Vec::from_iter(shards.into_iter().map(Layer::blank).map(|layer| (layer.promise(sources), layer)));
        ranked.sort_by_key(|(promise, _)| *promise);
        let mut best = None;
        while let Some((_, mut layer)) = ranked.pop_if(|(promise, _)| *promise > to_beat) {
            let covered = layer.recognise(sources, self.reader)?;
            if covered > to_beat {
                (best, to_beat) = (Some(layer), covered + self.part(WORTHWHILE_PART));
            }
        }
        Ok(best)
    }

    /// Whether they leave more than an overlay should cover.
    fn lacks_much(&self, layers: &[Layer]) -> bool {
        let part = |base: &Layer| if self.cache.is_shared(&base.shard) { PRIVATE_PART } else { OUTDATED_PART };
        layers.first().is_none_or(|base| self.lacks(layers, part(base)))
    }

    fn lacks(&self, layers: &[Layer], part: u64) -> bool {
        let missing = self.missing(layers);
        let counted = missing.iter().map(|source| source.size.min(self.part(LARGEST_FILES_PART)));
        !is_negligible(&missing) && cost(counted) > self.part(part)
    }

    fn part(&self, one_in: u64) -> u64 {
        whole_cost(self.snapshot) / one_in
    }

    fn missing(&self, layers: &[Layer]) -> Vec<Source> {
        let mut sources = uncovered(self.snapshot, layers);
        sources.retain(|source| !self.changing.contains(&source.path));
        sources
    }
}

fn cost_of(sources: &[Source]) -> u64 {
    cost(sources.iter().map(|source| source.size))
}

fn is_negligible(sources: &[Source]) -> bool {
    cost_of(sources) <= LARGEST_BACKLOG / 2
}

/// For a shard that was built from `sources`.
fn layer_of(shard: Arc<Shard>, sources: &[Source]) -> Layer {
    Layer { shard, stamps: sources.iter().map(|source| source.stamp).collect(), is_saved: true }
}
