//! Working the steps that file tools have taken into the owners.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use base::Result;

use super::context::{Look, unowned};
use super::moves::departing;
use crate::journal::{Action, Owners, Ownership, Party, Record};
use crate::node::{Node, Step};
use crate::owners::baseline::Baseline;
use crate::owners::lines::{Followed, Maker, Means, Passage, State, owners_of_changed};
use crate::owners::reading::{is_withheld, read};
use crate::owners::telling::{FilesByAgent, FilesByParty};

impl Look<'_> {
    /// A tool looks at its files before it changes them, so its steps are measured against the recorded HEAD.
    pub fn replay(&mut self) -> Result<()> {
        let (mut undone, mut swept) = (BTreeMap::<_, FilesByAgent>::new(), BTreeMap::<_, FilesByParty>::new());
        for record in self.journal.unattributed_steps()? {
            if let Some(maker) = maker_of(&record).filter(|_| record.action == Action::Replace) {
                for owner in
                    self.owners_of_replaced(&record.step)?.into_iter().filter(|owner| owner.doer() != maker.doer())
                {
                    let files = swept.entry((record.cursor.change(), maker.clone())).or_default().entry(owner);
                    files.or_default().insert(record.step.path.clone());
                }
            }
            let victims = self.replay_step(&record)?.map_or_default(|followed| followed.victims);
            for victim in victims.iter().filter_map(Party::agent_id) {
                let undo = (record.cursor.change(), record.agent.clone().unwrap_or_default());
                undone.entry(undo).or_default().entry(victim.clone()).or_default().insert(record.step.path.clone());
            }
            self.report.findings.attributed.push(record.cursor);
            self.store_if_large()?;
        }
        undone.iter().for_each(|((undo, by), owners)| self.teller().tell_undone(owners, *undo, by));
        swept.iter().for_each(|((change, by), owners)| self.teller().tell_swept(owners, *change, by));
        Ok(())
    }

    /// Of the uncommitted lines that a step which is next to be replayed has changed.
    fn owners_of_replaced(&mut self, step: &Step) -> Result<Owners> {
        let Some(known) = self.known(&step.path)?.filter(|known| known.differs) else { return Ok(Owners::new()) };
        let [before, after] = [self.state_of(step.before, &step.path)?, self.state_of(step.after, &step.path)?];
        Ok(owners_of_changed(&known.ownership, &before, &after))
    }

    /// `None` for a folder, or a file that git ignores.
    fn replay_step(&mut self, record: &Record) -> Result<Option<Followed>> {
        let Record { step: step @ Step { path, .. }, source, target, .. } = record;
        let Some(agent) = maker_of(record).filter(|_| !step.is_of_folder()) else { return Ok(None) };
        let baseline = self.top_above(path).map(|top| self.baseline(&top)).transpose()?.flatten();
        let baseline = baseline.as_deref();
        let entry = baseline.and_then(|baseline| baseline.entry(baseline.recorded, path));
        let known = self.known(path)?;
        // A file that is tracked despite an ignore rule stays so when it moves.
        let is_tracked =
            |file: &PathBuf| baseline.is_some_and(|baseline| baseline.entry(baseline.recorded, file).is_some());
        let moved_in = source.as_ref().map(|source| self.known(source)).transpose()?.flatten();
        let was_tracked = || {
            source.as_ref().is_some_and(|source| is_tracked(source) || (moved_in.is_some() && self.is_ignored(source)))
        };
        if known.is_none() && entry.is_none() && (step.after.is_none() || (!was_tracked() && self.is_ignored(path))) {
            return Ok(None);
        }

        // The step of a new file has the permissions that were asked for, and the umask has had its say since.
        let as_made = |node: Node| match path.symlink_metadata().ok().filter(Metadata::is_file) {
            _ if node.mode != Node::NEW_FILE_MODE => node,
            Some(file) => Node { version: node.version, ..Node::unread(&file) },
            None => Node { mode: self.origin.umask.applied_to(node.mode), ..node },
        };
        let (mut after, mut stamp) = (self.state_of(step.after.map(as_made), path)?, None);
        if after.node.is_some() && after.content.is_none() {
            // The next look must know the file by what it can see of it.
            let now = read(self.door, path, true);
            stamp = now.stamp;
            after = if now.state.content.is_some() && source.is_some() { now.state } else { after };
        }
        let base = baseline.map_or_default(|baseline| baseline.base(entry, path, &after, is_withheld(self.door, path)));
        if let Some(baseline) = baseline.filter(|_| target.is_some()) {
            self.keep_committed(&base, baseline);
        }
        if source.as_ref().is_some_and(|source| moved_in.is_none() && !is_tracked(source)) {
            self.keep(&after, &State::default());
        }
        let base = base.state;
        if let Some(baseline) = baseline
            && after.node != base.node
            && baseline.is_clean(baseline.recorded, path, &after, &base)?
        {
            after = base.clone();
        }

        let Some((before, ownership)) = self.state_before(step, baseline, &base)? else { return Ok(None) };
        let moved_in =
            source.as_ref().map(|source| departing(source, moved_in.unwrap_or_default().ownership, baseline));
        let passage = Passage { moved_in: moved_in.as_ref(), ..Passage::in_place(&base, &before, &after, &ownership) };
        let means = if record.action == Action::Undo { Means::Undo } else { Means::Edit };
        let maker = Maker::tool(agent, means);
        let maker = Maker {
            is_harmless: maker.is_harmless || target.is_some(),
            is_sweeping: record.action == Action::Replace && !before.is_opaque(),
            ..maker
        };
        self.advance(path, baseline, &passage, &maker, stamp).map(Some)
    }

    /// The file and its owners before a step. They are those of its row, except for the steps of a journal in format 1,
    /// between which anything may have happened. `None` if such a step no longer matters.
    fn state_before(
        &mut self,
        step: &Step,
        baseline: Option<&Baseline>,
        base: &State,
    ) -> Result<Option<(State, Ownership)>> {
        let (path, known): (&Path, _) = (&step.path, self.known(&step.path)?);
        let Some(baseline) = baseline else {
            let before = self.state_of(known.as_ref().map_or(step.before, |known| known.node), path)?;
            return Ok(Some((before.clone(), known.map_or_else(|| unowned(&before), |known| known.ownership))));
        };
        let known = known.unwrap_or_default();
        let recorded = if known.differs { self.state_of(known.node, path)? } else { base.clone() };
        let is_unread = |node: Node| node.version == base::text::Version::NONE;
        if recorded.node == step.before
            || step.before.is_some_and(is_unread)
            || (recorded.node.is_some() && recorded.content.is_none())
        {
            return Ok(Some((recorded, known.ownership)));
        }
        let before = self.state_of(step.before, path)?;
        if !known.differs && baseline.is_clean(baseline.recorded, path, &before, base)? {
            return Ok(Some((recorded, known.ownership)));
        }
        if !known.differs && read(self.door, path, true).state.node == base.node {
            return Ok(None);
        }
        let gap = Passage::in_place(base, &recorded, &before, &known.ownership);
        let followed =
            self.advance(path, Some(baseline), &gap, &Maker { is_harmless: true, ..Maker::outside() }, None)?;
        Ok(Some((before, followed.ownership)))
    }
}

fn maker_of(record: &Record) -> Option<Party> {
    Some(Party::Agent { id: record.agent_id.clone()?, name: record.agent.clone()? })
}
