//! Reads commits: who made them, when and why.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use base::{Error, Result};
use bstr::{BString, ByteSlice};
use git2::Oid;
use jiff::Timestamp;
use jiff::tz::Offset;
use schemars::JsonSchema;
use serde::Serialize;

use super::view::View;

/// Past this many commits, the command skips faster than libgit2 reads.
const MAX_WALK: usize = 1100;

#[derive(Clone, Serialize, JsonSchema)]
pub struct LogEntry {
    pub hash: String,
    pub message: String,
    pub author: String,
    pub date: String,
}

pub struct CommitRecord {
    /// With the whole message.
    pub entry: LogEntry,
    pub parents: Vec<Oid>,
}

impl CommitRecord {
    /// The entry with its subject only: the first paragraph, on one line.
    pub fn into_summary(self) -> LogEntry {
        let lines = self.entry.message.lines().map(str::trim_ascii_end).skip_while(|line| line.is_empty());
        let message = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ");
        LogEntry { message, ..self.entry }
    }
}

#[derive(Debug)]
pub struct LogQuery {
    pub start: LogStart,
    pub skip: usize,
    pub count: usize,
    /// Options of `git log` whose meaning does not depend on the time.
    pub filters: Vec<String>,
    pub path: Option<BString>,
}

#[derive(Debug)]
pub enum LogStart {
    Commit(Oid),
    Range(String),
}

pub fn record(view: &View, id: Oid) -> Result<CommitRecord> {
    let query = LogQuery { start: LogStart::Commit(id), skip: 0, count: 1, filters: Vec::new(), path: None };
    records(view, &query)?.pop().ok_or_else(|| Error::not_found(format!("There is no commit {id}")))
}

pub fn records(view: &View, query: &LogQuery) -> Result<Vec<CommitRecord>> {
    let repository = &view.repository;
    let is_plain = query.filters.is_empty() && query.path.is_none() && !repository.maps_authors;
    if let LogStart::Commit(id) = query.start
        && is_plain
        && query.skip + query.count <= MAX_WALK
        && let Some(found) = repository.in_process(|library| walk(library, id, query))
    {
        return Ok(found);
    }
    let start = match &query.start {
        LogStart::Commit(id) => id.to_string(),
        LogStart::Range(range) => range.clone(),
    };
    let output = repository.remember(format!("{query:?}"), || {
        let format = "--format=%H%x00%P%x00%aN%x00%ai%x00%B";
        let git = view.git(&["log", "-z", format, "--encoding=UTF-8", "--no-show-signature", "--no-follow"]);
        let page = [format!("--skip={}", query.skip), format!("--max-count={}", query.count)];
        git.args(page).args(&query.filters).args([start]).paths(&query.path).output()
    })?;
    let fields: Vec<_> = output.split_str("\0").collect();
    let parse = |[hash, parents, author, date, message]: &[&[u8]; 5]| {
        let [hash, author, date, message] = [*hash, author, date, message.trim_ascii_end()].map(text);
        let parents = parents.fields().map(|id| repository.parse_id(id)).collect::<Result<_>>()?;
        Ok(CommitRecord { entry: LogEntry { hash, message, author, date }, parents })
    };
    fields.as_chunks().0.iter().map(parse).collect()
}

/// Git's default order: the newest by commit time, and of equals the first found. libgit2's own walk reads the
/// whole history before it gives that order.
fn walk(library: &git2::Repository, start: Oid, query: &LogQuery) -> Option<Vec<CommitRecord>> {
    let mut seen = HashSet::new();
    let mut queue = BinaryHeap::new();
    let mut found = Vec::new();
    let mut next = vec![start];
    for position in 0..query.skip + query.count {
        for id in next.drain(..) {
            if seen.insert(id) {
                queue.push((library.find_commit(id).ok()?.time().seconds(), Reverse(seen.len()), id));
            }
        }
        let Some((_, _, id)) = queue.pop() else { break };
        let commit = library.find_commit(id).ok()?;
        next.extend(commit.parent_ids());
        if position >= query.skip {
            found.push(describe(&commit)?);
        }
    }
    Some(found)
}

fn describe(commit: &git2::Commit) -> Option<CommitRecord> {
    if !matches!(commit.message_encoding(), Ok(None)) {
        return None;
    }
    // libgit2 trims punctuation off names, so the header is read as it is.
    let line = commit.raw_header_bytes().lines().find_map(|line| line.strip_prefix(b"author "))?;
    let (name, rest) = line.split_once_str("<")?;
    let (seconds, zone) = rest.rsplit_once_str("> ")?.1.to_str().ok()?.split_once(' ')?;
    let entry = LogEntry {
        hash: commit.id().to_string(),
        message: text(commit.message_raw_bytes().trim_ascii_end()),
        author: text(name.trim_ascii_end()),
        date: date(seconds, zone)?,
    };
    Some(CommitRecord { entry, parents: commit.parent_ids().collect() })
}

/// `2025-06-22 14:30:00 -0400`, from a time and a zone as git stores them.
pub fn date(seconds: &str, zone: &str) -> Option<String> {
    let zone: i32 = zone.parse::<i16>().ok()?.into();
    let offset = Offset::from_seconds((zone / 100 * 60 + zone % 100) * 60).ok()?;
    let local = offset.to_datetime(Timestamp::from_second(seconds.parse().ok()?).ok()?);
    Some(format!("{} {} {zone:+05}", local.date(), local.time()))
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
