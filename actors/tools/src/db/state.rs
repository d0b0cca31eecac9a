//! `db_state` and `db_check`: what the dashboard shows of each project's database.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base::Result;
use base::settings::Project;
use base::toolset::Toolset;
use base::work::Work;
use jiff::Timestamp;
use runtime::Call;
use runtime::agent::Audience;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sql::{Database, Health};

use super::actor::{DbActor, Use};
use super::destination;

/// How long a check waits for a database, unless its statements may take less.
const CHECK_TIMEOUT: Duration = Duration::from_secs(4);

/// Show what is known of each project's database. It connects to none.
#[derive(Deserialize, JsonSchema)]
pub struct State {}

#[derive(Serialize, JsonSchema)]
pub struct Databases {
    databases: Vec<DatabaseState>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DatabaseState {
    project: String,
    /// postgres or sqlite; null until the first call, since each agent's environment expands the URL.
    kind: Option<&'static str>,
    address: Option<String>,
    read_only: bool,
    in_use: usize,
    idle: usize,
    pool_size: usize,
    /// When a call or a check last worked or failed.
    #[schemars(with = "Option<String>")]
    tried_at: Option<Timestamp>,
    /// Why it failed then.
    failure: Option<String>,
}

impl Tool for State {
    const NAME: &str = "db_state";
    const EFFECT: Effect = Effect::Reads;
    const AUDIENCE: Audience = Audience::Person;
    type Owner = DbActor;
    type Reply = Databases;

    fn start(self, owner: &mut DbActor, call: Call) -> Result<Work<Databases>> {
        let states = with_database(&call).map(|project| state_of(project, owner.last_used.get(&project.name)));
        Ok(Work::done(Databases { databases: states.collect() }))
    }
}

fn with_database(call: &Call) -> impl Iterator<Item = &Arc<Project>> {
    call.workspace.projects.iter().filter(|project| project.toolsets.contains(&Toolset::Db))
}

fn state_of(project: &Project, last_used: Option<&Use>) -> DatabaseState {
    let (usage, health) = match last_used {
        None => (None, None),
        Some(Use { database: Ok(database), .. }) => (Some(database.usage()), database.health()),
        Some(Use { database: Err(error), at, .. }) => {
            (None, Some(Health { at: *at, failure: Some(error.message.clone()) }))
        }
    };
    DatabaseState {
        project: project.name.clone(),
        read_only: project.db.read_only,
        pool_size: project.db.pool_size,
        kind: usage.as_ref().map(|usage| usage.kind),
        in_use: usage.as_ref().map_or(0, |usage| usage.in_use),
        idle: usage.as_ref().map_or(0, |usage| usage.idle),
        address: usage.map(|usage| usage.address),
        tried_at: health.as_ref().and_then(|health| health.at.try_into().ok()),
        failure: health.and_then(|health| health.failure),
    }
}

/// Try these projects' databases now, each in the environment of the last agent that used it. `db_state` tells how it went.
#[derive(Deserialize, JsonSchema)]
pub struct Check {
    projects: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Checked {}

impl Tool for Check {
    const NAME: &str = "db_check";
    const EFFECT: Effect = Effect::Reads;
    const AUDIENCE: Audience = Audience::Person;
    type Owner = DbActor;
    type Reply = Checked;

    fn start(self, _: &mut DbActor, call: Call) -> Result<Work<Checked>> {
        Ok(Work::future(async move {
            let mut distinct: Vec<(Arc<Database>, Duration)> = Vec::new();
            for project in with_database(&call).filter(|project| self.projects.contains(&project.name)) {
                if let Ok(database) = find_again(project.clone(), &call).await
                    && !distinct.iter().any(|(known, _)| Arc::ptr_eq(known, &database))
                {
                    distinct.push((database, project.db.timeout.min(CHECK_TIMEOUT)));
                }
            }
            futures::future::join_all(distinct.iter().map(|(database, timeout)| database.check(*timeout))).await;
            Ok(Checked {})
        }))
    }
}

/// Where the project's URL leads now, which becomes its last use.
async fn find_again(project: Arc<Project>, call: &Call) -> Result<Arc<Database>> {
    let (actor, name) = (call.actor::<DbActor>(), project.name.clone());
    let origin = actor.ask(move |actor| actor.last_used.get(&name)?.origin.clone()).await?;
    let (name, workspace) = (project.name.clone(), call.workspace.clone());
    let environment = origin.clone().unwrap_or_else(|| call.caller.origin.clone());
    let found = Work::blocking(move || destination::find(&workspace, &project, &environment)).await;
    let found = found.map_err(|error| match origin {
        Some(_) => error,
        None => error.hint("No agent has used it yet, so this is in the server's own environment."),
    });
    let note = move |actor: &mut DbActor| {
        let database = found.map(|found| actor.pool(found.database));
        actor.last_used.insert(name, Use { database: database.clone(), origin, at: SystemTime::now() });
        database
    };
    actor.ask(note).await?
}
