//! Which worktree an agent has moved to.
//!
//! Each move is a file, so it outlasts a restart, and the shared server's hooks know of one made on a private server.

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::author::AgentId;
use crate::error::Context;
use crate::home::path_key;
use crate::marks::{Marks, age};
use crate::settings::Workspace;

const TOUCHES_APART: Duration = Duration::from_hours(1);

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
        let own = || {
            let file = File::open(self.marks.path(&self.key(agent))).ok()?;
            // Marks that nobody touches are cleared away in time.
            if age(&file.metadata().ok()?) > TOUCHES_APART {
                _ = file.set_modified(SystemTime::now());
            }
            serde_json::from_reader(BufReader::new(file)).ok()
        };
        own().or_else(|| self.last(&agent.parent()?))
    }

    pub fn record(&self, agent: &AgentId, step: &Move) -> Result<()> {
        let store = || -> io::Result<()> {
            self.marks.open(&self.key(agent))?;
            let mut file = tempfile::NamedTempFile::new_in(&self.marks.0)?;
            file.write_all(&serde_json::to_vec(step)?)?;
            Ok(file.persist(self.marks.path(&self.key(agent))).map(drop)?)
        };
        store().context("Cannot note where you work")
    }

    fn key(&self, agent: &AgentId) -> String {
        format!("{}\0{}", self.started_in, agent.0)
    }
}
