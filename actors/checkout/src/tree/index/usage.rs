//! The file that says which saved shards a checkout uses, and with which stamps.
//!
//! It holds the ids of the shards, with zeros up to [`MOST_SAVED_LAYERS`], the checkout's path and a NUL, the stamps
//! of each layer, and a checksum. Numbers have 64 bits, in little-endian order.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::os::{as_path, bytes_of};
use base::stamps::Stamp;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::layer::Layer;
use super::shard::{FORMAT, Shard, ShardId};

pub(super) const MOST_SAVED_LAYERS: usize = 4;
const LONGEST_HEADER: u64 = 8 << 10;

/// The start of such a file.
pub(super) struct Usage {
    /// The base first.
    pub shards: Vec<ShardId>,
    pub checkout: PathBuf,
}

impl Usage {
    pub fn read(file: &Path) -> Option<Self> {
        let mut start = Vec::with_capacity(LONGEST_HEADER as usize);
        File::open(file).ok()?.take(LONGEST_HEADER).read_to_end(&mut start).ok()?;
        Some(Self::parse(&start)?.0)
    }

    /// Also gives what follows.
    fn parse(bytes: &[u8]) -> Option<(Self, &[u8])> {
        let (ids, rest) = bytes.split_at_checked(8 * MOST_SAVED_LAYERS)?;
        let end = memchr::memchr(0, rest)?;
        let shards = numbers(ids).filter(|id| *id != 0).map(ShardId).collect();
        Some((Self { shards, checkout: as_path(&rest[..end]).into() }, &rest[end + 1..]))
    }
}

fn numbers(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes)
}

pub(super) fn encode(checkout: &Path, layers: &[Layer]) -> Vec<u8> {
    let ids = (0..MOST_SAVED_LAYERS).map(|at| layers.get(at).map_or(0, |layer| layer.shard.id.0));
    let mut bytes = Vec::from_iter(ids.flat_map(u64::to_le_bytes));
    bytes.extend(bytes_of(checkout).iter().chain(&[0]));
    bytes.extend(layers.iter().flat_map(|layer| layer.stamps.iter()).flat_map(|stamp| stamp.0.to_le_bytes()));
    bytes.extend(xxh3_64_with_seed(&bytes, FORMAT).to_le_bytes());
    bytes
}

/// `open` gets a shard's id and, unless it is the base, the base. `None` if anything is damaged or missing.
pub(super) fn decode(bytes: &[u8], open: impl Fn(ShardId, Option<&Shard>) -> Option<Arc<Shard>>) -> Option<Vec<Layer>> {
    let (body, checksum) = bytes.split_last_chunk()?;
    (xxh3_64_with_seed(body, FORMAT) == u64::from_le_bytes(*checksum)).then_some(())?;
    let (usage, mut stamps) = Usage::parse(body)?;
    let mut layers = Vec::<Layer>::new();
    for id in usage.shards {
        let shard = open(id, layers.first().map(|base| &*base.shard))?;
        let stamps = numbers(stamps.split_off(..8 * shard.file_count())?).map(Stamp).collect();
        layers.push(Layer { shard, stamps, is_saved: true });
    }
    Some(layers)
}
