//! `fs_search`.

use std::collections::BTreeMap;

use base::Result;
use base::budget::room_beside;
use base::work::Work;
use checkout::tree::{self, Hit, PatternFlags};
use runtime::Call;
use runtime::reply::Output;
use runtime::tool::{Effect, Plain, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::TreeActor;
use super::paging::{self, More};
use super::sought::Sought;
use crate::plain;

const LARGEST_PAGE: usize = 500;

/// Search file contents, like ripgrep.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Search {
    /// A regex, unless `literal`.
    pattern: String,
    file_glob: Option<String>,
    /// 50, at most 500.
    limit: Option<usize>,
    offset: Option<usize>,
    path: Option<String>,
    literal: Option<bool>,
    ignore_case: Option<bool>,
    multiline: Option<bool>,
    context: Option<usize>,
    output: Option<SearchOutput>,
    include_ignored: Option<bool>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum SearchOutput {
    Matches,
    Files,
    Count,
}

/// Has the one list that `output` asked for.
#[derive(Default, Serialize, JsonSchema)]
pub struct SearchResult {
    #[serde(skip_serializing_if = "Option::is_none")]
    matches: Option<Vec<Hit>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    files: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_map")]
    #[schemars(with = "Option<BTreeMap<String, usize>>")]
    counts: Option<Vec<(String, usize)>>,
    #[serde(flatten)]
    more: More,
}

fn as_map<S: serde::Serializer>(counts: &Option<Vec<(String, usize)>>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(counts.iter().flatten().map(|(file, count)| (file, count)))
}

impl Tool for Search {
    const NAME: &str = "fs_search";
    const EFFECT: Effect = Effect::Reads;
    const PLAIN: Plain<Self::Reply> = Some(SearchResult::plain);
    type Owner = TreeActor;
    type Reply = SearchResult;

    fn start(self, tree: &mut TreeActor, call: Call) -> Result<Work<SearchResult>> {
        let (sought, budget) = (self.sought(), call.budget);
        Ok(sought.search(tree, call, move |search| self.answer(search, budget)))
    }
}

impl Search {
    fn sought(&self) -> Sought {
        let [literal, ignore_case, multiline, include_ignored] =
            [self.literal, self.ignore_case, self.multiline, self.include_ignored].map(|flag| flag == Some(true));
        Sought {
            pattern: self.pattern.clone(),
            flags: PatternFlags { literal, ignore_case, multiline, ..PatternFlags::default() },
            path: self.path.clone(),
            file_glob: self.file_glob.clone(),
            include_ignored,
        }
    }

    fn answer(&self, search: &tree::Search, budget: usize) -> Result<SearchResult> {
        let (offset, limit) = (self.offset.unwrap_or(0), self.limit.unwrap_or(50).clamp(1, LARGEST_PAGE));
        let longest = SearchResult { matches: Some(Vec::new()), more: More::LONGEST, ..SearchResult::default() };
        let room = room_beside(&longest, budget);
        let mut result = SearchResult::default();
        result.more = match self.output.unwrap_or(SearchOutput::Matches) {
            SearchOutput::Matches => {
                let hits = search.hits(offset, limit, self.context.unwrap_or(0))?;
                paging::cut(result.matches.insert(hits), offset, limit, room)
            }
            SearchOutput::Files => paging::cut(result.files.insert(search.files(offset, limit)?), offset, limit, room),
            SearchOutput::Count => {
                paging::cut(result.counts.insert(search.counts(offset, limit)?), offset, limit, room)
            }
        };
        Ok(result)
    }
}

impl SearchResult {
    fn plain(self) -> Result<Output> {
        let hits = plain::by_file(&self.matches.unwrap_or_default(), |hit| &hit.file, numbered);
        let files = plain::lines(self.files.iter().flatten().map(|file| plain::name(file)));
        let counts = self.counts.iter().flatten().map(|(file, count)| format!("{}:{count}", plain::name(file)));
        Ok(Output::plain(hits + &files + &plain::lines(counts), "No matches.").with_notice(self.more.notice()))
    }
}

/// The hits of one file as grep prints them: `:` after a hit's line number, and `-` after that of its context.
fn numbered(hits: &[Hit]) -> String {
    let mut lines = BTreeMap::new();
    for Hit { line, content, column, before, after, .. } in hits {
        // The indentation of a line alone tells nothing.
        let content = if before.is_none() && !content.contains('\n') { content.trim_start() } else { content };
        let height = content.split('\n').count() as u64;
        let context = (0..*line).rev().zip(before.iter().flatten().rev());
        for (number, text) in context.chain((line + height..).zip(after.iter().flatten())) {
            lines.entry(number).or_insert_with(|| format!("{number}-{text}"));
        }
        let column = column.map_or_default(|column| format!("{column}:"));
        lines.extend(
            (*line..).zip(content.split('\n')).map(|(number, text)| (number, format!("{number}:{column}{text}"))),
        );
    }
    plain::lines(lines.values())
}
