//! `db_state`: what the dashboard shows of each project's database.

use std::sync::Arc;

use base::Result;
use base::settings::Project;
use base::toolset::Toolset;
use base::work::Work;
use runtime::Call;
use runtime::agent::Audience;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sql::Database;

use super::actor::DbActor;

/// Show each project's database connections.
#[derive(Deserialize, JsonSchema)]
pub struct State {}

#[derive(Serialize, JsonSchema)]
pub struct Databases {
    databases: Vec<DatabaseState>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DatabaseState {
    project: String,
    /// postgres or sqlite; null until the first call, since each agent's environment expands the URL.
    kind: Option<&'static str>,
    address: Option<String>,
    read_only: bool,
    connected: bool,
    in_use: usize,
    idle: usize,
    pool_size: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_error: Option<String>,
}

impl Tool for State {
    const NAME: &str = "db_state";
    const EFFECT: Effect = Effect::Reads;
    const AUDIENCE: Audience = Audience::Person;
    type Owner = DbActor;
    type Reply = Databases;

    fn start(self, owner: &mut DbActor, call: Call) -> Result<Work<Databases>> {
        let last_used = owner.last_used.clone();
        Ok(Work::blocking(move || {
            let projects = call.workspace.projects.iter().filter(|project| project.toolsets.contains(&Toolset::Db));
            Ok(Databases {
                databases: projects.map(|project| state_of(project, last_used.get(&project.name))).collect(),
            })
        }))
    }
}

fn state_of(project: &Project, last_used: Option<&Result<Arc<Database>>>) -> DatabaseState {
    let unused = DatabaseState {
        project: project.name.clone(),
        read_only: project.db.read_only,
        pool_size: project.db.pool_size,
        ..DatabaseState::default()
    };
    match last_used {
        None => unused,
        Some(Err(error)) => DatabaseState { last_error: Some(error.message.clone()), ..unused },
        Some(Ok(database)) => {
            let usage = database.usage();
            DatabaseState {
                kind: Some(usage.kind),
                address: Some(usage.address),
                connected: usage.connected,
                in_use: usage.in_use,
                idle: usage.idle,
                last_error: database.last_error(),
                ..unused
            }
        }
    }
}
