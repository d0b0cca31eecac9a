//! The process behind a connection: its folder, environment and flags.

use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::home::resolve_existing;
use crate::os::umask::Umask;
use crate::repository::Linked;
use crate::toolset::Toolset;

/// The process that a connection speaks for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Origin {
    /// Its PID.
    pub process: u32,
    pub folder: PathBuf,
    /// The top of the linked worktree that held `folder` at the start. It is known even once that has been removed.
    #[serde(default)]
    pub worktree: Option<PathBuf>,
    pub environment: Vec<(OsString, OsString)>,
    pub flags: Flags,
    #[serde(default)]
    pub umask: Umask,
}

impl Origin {
    pub fn of_this_process(flags: Flags) -> Result<Self> {
        Ok(Self {
            process: std::process::id(),
            folder: std::env::current_dir()?,
            worktree: None,
            environment: std::env::vars_os().collect(),
            flags,
            umask: Umask::default(),
        })
    }

    /// The same process, at work in this folder.
    pub fn at(self, folder: PathBuf) -> Self {
        let worktree = resolve_existing(&folder).ancestors().find_map(Linked::at).map(|linked| linked.top);
        Self { folder, worktree, ..self }
    }

    /// The name that the user gave the agent.
    pub fn agent_name(&self) -> Option<&str> {
        self.variable("BETTER_MCP_AGENT").filter(|name| !name.trim().is_empty())
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.environment.iter().find(|(key, _)| key == name)?.1.to_str()
    }
}

/// A connection's own flags, which only narrow what the workspace serves.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Flags {
    pub tools: Option<Vec<Toolset>>,
    pub read_only: bool,
    /// A short tool list, and replies as plain text.
    #[serde(default)]
    pub compact: bool,
}
