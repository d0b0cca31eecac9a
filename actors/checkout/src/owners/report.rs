//! Gathering the steps that a look finds into changes, and storing them.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use base::Result;
use base::error::clip;

use super::commands::{Changed, CommandId, Running, Suspects};
use super::telling::Teller;
use crate::journal::{Action, ChangeId, Findings, FoundChange, Journal};

/// Saves of the same files that follow each other this closely are one change.
const SAVES_APART: Duration = Duration::from_secs(30);
const LABEL_CHARS: usize = 100;

/// What later looks need to know of earlier ones.
#[derive(Default)]
pub struct Trail {
    pub changed: BTreeMap<CommandId, Changed>,
    /// The first change of each set of commands that is still running.
    first_changes: BTreeMap<Suspects, ChangeId>,
    /// Losses that are not told before this command has ended, since it may put the lines back.
    pub held_losses: BTreeMap<ChangeId, CommandId>,
    last_save: Option<Save>,
}

struct Save {
    paths: BTreeSet<PathBuf>,
    /// The run of saves, and the last of them.
    first: ChangeId,
    last: ChangeId,
    when: Instant,
}

/// What a look has found and not yet stored.
#[derive(Default)]
pub struct Report {
    pub findings: Findings,
    /// Uncommitted lines are gone. Within a run of saves, no undo would bring them back.
    pub has_taken_lines: bool,
    changes: BTreeMap<Suspects, FoundChange>,
}

impl Trail {
    /// Drops what concerns commands that have ended.
    pub fn keep_to(&mut self, running: &Running) {
        let runs = |id: &CommandId| running.commands.contains_key(id);
        self.changed.retain(|id, _| runs(id));
        self.first_changes.retain(|suspects, _| suspects.iter().all(runs));
        self.held_losses.retain(|_, id| runs(id));
    }

    fn whole_of(&self, suspects: &Suspects, change: &FoundChange, journal: &Journal) -> Result<Option<ChangeId>> {
        let goes_on = |save: &&Save| {
            save.when.elapsed() < SAVES_APART
                && is_plain_save(change)
                && change.steps.iter().all(|step| save.paths.contains(&step.path))
        };
        match self.last_save.as_ref().filter(goes_on) {
            Some(save) if suspects.is_empty() && journal.newest_change()? == Some(save.last) => Ok(Some(save.first)),
            _ => Ok(self.first_changes.get(suspects).copied()),
        }
    }
}

impl Report {
    pub fn change_by(&mut self, suspects: &Suspects, running: &Running) -> &mut FoundChange {
        self.changes.entry(suspects.clone()).or_insert_with(|| {
            let editor = running.named(suspects).next().filter(|command| command.is_edit());
            FoundChange {
                author: editor.map(|command| command.author.clone()),
                action: match editor {
                    Some(_) => Action::Edit,
                    None if suspects.is_empty() => Action::Outside,
                    None => Action::Command,
                },
                cause: cause(suspects, running),
                part_of: None,
                steps: Vec::new(),
                notes: Vec::new(),
                losses: Vec::new(),
            }
        })
    }

    /// It may be called again, as a large look does to bound its memory.
    pub fn store(&mut self, teller: &Teller, trail: &mut Trail) -> Result<()> {
        let (mut findings, mut all_suspects) = (take(&mut self.findings), Vec::new());
        if take(&mut self.has_taken_lines) {
            trail.last_save = None;
        }
        for (suspects, mut change) in take(&mut self.changes) {
            let mut in_order = Vec::from_iter(change.steps.into_iter().zip(change.notes));
            in_order.sort_unstable_by(|a, b| a.0.path.cmp(&b.0.path));
            (change.steps, change.notes) = in_order.into_iter().unzip();
            change.part_of = trail.whole_of(&suspects, &change, teller.journal)?;
            findings.changes.push(change);
            all_suspects.push(suspects);
        }
        let ids = teller.journal.store_findings(&teller.door.project.name, &findings)?;
        for ((change, ids), suspects) in findings.changes.iter().zip(ids).zip(all_suspects) {
            let (first, paths) =
                (change.part_of.unwrap_or(ids.change), change.steps.iter().map(|step| step.path.clone()));
            for command in &suspects {
                let changed = trail.changed.entry(*command).or_default();
                changed.paths.extend(paths.clone());
                changed.id.get_or_insert(first);
            }
            trail.held_losses.extend(ids.losses.iter().filter_map(|loss| Some((*loss, *suspects.last()?))));
            if suspects.is_empty() {
                let save = || Save { paths: paths.collect(), first, last: ids.change, when: Instant::now() };
                trail.last_save = is_plain_save(change).then(save);
            } else if change.author.is_none() {
                trail.first_changes.insert(suspects, first);
            }
        }
        findings.recovered.iter().try_for_each(|(_, path)| teller.withdraw_losses_at(path))?;
        if !findings.changes.is_empty() {
            teller.journal.announce();
        }
        Ok(())
    }
}

/// Such as "`npm test` of agent `ann`".
pub fn cause(suspects: &Suspects, running: &Running) -> Option<String> {
    let named = running
        .named(suspects)
        .map(|command| format!("`{}` of agent `{}`", clip(&command.label, LABEL_CHARS), command.author.name));
    named.reduce(|all, next| format!("{all} and {next}"))
}

/// An editor changes a file that is there, and one at a time.
fn is_plain_save(change: &FoundChange) -> bool {
    matches!((&change.steps[..], &change.notes[..]), ([step], [note]) if step.after.is_some() && !note.follows_head)
        && change.losses.is_empty()
}
