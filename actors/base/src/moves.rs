//! Which worktree an agent has moved to.
//!
//! Each move is a file, so it outlasts a restart, and the shared server's hooks know of one made on a private server.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::author::AgentId;
use crate::error::Context;
use crate::home::{create_private_dir, path_key};
use crate::marks::Marks;
use crate::settings::Workspace;

/// An agent's last move. Each path is the top of a worktree.
#[derive(Clone, Serialize, Deserialize)]
pub struct Move {
    pub to: PathBuf,
    /// Where it worked before.
    pub left: PathBuf,
    /// Where its client's own tools worked at the time.
    pub client_in: PathBuf,
}

/// The moves of the agents that were started in one worktree.
pub struct Moves {
    marks: Marks,
    started_in: String,
}

impl Moves {
    pub fn of(workspace: &Workspace, started_in: &Path) -> Self {
        Self { marks: Marks(workspace.common_dir.join("moves")), started_in: path_key(started_in) }
    }

    /// A sub-agent that has not moved goes with its parent.
    pub fn last(&self, agent: &AgentId) -> Option<Move> {
        let own = std::fs::read(self.path(agent)).ok().and_then(|json| serde_json::from_slice(&json).ok());
        own.or_else(|| self.last(&agent.parent()?))
    }

    pub fn record(&self, agent: &AgentId, step: &Move) -> Result<()> {
        let failure = "Cannot note where you work";
        create_private_dir(&self.marks.0)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.marks.0).context(failure)?;
        file.write_all(&serde_json::to_vec(step).context(failure)?).context(failure)?;
        file.persist(self.path(agent)).map(drop).context(failure)
    }

    fn path(&self, agent: &AgentId) -> PathBuf {
        self.marks.path(&format!("{}\0{}", self.started_in, agent.0))
    }
}
