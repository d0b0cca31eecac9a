//! `fs_search`.

mod hits;
pub(super) mod matcher;
mod pattern;
mod run;
mod targets;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use base::work::Work;
use base::{Error, Result};
use checkout::door::Place;
use runtime::Call;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::hits::{Hit, Want};
use self::pattern::Flags;
use self::run::{Outcome, Run};
use super::actor::TreeActor;
use super::folder::Folder;
use super::glob::{FileGlob, GLOB_ADVICE};
use super::index::Indexer;
use super::location::{Location, notice_names};
use super::paging::{self, More};
use super::start::Start;
use super::tracker::Snapshot;
use super::view::Reach;

pub(super) use pattern::RecentPatterns;
pub(super) use run::{BINARY_PROBE, read_at, threads};
pub(super) use targets::{SecretNames, Target, Targets};

const LARGEST_PAGE: usize = 500;
const MOST_CONTEXT: usize = 100;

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

/// What is searched.
enum Scope {
    File(Box<Place>),
    /// With the snapshot that holds it, unless it was read from the disk.
    Folder(Arc<Folder>, Option<Arc<Snapshot>>),
}

impl Tool for Search {
    const NAME: &str = "fs_search";
    const EFFECT: Effect = Effect::Reads;
    type Owner = TreeActor;
    type Reply = SearchResult;

    fn start(self, tree: &mut TreeActor, call: Call) -> Result<Work<SearchResult>> {
        let (indexer, patterns) = (tree.indexer.clone(), tree.patterns.clone());
        Ok(Work::future(async move {
            let (location, scope) = match Start::of(&call, self.path.as_deref())? {
                Start::Place(place) if place.existing()?.is_file() => {
                    (Location::new(&call, place.path().parent().unwrap_or(place.path())), Scope::File(place))
                }
                Start::Place(place) if !place.existing()?.is_dir() => {
                    return Err(Error::invalid(format!("Not a file: `{}` is a FIFO, socket or device", place.shown())));
                }
                start => {
                    let location = Location::new(&call, start.path(&call));
                    let (folder, snapshot) =
                        start.open(&call, Reach::whole(self.include_ignored.unwrap_or(false))).await?;
                    indexer.loaded().await;
                    (location, Scope::Folder(folder, snapshot))
                }
            };
            call.clone().heavy(move || self.search(&call, &location, &scope, &indexer, &patterns)).await
        }))
    }
}

impl Search {
    fn search(
        &self,
        call: &Call,
        location: &Location,
        scope: &Scope,
        indexer: &Indexer,
        patterns: &RecentPatterns,
    ) -> Result<SearchResult> {
        let [literal, ignore_case, multiline] =
            [self.literal, self.ignore_case, self.multiline].map(|flag| flag == Some(true));
        let pattern = patterns.compile(&self.pattern, Flags { literal, ignore_case, multiline })?;
        let glob = self.file_glob.as_deref().filter(|glob| !glob.trim().is_empty()).map(FileGlob::new).transpose()?;
        let admits = |path: &Path| glob.as_ref().is_none_or(|glob| glob.admits(&location.shown, path));

        let mut index = None;
        let (targets, secrets): (Targets, Vec<PathBuf>) = match scope {
            Scope::File(place) => {
                let name = PathBuf::from(place.path().file_name().unwrap_or_default());
                (
                    Box::new(std::iter::once(Target::named(name.clone()))),
                    Vec::from_iter(place.is_secret().then_some(name)),
                )
            }
            Scope::Folder(folder, snapshot) => {
                location.notice_unreadable(call, folder);
                let narrowed = snapshot.as_ref().and_then(|snapshot| {
                    let (found, backlog) = indexer.consult(snapshot)?;
                    let inside = location.path.strip_prefix(&snapshot.root).ok()?;
                    Some((&*index.insert(found), snapshot, backlog, inside))
                });
                let narrowed = narrowed.and_then(|(index, snapshot, backlog, inside)| {
                    index.targets(snapshot, backlog, inside, &pattern.query)
                });
                let targets = narrowed.unwrap_or_else(|| targets::all(folder));
                let suspects = targets::with_secret_names(call, &location.door, folder, &location.path);
                let linked = location.door.link_targets().filter_map(|path| path.strip_prefix(&location.path).ok());
                let suspects: BTreeSet<_> = suspects.iter().map(PathBuf::as_path).chain(linked).collect();
                let mut is_secret = location.door.secret_test();
                let secrets = suspects.into_iter().filter(|path| admits(path) && is_secret(&location.path.join(path)));
                (Box::new(targets.filter(|target| admits(&target.path))), secrets.map(PathBuf::from).collect())
            }
        };
        // All are named, with a hit or not, or the notice would tell what they hold.
        notice_names(
            call,
            "Secret files were not searched (tools.fs.secrets)",
            secrets.iter().map(|path| location.show(path)),
        );
        let secrets: HashSet<_> = secrets.iter().map(|path| path.as_os_str()).collect();
        let admitted_any = AtomicBool::new(false);
        let targets = targets.inspect(|_| admitted_any.store(true, Ordering::Relaxed));
        let targets = Box::new(targets.filter(|target| !secrets.contains(target.path.as_os_str())));

        let report_binary = matches!(scope, Scope::File(_));
        let run = Run {
            folder: &location.path,
            pattern: &pattern,
            cancel: &call.cancel,
            threads: call.threads(),
            report_binary,
        };
        let result = self.page(call, location, &run, targets);
        call.check_cancelled()?;
        if let Scope::Folder(folder, _) = scope
            && glob.is_some()
            && !admitted_any.into_inner()
            && !targets::all(folder).any(|target| admits(&target.path))
        {
            call.notice(format!("`fileGlob` matches no file. {GLOB_ADVICE}"));
        }
        Ok(result)
    }

    fn page(&self, call: &Call, location: &Location, run: &Run, mut targets: Targets) -> SearchResult {
        let (offset, limit) = (self.offset.unwrap_or(0), self.limit.unwrap_or(50).clamp(1, LARGEST_PAGE));
        // One more than the page tells whether there is a next.
        let through_page = offset.saturating_add(limit + 1);
        let mut found_any = false;
        let mut search = |targets, want, enough, worth| {
            let mut outcomes = run.over(targets, want, enough, worth);
            notice_trouble(call, location, &outcomes);
            outcomes.retain(|outcome| outcome.count > 0);
            found_any |= !outcomes.is_empty();
            outcomes
        };
        let hits: fn(&Outcome) -> usize = |outcome| outcome.count;
        let files: fn(&Outcome) -> usize = |outcome| outcome.count.min(1);

        let mut result = SearchResult::default();
        match self.output.unwrap_or(SearchOutput::Matches) {
            SearchOutput::Matches => {
                if offset > 0 {
                    // Earlier pages are only counted, so that they take no memory.
                    let counted = search(targets, Want { most: through_page, context: None }, through_page, hits);
                    targets = Box::new(after_hits(counted, offset));
                }
                let context = self.context.unwrap_or(0);
                if context > MOST_CONTEXT {
                    call.notice(format!("`context` is at most {MOST_CONTEXT}; fs_read shows more."));
                }
                let want = Want { most: limit + 1, context: Some(context.min(MOST_CONTEXT)) };
                let name_hits = |outcome: Outcome| {
                    let file = location.show(&outcome.target.path);
                    let secrets = location.door.new_secrets_at(&location.path.join(&outcome.target.path));
                    outcome.hits.into_iter().map(move |hit| hit.in_file(file.clone(), &secrets))
                };
                let page = search(targets, want, limit + 1, hits).into_iter().flat_map(name_hits).take(limit + 1);
                result.more = paging::cut(result.matches.insert(page.collect()), offset, limit, call.budget);
            }
            SearchOutput::Files => {
                let page =
                    search(targets, Want { most: 1, context: None }, through_page, files).into_iter().skip(offset);
                let page = page.map(|outcome| location.show(&outcome.target.path));
                result.more = paging::cut(result.files.insert(page.collect()), offset, limit, call.budget);
            }
            SearchOutput::Count => {
                let want = Want { most: usize::MAX, context: None };
                let page = search(targets, want, through_page, files).into_iter().skip(offset);
                let page = page.map(|outcome| (location.show(&outcome.target.path), outcome.count));
                result.more = paging::cut(result.counts.insert(page.collect()), offset, limit, call.budget);
            }
        }
        if !found_any && !run.report_binary {
            location.suggest_workspace(call);
        }
        result
    }
}

/// The files that hold the hits after the first `offset`.
fn after_hits(counted: Vec<Outcome>, mut offset: usize) -> impl Iterator<Item = Target> {
    counted.into_iter().filter_map(move |outcome| {
        let skipped = offset.min(outcome.count);
        offset -= skipped;
        (skipped < outcome.count).then_some(Target { skipped, ..outcome.target })
    })
}

fn notice_trouble(call: &Call, location: &Location, outcomes: &[Outcome]) {
    let show = |outcome: &Outcome| location.show(&outcome.target.path);
    let failed =
        outcomes.iter().filter_map(|outcome| Some(format!("{} ({})", show(outcome), outcome.failure.as_ref()?)));
    notice_names(call, "Could not search these files", failed);
    let binary = outcomes.iter().filter(|outcome| outcome.binary).map(show);
    notice_names(call, "Binary, so not searched to the end", binary);
}
