//! `git_log`.

use base::budget::fit_items;
use base::error::clip;
use base::work::Work;
use base::{Error, Result};
use runtime::Call;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use super::GitActor;
use super::command::check_argument;
use super::history::{self, LogEntry, Query, Record, Start};
use super::revision::{self, Range};
use super::view::View;

const DEFAULT_LIMIT: usize = 10;
const MAX_LIMIT: usize = 1000;
/// Git counts commits in 32 bits.
const MAX_OFFSET: usize = 1 << 30;

/// List commits, newest first.
#[derive(Deserialize, JsonSchema)]
pub struct Log {
    limit: Option<usize>,
    offset: Option<usize>,
    r#ref: Option<String>,
    path: Option<String>,
    author: Option<String>,
    grep: Option<String>,
    since: Option<String>,
}

impl Tool for Log {
    const NAME: &str = "git_log";
    const EFFECT: Effect = Effect::Reads;
    type Owner = GitActor;
    type Reply = Vec<LogEntry>;

    fn start(self, git: &mut GitActor, call: Call) -> Result<Work<Vec<LogEntry>>> {
        let worktrees = git.worktrees.clone();
        let searches = self.path.is_some() || self.author.is_some() || self.grep.is_some();
        let caller = call.clone();
        let list = move || self.list(&worktrees.view(self.path.as_deref(), &call)?);
        Ok(if searches { caller.heavy(list) } else { Work::blocking(list) })
    }
}

impl Log {
    fn list(&self, view: &View) -> Result<Vec<LogEntry>> {
        let View { repository, call, .. } = view;
        let asked = self.limit.unwrap_or(DEFAULT_LIMIT);
        if !(1..=MAX_LIMIT).contains(&asked) {
            return Err(Error::invalid(format!("`limit` must be from 1 to {MAX_LIMIT}")).hint("Page with `offset`."));
        }
        let limit = asked.min(call.project.max_commits);
        let skip = self.offset.unwrap_or(0).min(MAX_OFFSET);
        let path = self.path.as_deref().map(|path| view.locate(path)).transpose()?;
        // A submodule's whole log has its merges and empty commits too.
        let path = path.filter(|path| !path.is_empty() || repository.holds_project(call));
        let filters = self.filters(view)?;
        let spelling = revision::or_head(self.r#ref.as_deref());
        let commit = |spelling| revision::commit(repository, spelling, call);
        let start = match Range::parse(spelling) {
            Some(Range { from, to, symmetric }) => {
                Start::Range(format!("{}{}{}", commit(from)?, if symmetric { "..." } else { ".." }, commit(to)?))
            }
            None if spelling == "HEAD" => match revision::head(repository, call)? {
                Some(head) => Start::Commit(head),
                None => return Ok(Vec::new()),
            },
            None => Start::Commit(commit(spelling)?),
        };
        // One more than the cap shows whether the cap cut anything.
        let query = Query { start, skip, count: asked.min(limit + 1), filters, path };
        let mut entries: Vec<_> =
            history::records(repository, &query, call)?.into_iter().map(Record::into_summary).collect();
        if let Some(hint) = query.path.and_then(|path| view.submodule_hint(&path)) {
            call.notice(hint);
        }
        let capped = entries.len() > limit;
        entries.truncate(limit);
        for entry in &mut entries {
            entry.message = clip(&entry.message, call.budget / 10).into_owned();
        }
        let cut = fit_items(&mut entries, call.budget);
        if cut || capped {
            let key = if cut { "limits.replyChars" } else { "tools.git.maxCommits" };
            let (shown, next) = (entries.len(), skip + entries.len());
            call.notice(format!("The list was truncated to {shown} commits ({key}). Pass offset={next} for more."));
        }
        Ok(entries)
    }

    fn filters(&self, view: &View) -> Result<Vec<String>> {
        let mut filters = Vec::new();
        for (name, value) in [("author", &self.author), ("grep", &self.grep), ("since", &self.since)] {
            let Some(value) = value.as_deref().filter(|value| !value.trim().is_empty()) else { continue };
            check_argument(name, value)?;
            filters.push(if name == "since" { oldest(value.trim(), view)? } else { format!("--{name}={value}") });
        }
        Ok(filters)
    }
}

/// The option that keeps commits from `since` on. Git fills what it cannot read in a date from the clock, so it takes
/// a bare day for this hour of that day, and nonsense for now.
fn oldest(since: &str, view: &View) -> Result<String> {
    let is_day = since == "today" || (!since.contains(':') && since.parse::<jiff::civil::Date>().is_ok());
    let option = format!("--since={since}{}", if is_day { " 00:00:00" } else { "" });
    let answer = view.repository.git(&["rev-parse", "--since=now", &option, "--since=now"]).line(&view.call)?;
    match answer.lines().collect::<Vec<_>>()[..] {
        [before, age, after] if since.contains(':') || (age != before && age != after) => Ok(age.into()),
        _ => Err(Error::invalid(format!("`since` is no date in the past: `{}`", clip(since, 100)))
            .hint("Write it like `2025-06-22`, `2025-06-22 14:30` or `2 weeks ago`.")),
    }
}
