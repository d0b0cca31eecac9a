//! `git_status`.

use std::collections::{BTreeMap, BTreeSet};

use base::Result;
use base::budget::{fit_items, json_chars};
use base::error::clip;
use base::work::Work;
use bstr::BString;
use checkout::Access;
use checkout::git::{self, Changes, CommitRecord, LogEntry, View, revision};
use checkout::journal::Holding;
use checkout::owners::warn_if_failed;
use checkout::tree::Snapshot;
use runtime::Call;
use runtime::reply::Output;
use runtime::tool::{Effect, Plain, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::GitActor;
use super::log::in_words;
use crate::repository::{FromWatcher, with_changes};
use crate::{fs, plain};

/// Show the branch and the changed files.
#[derive(Deserialize, JsonSchema)]
pub struct Status {}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitStatus {
    /// `HEAD` when detached.
    branch: String,
    is_clean: bool,
    staged: Vec<String>,
    unstaged: Vec<String>,
    untracked: Vec<String>,
    ahead: usize,
    behind: usize,
    last_commit: Option<LogEntry>,
    /// Who has uncommitted lines in each file in which an agent has.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    owners: BTreeMap<String, BTreeSet<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    conflicted: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    renamed: Vec<Rename>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    detached: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    operation: Option<&'static str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

#[derive(Serialize, JsonSchema)]
struct Rename {
    from: String,
    to: String,
}

impl Tool for Status {
    const NAME: &str = "git_status";
    const EFFECT: Effect = Effect::Reads;
    const PLAIN: Plain<Self::Reply> = Some(GitStatus::plain);
    type Owner = GitActor;
    type Reply = GitStatus;

    fn start(self, _: &mut GitActor, call: Call) -> Result<Work<GitStatus>> {
        Ok(Work::future(async move {
            let access = fs::access_for(&call).await?;
            let cached = access.recorder.repositories.at(git::project_top(&call.project)?, &call.caller.origin);
            let reply = move |view: &View, known: FromWatcher, call: &Call| {
                let status = report(view, &*Changes::covering(view, known.changes)?)?;
                // A status must work where the journal does not, as on a full disk.
                let owners = owners(view, &access, known.files.as_deref()).unwrap_or_default();
                Ok(GitStatus { owners, ..status }.fit(call))
            };
            with_changes(cached, call, reply).await
        }))
    }
}

/// Where no agent has or had lines, none can have gained any, and so nothing is recorded.
fn owners(view: &View, access: &Access, watched: Option<&Snapshot>) -> Result<BTreeMap<String, BTreeSet<String>>> {
    access.replay_steps()?;
    let known = [access.journal.agents_holdings()?, access.journal.agents_absent_lines()?];
    if known.iter().all(Vec::is_empty) {
        return Ok(BTreeMap::new());
    }
    warn_if_failed(match watched {
        Some(snapshot) => access.recording().catch_up(snapshot),
        None => access.record_files(known.iter().flatten().map(|file| file.path.as_path())),
    });
    let door = view.door();
    let names = |file: Holding| (door.show(&file.path), file.owners.iter().map(|party| party.name().into()).collect());
    Ok(access.journal.agents_holdings()?.into_iter().filter(|file| door.admits(&file.path)).map(names).collect())
}

fn report(view: &View, changes: &Changes) -> Result<GitStatus> {
    let indexed = &changes.indexed;
    let show = |paths: &mut dyn Iterator<Item = &BString>| -> Vec<String> {
        paths.filter(|path| view.admits(path)).map(|path| view.show(path)).collect()
    };
    // A file that was moved out of sight is a deletion.
    let moved_away = indexed.renamed.iter().filter(|(to, _)| !view.admits(to)).map(|(_, from)| from);
    let staged: BTreeSet<_> = indexed.staged.keys().chain(moved_away).collect();
    let renamed = indexed.renamed.iter().filter(|(to, from)| view.admits(to) && view.admits(from));
    let last_commit = indexed.head.map(|head| git::record(view, head)).transpose()?;
    let status = GitStatus {
        branch: indexed.branch.clone().unwrap_or_else(|| "HEAD".into()),
        staged: show(&mut staged.into_iter()),
        unstaged: show(&mut changes.unstaged.keys()),
        untracked: show(&mut changes.untracked.iter()),
        conflicted: show(&mut indexed.conflicted.iter()),
        renamed: renamed.map(|(to, from)| Rename { from: view.show(from), to: view.show(to) }).collect(),
        ahead: indexed.ahead,
        behind: indexed.behind,
        last_commit: last_commit.map(CommitRecord::into_summary),
        detached: indexed.branch.is_none(),
        operation: revision::operation(view)?,
        ..GitStatus::default()
    };
    let lists = [&status.staged, &status.unstaged, &status.untracked, &status.conflicted];
    Ok(GitStatus { is_clean: lists.iter().all(|list| list.is_empty()), ..status })
}

impl GitStatus {
    /// Each file has its owners after it.
    fn plain(self) -> Result<Output> {
        let mut facts = vec![if self.detached { "detached HEAD".into() } else { format!("branch {}", self.branch) }];
        let distances = [(self.ahead, "ahead"), (self.behind, "behind")].into_iter().filter(|(count, _)| *count > 0);
        facts.extend(distances.map(|(count, side)| format!("{count} {side}")));
        facts.extend(self.operation.map(|operation| format!("{operation} in progress")));
        facts.extend(self.is_clean.then(|| "clean".into()));
        let owned = |file: &String| match self.owners.get(file) {
            Some(owners) => format!("{file} ({})", Vec::from_iter(owners.iter().map(String::as_str)).join(" and ")),
            None => file.clone(),
        };
        let text = [
            facts.join(", ") + "\n",
            plain::lines(self.last_commit.iter().map(|commit| format!("HEAD {}", in_words(commit)))),
            plain::listed("conflicted", self.conflicted.iter().map(owned)),
            plain::listed("staged", self.staged.iter().map(owned)),
            plain::listed("renamed", self.renamed.iter().map(|Rename { from, to }| format!("{from} -> {to}"))),
            plain::listed("unstaged", self.unstaged.iter().map(owned)),
            plain::listed("untracked", self.untracked.iter().map(owned)),
        ];
        Ok(Output::plain(text.concat(), ""))
    }

    /// Cuts the longest lists first, so that a flood of untracked files hides no conflict.
    fn fit(mut self, call: &Call) -> Self {
        if json_chars(&self) <= call.budget {
            return self;
        }
        if let Some(commit) = &mut self.last_commit {
            commit.message = clip(&commit.message, call.budget / 10).into_owned();
        }
        self.truncated = true;
        let counts = [&self.staged, &self.unstaged, &self.untracked, &self.conflicted].map(Vec::len);
        let mut owners = Vec::from_iter(std::mem::take(&mut self.owners));
        fit_items(&mut owners, call.budget / 5);
        self.owners = owners.into_iter().collect();
        fit_items(&mut self.renamed, call.budget / 5);
        let whole = json_chars(&self);
        let mut lists = [&mut self.staged, &mut self.unstaged, &mut self.untracked, &mut self.conflicted];
        lists.sort_by_cached_key(json_chars);
        let mut room = (call.budget + lists.iter().map(json_chars).sum::<usize>()).saturating_sub(whole);
        for (list, left) in lists.into_iter().zip((1..=4).rev()) {
            fit_items(list, room / left);
            room = room.saturating_sub(json_chars(list));
        }
        let [staged, unstaged, untracked, conflicted] = counts;
        call.notice(format!(
            "The lists were truncated (limits.replyChars). In all: {staged} staged, {unstaged} unstaged, {untracked} \
             untracked, {conflicted} conflicted. git_diff with `path`, and fs_find, list a folder at a time."
        ));
        self
    }
}
