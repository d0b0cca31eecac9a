//! The recorder of a workspace: its lock, and the ways to ask it for a look.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::Result;
use base::author::AgentId;
use base::file_lock::FileLock;
use base::ignore_rules::IgnoreRules;
use base::repository::top_of;
use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use tokio_util::sync::CancellationToken;

use super::beginner::{note_beginner, operation_stamp};
use super::choice::Choice;
use super::commands::{Changed, Command, CommandId, Kind, Running};
use super::elsewhere::announce_command;
use super::look::{HeldLines, Look, Observer, Portion};
use super::report::Trail;
use super::scope::{Scope, Sign};
use super::telling::Teller;
use crate::git::{Repositories, Requester, View, stash};
use crate::journal::{Holder, Journal, LostLines, Party};
use crate::lock_file::locked_file;
use crate::node::Node;
use crate::overlap::Overlaps;
use crate::rename_plan;
use crate::tree::Snapshot;

const LOCK_FILE: &str = "record.lock";

/// Making one opens nothing. Its methods block, unless they say otherwise.
pub struct Recorder {
    pub journal: Arc<Journal>,
    pub repositories: Repositories,
    pub(crate) overlaps: Overlaps,
    rules: IgnoreRules,
    /// Locked for as long as a look takes.
    progress: Mutex<Progress>,
    running: Mutex<Running>,
}

#[derive(Default)]
struct Progress {
    trail: Trail,
    /// By checkout.
    watched: HashMap<PathBuf, Watched>,
}

/// How far a checkout's changes have been recorded.
#[derive(Clone, Copy)]
struct Watched {
    cursor: u64,
    /// When changes were last missed, in microseconds. In a repository none are, since git finds them.
    last_gap: i64,
}

/// While it lives, nobody else records or changes a file, through any server.
pub struct Recording<'a> {
    recorder: &'a Recorder,
    observer: Observer,
    progress: MutexGuard<'a, Progress>,
    /// `None` on a full disk, where the journal cannot be written either.
    _file: Option<FileLock>,
}

impl Recorder {
    /// Frees what only makes the next call quicker.
    pub fn drop_caches(&self) {
        self.repositories.close_handles();
        self.journal.drop_caches();
    }

    pub fn new(journal: Arc<Journal>) -> Self {
        Self {
            journal,
            repositories: Repositories::default(),
            overlaps: Overlaps::default(),
            rules: IgnoreRules::default(),
            progress: Mutex::default(),
            running: Mutex::default(),
        }
    }

    pub fn lock(&self, observer: Observer) -> Recording<'_> {
        let progress = self.progress.lock();
        let file = locked_file(&observer.door.workspace.state_dir, LOCK_FILE).ok();
        Recording { recorder: self, observer, progress, _file: file }
    }

    /// For a command whose end nobody waits for. It does not block.
    pub fn forget(&self, command: CommandId) {
        self.running.lock().commands.remove(&command);
    }
}

impl Recording<'_> {
    /// Records all that has happened in a checkout up to the snapshot.
    pub fn catch_up(&mut self, snapshot: &Snapshot) -> Result<()> {
        // The scope goes by the files that the journal knows.
        if self.recorder.journal.has_unattributed_steps()? {
            self.look(Scope::default())?;
        }
        let earlier = self.progress.watched.get(&snapshot.root).copied();
        let scope = Scope::since(earlier.map(|earlier| earlier.cursor), snapshot, &self.recorder.journal)?;
        let last_gap = match scope.is_whole && top_of(&snapshot.root).is_none() {
            true => Timestamp::now().as_microsecond().max(self.newest_gap() + 1),
            false => earlier.map_or(0, |earlier| earlier.last_gap),
        };
        self.look(scope)?;
        let cursor = earlier.map_or(snapshot.cursor, |earlier| earlier.cursor.max(snapshot.cursor));
        self.progress.watched.insert(snapshot.root.clone(), Watched { cursor, last_gap });
        Ok(())
    }

    /// Records what has happened to these absolute paths alone.
    pub fn look_at<'p>(&mut self, paths: impl IntoIterator<Item = &'p Path>) -> Result<()> {
        self.look(Scope::of_files(paths, Sign::None))
    }

    /// Tells what a commit takes of the file at an absolute path, as that was last recorded.
    pub(crate) fn portions(&mut self, choice: &Choice) -> Result<impl FnMut(&Path) -> Result<Portion>> {
        let mut look = self.begin_look()?;
        Ok(move |path: &Path| look.portion(path, choice))
    }

    /// Tells a holder's part in the file at an absolute path, as that was last recorded.
    pub(crate) fn held_lines(&mut self, holder: &Holder) -> Result<impl FnMut(&Path) -> Result<HeldLines>> {
        let mut look = self.begin_look()?;
        Ok(move |path: &Path| look.held_lines(path, holder))
    }

    fn begin_look(&mut self) -> Result<Look<'_>> {
        let Recorder { journal, repositories, rules, running, .. } = self.recorder;
        let running = running.lock().clone();
        Look::new(journal, &self.observer, (repositories, rules), running, &mut self.progress.trail)
    }

    fn look(&mut self, scope: Scope) -> Result<()> {
        let (journal, project) = (&self.recorder.journal, self.observer.door.project.clone());
        let workspace = self.observer.door.workspace.clone();
        let mut look = self.begin_look()?;
        if journal.has_unattributed_steps()? {
            rename_plan::finish(&workspace.state_dir);
            journal.recover(|path| Node::at(path, &project))?;
            look.replay()?;
        }
        look.survey(scope)?;
        look.store()?;
        self.tell_losses(|_| false)
    }

    /// Tells of the losses whose command has ended, and of those that are `urgent`.
    fn tell_losses(&self, is_urgent: impl Fn(&LostLines) -> bool) -> Result<()> {
        let (teller, held) =
            (Teller { journal: &self.recorder.journal, door: &self.observer.door }, &self.progress.trail.held_losses);
        let shelf_of = |lost: &LostLines| {
            let view = self.view()?;
            stash::shelf_with(&view, &view.path_from_top(&lost.path)?, lost.with?.version)
        };
        teller
            .tell_losses(|loss, files| !held.contains_key(&loss) || files.iter().any(|lost| is_urgent(lost)), shelf_of)
    }

    /// For an agent that must know now, though a command that is still running may bring its lines back.
    pub fn tell_losses_of(&self, agent: &AgentId) -> Result<()> {
        self.tell_losses(|lost| lost.concerned.victims.iter().any(|victim| victim.agent_id() == Some(agent)))
    }

    /// What is found from now on may be this command's. A look at what came before must precede it.
    pub(crate) fn begin(&mut self, mut command: Command) -> CommandId {
        let state_dir = &self.observer.door.workspace.state_dir;
        command.lock = command.may_write_anything().then(|| announce_command(state_dir)).flatten();
        let git_dir = command.brings_in_commits().then(|| Some(self.view()?.repository.git_dir.clone())).flatten();
        command.operation = git_dir.map(|git_dir| (git_dir.clone(), operation_stamp(&git_dir)));
        if let Kind::Edit(edit) = &command.kind {
            warn_if_failed(self.look(Scope::of_files(edit.paths(), Sign::Expected)));
        }
        self.recorder.running.lock().add(command)
    }

    /// Of the project's repository.
    fn view(&self) -> Option<View> {
        let Observer { door, origin } = self.observer.clone();
        self.recorder.repositories.view(None, Requester { door, origin, cancel: CancellationToken::new() }).ok()
    }

    /// A look at what the command has done must precede it, except for an edit.
    pub fn end(&mut self, id: CommandId) -> Changed {
        let command = self.recorder.running.lock().commands.get(&id).cloned();
        if let Some(Kind::Edit(edit)) = command.as_ref().map(|command| &command.kind) {
            edit.confirm();
            warn_if_failed(self.look(Scope::of_files(edit.paths(), Sign::Created)));
        }
        if let Some(Command { operation: Some((git_dir, earlier)), author, .. }) = command.as_deref() {
            note_beginner(git_dir, *earlier, Party::agent(author));
        }
        self.recorder.forget(id);
        let trail = &mut self.progress.trail;
        let changed = trail.changed.remove(&id).unwrap_or_default();
        if trail.held_losses.extract_if(.., |_, holder| *holder == id).count() > 0 {
            warn_if_failed(self.tell_losses(|_| false));
        }
        changed
    }

    /// The last gap in the record of this checkout, and the newest of any.
    pub fn gaps(&self, checkout: &Path) -> (i64, i64) {
        (self.progress.watched.get(checkout).map_or(0, |watched| watched.last_gap), self.newest_gap())
    }

    fn newest_gap(&self) -> i64 {
        self.progress.watched.values().map(|watched| watched.last_gap).max().unwrap_or(0)
    }
}

/// A look that fails, as on a full disk, stops no command. The next one finds what it has missed.
pub fn warn_if_failed(outcome: Result<()>) {
    if let Err(error) = outcome {
        tracing::warn!("Changes were not recorded: {error}");
    }
}
