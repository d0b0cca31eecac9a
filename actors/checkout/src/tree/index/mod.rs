//! The search index. It only narrows what `grep` then reads, so it can be slow to help but never wrong.
//!
//! A shard knows files by path and content alone, so all worktrees of a repository use the same saved shards. A layer
//! is a shard as one checkout uses it: with the stamp at which each of its files was found to have that content. An
//! entry counts only while its file has that stamp.
//!
//! A checkout's first layer, the base, covers some worktree as it once was. Further saved layers, and last a temporary
//! overlay, cover what differs from that. What changed since is searched directly.

mod build;
mod cache;
mod churn;
mod cost;
mod grams;
mod indexer;
mod layer;
mod lookup;
mod query;
mod shard;
mod signature;
mod source;
mod stripe;
mod update;
mod usage;

pub use cache::OpenShards;
pub use indexer::{IndexState, Indexer};
pub(super) use query::Query;
