//! `code_outline`.

use base::Result;
use base::work::Work;
use runtime::Call;
use runtime::tool::{Effect, Plain, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use super::page::{CodeResult, Paging};
use crate::tree::CommonActor;

/// The fewest characters that a symbol takes in a reply.
const SHORTEST_SYMBOL: usize = 80;

/// List the definitions in a file or folder.
#[derive(Deserialize, JsonSchema)]
pub struct Outline {
    path: String,
    /// Nesting: 2 for a file, 1 for a folder.
    depth: Option<usize>,
    offset: Option<usize>,
}

impl Tool for Outline {
    const NAME: &str = "code_outline";
    const EFFECT: Effect = Effect::Reads;
    const PLAIN: Plain<CodeResult> = Some(CodeResult::plain);
    type Owner = CommonActor;
    type Reply = CodeResult;

    fn start(self, common: &mut CommonActor, call: Call) -> Result<Work<CodeResult>> {
        let paging =
            Paging { offset: self.offset.unwrap_or(0), limit: call.budget / SHORTEST_SYMBOL + 1, budget: call.budget };
        Ok(paging.look_up(common, call, Some(self.path), "", move |lookup| {
            Ok(paging.of_symbols(lookup.outline(self.depth)?))
        }))
    }
}
