//! `workspace_lease`.

use std::path::Path;
use std::time::Duration;

use base::settings::{Project, Workspace};
use base::toolset::Toolset;
use base::work::Work;
use base::{Error, Result};
use checkout::Access;
use checkout::journal::Lease;
use runtime::Call;
use runtime::owner::Owner;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::FsActor;

const DEFAULT_TTL: f64 = 900.0;
const MAX_TTL: f64 = 86_400.0;
const MAX_REASON_CHARS: usize = 500;

/// Reserve paths or globs against other agents' changes. `release` with no paths ends all yours.
#[derive(Deserialize, JsonSchema)]
pub struct TakeLease {
    #[serde(default)]
    paths: Vec<String>,
    /// Seconds: 900.
    ttl: Option<f64>,
    reason: Option<String>,
    #[serde(default)]
    release: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Leases {
    pub leases: Vec<LeaseView>,
}

/// The paths that were leased in one call.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LeaseView {
    pub id: i64,
    pub paths: Vec<String>,
    pub agent: String,
    pub reason: Option<String>,
    pub expires_at: String,
}

impl Tool for TakeLease {
    const NAME: &str = "workspace_lease";
    const WORKSPACE_WIDE: bool = true;
    const EFFECT: Effect = Effect::Ungated;
    const TOOLSET: Toolset = Toolset::Project;
    const PERSONAL: bool = true;
    type Owner = FsActor;
    type Reply = Leases;

    fn lacks(workspace: &Workspace, _: &Project) -> Option<&'static str> {
        lacks_shared_server(workspace)
    }

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<Leases>> {
        call.agent.check_known()?;
        actor.end_leases_on_exit(&call.agent);
        let access = actor.access(&call);
        if self.release {
            return Ok(Work::future(async move {
                let is_done = self.paths.is_empty() && release_everywhere(&call).await? > 0;
                Work::blocking(move || {
                    if !is_done {
                        access.release(&self.paths)?;
                    }
                    visible(&access)
                })
                .await
            }));
        }
        let ttl = self.ttl.unwrap_or(DEFAULT_TTL);
        if ttl <= 0.0 || ttl > MAX_TTL {
            return Err(Error::invalid(format!("`ttl` must be over 0 and at most {MAX_TTL} seconds")));
        }
        if self.paths.is_empty() {
            return Err(Error::invalid("`paths` is empty").hint("Name what to lease; workspace_changes lists leases."));
        }
        if self.reason.as_ref().is_some_and(|reason| reason.chars().nth(MAX_REASON_CHARS).is_some()) {
            return Err(Error::invalid(format!("`reason` is over {MAX_REASON_CHARS} characters")));
        }
        let taken =
            access.clone().lease(self.paths, Duration::from_secs_f64(ttl), self.reason, call.caller.lasting_process());
        Ok(taken.map(move |leases| Leases { leases: views_for(&access, leases) }))
    }
}

/// Ends the caller's leases in every worktree, and counts them.
async fn release_everywhere(call: &Call) -> Result<usize> {
    let mut ended = 0;
    for actor in FsActor::started(&call.server) {
        let (journal, agent) = (actor.ask(|actor| actor.journal.clone()).await?, call.agent.id.clone());
        ended += Work::blocking(move || journal.end_leases(|lease| lease.agent_id == agent)).await?;
    }
    Ok(ended)
}

pub(super) fn lacks_shared_server(workspace: &Workspace) -> Option<&'static str> {
    (!workspace.shared).then_some("the shared server of `better-mcp run --workspace`")
}

fn visible(access: &Access) -> Result<Leases> {
    Ok(Leases { leases: views_for(access, access.journal.leases()?) })
}

/// Those that concern the caller's paths, its own first.
pub(super) fn views_for(access: &Access, mut leases: Vec<Lease>) -> Vec<LeaseView> {
    leases.retain(|lease| access.door.admits(&lease.path));
    leases.sort_by_key(|lease| lease.agent_id != access.author.id);
    views(&leases, |path| access.door.show(path))
}

pub(super) fn views(leases: &[Lease], show: impl Fn(&Path) -> String) -> Vec<LeaseView> {
    let view = |granted: &[Lease]| LeaseView {
        id: granted[0].id,
        paths: granted.iter().map(|lease| show(&lease.path)).collect(),
        agent: granted[0].agent.clone(),
        reason: granted[0].reason.clone(),
        expires_at: format!("{:.3}", granted[0].expires),
    };
    leases.chunk_by(Lease::is_granted_with).map(view).collect()
}
