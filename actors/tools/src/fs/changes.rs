//! `workspace_changes`.

use std::collections::BTreeMap;
use std::time::Duration;

use base::budget::{fit_items, room_beside};
use base::inbox::Inbox;
use base::settings::{Project, Workspace};
use base::toolset::Toolset;
use base::work::Work;
use base::{Error, Result};
use checkout::Access;
use checkout::journal::{Action, Cursor, Lease, Record};
use jiff::Timestamp;
use runtime::Call;
use runtime::reply::Output;
use runtime::tool::{Effect, Plain, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::actor::FsActor;
use super::bookmark::Bookmark;
use super::lease::{self, LeaseView};
use crate::{plain, tree};

const MAX_WAIT: f64 = 3600.0;
/// How far back a call with no cursor looks.
const RECENT_STEPS: u32 = 50;
const STEPS_PER_REPLY: u32 = 5000;
const INBOX_LOOKS_APART: Duration = Duration::from_secs(1);
const GAP_NOTICE: &str = "Outside changes since `since` may be missing, after a restart or a flood of them.";

/// Who changed which files since a cursor, with agents and leases; may `wait` seconds.
#[derive(Deserialize, JsonSchema)]
pub struct Changes {
    since: Option<String>,
    /// Seconds to wait for a change, a message or a lease's end.
    #[serde(default)]
    wait: f64,
}

#[derive(Serialize, JsonSchema)]
pub struct News {
    /// Oldest first.
    changes: Vec<FileChange>,
    agents: Vec<Colleague>,
    leases: Vec<LeaseView>,
    cursor: String,
    /// More changes follow `cursor`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

#[derive(Serialize, JsonSchema)]
struct FileChange {
    path: String,
    kind: Kind,
    /// Null for a change made outside.
    agent: Option<String>,
    #[serde(skip)]
    cursor: Cursor,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Created,
    Modified,
    Deleted,
}

#[derive(Serialize, JsonSchema)]
struct Colleague {
    name: String,
    project: String,
}

impl News {
    /// Each file once for each of its makers, as it was last left by them.
    fn plain(self) -> Result<Output> {
        let mut by_maker = BTreeMap::<_, BTreeMap<_, _>>::new();
        for FileChange { path, kind, agent, .. } in &self.changes {
            let known = by_maker.entry(agent.as_deref().unwrap_or("outside")).or_default().entry(path).or_insert(kind);
            if !matches!(kind, Kind::Modified) {
                *known = kind;
            }
        }
        let marked = |(path, kind): (&String, &Kind)| match kind {
            Kind::Created => format!("{path} (new)"),
            Kind::Modified => path.clone(),
            Kind::Deleted => format!("{path} (deleted)"),
        };
        let changes = |(maker, files): (&str, BTreeMap<_, _>)| {
            plain::listed(&format!("changed by {maker}"), files.into_iter().map(marked))
        };
        let leases = self.leases.iter().map(|lease| format!("lease: {}", serde_json::json!(lease)));
        let text = [
            by_maker.into_iter().map(changes).collect(),
            plain::listed("agents", self.agents.iter().map(|agent| format!("{} in {}", agent.name, agent.project))),
            plain::lines(leases),
            format!("cursor: {}", self.cursor),
        ];
        Ok(Output::plain(text.concat(), ""))
    }
}

impl Tool for Changes {
    const NAME: &str = "workspace_changes";
    const WORKSPACE_WIDE: bool = true;
    const EFFECT: Effect = Effect::Reads;
    const TOOLSET: Toolset = Toolset::Project;
    const PLAIN: Plain<Self::Reply> = Some(News::plain);
    type Owner = FsActor;
    type Reply = News;

    fn lacks(workspace: &Workspace, _: &Project) -> Option<&'static str> {
        lease::lacks_shared_server(workspace)
    }

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<News>> {
        if !(0.0..=MAX_WAIT).contains(&self.wait) {
            return Err(Error::invalid(format!("`wait` must be 0 to {MAX_WAIT} seconds")));
        }
        let mut since = self.since.as_deref().filter(|since| !since.is_empty()).map(Bookmark::parse).transpose()?;
        let deadline = Instant::now() + Duration::from_secs_f64(self.wait);
        let (mut news, access) = (actor.journal.news(), actor.access(&call));
        Ok(Work::future(async move {
            loop {
                let (tree_cursor, (last_gap, newest_gap)) = catch_up(&call, access.clone()).await?;
                let crosses_gap = since.is_some_and(|since| !(last_gap..=newest_gap).contains(&since.last_gap));
                if crosses_gap {
                    call.notice(GAP_NOTICE);
                }
                let (call_again, reading) = (call.clone(), access.clone());
                let report =
                    Work::blocking(move || report(&call_again, &reading, since, self.wait > 0.0, newest_gap)).await?;
                if report.is_news || crosses_gap || Instant::now() >= deadline {
                    return Ok(report.news);
                }
                since = Some(report.bookmark);
                tokio::select! {
                    // After a restart of the actor its journal is another, and the watcher alone does the waking.
                    Ok(()) = news.changed() => {}
                    () = notice_arrives(&call) => {}
                    changed = tree::next_change(&call, tree_cursor) => changed?,
                    () = tokio::time::sleep_until(report.first_expiry.map_or(deadline, |at| at.min(deadline))) => {}
                }
            }
        }))
    }
}

/// Another process may post one, and cannot wake this one.
async fn notice_arrives(call: &Call) {
    let inbox = Inbox::of(&call.workspace, &call.agent.id);
    while inbox.is_empty() {
        tokio::time::sleep(INBOX_LOOKS_APART).await;
    }
}

/// Brings the journal up to date. Returns the tree's cursor, the checkout's last gap, and the newest of any checkout.
async fn catch_up(call: &Call, access: Access) -> Result<(u64, (i64, i64))> {
    let snapshot = tree::snapshot_of(&call.server, &call.project).await?;
    Work::blocking(move || {
        let mut recording = access.recording();
        recording.catch_up(&snapshot)?;
        Ok((snapshot.cursor, recording.gaps(&snapshot.root)))
    })
    .await
}

struct Report {
    news: News,
    bookmark: Bookmark,
    is_news: bool,
    first_expiry: Option<Instant>,
}

fn report(call: &Call, access: &Access, since: Option<Bookmark>, waits: bool, newest_gap: i64) -> Result<Report> {
    let Access { door, journal, .. } = access;
    let end = journal.end()?;
    let start = match since {
        Some(since) if since.step.is_foreign_to(end) => {
            call.notice("That cursor is another worktree's, so these are this one's latest changes.");
            journal.before_last(RECENT_STEPS)?
        }
        Some(since) => since.step,
        None if waits => end,
        None => journal.before_last(RECENT_STEPS)?,
    };
    let records = journal.steps_between(start, end, STEPS_PER_REPLY)?;
    let mut reached = records.last().map_or(end, |last| last.cursor);
    let is_listed = |record: &Record| {
        door.admits(&record.step.path) && (record.action == Action::Mkdir || !record.step.is_of_folder())
    };
    let change = |Record { step, agent, maker, cursor, .. }| {
        let kind = match (step.before, step.after) {
            (None, _) => Kind::Created,
            (_, None) => Kind::Deleted,
            _ => Kind::Modified,
        };
        FileChange { path: door.show(&step.path), kind, agent: agent.or(maker), cursor }
    };
    let mut changes: Vec<_> = records.into_iter().filter(is_listed).map(change).collect();

    let leases = journal.leases()?;
    let still_held = |since: Bookmark| leases.iter().filter(|lease| lease.id <= since.newest_lease).count() as i64;
    let lease_ended = since.is_some_and(|since| still_held(since) < since.leases);
    let time_left = |lease: &Lease| lease.expires.duration_since(Timestamp::now()).try_into().unwrap_or_default();
    let first_expiry = leases.iter().map(time_left).min().map(|left: Duration| Instant::now() + left);
    let bookmark = Bookmark::new(reached, &leases, newest_gap);

    let present = call.server.agents_in(call.server.top()).into_iter();
    let agents = present.map(|agent| Colleague { name: agent.name.clone(), project: agent.activity().default_project });
    let (mut agents, mut leases): (Vec<_>, _) = (agents.collect(), lease::views_for(access, leases));
    if fit_items(&mut agents, call.budget / 3) | fit_items(&mut leases, call.budget / 3) {
        call.notice("Not all agents and leases fit (limits.replyChars); `better-mcp status` lists them.");
    }
    let longest_cursor = Bookmark { step: Cursor::from_numbers([i64::MAX; 2]), ..bookmark }.text();
    let rest = News { changes: Vec::new(), agents, leases, cursor: longest_cursor, truncated: true };
    if fit_items(&mut changes, room_beside(&rest, call.budget)) {
        reached = changes.last().map_or(start, |last| last.cursor);
    }
    let (bookmark, truncated) = (Bookmark { step: reached, ..bookmark }, reached < end);
    if truncated {
        call.notice("More changes follow: pass `cursor` as `since`.");
    }
    let has_notices = !Inbox::of(&call.workspace, &call.agent.id).is_empty();
    let is_news = lease_ended || truncated || has_notices || !changes.is_empty();
    Ok(Report { news: News { changes, cursor: bookmark.text(), truncated, ..rest }, bookmark, is_news, first_expiry })
}
