//! `git_log`.

use base::budget::fit_items;
use base::error::clip;
use base::work::Work;
use base::{Error, Result};
use checkout::git::{self, CommitRecord, LogEntry, LogQuery, View};
use runtime::Call;
use runtime::reply::Output;
use runtime::tool::{Effect, Plain, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use super::actor::GitActor;
use crate::plain;
use crate::repository::{requester, with_repositories};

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
    const PLAIN: Plain<Self::Reply> =
        Some(|log| Ok(Output::plain(plain::lines(log.iter().map(in_words)), "No commits.")));
    type Owner = GitActor;
    type Reply = Vec<LogEntry>;

    fn start(self, _: &mut GitActor, call: Call) -> Result<Work<Vec<LogEntry>>> {
        let searches = self.path.is_some() || self.author.is_some() || self.grep.is_some();
        Ok(with_repositories(call, move |repositories, call| {
            let caller = call.clone();
            let list = move || self.list(&repositories.view(self.path.as_deref(), requester(&call))?, &call);
            if searches { caller.heavy(list) } else { Work::blocking(list) }
        }))
    }
}

impl Log {
    fn list(&self, view: &View, call: &Call) -> Result<Vec<LogEntry>> {
        let asked = self.limit.unwrap_or(DEFAULT_LIMIT);
        if !(1..=MAX_LIMIT).contains(&asked) {
            return Err(Error::invalid(format!("`limit` must be from 1 to {MAX_LIMIT}")).hint("Page with `offset`."));
        }
        let limit = asked.min(call.project.max_commits);
        let skip = self.offset.unwrap_or(0).min(MAX_OFFSET);
        let path = self.path.as_deref().map(|path| view.locate(path)).transpose()?;
        // A submodule's whole log has its merges and empty commits too.
        let path = path.filter(|path| !path.is_empty() || view.holds_project());
        let filters = git::log_filters(view, self.author.as_deref(), self.grep.as_deref(), self.since.as_deref())?;
        let Some(start) = git::log_start(view, self.r#ref.as_deref())? else { return Ok(Vec::new()) };
        // One more than the cap shows whether the cap cut anything.
        let query = LogQuery { start, skip, count: asked.min(limit + 1), filters, path };
        let mut entries: Vec<_> = git::records(view, &query)?.into_iter().map(CommitRecord::into_summary).collect();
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
}

/// With a short hash, and the day alone.
pub fn in_words(LogEntry { hash, message, author, date }: &LogEntry) -> String {
    format!("{hash:.12} {date:.10} {author}: {message}")
}
