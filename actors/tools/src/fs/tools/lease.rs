//! `workspace_lease`.

use std::path::PathBuf;
use std::time::Duration;

use base::settings::{Project, Workspace};
use base::toolset::Toolset;
use base::work::Work;
use base::{Error, Result};
use jiff::Timestamp;
use runtime::Call;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fs::lease::{self, Lease, LeaseView};
use crate::fs::lock::WriteLock;
use crate::fs::pattern::Pattern;
use crate::fs::{Access, FsActor};

const DEFAULT_TTL: f64 = 900.0;
const MAX_TTL: f64 = 86_400.0;
const MAX_PATHS_PER_AGENT: usize = 200;
const MAX_REASON_CHARS: usize = 500;

/// Reserve paths or globs, so that no other agent can change them. `release` with no paths ends all yours.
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

impl Tool for TakeLease {
    const NAME: &str = "workspace_lease";
    const WORKSPACE_WIDE: bool = true;
    const EFFECT: Effect = Effect::Ungated;
    const TOOLSET: Toolset = Toolset::Project;
    const PERSONAL: bool = true;
    type Owner = FsActor;
    type Reply = Leases;

    fn lacks(workspace: &Workspace, _: &Project) -> Option<&'static str> {
        super::lacks_shared_server(workspace)
    }

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<Leases>> {
        actor.end_leases_on_exit(&call.server, call.identity()?);
        if self.paths.len() > MAX_PATHS_PER_AGENT {
            return Err(too_many());
        }
        let access = actor.access(call);
        if self.release {
            return Ok(Work::blocking(move || self.end(&access).and_then(|()| visible(&access))));
        }
        // Under the lock, no write that began before the lease can land after it.
        Ok(access.locked(move |access, mut lock| self.take(access, &mut lock).and_then(|()| visible(access))))
    }
}

impl TakeLease {
    fn take(self, access: &Access, lock: &mut WriteLock) -> Result<()> {
        let Access { call, door, journal, .. } = access;
        call.check_cancelled()?;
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
        journal.end_leases(|lease| !lease.holds(&call.server))?;
        let process = call.caller.lasting_process().unwrap_or(Lease::NO_PROCESS);
        let expires = Timestamp::now() + Duration::from_secs_f64(ttl);
        let wanted = self.paths.iter().map(|given| {
            let (pattern, path) = Pattern::parse(door, given)?;
            let (agent_id, agent, reason) = (call.agent.id.clone(), call.agent.name.clone(), self.reason.clone());
            Ok(Lease { id: 0, pattern, path, agent_id, agent, process, reason, expires })
        });
        let wanted = wanted.collect::<Result<Vec<_>>>()?;
        let paths: Vec<_> = wanted.iter().map(|wanted| wanted.path.clone()).collect();
        lock.cover(&paths)?;
        let leases = access.leases_around(&Vec::from_iter(paths.iter().map(PathBuf::as_path)))?;
        access.check_free(leases, wanted.iter().map(|wanted| (&wanted.pattern, wanted.path.as_path())))?;
        let own = journal.leases()?.into_iter().filter(|lease| lease.agent_id == call.agent.id);
        let unrenewed = own.filter(|own| !paths.contains(&own.path));
        if unrenewed.count() + wanted.len() > MAX_PATHS_PER_AGENT {
            return Err(too_many());
        }
        journal.grant(&wanted)
    }

    fn end(self, access: &Access) -> Result<()> {
        let paths = self.paths.iter().map(|given| Ok(Pattern::parse(&access.door, given)?.1));
        let paths = paths.collect::<Result<Vec<_>>>()?;
        let is_named = |lease: &Lease| paths.is_empty() || paths.contains(&lease.path);
        if access.journal.end_leases(|lease| lease.agent_id == access.call.agent.id && is_named(lease))? == 0 {
            access.call.notice("You held no such lease. Name paths as you leased them, or none to release all.");
        }
        access.news.send_replace(());
        Ok(())
    }
}

fn too_many() -> Error {
    Error::invalid(format!("An agent may lease {MAX_PATHS_PER_AGENT} paths")).hint("Lease a folder or a glob instead.")
}

fn visible(access: &Access) -> Result<Leases> {
    Ok(Leases { leases: access.lease_views(lease::holding(&access.journal, &access.call.server)?) })
}
