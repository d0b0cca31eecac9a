//! Which worktree an agent works in.

use std::path::{Path, PathBuf};

use base::Result;
use base::moves::{Move, Moves};
use base::work::Work;

use crate::agent::{Agent, Caller};
use crate::state::ServerState;

/// An argument whose value belongs to one worktree, and how to find the top of that.
pub type IdRoute = (&'static str, fn(ServerState, String) -> Work<Option<PathBuf>>);

/// Each path is the top of a worktree.
#[derive(Clone)]
pub struct Whereabouts {
    /// Where the agent's calls go, unless they name a path in another worktree.
    pub own: PathBuf,
    /// Where its connection was started.
    pub started_in: PathBuf,
    /// Where its client's own tools work.
    pub client_in: PathBuf,
    /// Where it worked before, if it has moved.
    pub left: Option<PathBuf>,
}

impl Whereabouts {
    /// `client_folder` is the client's working folder, if a hook has told it.
    pub(crate) fn of(server: &ServerState, caller: &Caller, agent: &Agent, client_folder: Option<&Path>) -> Self {
        let started_in = server.top_for(&caller.origin);
        let top_of = |folder: &Path| {
            // A worktree that was removed from inside the checkout must not be taken for a part of that.
            let last = agent.activity.lock().worktree.clone();
            let was_removed = last.is_absolute() && folder.starts_with(&last) && !last.exists();
            if was_removed { Some(last) } else { server.top_holding(folder) }
        };
        let client_in = client_folder.and_then(top_of).unwrap_or_else(|| started_in.clone());
        // A client that has entered a worktree since the move takes the agent along.
        let holds = |last: &Move| client_in == started_in || client_in == last.client_in || client_in == last.to;
        let last = moves(server, caller).and_then(|moves| moves.last(&agent.id)).filter(holds);
        let (own, left) = last.map_or_else(|| (client_in.clone(), None), |last| (last.to, Some(last.left)));
        Self { own, started_in, client_in, left }
    }

    /// Whether the agent has moved away from the worktree with this top.
    pub fn has_left(&self, top: &Path) -> bool {
        top != self.own && self.left.as_ref().is_some_and(|left| [left, &self.started_in].contains(&&top.into()))
    }

    /// Sends the agent's later calls to the worktree with this top.
    pub(crate) fn move_to(&self, top: &Path, server: &ServerState, caller: &Caller, agent: &Agent) -> Result<()> {
        agent.check_known()?;
        if let Some(moves) = moves(server, caller).filter(|_| top != self.own) {
            moves.record(
                &agent.id,
                &Move { to: top.into(), left: self.own.clone(), client_in: self.client_in.clone() },
            )?;
        }
        let mut activity = agent.activity.lock();
        (activity.worktree, activity.told_worktree) = (top.into(), top.into());
        Ok(())
    }

    /// For an agent whose worktree is gone. One that had moved there goes back. Returns what to tell it.
    pub(crate) fn leave_missing(&self, server: &ServerState, caller: &Caller, agent: &Agent) -> String {
        let can_go_back = self.own != self.client_in && self.client_in.is_dir();
        if can_go_back && self.move_to(&self.client_in, server, caller, agent).is_ok() {
            return format!("Nothing was done, and your calls go to {} from now on.", self.client_in.display());
        }
        "Nothing was done. git_worktree lists the others, and with `branch` takes you to one.".into()
    }

    /// What to tell an agent whose call ran in `here`, if it could take the reply's paths for another worktree's.
    pub(crate) fn news(&self, agent: &Agent, here: &Path, project_root: &Path) -> Option<String> {
        let mut activity = agent.activity.lock();
        let root = project_root.display();
        if here != self.own {
            let is_news = activity.visited_worktree.replace(here.into()).is_none_or(|last| last != here);
            return is_news.then(|| {
                format!("This call ran in another worktree than yours, so relative paths in its reply start at {root}.")
            });
        }
        activity.visited_worktree = None;
        let told = std::mem::replace(&mut activity.told_worktree, here.into());
        (told != here && here != self.started_in)
            .then(|| format!("You work in a worktree: paths are relative to {root}."))
    }
}

fn moves(server: &ServerState, caller: &Caller) -> Option<Moves> {
    let workspace = Some(server.workspace()).filter(|workspace| workspace.is_project)?;
    Some(Moves::of(&workspace, caller.origin.worktree.as_deref().unwrap_or(Path::new(""))))
}
