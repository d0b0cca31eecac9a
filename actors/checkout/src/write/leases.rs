//! Taking and releasing leases, and refusing whoever is in their way.

use std::borrow::Borrow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base::repository::is_linked_worktree;
use base::work::Work;
use base::{Error, Result, spelling};
use jiff::Timestamp;

use super::lock::Need;
use crate::access::Access;
use crate::door::Door;
use crate::journal::{Lease, Pattern};

const MAX_PATHS_PER_AGENT: usize = 200;

impl Access {
    /// Leases paths or globs, all or none. They end early with `process`, where one stands for the author.
    /// Returns all leases that then hold.
    pub fn lease(
        self,
        given: Vec<String>,
        ttl: Duration,
        reason: Option<String>,
        process: Option<u32>,
    ) -> Work<Vec<Lease>> {
        // Under the lock, no write that began before the lease can land after it.
        self.locked(Need::Writing, None, move |access, mut lock| {
            let Self { door, journal, author, .. } = access;
            access.check_cancelled()?;
            journal.end_leases(|lease| !journal.holds(lease))?;
            let (process, expires) = (process.unwrap_or(Lease::NO_PROCESS), Timestamp::now() + ttl);
            let mut wanted = Vec::new();
            for (pattern, path) in parse_all(door, &given)? {
                let (agent_id, agent, reason) = (author.id.clone(), author.name.clone(), reason.clone());
                wanted.push(Lease { id: 0, pattern, path, agent_id, agent, process, reason, expires });
            }
            let paths: Vec<_> = wanted.iter().map(|wanted| wanted.path.clone()).collect();
            lock.cover(&paths)?;
            let leases = access.leases_around(&Vec::from_iter(paths.iter().map(PathBuf::as_path)))?;
            access.check_free(leases, wanted.iter().map(|wanted| (&wanted.pattern, wanted.path.as_path())))?;
            let own = journal.stored_leases()?.into_iter().filter(|lease| lease.agent_id == author.id);
            check_count(own.filter(|own| !paths.contains(&own.path)).count() + wanted.len())?;
            journal.grant(&wanted)?;
            journal.leases()
        })
    }

    /// Ends the author's leases of these paths or globs, or with none all of its leases.
    pub fn release(&self, given: &[String]) -> Result<()> {
        let named = parse_all(&self.door, given)?;
        let is_named = |lease: &Lease| named.is_empty() || named.iter().any(|(_, path)| *path == lease.path);
        if self.journal.end_leases(|lease| lease.agent_id == self.author.id && is_named(lease))? == 0 {
            self.notices.add("You held no such lease. Name paths as you leased them, or none to release all.");
        }
        Ok(())
    }

    pub(crate) fn check_leases<'a>(&self, paths: impl IntoIterator<Item = &'a Path>) -> Result<()> {
        let paths: Vec<_> = paths.into_iter().collect();
        let mut leases = self.leases_around(&paths)?;
        leases.retain(|lease| !self.overruled.iter().any(|agent| agent.is_within(&lease.agent_id)));
        self.check_free(leases, paths.into_iter().map(|path| (Pattern::literal(path), path)))
    }

    /// What is held in this workspace, and in any other that has one of these paths.
    pub(crate) fn leases_around(&self, paths: &[&Path]) -> Result<Vec<Lease>> {
        let mut leases = self.journal.leases()?;
        for journal in self.journal.neighbours(&self.door.workspace, paths) {
            leases.extend(journal.leases()?);
        }
        Ok(leases)
    }

    /// Each pattern that is wanted comes with itself as an absolute path.
    fn check_free<'a>(
        &self,
        mut leases: Vec<Lease>,
        wanted: impl Iterator<Item = (impl Borrow<Pattern>, &'a Path)>,
    ) -> Result<()> {
        let first = self.obstacles(&mut leases, wanted).next();
        first.map_or(Ok(()), |(path, lease)| Err(refusal(lease, &self.door, path)))
    }

    /// The wanted paths that another's lease is in the way of. A sub-agent works under its parent's leases.
    pub(crate) fn obstacles<'a, 'l>(
        &self,
        leases: &'l mut [Lease],
        wanted: impl Iterator<Item = (impl Borrow<Pattern>, &'a Path)>,
    ) -> impl Iterator<Item = (&'a Path, &'l Lease)> {
        let is_any_foreign = leases.iter().any(|lease| !self.author.id.is_within(&lease.agent_id));
        let mut wanted = wanted.take_while(move |_| is_any_foreign).peekable();
        // A file that does not exist yet has no spelling on the disk, and nor has a glob.
        let folds = wanted.peek().is_some_and(|(_, path)| spelling::is_ignored_at(path));
        if folds {
            leases.iter_mut().for_each(|lease| lease.pattern = lease.pattern.folded());
        }
        let leases = &*leases;
        wanted.filter_map(move |(pattern, path)| {
            let folded = folds.then(|| pattern.borrow().folded());
            Some((path, self.obstacle(leases, folded.as_ref().unwrap_or(pattern.borrow()), path)?))
        })
    }

    fn obstacle<'l>(&self, leases: &'l [Lease], wanted: &Pattern, path: &Path) -> Option<&'l Lease> {
        // A worktree is there to keep work apart, so a lease such as `**/*.ts` in the checkout around it stays out.
        let stays_out = |lease: &Lease| {
            let mut roots = self.door.workspace.root.ancestors().take_while(|root| !lease.path.starts_with(root));
            roots.any(|root| path.starts_with(root) && is_linked_worktree(root))
        };
        let (own, others): (Vec<_>, Vec<_>) = (leases.iter().filter(|lease| lease.pattern.overlaps(wanted)))
            .partition(|lease| self.author.id.is_within(&lease.agent_id));
        // A workspace around this one grants a glob without seeing the leases in here, which were thus first.
        let came_later = |lease: &Lease| {
            !lease.path.starts_with(&self.door.workspace.root)
                && own.iter().any(|own| own.pattern.overlaps(&lease.pattern))
        };
        others.into_iter().find(|lease| !stays_out(lease) && !came_later(lease))
    }
}

fn parse_all(door: &Door, given: &[String]) -> Result<Vec<(Pattern, PathBuf)>> {
    check_count(given.len())?;
    given.iter().map(|given| Pattern::parse(door, given)).collect()
}

fn check_count(paths: usize) -> Result<()> {
    if paths > MAX_PATHS_PER_AGENT {
        return Err(Error::invalid(format!("An agent may lease {MAX_PATHS_PER_AGENT} paths"))
            .hint("Lease a folder or a glob instead."));
    }
    Ok(())
}

fn refusal(lease: &Lease, door: &Door, wanted: &Path) -> Error {
    let reason = lease.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
    Error::conflict(format!(
        "`{}` is under the lease of agent `{}` on `{}`{reason}, which expires at {:.0}, in {} s",
        door.show(wanted),
        lease.agent,
        door.show(&lease.path),
        lease.expires,
        lease.expires.duration_since(Timestamp::now()).as_secs(),
    ))
    .hint(format!(
        "Nothing was changed. Work elsewhere, ask for it with workspace_message {{to: {:?}, text}}, or wait for its \
         end with workspace_changes.",
        lease.agent
    ))
}
