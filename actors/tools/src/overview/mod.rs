//! What a person sees of the server itself: its agents, actors and calls.

use base::settings::AuthMode;
use base::work::Work;
use base::{Result, VERSION};
use jiff::Timestamp;
use runtime::Call;
use runtime::agent::Audience;
use runtime::entry::Entry;
use runtime::metrics::{BUCKET_SECONDS, INTERVAL_SECONDS, Metrics};
use runtime::supervisor::ActorState;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::project::ProjectActor;

pub(crate) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<ListAgents>(),
        Entry::of::<ListWorktrees>(),
        Entry::of::<ConfigState>(),
        Entry::of::<ServerState>(),
    ]
}

/// The agents present.
#[derive(Deserialize, JsonSchema)]
pub struct ListAgents {}

#[derive(Serialize, JsonSchema)]
pub struct Agents {
    agents: Vec<AgentState>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AgentState {
    name: String,
    /// That of its last call.
    project: String,
    /// Set where it works in another worktree than the server's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    worktree: Option<String>,
    last_tool: Option<String>,
    #[schemars(with = "Option<String>")]
    last_call_at: Option<Timestamp>,
}

impl Tool for ListAgents {
    const NAME: &str = "agents_list";
    const EFFECT: Effect = Effect::Reads;
    const AUDIENCE: Audience = Audience::Person;
    type Owner = ProjectActor;
    type Reply = Agents;

    fn start(self, _: &mut ProjectActor, call: Call) -> Result<Work<Agents>> {
        let agents = call.server.agents().into_iter().map(|agent| {
            let activity = agent.activity();
            let (last_tool, last_call_at) = activity.last_call.unzip();
            let is_elsewhere = activity.worktree != call.server.first().top();
            let worktree = is_elsewhere.then(|| activity.worktree.display().to_string());
            AgentState {
                name: agent.name.clone(),
                project: activity.last_project.unwrap_or(activity.default_project),
                worktree,
                last_tool,
                last_call_at,
            }
        });
        Ok(Work::done(Agents { agents: agents.collect() }))
    }
}

/// The worktrees that have been used.
#[derive(Deserialize, JsonSchema)]
pub struct ListWorktrees {}

#[derive(Serialize, JsonSchema)]
pub struct Worktrees {
    worktrees: Vec<OpenWorktree>,
}

#[derive(Serialize, JsonSchema)]
struct OpenWorktree {
    /// As `agents_list` has it.
    worktree: Option<String>,
    /// What sends a call there.
    project: String,
}

impl Tool for ListWorktrees {
    const NAME: &str = "worktrees_list";
    const EFFECT: Effect = Effect::Reads;
    const AUDIENCE: Audience = Audience::Person;
    type Owner = ProjectActor;
    type Reply = Worktrees;

    fn start(self, _: &mut ProjectActor, call: Call) -> Result<Work<Worktrees>> {
        let worktrees = call.server.open_worktrees().into_iter().map(|open| OpenWorktree {
            worktree: (!open.is_first()).then(|| open.top().display().to_string()),
            project: open.workspace().project_at(open.top()).root.display().to_string(),
        });
        Ok(Work::done(Worktrees { worktrees: worktrees.collect() }))
    }
}

/// Whether the config on the disk is the one in force.
#[derive(Deserialize, JsonSchema)]
pub struct ConfigState {}

#[derive(Serialize, JsonSchema)]
pub struct Config {
    /// Why the last good one stays in force instead.
    problem: Option<String>,
}

impl Tool for ConfigState {
    const NAME: &str = "config_state";
    const EFFECT: Effect = Effect::Reads;
    const AUDIENCE: Audience = Audience::Person;
    type Owner = ProjectActor;
    type Reply = Config;

    fn start(self, _: &mut ProjectActor, call: Call) -> Result<Work<Config>> {
        Ok(Work::done(Config { problem: call.server.settings().problem() }))
    }
}

/// The projects, the actors that have been used, and the calls so far.
#[derive(Deserialize, JsonSchema)]
pub struct ServerState {}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct State {
    version: &'static str,
    root: String,
    auth_mode: AuthMode,
    projects: Vec<ProjectState>,
    actors: Vec<ActorState>,
    metrics: Metrics,
    bucket_seconds: &'static [f64],
    interval_seconds: i64,
}

#[derive(Serialize, JsonSchema)]
struct ProjectState {
    name: String,
    root: String,
    checkout: String,
    toolsets: Vec<&'static str>,
    broken: Option<String>,
}

impl Tool for ServerState {
    const NAME: &str = "server_state";
    const EFFECT: Effect = Effect::Reads;
    const AUDIENCE: Audience = Audience::Person;
    type Owner = ProjectActor;
    type Reply = State;

    fn start(self, _: &mut ProjectActor, call: Call) -> Result<Work<State>> {
        let projects = call.workspace.projects.iter().map(|project| ProjectState {
            name: project.name.clone(),
            root: project.root.display().to_string(),
            checkout: project.checkout.display().to_string(),
            toolsets: project.toolsets.iter().map(|toolset| toolset.key()).collect(),
            broken: project.broken.clone(),
        });
        Ok(Work::done(State {
            version: VERSION,
            root: call.workspace.root.display().to_string(),
            auth_mode: call.workspace.auth.mode,
            projects: projects.collect(),
            actors: call.server.actor_states(),
            metrics: call.server.metrics().lock().clone(),
            bucket_seconds: &BUCKET_SECONDS,
            interval_seconds: INTERVAL_SECONDS,
        }))
    }
}
