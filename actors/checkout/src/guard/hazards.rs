//! The steps of a line that could harm someone's work, whoever has work where.

use std::path::{Path, PathBuf};

use base::repository::{is_linked_worktree, top_of};
use base::settings::Workspace;
use base::shell_line::{GitCommand, Line, Options, Write};

use super::action::{self, Action};
use super::settings::Settings;

/// An alias may name another, or itself.
const MAX_ALIAS_DEPTH: usize = 3;

/// One action of a git command.
pub(super) struct Step {
    pub action: Action,
    /// Where the command runs, and the top of its working tree.
    pub folder: PathBuf,
    pub top: PathBuf,
}

pub struct Hazards {
    pub(super) line: Line,
    pub(super) steps: Vec<Step>,
    pub(super) writes: Vec<Write>,
    deletes_in_checkout: bool,
}

impl Hazards {
    /// False for most lines, which need no further look. It touches no file.
    pub fn may_be_in(line: &Line) -> bool {
        line.runs_git() || !line.all_writes().is_empty()
    }

    /// It may read git's settings, and starts no process.
    pub fn of(line: &Line, workspace: &Workspace) -> Self {
        let mut hazards =
            Self { line: line.clone(), steps: Vec::new(), writes: Vec::new(), deletes_in_checkout: false };
        hazards.add(line, 0);
        let meets_checkout = |path: &Path| {
            let mut checkouts = workspace.projects.iter().map(|project| &project.checkout);
            checkouts.any(|checkout| path.starts_with(checkout) || checkout.starts_with(path))
        };
        // Another worktree has a guard of its own, wherever it lies.
        let is_apart = |top: &Path| {
            let is_own = workspace.roots().any(|root| top_of(root) == Some(top));
            let is_around = workspace.linked.as_ref().is_some_and(|linked| linked.main == top);
            !is_own && (is_around || is_linked_worktree(top))
        };
        hazards.steps.retain(|step| meets_checkout(&step.top) && !is_apart(&step.top));
        // What is staged after the last hazard does not matter.
        while hazards.steps.pop_if(|step| !step.action.is_hazard()).is_some() {}
        hazards.deletes_in_checkout = hazards.writes.iter().any(|write| write.deletes && meets_checkout(write.start()));
        hazards
    }

    /// Whether the verdict depends on who owns which lines, so that the journal must be up to date.
    pub fn needs_owners(&self) -> bool {
        self.deletes_in_checkout || !self.steps.is_empty()
    }

    fn add(&mut self, line: &Line, depth: usize) {
        self.writes.extend_from_slice(line.all_writes());
        // A repository that the line itself makes holds nobody's work.
        let mut made = Vec::new();
        for git in line.git_commands() {
            let Some(folder) = git.folder.as_deref().filter(|folder| folder.is_dir()) else { continue };
            let Some(top) = top_of(folder) else { continue };
            if git.subcommand == "init" {
                made.push(initialized(git, folder));
                made.retain(|new| new != top);
            } else if !made.iter().any(|new| folder.starts_with(new)) {
                self.add_command(git, folder, top, depth);
            }
        }
    }

    fn add_command(&mut self, git: &GitCommand, folder: &Path, top: &Path, depth: usize) {
        let settings = Settings::of(git, top);
        if let Some(actions) = action::of(git, &settings) {
            self.steps.extend(actions.into_iter().map(|action| Step {
                action,
                folder: folder.into(),
                top: top.into(),
            }));
        } else if depth < MAX_ALIAS_DEPTH
            && git.can_change_checkout()
            && let Some(alias) = settings.get(&format!("alias.{}", git.subcommand))
        {
            self.add(&Line::of_alias(&alias, git, top), depth + 1);
        }
    }
}

fn initialized(git: &GitCommand, folder: &Path) -> PathBuf {
    let options = Options::parse(&git.arguments, "-b --initial-branch --template --object-format");
    folder.join(options.operands.first().map_or("", |word| &word.text))
}
