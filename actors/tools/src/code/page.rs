//! One page of a lookup: setting it up, and fitting what it found into the reply.

use base::Result;
use base::budget::room_beside;
use base::work::Work;
use checkout::symbols::{Found, Lookup, Symbol, Use};
use checkout::tree::{PatternFlags, Search};
use runtime::Call;
use schemars::JsonSchema;
use serde::Serialize;

use crate::tree::paging::{self, More};
use crate::tree::{CommonActor, Sought, TreeActor};

/// Has `matches` if `references` asked for them, else `symbols`.
#[derive(Default, Serialize, JsonSchema)]
pub struct CodeResult {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbols: Option<Vec<Symbol>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matches: Option<Vec<Use>>,
    #[serde(flatten)]
    pub more: More,
}

#[derive(Clone, Copy)]
pub struct Paging {
    pub offset: usize,
    pub limit: usize,
    pub budget: usize,
}

impl Paging {
    /// Runs `ask` on the files below `path` that hold `text`.
    pub fn look_up(
        self,
        common: &CommonActor,
        call: Call,
        path: Option<String>,
        text: &str,
        ask: impl FnOnce(&Lookup) -> Result<CodeResult> + Send + 'static,
    ) -> Work<CodeResult> {
        let flags = PatternFlags { literal: true, ..PatternFlags::default() };
        let sought = Sought { pattern: text.into(), flags, path, file_glob: None, include_ignored: false };
        let (outlines, wanted) = (common.outlines.clone(), self.offset.saturating_add(self.limit + 1));
        let read = move |search: &Search| ask(&Lookup { search, outlines: &outlines, wanted });
        Work::future(
            async move { call.actor::<TreeActor>().ask(move |tree| sought.search(tree, call, read)).await?.await },
        )
    }

    pub fn of_symbols(self, found: Found<Symbol>) -> CodeResult {
        let (symbols, more) = self.cut(found);
        CodeResult { symbols: Some(symbols), matches: None, more }
    }

    pub fn of_uses(self, found: Found<Use>) -> CodeResult {
        let (uses, more) = self.cut(found);
        CodeResult { symbols: None, matches: Some(uses), more }
    }

    fn cut<T: Serialize + Clone>(self, Found { items, is_partial }: Found<T>) -> (Vec<T>, More) {
        let longest = CodeResult { symbols: Some(Vec::new()), matches: None, more: More::LONGEST };
        let mut page = Vec::from_iter(items.into_iter().skip(self.offset));
        let more = paging::cut(&mut page, self.offset, self.limit, room_beside(&longest, self.budget));
        let more = if is_partial { More::at(self.offset + page.len()) } else { more };
        (page, more)
    }
}
