//! What `project_info` tells an arriving agent about the memory.

use std::time::Duration;

use base::error::clip;
use base::{Error, Result};
use memory::{Priority, Store, Task, TaskStatus};
use runtime::Call;
use schemars::JsonSchema;
use serde::Serialize;

use super::actor::MemoryActor;
use super::call::{MemoryCall, NO_PROJECT_YET};
use super::destination;

/// The rest of `project_info` is not kept waiting longer for a database on the network.
const PATIENCE: Duration = Duration::from_secs(5);
const TASKS_SHOWN: usize = 10;
const AWAITED_SHOWN: usize = 3;
const ENTRIES_SHOWN: usize = 3;
const TITLE_CHARS: usize = 120;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "MemoryOverview")]
pub struct Overview {
    project_id: String,
    entries: usize,
    /// Newest first, so that a hand-off is found without guessing its words.
    latest_entries: Vec<LatestEntry>,
    /// How many tasks are pending or in progress.
    open_tasks: usize,
    /// The most urgent of those.
    tasks: Vec<OpenTask>,
}

#[derive(Serialize, JsonSchema)]
struct LatestEntry {
    id: String,
    title: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OpenTask {
    id: String,
    title: String,
    status: TaskStatus,
    priority: Priority,
    #[serde(skip_serializing_if = "Option::is_none")]
    claimed_by: Option<String>,
    /// The first few of the open tasks that it waits for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    waits_for: Vec<String>,
}

/// The state of the bound project, or `None` while nothing is saved. It never creates the SQLite file.
pub async fn overview(call: &Call) -> Result<Option<Overview>> {
    let is_local = destination::is_local(&call.project, &call.caller.origin);
    if is_local && !call.workspace.locations.db.exists() {
        return Ok(None);
    }
    let asking = call.clone();
    let reading = call.actor::<MemoryActor>().ask(move |memory| memory.read(asking, read)).await?;
    if is_local {
        return reading.await;
    }
    tokio::time::timeout(PATIENCE, reading).await.map_err(|_| Error::failed("Its database is slow to answer."))?
}

fn read(store: &Store, call: &MemoryCall) -> Result<Option<Overview>> {
    let Some(project_id) = call.project_filter(store, &None, false)?.filter(|id| id != NO_PROJECT_YET) else {
        return Ok(None);
    };
    let (open_tasks, tasks) = store.open_tasks(&project_id, TASKS_SHOWN)?;
    let outline = |task: Task| {
        Ok(OpenTask {
            waits_for: store.awaited(&task, AWAITED_SHOWN)?.into_iter().map(|awaited| awaited.id).collect(),
            title: clip(&task.title, TITLE_CHARS).into_owned(),
            id: task.id,
            status: task.status,
            priority: task.priority,
            claimed_by: task.claimed_by,
        })
    };
    let tasks = tasks.into_iter().map(outline).collect::<Result<_>>()?;
    let latest = store.latest_titles(&project_id, ENTRIES_SHOWN)?.into_iter();
    let latest_entries =
        latest.map(|(id, title)| LatestEntry { id, title: clip(&title, TITLE_CHARS).into() }).collect();
    let entries = store.count_entries(&project_id)?;
    Ok(Some(Overview { entries, latest_entries, project_id, open_tasks, tasks }))
}
