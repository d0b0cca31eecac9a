//! Turns a caller's words into a question to the history.

use base::error::clip;
use base::{Error, Result};

use super::command::check_argument;
use super::history::LogStart;
use super::revision::{self, Range};
use super::view::View;

/// Where a log of a ref or a range starts. `None` on a branch with no commit yet.
pub fn log_start(view: &View, spelling: Option<&str>) -> Result<Option<LogStart>> {
    let (spelling, commit) = (revision::or_head(spelling), |spelling| revision::commit(view, spelling));
    Ok(match Range::parse(spelling) {
        Some(Range { from, to, symmetric }) => {
            Some(LogStart::Range(format!("{}{}{}", commit(from)?, if symmetric { "..." } else { ".." }, commit(to)?)))
        }
        None if spelling == "HEAD" => revision::head(view)?.map(LogStart::Commit),
        None => Some(LogStart::Commit(commit(spelling)?)),
    })
}

/// The options of `git log` for those of these that are given.
pub fn log_filters(view: &View, author: Option<&str>, grep: Option<&str>, since: Option<&str>) -> Result<Vec<String>> {
    let mut filters = Vec::new();
    for (name, value) in [("author", author), ("grep", grep), ("since", since)] {
        let Some(value) = value.filter(|value| !value.trim().is_empty()) else { continue };
        check_argument(name, value)?;
        filters.push(if name == "since" { oldest(value.trim(), view)? } else { format!("--{name}={value}") });
    }
    Ok(filters)
}

/// The option that keeps commits from `since` on. Git fills what it cannot read in a date from the clock, so it takes
/// a bare day for this hour of that day, and nonsense for now.
fn oldest(since: &str, view: &View) -> Result<String> {
    let is_day = since == "today" || (!since.contains(':') && since.parse::<jiff::civil::Date>().is_ok());
    let option = format!("--since={since}{}", if is_day { " 00:00:00" } else { "" });
    let answer = view.git(&["rev-parse", "--since=now", &option, "--since=now"]).line()?;
    match answer.lines().collect::<Vec<_>>()[..] {
        [before, age, after] if since.contains(':') || (age != before && age != after) => Ok(age.into()),
        _ => Err(Error::invalid(format!("`since` is no date in the past: `{}`", clip(since, 100)))
            .hint("Write it like `2025-06-22`, `2025-06-22 14:30` or `2 weeks ago`.")),
    }
}
