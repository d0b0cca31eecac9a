//! `tree_state`: how each checkout is watched and indexed.

use base::Result;
use base::toolset::Toolset;
use base::work::Work;
use checkout::tree::IndexState;
use runtime::Call;
use runtime::agent::Audience;
use runtime::owner::Owner;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::TreeActor;

/// The watcher and the search index of each checkout in use.
#[derive(Deserialize, JsonSchema)]
pub struct TreeState {}

#[derive(Serialize, JsonSchema)]
pub struct Checkouts {
    checkouts: Vec<Checkout>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Checkout {
    root: String,
    /// Whether a watcher keeps the file list fresh; if not, each call reads the disk.
    watching: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    unwatched_because: Option<String>,
    files: u64,
    folders: u64,
    bytes: u64,
    index: IndexState,
    index_bytes: u64,
}

impl Tool for TreeState {
    const NAME: &str = "tree_state";
    const EFFECT: Effect = Effect::Reads;
    const TOOLSET: Toolset = Toolset::Project;
    const AUDIENCE: Audience = Audience::Person;
    type Owner = TreeActor;
    type Reply = Checkouts;

    fn start(self, _: &mut TreeActor, call: Call) -> Result<Work<Checkouts>> {
        Ok(Work::future(async move {
            let mut checkouts = Vec::new();
            for tree in TreeActor::started(&call.server) {
                checkouts.extend(tree.ask(describe).await?);
            }
            Ok(Checkouts { checkouts })
        }))
    }
}

fn describe(tree: &mut TreeActor) -> Option<Checkout> {
    let snapshot = tree.latest.borrow().clone()?;
    let totals = snapshot.totals();
    Some(Checkout {
        root: snapshot.root.to_string_lossy().into_owned(),
        watching: snapshot.unwatched.is_none(),
        unwatched_because: snapshot.unwatched.clone(),
        files: totals.files,
        folders: totals.folders,
        bytes: totals.bytes,
        index: tree.indexer.state(),
        index_bytes: tree.indexer.bytes(),
    })
}
