//! One page of a lookup: setting it up, and fitting what it found into the reply.

use base::Result;
use base::budget::room_beside;
use base::work::Work;
use checkout::symbols::{Found, Lookup, Symbol, Use};
use checkout::tree::{PatternFlags, Search};
use runtime::Call;
use runtime::reply::Output;
use schemars::JsonSchema;
use serde::Serialize;

use crate::plain;
use crate::tree::paging::{self, More};
use crate::tree::{CommonActor, Sought};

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

impl CodeResult {
    pub fn plain(self) -> Result<Output> {
        let used = |Use { line, content, within, .. }: &Use| {
            format!("{line}{}:{}", within.as_ref().map_or_default(|name| format!(" {name}")), content.trim_start())
        };
        let uses = plain::by_file(
            &self.matches.unwrap_or_default(),
            |found| &found.file,
            |uses| plain::lines(uses.iter().map(used)),
        );
        let symbols = plain::by_file(&self.symbols.unwrap_or_default(), |symbol| &symbol.file, nested);
        Ok(Output::plain(symbols + &uses, "None found.").with_notice(self.more.notice()))
    }
}

/// A member is indented below its owner, or else names it.
fn nested(symbols: &[Symbol]) -> String {
    let mut owners: Vec<&Symbol> = Vec::new();
    plain::lines(symbols.iter().map(|symbol @ Symbol { line, end_line, name, signature, .. }| {
        owners.retain(|owner| {
            (owner.line..=owner.end_line).contains(end_line) && name.starts_with(&format!("{}.", owner.name))
        });
        let unlisted = name.rsplit_once('.').filter(|(owner, _)| owners.is_empty() && !signature.contains(owner));
        let owner = unlisted.map_or_default(|(owner, _)| format!(" in {owner}"));
        let lines = if line == end_line { line.to_string() } else { format!("{line}-{end_line}") };
        let indent = " ".repeat(owners.len());
        owners.push(symbol);
        format!("{indent}{lines}{owner}: {signature}")
    }))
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
        Work::future(sought.ask_tree(call, read))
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
