//! One page of a search: which files are read, and which of their hits are kept.
//!
//! A page has one item more than its `limit` if there is a next page.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use base::Result;
use base::error::check_cancelled;

use super::hits::{Hit, LineTest, Want};
use super::run::{Outcome, Search, Searched};
use super::secret_files;
use crate::naming::notice_names;
use crate::tree::glob::GLOB_ADVICE;
use crate::tree::targets::{self, Target, Targets};

const MOST_CONTEXT: usize = 100;

impl Search<'_> {
    /// The matching lines, each with `context` lines around it. It blocks, as the others do.
    pub fn hits(&self, offset: usize, limit: usize, context: usize) -> Result<Vec<Hit>> {
        self.page(
            |_| true,
            |mut targets| {
                let mut has_hits = false;
                if offset > 0 {
                    // Earlier pages are only counted, so that they take no memory.
                    let most = offset.saturating_add(limit + 1);
                    let counted = self.with_hits(targets, Want::count(most), most, |outcome| outcome.count);
                    has_hits = !counted.is_empty();
                    targets = Box::new(after_hits(counted, offset));
                }
                if context > MOST_CONTEXT {
                    self.notices.add(format!("`context` is at most {MOST_CONTEXT}; fs_read shows more."));
                }
                let want = Want { context: Some(context.min(MOST_CONTEXT)), ..Want::count(limit + 1) };
                let outcomes = self.with_hits(targets, want, limit + 1, |outcome| outcome.count);
                has_hits |= !outcomes.is_empty();
                let name_hits = |outcome: Outcome| {
                    let file = self.location.show(&outcome.target.path);
                    let secrets = self.location.door.new_secrets_at(&self.location.path.join(&outcome.target.path));
                    outcome.hits.into_iter().map(move |hit| hit.in_file(file.clone(), &secrets))
                };
                (outcomes.into_iter().flat_map(name_hits).take(limit + 1).collect(), has_hits)
            },
        )
    }

    /// The files that match.
    pub fn files(&self, offset: usize, limit: usize) -> Result<Vec<String>> {
        self.by_file(offset, limit, 1, |file, _| self.location.show(file))
    }

    /// The same as absolute paths, for a caller that wants them all, and so is told if other projects may have more.
    pub fn paths(&self, limit: usize) -> Result<Vec<PathBuf>> {
        if matches!(self.searched, Searched::Folder(..)) {
            self.location.suggest_workspace(self.notices);
        }
        self.by_file(0, limit, 1, |file, _| self.location.path.join(file))
    }

    /// The files that match, each with its number of hits.
    pub fn counts(&self, offset: usize, limit: usize) -> Result<Vec<(String, usize)>> {
        self.by_file(offset, limit, usize::MAX, |file, count| (self.location.show(file), count))
    }

    /// Calls `visit` on several threads with the absolute path of each `wanted` file in which a hit passes `test`.
    /// It goes in order, until what `visit` returns adds up to `enough`.
    pub(crate) fn visit(
        &self,
        wanted: fn(&Path) -> bool,
        test: LineTest,
        enough: usize,
        visit: impl Fn(&Path) -> usize + Sync,
    ) -> Result<()> {
        let want = Want { test: Some(test), ..Want::count(1) };
        let worth = |outcome: &Outcome| match outcome.count {
            0 => 0,
            _ => visit(&self.location.path.join(&outcome.target.path)),
        };
        let read = |targets: Targets| {
            self.with_hits(targets, want, enough, worth);
            // It is for the caller to say that nothing was found.
            (Vec::<()>::new(), true)
        };
        self.page(wanted, read).map(drop)
    }

    /// Counts up to `most` hits in each file.
    fn by_file<T>(&self, offset: usize, limit: usize, most: usize, item: impl Fn(&Path, usize) -> T) -> Result<Vec<T>> {
        self.page(
            |_| true,
            |targets| {
                let enough = offset.saturating_add(limit + 1);
                let outcomes = self.with_hits(targets, Want::count(most), enough, |outcome| outcome.count.min(1));
                let page = outcomes.iter().skip(offset).map(|outcome| item(&outcome.target.path, outcome.count));
                (page.collect(), !outcomes.is_empty())
            },
        )
    }

    /// Hands `read` the `wanted` files that may match. It returns the items, and whether there was a hit on any page.
    fn page<T>(&self, wanted: fn(&Path) -> bool, read: impl FnOnce(Targets) -> (Vec<T>, bool)) -> Result<Vec<T>> {
        let Self { location, notices, .. } = self;
        let admits =
            |path: &Path| wanted(path) && self.glob.as_ref().is_none_or(|glob| glob.admits(&location.shown, path));
        let index;
        let (targets, secrets): (Targets, Vec<PathBuf>) = match self.searched {
            Searched::File(place) => {
                let name = PathBuf::from(place.path().file_name().unwrap_or_default());
                let target = Target::named(name.clone());
                (Box::new(std::iter::once(target)), Vec::from_iter(place.is_secret().then_some(name)))
            }
            Searched::Folder(folder, snapshot) => {
                location.notice_unreadable(notices, folder);
                let mut narrowed = None;
                if let Some(snapshot) = snapshot
                    && let Some((consulted, backlog)) = self.indexer.consult(snapshot)
                    && let Ok(inside) = location.path.strip_prefix(&snapshot.root)
                {
                    index = consulted;
                    narrowed = index.targets(snapshot, backlog, inside, &self.pattern.query);
                }
                let targets = narrowed.unwrap_or_else(|| targets::all(folder));
                let secrets = secret_files::below(&location.door, folder, &location.path, admits);
                (Box::new(targets.filter(|target| admits(&target.path))), secrets)
            }
        };
        // All are named, with a hit or not, or the notice would tell what they hold.
        let names = secrets.iter().map(|path| location.show(path));
        notice_names(notices, "Secret files were not searched (tools.fs.secrets)", names);
        let secrets: HashSet<_> = secrets.iter().map(|path| path.as_os_str()).collect();
        let admitted_any = AtomicBool::new(false);
        let targets = targets.inspect(|_| admitted_any.store(true, Ordering::Relaxed));
        let (items, has_hits) = read(Box::new(targets.filter(|target| !secrets.contains(target.path.as_os_str()))));
        check_cancelled(self.cancel)?;
        if let Searched::Folder(folder, _) = self.searched
            && !has_hits
        {
            location.suggest_workspace(notices);
            if self.glob.is_some() && !admitted_any.into_inner() && !targets::all(folder).any(|file| admits(&file.path))
            {
                notices.add(format!("`fileGlob` matches no file. {GLOB_ADVICE}"));
            }
        }
        Ok(items)
    }

    /// The files with hits, as [`Self::run`] gives them. Those with trouble become notices.
    fn with_hits(
        &self,
        targets: Targets,
        want: Want,
        enough: usize,
        worth: impl Fn(&Outcome) -> usize + Sync,
    ) -> Vec<Outcome> {
        let Self { location, notices, .. } = self;
        let mut outcomes = self.run(targets, want, enough, worth);
        let show = |outcome: &Outcome| location.show(&outcome.target.path);
        let failure = |outcome: &Outcome| outcome.failure.as_ref().map(|cause| format!("{} ({cause})", show(outcome)));
        notice_names(notices, "Could not search these files", outcomes.iter().filter_map(failure));
        let binary = outcomes.iter().filter(|outcome| outcome.binary).map(show);
        notice_names(notices, "Binary, so not searched to the end", binary);
        outcomes.retain(|outcome| outcome.count > 0);
        outcomes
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
