//! `code_find`.

use base::Result;
use base::work::Work;
use checkout::symbols::Name;
use runtime::Call;
use runtime::tool::{Effect, Plain, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use super::page::{CodeResult, Paging};
use crate::tree::CommonActor;

const LARGEST_PAGE: usize = 500;

/// Find the definitions of `parse` or `Parser.parse`, or its `references`. By syntax, not types.
#[derive(Deserialize, JsonSchema)]
pub struct Find {
    name: String,
    references: Option<bool>,
    path: Option<String>,
    limit: Option<usize>,
    offset: Option<usize>,
}

impl Tool for Find {
    const NAME: &str = "code_find";
    const EFFECT: Effect = Effect::Reads;
    const PLAIN: Plain<CodeResult> = Some(CodeResult::plain);
    type Owner = CommonActor;
    type Reply = CodeResult;

    fn start(self, common: &mut CommonActor, call: Call) -> Result<Work<CodeResult>> {
        let name = Name::new(&self.name)?;
        let limit = self.limit.unwrap_or(50).clamp(1, LARGEST_PAGE);
        let paging = Paging { offset: self.offset.unwrap_or(0), limit, budget: call.budget };
        let word = name.last().to_owned();
        Ok(paging.look_up(common, call, self.path, &word, move |lookup| match self.references {
            Some(true) => Ok(paging.of_uses(lookup.uses(&name)?)),
            _ => Ok(paging.of_symbols(lookup.definitions(&name)?)),
        }))
    }
}
