//! The search index. It only narrows what `grep` then reads, so it can be slow to help but never wrong.
//!
//! A saved base shard covers the checkout as it once was, and a temporary overlay what differs from that. An entry
//! of either counts only while its file has the same stamp. What changed since is searched directly.

mod build;
mod cache;
mod churn;
mod grams;
mod indexer;
mod lookup;
mod query;
mod shard;
mod signature;
mod stripe;

pub use indexer::{IndexState, Indexer};
pub(super) use query::Query;
