//! Leases: which of them hold now, and the refusal of those who are in their way.

use std::borrow::Borrow;
use std::path::{Path, PathBuf};

use base::author::AgentId;
use base::repository::is_linked_worktree;
use base::{Error, Result, spelling};
use jiff::Timestamp;
use runtime::ServerState;
use rustix::process::{Pid, test_kill_process};
use schemars::JsonSchema;
use serde::Serialize;

use super::journal::Journal;
use super::pattern::Pattern;
use super::{Access, Door};

/// One path or glob that an agent holds.
pub struct Lease {
    pub id: i64,
    pub pattern: Pattern,
    /// The pattern as an absolute path.
    pub path: PathBuf,
    pub agent_id: AgentId,
    pub agent: String,
    /// The holder's process, by which its exit is known even if the server that granted the lease was killed.
    pub process: u32,
    pub reason: Option<String>,
    pub expires: Timestamp,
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

impl Lease {
    /// For a holder whose exit only the server can see.
    pub const NO_PROCESS: u32 = 0;

    pub fn holds(&self, server: &ServerState) -> bool {
        let process = i32::try_from(self.process).ok().and_then(Pid::from_raw);
        let has_exited = || process.is_some_and(|process| test_kill_process(process) == Err(rustix::io::Errno::SRCH));
        let is_present = || server.agents().iter().any(|agent| agent.id == self.agent_id);
        self.expires > Timestamp::now() && (!has_exited() || is_present())
    }

    pub fn is_granted_with(&self, other: &Self) -> bool {
        self.agent_id == other.agent_id && self.expires == other.expires
    }

    fn refusal(&self, door: &Door, wanted: &Path) -> Error {
        let reason = self.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
        Error::conflict(format!(
            "`{}` is under the lease of agent `{}` on `{}`{reason}, which expires at {:.0}, in {} s",
            door.show(wanted),
            self.agent,
            door.show(&self.path),
            self.expires,
            self.expires.duration_since(Timestamp::now()).as_secs(),
        ))
        .hint("Nothing was changed. Work elsewhere, or wait for its end with workspace_changes.")
    }
}

pub fn holding(journal: &Journal, server: &ServerState) -> Result<Vec<Lease>> {
    Ok(journal.leases()?.into_iter().filter(|lease| lease.holds(server)).collect())
}

pub fn views(leases: &[Lease], show: impl Fn(&Path) -> String) -> Vec<LeaseView> {
    let view = |granted: &[Lease]| LeaseView {
        id: granted[0].id,
        paths: granted.iter().map(|lease| show(&lease.path)).collect(),
        agent: granted[0].agent.clone(),
        reason: granted[0].reason.clone(),
        expires_at: format!("{:.3}", granted[0].expires),
    };
    leases.chunk_by(Lease::is_granted_with).map(view).collect()
}

impl Access {
    /// Those that concern the caller's paths, its own first.
    pub(super) fn lease_views(&self, mut leases: Vec<Lease>) -> Vec<LeaseView> {
        leases.retain(|lease| self.door.admits(&lease.path));
        leases.sort_by_key(|lease| lease.agent_id != self.call.agent.id);
        views(&leases, |path| self.door.show(path))
    }

    pub(super) fn check_leases<'a>(&self, paths: impl IntoIterator<Item = &'a Path>) -> Result<()> {
        let paths: Vec<_> = paths.into_iter().collect();
        self.check_free(self.leases_around(&paths)?, paths.into_iter().map(|path| (Pattern::literal(path), path)))
    }

    /// What is held in this workspace, and in any other that has one of these paths.
    pub(super) fn leases_around(&self, paths: &[&Path]) -> Result<Vec<Lease>> {
        let mut leases = holding(&self.journal, &self.call.server)?;
        for journal in self.neighbours.over(&self.call.workspace, paths) {
            leases.extend(holding(&journal, &self.call.server)?);
        }
        Ok(leases)
    }

    /// Each pattern that is wanted comes with itself as an absolute path.
    pub(super) fn check_free<'a>(
        &self,
        mut leases: Vec<Lease>,
        wanted: impl Iterator<Item = (impl Borrow<Pattern>, &'a Path)>,
    ) -> Result<()> {
        if leases.iter().all(|lease| lease.agent_id == self.call.agent.id) {
            return Ok(());
        }
        let mut wanted = wanted.peekable();
        // A file that does not exist yet has no spelling on the disk, and nor has a glob.
        if wanted.peek().is_some_and(|(_, path)| spelling::is_ignored_at(path)) {
            leases.iter_mut().for_each(|lease| lease.pattern = lease.pattern.folded());
            return wanted.try_for_each(|(pattern, path)| self.check_one(&leases, &pattern.borrow().folded(), path));
        }
        wanted.try_for_each(|(pattern, path)| self.check_one(&leases, pattern.borrow(), path))
    }

    fn check_one(&self, leases: &[Lease], wanted: &Pattern, path: &Path) -> Result<()> {
        // A worktree is there to keep work apart, so a lease such as `**/*.ts` in the checkout around it stays out.
        let stays_out = |lease: &Lease| {
            let mut roots = self.call.workspace.root.ancestors().take_while(|root| !lease.path.starts_with(root));
            roots.any(|root| path.starts_with(root) && is_linked_worktree(root))
        };
        let (own, others): (Vec<_>, Vec<_>) = (leases.iter().filter(|lease| lease.pattern.overlaps(wanted)))
            .partition(|lease| lease.agent_id == self.call.agent.id);
        // A workspace around this one grants a glob without seeing the leases in here, which were thus first.
        let came_later = |lease: &Lease| {
            !lease.path.starts_with(&self.call.workspace.root)
                && own.iter().any(|own| own.pattern.overlaps(&lease.pattern))
        };
        let in_the_way = others.iter().find(|lease| !stays_out(lease) && !came_later(lease));
        in_the_way.map_or(Ok(()), |lease| Err(lease.refusal(&self.door, path)))
    }
}
