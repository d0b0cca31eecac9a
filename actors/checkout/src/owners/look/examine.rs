//! Comparing one file on the disk with what the journal knows of it.

use std::path::{Path, PathBuf};

use base::Result;
use base::text::Version;
use jiff::Timestamp;

use super::context::{Look, unowned};
use super::renames::Renames;
use crate::journal::{Concerned, KnownFile, LostLines, Ownership, Party, Position, StepNote};
use crate::node::{Node, Step};
use crate::owners::baseline::{Base, Baseline};
use crate::owners::commands::Suspects;
use crate::owners::lines::{Maker, Passage, State};
use crate::owners::reading::{Reading, is_withheld, read};
use crate::owners::scope::Sign;
use crate::owners::telling::FilesByAgent;

const MOVES_TRACED: u32 = 100;
/// What one look copies at most. Further files are recorded with no content.
const MAX_BYTES_KEPT: usize = 256 << 20;

pub(super) struct Subject {
    pub path: PathBuf,
    pub sign: Sign,
    pub known: Option<KnownFile>,
    /// Git's word, if it was asked.
    pub is_dirty: Option<bool>,
    pub is_gone: bool,
}

/// What the files of one repository have in common during a look.
pub(super) struct Examination<'a> {
    baseline: Option<&'a Baseline<'a>>,
    renames: Renames,
    last_save: Option<Timestamp>,
    pub committed: FilesByAgent,
}

/// A file that has changed, or whose base has.
struct Difference {
    old_base: Base,
    new_base: State,
    before: State,
    now: Reading,
    ownership: Ownership,
}

impl<'a> Examination<'a> {
    pub fn new(baseline: Option<&'a Baseline<'a>>, subjects: &[Subject], last_save: Option<Timestamp>) -> Self {
        let mut renames = Renames::default();
        for subject in subjects.iter().filter(|subject| subject.is_gone) {
            renames.note_gone(&subject.path, subject.known.as_ref(), baseline);
        }
        Self { baseline, renames, last_save, committed: FilesByAgent::new() }
    }
}

impl Look<'_> {
    pub(super) fn examine(&mut self, subject: Subject, examination: &mut Examination) -> Result<()> {
        let (path, baseline) = (subject.path.clone(), examination.baseline);
        // After `git init`, or a change of ignore rules, files are new to the journal that nobody has touched.
        let is_first_sight = subject.sign == Sign::None && baseline.is_some_and(|baseline| baseline.is_new);
        let was_there = (is_first_sight || subject.sign == Sign::Touched) && subject.known.is_none();
        let difference = match baseline {
            Some(baseline) => self.difference_in(baseline, subject)?,
            None => self.difference_without_base(subject)?,
        };
        let Some(difference @ Difference { old_base, new_base, before, now, ownership }) = &difference else {
            return Ok(());
        };
        let (after, is_clean) = (&now.state, now.state.node == new_base.node);
        let is_changed = before.node != after.node;
        let was_there = was_there && before.node.is_none() && old_base.state.node == new_base.node;
        let suspects = match was_there {
            true => Suspects::new(),
            false => self.running.suspects_of_change(&path, after, is_clean || old_base.state.node != new_base.node),
        };
        let is_in_git = || is_changed && !is_clean && baseline.is_some_and(|baseline| baseline.has_object_with(after));
        let mut maker =
            self.running.maker(&suspects, &path, before.node, &ownership.parties(), examination.last_save, is_in_git);
        let load = |node, path: &Path| self.state_of(Some(node), path).unwrap_or_default();
        let moved_in =
            (is_changed && !is_clean).then(|| examination.renames.owners_of(&path, after, &maker, load)).flatten();
        maker.is_harmless |= examination.renames.is_renamed(&path);
        let before_last_edit =
            is_changed.then(|| self.before_last_edit(&path, before, ownership)).transpose()?.flatten();
        let committed = self.committed_share(&path, [&old_base.state, new_base], before, ownership);
        let passage = Passage {
            old_base: &old_base.state,
            committed: committed.as_ref(),
            before_last_edit: before_last_edit.as_ref(),
            moved_in: moved_in.as_ref(),
            ..Passage::in_place(new_base, before, after, ownership)
        };
        let followed = self.advance(&path, baseline, &passage, &maker, now.stamp)?;
        // What a commit has left of a file that it deletes has moved to another.
        let committed =
            followed.committed.iter().filter(|owner| after.node.is_some() || !self.is_left_out(&path, owner));
        for owner in committed.filter_map(Party::agent_id) {
            examination.committed.entry(owner.clone()).or_default().insert(path.clone());
        }
        if !passage.changes_file() || was_there {
            // There is nothing to undo, but what HEAD lacks must be kept from now on.
            if !is_clean {
                self.keep(after, &State::default());
            }
            return Ok(());
        }
        self.keep_sides(difference, baseline);
        self.note_step(&path, &passage, &suspects, &maker, now.modified);
        self.report.has_taken_lines |= followed.takes_lines;
        if let Some(without) = followed.without_lost {
            self.keep(&without, before);
            let concerned = Concerned { victims: followed.victims, suspects: maker.agents };
            let lost = LostLines { path, with: before.node, without: without.node, concerned };
            self.report.change_by(&suspects, &self.running).losses.push(lost);
        }
        Ok(())
    }

    fn read_now(&self, path: &Path, known: Option<&KnownFile>) -> Reading {
        // One that is known by its stamp is not read until that changes.
        if let Some(known @ KnownFile { node: Some(node), stamp: Some(_), .. }) = known
            && let now = read(self.door, path, false)
            && now.stamp == known.stamp
        {
            return Reading { state: State::new(*node, None), ..now };
        }
        read(self.door, path, self.bytes_kept < MAX_BYTES_KEPT)
    }

    fn difference_in(&mut self, baseline: &Baseline, subject: Subject) -> Result<Option<Difference>> {
        let Subject { path, known, is_dirty, .. } = &subject;
        let entry = baseline.entry(baseline.head, path);
        let old_entry = match known {
            // The repository is newer than the row.
            Some(known) if known.top.as_deref() != Some(baseline.top()) => None,
            _ if baseline.recorded == baseline.head => entry,
            _ => baseline.entry(baseline.recorded, path),
        };
        if entry.or(old_entry).is_none() && self.drop_if_ignored(&subject)? {
            return Ok(None);
        }
        let mut now = self.read_now(path, known.as_ref());
        let is_as_known = known.as_ref().is_some_and(|known| known.node == now.state.node);
        if old_entry == entry && (is_as_known || (known.is_none() && entry.is_none() && subject.is_gone)) {
            self.note_permissions(&subject, &now);
            return Ok(None);
        }
        let base_of = |entry| baseline.base(entry, path, &now.state, is_withheld(self.door, path));
        let old_base = base_of(old_entry);
        let new_base = if old_entry == entry { old_base.state.clone() } else { base_of(entry).state };
        let is_clean = match is_dirty {
            _ if now.state.node == new_base.node => true,
            Some(false) => entry.is_some(),
            Some(true) if now.state.content.is_none() && entry.is_none() => false,
            _ => baseline.is_clean(baseline.head, path, &now.state, &new_base)?,
        };
        let KnownFile { node, differs, mut ownership, .. } = subject.known.clone().unwrap_or_default();
        if is_clean && now.state.node != new_base.node {
            // Git has stored it in another form, so its lines cannot be followed into the commit.
            ownership.claims.retain(|_| !is_as_known);
            now.state = new_base.clone();
        }
        let before = match differs {
            true if is_as_known => now.state.clone(),
            true => self.state_of(node, path)?,
            false => old_base.state.clone(),
        };
        let is_news = differs || old_entry != entry || before.node != now.state.node;
        Ok(is_news.then_some(Difference { old_base, new_base, before, now, ownership }))
    }

    /// A change of permissions is no change, but a file that is brought back should have its last ones.
    fn note_permissions(&mut self, Subject { path, known, .. }: &Subject, now: &Reading) {
        let mode_of = |node: Option<Node>| node.map(|node| node.mode);
        if let Some(known) = known.as_ref().filter(|known| mode_of(known.node) != mode_of(now.state.node)) {
            self.report.findings.files.insert(path.clone(), KnownFile { node: now.state.node, ..known.clone() });
        }
    }

    /// For a file that HEAD lacks. Build output is often ignored only after it has been recorded.
    fn drop_if_ignored(&mut self, Subject { path, known, is_dirty, is_gone, .. }: &Subject) -> Result<bool> {
        if *is_gone || *is_dirty == Some(true) || !self.is_ignored(path) {
            return Ok(false);
        }
        // One that is tracked despite an ignore rule stays so when a tool moves it.
        if known.is_some() && self.journal.last_steps(path, MOVES_TRACED)?.iter().any(|step| step.source.is_some()) {
            return Ok(false);
        }
        self.report.findings.files.extend(known.as_ref().map(|_| (path.clone(), KnownFile::default())));
        Ok(true)
    }

    fn difference_without_base(&mut self, subject: Subject) -> Result<Option<Difference>> {
        let is_unknown = subject.known.is_none() && subject.sign <= Sign::Touched;
        if is_unknown || self.drop_if_ignored(&subject)? {
            return Ok(None);
        }
        let now = self.read_now(&subject.path, subject.known.as_ref());
        if subject.known.as_ref().is_some_and(|known| known.node == now.state.node) {
            self.note_permissions(&subject, &now);
            return Ok(None);
        }
        let Subject { path, sign, known, .. } = subject;
        let before = match (&known, sign) {
            (Some(known), _) => self.state_of(known.node, &path)?,
            (None, Sign::Expected) => now.state.clone(),
            (None, Sign::Changed) => State::new(Node { mode: Node::NEW_FILE_MODE, version: Version::NONE }, None),
            (None, _) => State::default(),
        };
        let ownership = known.map_or_else(|| unowned(&before), |known| known.ownership);
        Ok(Some(Difference { old_base: Base::default(), new_base: State::default(), before, now, ownership }))
    }

    fn before_last_edit(&self, path: &Path, before: &State, ownership: &Ownership) -> Result<Option<State>> {
        if !ownership.parties().iter().any(|party| party.agent_id().is_some()) {
            return Ok(None);
        }
        let last = self.journal.last_step(path)?.filter(|last| last.agent.is_some() && last.step.after == before.node);
        last.map(|last| self.state_of(last.step.before, path)).transpose()
    }

    /// What undoing the step takes. A move of HEAD is never undone.
    fn keep_sides(
        &mut self,
        Difference { old_base, new_base, before, now, .. }: &Difference,
        baseline: Option<&Baseline>,
    ) {
        let moves_base = old_base.state.node != new_base.node;
        match baseline.filter(|_| before.node == old_base.state.node) {
            Some(_) if moves_base => {}
            Some(baseline) if now.state.node.is_none() => self.keep_committed(old_base, baseline),
            _ => self.keep(before, &State::default()),
        }
        if !moves_base || now.state.node != new_base.node {
            self.keep(&now.state, before);
        }
    }

    fn note_step(
        &mut self,
        path: &Path,
        passage: &Passage,
        suspects: &Suspects,
        maker: &Maker,
        modified: Option<Timestamp>,
    ) {
        let (before, after, follows_head) = (passage.before.node, passage.after.node, passage.moves_base());
        let command = self.running.named(suspects).next();
        match (command, before, after) {
            (Some(editor), Some(before), Some(after)) if editor.is_edit() => {
                editor.knowledge.edited(path, before.version, after.version)
            }
            (Some(editor), None, Some(after)) if editor.is_edit() => {
                _ = editor.knowledge.saw(path, after.version, Position::WHOLE_FILE)
            }
            (None, ..) if !follows_head => {
                let last_save = &mut self.report.findings.last_save;
                *last_save = (*last_save).max(modified.map(|time| time.min(Timestamp::now())));
            }
            _ => {}
        }
        let maker = command.filter(|_| maker.is_sure() && !follows_head).map(|command| command.author.name.clone());
        let change = self.report.change_by(suspects, &self.running);
        change.steps.push(Step { path: path.into(), before, after });
        change.notes.push(StepNote { maker, follows_head });
    }
}
