//! The commands that are running, and which of them has made a change.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::author::Author;
use base::shell_line::{GitCommand, Line};
use base::stamps::Stamp;
use jiff::{SignedDuration, Timestamp};

use super::choice::Choice;
use super::edit::Edit;
use super::lines::{Maker, Means, State};
use crate::journal::{ChangeId, Knowledge, Owners, Party};
use crate::node::Node;

/// For this long after a save from outside, a person may be at work in any file.
const PERSON_STAYS: SignedDuration = SignedDuration::from_mins(10);

pub enum Kind {
    Foreground(Line),
    /// It may run for hours, so only what it visibly writes is its own.
    Background(Line),
    /// A hook of `git_commit` that runs in the checkout itself.
    Hooks,
    /// A move of HEAD to a commit of these lines. It changes no file.
    Commit(Arc<Choice>),
    Edit(Edit),
}

/// Something that an agent runs, and that may change files.
pub struct Command {
    pub(crate) author: Arc<Author>,
    pub(crate) knowledge: Arc<Knowledge>,
    pub(crate) label: String,
    pub(crate) kind: Kind,
    /// Tells other servers of it.
    pub(crate) lock: Option<File>,
    /// If it may begin a merge or the like: the git directory, and the operation that was under way at its start.
    pub(crate) operation: Option<(PathBuf, Option<Stamp>)>,
}

/// Later commands have greater ids.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct CommandId(u64);

/// What was found while a command ran.
#[derive(Clone, Default)]
pub struct Changed {
    /// Absolute.
    pub paths: BTreeSet<PathBuf>,
    pub id: Option<ChangeId>,
}

#[derive(Clone, Default)]
pub(super) struct Running {
    pub commands: BTreeMap<CommandId, Arc<Command>>,
    last_id: CommandId,
}

/// The commands that may have made a change, in the order of their start. With none, it was made outside.
pub(super) type Suspects = Vec<CommandId>;

impl Command {
    fn writes(&self, path: &Path) -> bool {
        match &self.kind {
            Kind::Foreground(line) => line.writes(path) || line.may_rewrite(path),
            Kind::Background(line) => line.writes(path),
            Kind::Edit(edit) => edit.paths().any(|edited| edited == path),
            Kind::Hooks | Kind::Commit(_) => false,
        }
    }

    /// As `ruff --fix a.py` does.
    fn names(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_name = |word: &str| word.trim_matches(['"', '\'']).rsplit('/').next() == Some(&name);
        matches!(&self.kind, Kind::Foreground(line) if line.text().split_whitespace().any(is_name))
    }

    /// What these bring into the tree, conflict markers too, is the work of whoever runs them.
    pub(super) fn brings_in_commits(&self) -> bool {
        let brings = |git: &GitCommand| {
            ["merge", "pull", "rebase", "cherry-pick", "revert", "am", "apply", "checkout", "restore"]
                .contains(&&*git.subcommand)
        };
        matches!(&self.kind, Kind::Foreground(line) if line.git_commands().iter().any(brings))
    }

    /// These put working files among git's objects, whoever has saved them.
    fn stores_files(&self) -> bool {
        let stores = |git: &GitCommand| ["add", "commit", "stash"].contains(&&*git.subcommand);
        !matches!(&self.kind, Kind::Foreground(line) if !line.git_commands().iter().any(stores))
    }

    pub(super) fn may_write_anything(&self) -> bool {
        matches!(self.kind, Kind::Foreground(_) | Kind::Hooks)
    }

    pub(super) fn runs_git(&self) -> bool {
        match &self.kind {
            Kind::Foreground(line) | Kind::Background(line) => line.runs_git(),
            Kind::Edit(_) => false,
            Kind::Hooks | Kind::Commit(_) => true,
        }
    }

    pub(super) fn is_edit(&self) -> bool {
        matches!(self.kind, Kind::Edit(_))
    }
}

impl Running {
    pub fn add(&mut self, command: Command) -> CommandId {
        self.last_id.0 += 1;
        self.commands.insert(self.last_id, Arc::new(command));
        self.last_id
    }

    fn ids_where(&self, holds: impl Fn(&Command) -> bool) -> Suspects {
        self.commands.iter().filter(|(_, command)| holds(command)).map(|(id, _)| *id).collect()
    }

    pub fn named<'a>(&'a self, suspects: &'a Suspects) -> impl Iterator<Item = &'a Command> + Clone {
        suspects.iter().map(|id| &*self.commands[id])
    }

    /// Like [`Running::suspects`], for a file whose new state is known.
    pub fn suspects_of_change(&self, path: &Path, after: &State, by_git: bool) -> Suspects {
        let editors = self.ids_where(|command| matches!(&command.kind, Kind::Edit(edit) if edit.explains(path, after)));
        if editors.is_empty() { self.suspects(path, by_git) } else { editors }
    }

    /// `by_git` says that HEAD has moved, or the file has gone back to it.
    pub fn suspects(&self, path: &Path, by_git: bool) -> Suspects {
        let surest_first: [&dyn Fn(&Command) -> bool; 5] = [
            &|command| by_git && matches!(command.kind, Kind::Commit(_)),
            &|command| !command.is_edit() && command.writes(path),
            &|command| by_git && command.may_write_anything() && command.runs_git(),
            &|command| command.names(path),
            &Command::may_write_anything,
        ];
        surest_first.into_iter().map(|holds| self.ids_where(holds)).find(|ids| !ids.is_empty()).unwrap_or_default()
    }

    /// `parties` had lines in the file, which was `before`. `is_in_git` says whether git has an object with its new
    /// content, as it has of what it checks out or merges, and not of what a person has just typed.
    pub fn maker(
        &self,
        suspects: &Suspects,
        path: &Path,
        before: Option<Node>,
        parties: &BTreeSet<&Party>,
        last_save: Option<Timestamp>,
        is_in_git: impl FnOnce() -> bool,
    ) -> Maker {
        let mut commands = self.named(suspects);
        let Some(first @ Command { author, knowledge, .. }) = commands.clone().next() else { return Maker::outside() };
        let is_one_agent = commands.clone().all(|command| command.author.id == author.id);
        if first.is_edit() && is_one_agent {
            return Maker::tool(Party::agent(author), Means::Edit);
        }
        let is_visible = first.writes(path);
        let holds_own_alone = parties.iter().any(|party| party.is(&author.id))
            && parties.iter().all(|party| party.is(&author.id) || party.is_likely(&author.id));
        let is_person_away = last_save.is_none_or(|time| Timestamp::now().duration_since(time) > PERSON_STAYS);
        let is_merged = !parties.contains(&Party::Outside)
            && commands.clone().any(|command| command.brings_in_commits() || matches!(command.kind, Kind::Hooks));
        let is_by_git = is_merged && !commands.clone().any(Command::stores_files) && is_in_git();
        let is_sure = is_visible || ((holds_own_alone || is_merged) && is_person_away) || is_by_git;
        let owners: Owners = match is_one_agent && is_sure {
            true => [Party::agent(author)].into(),
            false if parties.contains(&Party::Outside) => [Party::Outside].into(),
            false => commands.clone().map(|command| Party::likely(&command.author)).collect(),
        };
        let has_seen = || {
            knowledge.of(path).zip(before).is_some_and(|(seen, node)| seen.is_whole() && seen.version == node.version)
        };
        Maker {
            owners,
            means: Means::Command,
            is_sweeping: false,
            is_by_git,
            agents: commands.clone().map(|command| command.author.id.clone()).collect(),
            is_deliberate: is_visible
                || !holds_own_alone
                || commands.any(|command| command.runs_git() || command.names(path)),
            is_harmless: is_visible && is_one_agent && has_seen(),
        }
    }
}
