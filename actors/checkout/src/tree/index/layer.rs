//! A shard as one checkout uses it.

use std::io;
use std::path::Path;
use std::sync::Arc;

use base::stamps::Stamp;
use parking_lot::Mutex;

use super::cost::cost;
use super::shard::Shard;
use super::source::{Fingerprint, Reader, Source};

#[derive(Clone)]
pub(super) struct Layer {
    pub shard: Arc<Shard>,
    /// For each of the shard's files, the stamp at which this checkout's file had that content, if it ever had.
    pub stamps: Arc<[Stamp]>,
    pub is_saved: bool,
}

impl Layer {
    /// For a saved shard of which no file has been recognised yet.
    pub fn blank(shard: Arc<Shard>) -> Self {
        Self { stamps: vec![Stamp::default(); shard.file_count()].into(), shard, is_saved: true }
    }

    /// A search for the files that the shard has. They must be asked for in path order.
    fn finder(&self) -> impl FnMut(&Path) -> Option<usize> {
        let mut paths = (0..self.shard.file_count()).map(|file| (file, self.shard.path(file))).peekable();
        move |path| loop {
            let (file, held) = *paths.peek()?;
            // Comparing bytes is much quicker than comparing paths.
            if held.as_os_str() == path.as_os_str() {
                paths.next();
                return Some(file);
            }
            paths.next_if(|_| held < path)?;
        }
    }

    /// A test of whether it covers a file at a stamp. They must be asked about in path order.
    pub fn coverage(&self) -> impl FnMut(&Path, Stamp) -> bool {
        let mut find = self.finder();
        move |path, stamp| find(path).is_some_and(|file| self.stamps[file] == stamp)
    }

    /// Those of `sources`, which are in path order, that have the path and size of one of its files.
    fn lookalikes<'a>(&self, sources: &'a [Source]) -> Vec<(usize, &'a Source)> {
        let mut find = self.finder();
        let alike = |source: &'a Source| {
            find(&source.path).filter(|file| self.shard.has_size(*file, source.size)).map(|file| (file, source))
        };
        sources.iter().filter_map(alike).collect()
    }

    /// The most that [`Self::recognise`] can return.
    pub fn promise(&self, sources: &[Source]) -> u64 {
        cost(self.lookalikes(sources).iter().map(|(_, source)| source.size))
    }

    /// Reads those of `sources` that may be among its files, and from now on covers the ones that are. Returns what
    /// they would cost to search.
    pub fn recognise(&mut self, sources: &[Source], reader: Reader) -> io::Result<u64> {
        let (lookalikes, recognised) = (self.lookalikes(sources), Mutex::new(Vec::new()));
        reader.wait_for_clock(lookalikes.iter().map(|(_, source)| *source))?;
        reader.in_batches(&lookalikes, || {
            let (mut buffer, shard, recognised) = (Vec::new(), &self.shard, &recognised);
            move |_, batch: &[(usize, &Source)]| {
                for (file, source) in batch {
                    if Fingerprint::of(reader.text(source, &mut buffer)?.as_ref()) == shard.fingerprint(*file) {
                        recognised.lock().push((*file, source.stamp, source.size));
                    }
                }
                Ok(())
            }
        })?;
        let recognised = recognised.into_inner();
        for (file, stamp, _) in &recognised {
            Arc::make_mut(&mut self.stamps)[*file] = *stamp;
        }
        Ok(cost(recognised.iter().map(|(.., size)| *size)))
    }
}
