//! The file in which all servers of a workspace keep their bindings, so that an agent outlasts each of them.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::sync::Arc;

use base::author::{AgentId, Author};
use base::file_lock::FileLock;
use base::os::files::{create_private_folders, private_options};
use base::settings::Workspace;
use parking_lot::Mutex;

use super::bindings::{Binding, Bindings, Others};
use super::claim::Claim;

/// Lists the agents that have uncommitted work in a workspace, in any of its worktrees. It may block.
pub type OwningAgents = fn(&Workspace) -> Vec<Author>;

pub(super) struct Register {
    /// `None` for a server of no project, which keeps its bindings in memory.
    workspace: Option<Arc<Workspace>>,
    owning_agents: OwningAgents,
    /// As they were last read or written.
    pub known: Mutex<Bindings>,
    /// Whether the file lacks some of them, as after a full disk. It is held while they are changed.
    is_file_behind: Mutex<bool>,
}

impl Register {
    pub fn new(workspace: &Arc<Workspace>, owning_agents: OwningAgents) -> Self {
        let workspace = workspace.is_project.then(|| workspace.clone());
        Self { workspace, owning_agents, known: Mutex::default(), is_file_behind: Mutex::default() }
    }

    /// It blocks. Where the file cannot be used, the binding holds for as long as this server runs.
    pub fn bind(&self, claim: &Claim, present: Vec<Author>) -> (Binding, Option<AgentId>) {
        let owners = self.workspace.as_deref().map_or_default(self.owning_agents);
        let mut is_file_behind = self.is_file_behind.lock();
        let file = self.open_locked();
        let stored = file.as_deref().ok().filter(|_| !*is_file_behind).and_then(load);
        let mut bindings = stored.unwrap_or_else(|| self.known.lock().clone());
        let bound = bindings.bind(claim, &Others { present, owners });
        *is_file_behind = file.and_then(|file| store(file, &bindings)).is_err();
        *self.known.lock() = bindings;
        bound
    }

    /// The agents that are present on any server. It blocks.
    pub fn present(&self) -> Vec<Author> {
        let bindings = self.open_locked().ok().and_then(|file| load(&file));
        bindings.unwrap_or_default().present()
    }

    fn open_locked(&self) -> io::Result<FileLock> {
        let folder = &self.workspace.as_ref().ok_or(io::ErrorKind::NotFound)?.common_dir;
        create_private_folders(folder)?;
        let file = private_options().read(true).write(true).create(true).open(folder.join("agents.json"))?;
        FileLock::wait(file)
    }
}

fn load(file: &File) -> Option<Bindings> {
    serde_json::from_str(&io::read_to_string(file).ok()?).ok()
}

fn store(mut file: FileLock, bindings: &Bindings) -> io::Result<()> {
    let json = serde_json::to_vec(bindings)?;
    file.rewind()?;
    file.write_all(&json)?;
    file.set_len(json.len() as u64)
}
