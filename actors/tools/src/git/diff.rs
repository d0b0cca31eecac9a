//! `git_diff`.

use base::work::Work;
use base::{Error, Result};
use checkout::commit::Request;
use checkout::git::{self, Changes, Comparison, QUICK_TO_DIFF, Repositories, State, View, revision};
use git2::Oid;
use runtime::Call;
use runtime::reply::Output;
use runtime::tool::{Effect, Plain, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use super::actor::GitActor;
use super::patch::GitDiff;
use crate::mine::{Mine, choose, destination};
use crate::repository::{FromWatcher, repositories, requester, with_changes, with_repositories};

/// More than any file has lines, and safe to add to in git's integers.
const MAX_CONTEXT: u32 = 100_000_000;

/// Show uncommitted changes, or those between commits.
#[derive(Deserialize, JsonSchema)]
pub struct Diff {
    /// HEAD, another ref, a..b or a...b.
    target: Option<String>,
    #[serde(default)]
    staged: bool,
    path: Option<String>,
    #[serde(default)]
    stat: bool,
    context: Option<u32>,
    /// What git_commit would commit.
    #[serde(default)]
    mine: bool,
}

impl Tool for Diff {
    const NAME: &str = "git_diff";
    const EFFECT: Effect = Effect::Reads;
    const PERSONAL: bool = true;
    const PLAIN: Plain<Self::Reply> = Some(|diff| Ok(Output::plain(diff.text(), "No changes.")));
    type Owner = GitActor;
    type Reply = GitDiff;

    fn start(self, _: &mut GitActor, call: Call) -> Result<Work<GitDiff>> {
        let is_of_head = revision::or_head(self.target.as_deref()) == "HEAD";
        if self.mine && (self.staged || !is_of_head) {
            return Err(Error::invalid("`mine` compares your lines with HEAD").hint("Leave out `target` and `staged`."));
        }
        if self.mine {
            return Ok(with_repositories(call, |repositories, call| {
                Work::future(self.of_own_lines(repositories, call))
            }));
        }
        if !is_of_head {
            return Ok(with_repositories(call, |repositories, call| {
                Work::blocking(move || {
                    self.answer(&repositories.view(self.path.as_deref(), requester(&call))?, None, &call)
                })
            }));
        }
        Ok(Work::future(async move {
            let (repositories, path, requester) = (repositories(&call).await?, self.path.clone(), requester(&call));
            let find = move || repositories.holding(path.as_deref(), &requester);
            let cached = Work::blocking_unless(self.path.is_none(), find).await?;
            // A large diff waits for its turn among the heavy calls.
            let decide = move |view: &View, FromWatcher { changes: known, .. }, call: &Call| {
                if known.as_ref().is_some_and(|known| known.tracked().len() <= QUICK_TO_DIFF) {
                    return self.answer(view, known.as_deref(), call).map(Work::done);
                }
                let (view, caller) = (view.clone(), call.clone());
                Ok(call.heavy(move || self.answer(&view, known.as_deref(), &caller)))
            };
            with_changes(cached, call, decide).await?.await
        }))
    }
}

impl Diff {
    async fn of_own_lines(self, repositories: Repositories, call: Call) -> Result<GitDiff> {
        let (path, requester) = (self.path.clone(), requester(&call));
        let repository = match path {
            Some(path) => Work::blocking(move || repositories.holding(Some(&path), &requester)).await?,
            None => destination(&call, None).await?,
        };
        let Mine { view, chosen, .. } = choose(repository, &call, Request::default()).await?;
        Work::blocking(move || {
            if let Some(tangles) = chosen.tangles(&view) {
                call.notice(format!("{tangles} The diff has theirs too, which git_commit takes only with `adopt`."));
            }
            call.notices.add_all(chosen.notices(&view));
            let old = revision::or_empty_tree(&view, chosen.head)?;
            self.compare(&view, (old, State::Commit(chosen.tree)), None, &call)
        })
        .await
    }

    fn answer(&self, view: &View, known: Option<&Changes>, call: &Call) -> Result<GitDiff> {
        self.compare(view, Comparison::sides(view, self.target.as_deref(), self.staged)?, known, call)
    }

    fn compare(&self, view: &View, (old, new): (Oid, State), known: Option<&Changes>, call: &Call) -> Result<GitDiff> {
        let paths = match &self.path {
            Some(path) => vec![view.locate(path)?],
            None => view.roots()?,
        };
        let comparison = Comparison { old, new, paths, context: self.context.map(|n| n.min(MAX_CONTEXT)), known };
        let budget = call.budget;
        let diff = if self.stat {
            let (files, stat) = comparison.stat(view)?;
            GitDiff::of_stat(view, &files, &stat, budget)
        } else {
            GitDiff::of(view, comparison.patches(view, budget)?, budget, call)
        };
        if diff.truncated {
            call.notice(
                "The diff was truncated (limits.replyChars). Pass `path` for a file or folder that was left out. If one \
                 file's patch is too long, lower `context`, or read its versions with git_show and fs_read.",
            );
        }
        if let (Some(_), [path]) = (&self.path, &comparison.paths[..]) {
            if let Some(hint) = view.submodule_hint(path) {
                call.notice(hint);
            } else if diff.files.is_empty() && new == State::WorkingTree && git::has_untracked(view, path)? {
                // Or the empty diff would pass for "unchanged".
                call.notice("Untracked files are in no diff. git_status lists them, and fs_read shows them.");
            }
        }
        Ok(diff)
    }
}
