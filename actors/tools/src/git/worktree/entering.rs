//! Going to a branch's worktree, which is made if there is none.

use std::path::PathBuf;

use base::repository::note_main_checkout;
use base::work::Work;
use base::{Error, Result};
use checkout::branches::{check_name, place_for, start_of, tidy_around};
use checkout::commit::preview;
use checkout::git::{project_top, revision};
use checkout::owners::warn_if_failed;
use runtime::Call;
use runtime::agent::Audience;
use runtime::tool::Intent;

use super::moving::{LinesToMove, tell_of_lines_left};
use super::worktrees::Worktrees;
use crate::copies::copies_of;
use crate::repository::WorktreeView;

/// What a call with a branch is about to do.
pub struct Entering {
    branch: String,
    path: PathBuf,
    /// Set if the worktree is yet to be made.
    making: Option<Making>,
    lines: Option<LinesToMove>,
}

struct Making {
    /// The checkout whose ignored files it gets.
    source: WorktreeView,
    /// `None` for a branch that exists.
    start: Option<String>,
}

impl Entering {
    /// It changes nothing.
    pub async fn plan(branch: String, from: Option<String>, takes_lines: bool, call: &Call) -> Result<Self> {
        call.agent.check_known()?;
        let worktrees = Worktrees::of(call).await?;
        let existing = worktrees.on_branch(&branch).map(|worktree| worktree.path.clone());
        if existing.is_some() && from.is_some() {
            return Err(Error::invalid(format!("The branch `{branch}` exists already")).hint("Leave out `from`."));
        }
        let lines = if takes_lines { LinesToMove::choose(call, existing.as_deref()).await? } else { None };
        if let Some(path) = existing {
            return Ok(Self { branch, path, making: None, lines });
        }
        check_name(&branch)?;
        let source = WorktreeView::at(worktrees.leading.clone(), call).await?;
        Work::blocking(move || {
            let start = start_of(&branch, from.as_deref(), &worktrees.own.view, &source.view)?;
            Ok(Self { path: place_for(&branch, &source.view), branch, making: Some(Making { source, start }), lines })
        })
        .await
    }

    /// `None` if it changes no file. It blocks.
    pub fn intent(&self, budget: usize) -> Result<Option<Intent>> {
        let (branch, path) = (&self.branch, self.path.display());
        let mut intent = Intent { target: branch.clone(), ..Intent::default() };
        if let Some(Making { source, start }) = &self.making {
            intent.preview = format!("Make a worktree for the branch `{branch}` at {path}");
            if let Some(start) = start {
                intent.basis = revision::commit(&source.view, start)?.to_string();
                intent.preview += &format!(", starting from {start}");
            }
            intent.preview += ".\n";
        }
        if let Some(LinesToMove { mine, .. }) =
            self.lines.as_ref().filter(|lines| lines.mine.chosen.paths().next().is_some())
        {
            let shown = preview(&mine.view, &format!("Move these lines to {path}:"), &mine.chosen, budget)?;
            intent.preview += &shown.text;
            intent.basis += &shown.version;
        }
        Ok(Some(intent).filter(|intent| !intent.preview.is_empty()))
    }

    /// Returns the top of the worktree.
    pub async fn make(self, call: &Call) -> Result<PathBuf> {
        let Self { branch, path, making, lines } = self;
        if let Some(Making { source, start }) = making {
            let (copies, path) = (copies_of(&source.call).await?, path.clone());
            let leading = project_top(&source.call.project)?.to_owned();
            Work::blocking(move || {
                let WorktreeView { call, view } = source;
                note_main_checkout(&leading)?;
                let progress = |message: &str| call.report_progress(message);
                let made = copies.make_worktree(&view, &path, &branch, start.as_deref(), &progress, &call.notices);
                tidy_around(&path);
                made
            })
            .await?;
        }
        if call.caller.audience == Audience::Person {
            return Ok(path);
        }
        let there = WorktreeView::at(path.clone(), call).await?;
        let (arrived, has_moved_lines) = (there.call.clone(), lines.is_some());
        if let Some(lines) = lines {
            lines.move_to(there).await?;
        }
        let entering = arrived.clone();
        Work::blocking(move || entering.move_agent_here()).await?;
        // The worktree may be one that the workspace lists as a project of its own.
        if !arrived.project.root.starts_with(&path) {
            let listed = arrived.workspace.projects.iter().find(|project| project.root.starts_with(&path));
            if let Some(project) = listed {
                call.agent.choose_project(&project.name);
            }
        }
        tell(call, &arrived, has_moved_lines).await;
        Ok(path)
    }
}

async fn tell(call: &Call, arrived: &Call, has_moved_lines: bool) {
    let (whereabouts, top) = (&call.whereabouts, arrived.server.top());
    if top == whereabouts.own {
        return;
    }
    if call.caller.client().is_some() && top != whereabouts.client_in {
        call.notice(format!(
            "These tools now work in {}. Your own still start in {}, so give them full paths or `cd` there.",
            arrived.project.root.display(),
            whereabouts.client_in.display()
        ));
    }
    if (&arrived.project.toolsets, &arrived.workspace.auth) != (&call.project.toolsets, &call.workspace.auth) {
        call.server.announce_tools_changed();
    }
    if call.server.top() == whereabouts.own {
        let hint = if has_moved_lines { "They could not be moved." } else { "The same call with `move` fetches them." };
        warn_if_failed(tell_of_lines_left(call, hint).await);
    }
}
