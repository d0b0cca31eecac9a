//! What it costs to search files directly, in bytes of text.

use crate::tree::snapshot::Snapshot;

/// Opening a file takes about as long as searching this many bytes.
const COST_OF_OPENING: u64 = 16 << 10;
/// A checkout that costs less to search, a few milliseconds, gets no index.
pub(super) const SMALL_CHECKOUT: u64 = 12 << 20;
/// What every search may have to read directly before the overlay is made anew.
pub(super) const LARGEST_BACKLOG: u64 = 1 << 20;

pub(super) fn cost(sizes: impl Iterator<Item = u64>) -> u64 {
    sizes.map(|size| size + COST_OF_OPENING).sum()
}

pub(super) fn whole_cost(snapshot: &Snapshot) -> u64 {
    snapshot.top.totals.bytes + snapshot.top.totals.files * COST_OF_OPENING
}
