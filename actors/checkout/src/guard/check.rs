//! The check of one line for one agent.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::Result;
use base::asked::Asked;
use base::repository::top_above;

use super::action::Action;
use super::forecast::Forecast;
use super::hazards::{Hazards, Step};
use super::obvious;
use super::refusal::Refusal;
use super::touch::{Harm, Touch};
use super::verdict::{self, Outcome, Stakes};
use super::watched::Watched;
use crate::access::Access;
use crate::git::Requester;
use crate::journal::{Holding, Lease, Party, Pattern};
use crate::tree::Snapshot;

pub struct Guard {
    pub access: Access,
    pub requester: Requester,
    /// That of the barrier, if there was one.
    pub files: Option<Arc<Snapshot>>,
}

/// What a repeated call has said yes to.
#[derive(Clone, Default)]
pub struct Accepted(Stakes);

impl Accepted {
    pub fn add(&mut self, more: Self) {
        more.0.into_iter().for_each(|(stake, files)| self.0.entry(stake).or_default().extend(files));
    }

    fn covers(&self, stakes: &Stakes) -> bool {
        stakes.iter().all(|(stake, files)| self.0.get(stake).is_some_and(|accepted| files.is_subset(accepted)))
    }
}

/// What a check does with a question that was asked before.
#[derive(Clone)]
pub enum Asking {
    /// The answer stays, since the call is checked again once it is approved.
    BeforeApproval,
    /// The answer is used up, unless an earlier check of this same call has accepted all that is at stake.
    BeforeStart(Accepted),
}

impl Guard {
    /// Refuses the line, or lets it pass. It blocks.
    pub fn check(&self, hazards: &Hazards, asking: Asking) -> Result<Accepted> {
        let mut touches = obvious::touches(hazards, &self.access)?;
        let mut stakes = verdict::stakes(&touches, &self.access);
        if stakes.keys().all(|stake| stake.outcome != Outcome::Refuse) {
            touches = self.touches(hazards)?;
            stakes = verdict::stakes(&touches, &self.access);
        }
        let (caller, folder) = (&self.access.author.id, hazards.line.folder());
        let is_answered = || {
            let (asked, key) =
                (Asked::of(&self.access.door.workspace), format!("{:?}", (hazards.line.text(), folder, &stakes)));
            match &asking {
                Asking::BeforeApproval => asked.would_be_repeat(caller, &key),
                Asking::BeforeStart(accepted) => accepted.covers(&stakes) || asked.is_repeat(caller, &key),
            }
        };
        if stakes.is_empty() || stakes.keys().all(|stake| stake.outcome == Outcome::Ask) && is_answered() {
            return Ok(Accepted(stakes));
        }
        Err(Refusal { stakes: &stakes, touches: &touches, caller, folder }.error())
    }

    fn touches(&self, hazards: &Hazards) -> Result<Vec<Touch>> {
        let holdings = if hazards.needs_owners() { self.access.journal.holdings()? } else { Vec::new() };
        let starts =
            hazards.writes.iter().map(|write| write.start()).chain(hazards.steps.iter().map(|step| &*step.folder));
        let mut leases = self.access.leases_around(&Vec::from_iter(starts))?;
        let leased: BTreeSet<_> =
            leases.iter().filter(|lease| self.binds(lease)).map(|lease| lease.pattern.start()).collect();

        let deleted = holdings.iter().filter(|Holding { path, .. }| {
            hazards.writes.iter().any(|write| write.deletes && write.covers(path)) && path.symlink_metadata().is_ok()
        });
        let mut touches: Vec<_> = deleted.map(|holding| Touch::of(holding, Harm::Delete, true)).collect();
        let mut written: Vec<_> =
            leased.iter().flat_map(|start| hazards.writes.iter().flat_map(|write| write.files_within(start))).collect();

        let mut by_top = BTreeMap::<_, Vec<_>>::new();
        hazards.steps.iter().for_each(|step| by_top.entry(&*step.top).or_default().push(step));
        for (top, steps) in by_top {
            if let Some(forecast) = self.forecast(top, &steps, &holdings, !leased.is_empty())? {
                touches.extend(forecast.touches);
                // A folder that is removed takes along the leased paths inside it.
                let inner = leased
                    .iter()
                    .filter(|start| start.exists() && forecast.written.iter().any(|path| start.starts_with(path)));
                written.extend(inner.cloned().collect::<Vec<_>>());
                written.extend(forecast.written);
            }
        }
        touches.extend(self.under_leases(&written, &mut leases));
        Ok(touches)
    }

    fn binds(&self, lease: &Lease) -> bool {
        !self.access.author.id.is_within(&lease.agent_id)
    }

    /// `None` where the caller works alone, so that git need not be asked.
    fn forecast<'a>(
        &'a self,
        top: &Path,
        steps: &[&Step],
        holdings: &'a [Holding],
        is_any_leased: bool,
    ) -> Result<Option<Forecast<'a>>> {
        let inside: Vec<_> = holdings.iter().filter(|holding| holding.path.starts_with(top)).collect();
        let is_callers = |party: &Party| party.agent_id() == Some(&self.access.author.id);
        let is_alone = !is_any_leased && inside.iter().all(|holding| holding.owners.iter().all(is_callers));
        // The journal does not know all that a stash holds, or that is ignored.
        if is_alone && !steps.iter().any(|step| matches!(step.action, Action::Unstash { .. } | Action::Clean { .. })) {
            return Ok(None);
        }
        let own = inside.into_iter().filter(|holding| top_above(&holding.path) == Some(top)).collect();
        let cached = self.access.recorder.repositories.at(top, &self.requester.origin);
        let view = cached.view(self.requester.clone())?;
        let watched = self.files.clone().map(|files| Watched { cached, files });
        let mut forecast = Forecast::new(view, watched, &self.access, own);
        steps.iter().try_for_each(|step| forecast.play(&step.action, &step.folder))?;
        Ok(Some(forecast))
    }

    fn under_leases(&self, written: &[PathBuf], leases: &mut [Lease]) -> Vec<Touch> {
        let wanted = written.iter().map(|path| (Pattern::literal(path), path.as_path()));
        let touch = |(path, lease): (&Path, &Lease)| {
            let holder = Party::Agent { id: lease.agent_id.clone(), name: lease.agent.clone() };
            Touch { harm: Harm::Write, path: path.into(), owners: [holder].into(), is_sure: true }
        };
        self.access.obstacles(leases, wanted).map(touch).collect()
    }
}
