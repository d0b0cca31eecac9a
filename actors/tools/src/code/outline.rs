//! `code_outline`.

use std::ops::Range;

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

/// In an outline for a model, a longer signature loses its parameters.
const LONGEST_SIGNATURE: usize = 80;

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
    const PLAIN: Plain<CodeResult> = Some(|mut outline| {
        outline.symbols.iter_mut().flatten().for_each(|symbol| abridge(&mut symbol.signature));
        outline.plain()
    });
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

/// Keeps the name and what it returns. `code_find` gives all of it.
fn abridge(signature: &mut String) {
    let parameters = longest_in_brackets(signature);
    if signature.len() > LONGEST_SIGNATURE && !parameters.is_empty() {
        let is_cut = parameters.end == signature.len();
        signature.replace_range(parameters, if is_cut { "…)" } else { "…" });
    }
}

/// The longest text between a pair of outermost brackets. The last pair may have lost its closing bracket to a cut.
fn longest_in_brackets(signature: &str) -> Range<usize> {
    let (mut insides, mut depth, mut start) = (Vec::new(), 0usize, 0);
    for (at, bracket) in signature.match_indices(['(', ')']) {
        match (bracket, depth) {
            ("(", 0) => start = at + 1,
            (")", 1) => insides.push(start..at),
            _ => {}
        }
        depth = if bracket == "(" { depth + 1 } else { depth.saturating_sub(1) };
    }
    if depth > 0 {
        insides.push(start..signature.len());
    }
    insides.into_iter().rev().max_by_key(Range::len).unwrap_or_default()
}
