//! `fs_search`.

use base::budget::room_beside;
use base::work::Work;
use base::{Error, Result};
use checkout::tree::{self, FileGlob, Hit, Location, PatternFlags, Reach, Searched};
use runtime::Call;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::TreeActor;
use super::paging::{self, More};
use super::start::Start;
use crate::door::door_of;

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
    #[schemars(with = "Option<std::collections::BTreeMap<String, usize>>")]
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
    type Owner = TreeActor;
    type Reply = SearchResult;

    fn start(self, tree: &mut TreeActor, call: Call) -> Result<Work<SearchResult>> {
        let (indexer, patterns) = (tree.indexer.clone(), tree.patterns.clone());
        Ok(Work::future(async move {
            let (location, searched) = match Start::of(&call, self.path.as_deref())? {
                Start::Place(place) if place.existing()?.is_file() => (
                    Location::new(door_of(&call), place.path().parent().unwrap_or(place.path())),
                    Searched::File(place),
                ),
                Start::Place(place) if !place.existing()?.is_dir() => {
                    return Err(Error::invalid(format!("Not a file: `{}` is a FIFO, socket or device", place.shown())));
                }
                start => {
                    let location = Location::new(door_of(&call), start.path(&call));
                    let (folder, snapshot) =
                        start.open(&call, Reach::whole(self.include_ignored.unwrap_or(false))).await?;
                    indexer.loaded().await;
                    (location, Searched::Folder(folder, snapshot))
                }
            };
            let work = call.clone().heavy(move || {
                let pattern = patterns.compile(&self.pattern, self.flags())?;
                let glob = self.file_glob.as_deref().filter(|glob| !glob.trim().is_empty());
                let search = tree::Search {
                    location: &location,
                    searched: &searched,
                    pattern: &pattern,
                    glob: glob.map(FileGlob::new).transpose()?,
                    indexer: &indexer,
                    threads: call.threads(),
                    cancel: &call.cancel,
                    notices: &call.notices,
                };
                self.answer(&search, call.budget)
            });
            work.await
        }))
    }
}

impl Search {
    fn flags(&self) -> PatternFlags {
        let [literal, ignore_case, multiline] =
            [self.literal, self.ignore_case, self.multiline].map(|flag| flag == Some(true));
        PatternFlags { literal, ignore_case, multiline }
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
