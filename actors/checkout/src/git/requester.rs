//! Whom git answers. Each agent's own variables steer git, never those that the server inherited.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::Arc;

use base::origin::Origin;
use base::os::bytes_of;
use base::process::{GIT_LOCATING_VARIABLES, git_variables};
use tokio_util::sync::CancellationToken;

use crate::door::Door;

/// Variables whose names start so change no answer, so agents that differ only in them share their caches.
const INCIDENTAL: [&str; 7] =
    ["GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_EDITOR", "GIT_PAGER", "GIT_ASKPASS", "GIT_SSH", "GIT_TRACE"];

/// Whom git answers.
#[derive(Clone)]
pub struct Requester {
    /// What they may see.
    pub door: Door,
    /// Their variables.
    pub origin: Arc<Origin>,
    /// Ends any command that runs for them.
    pub cancel: CancellationToken,
}

/// What of a caller's environment can change an answer.
#[derive(PartialEq, Eq, Hash)]
pub struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    pub fn of(origin: &Origin) -> Self {
        let matters = |name: &OsStr| !INCIDENTAL.iter().any(|start| bytes_of(name).starts_with(start.as_bytes()));
        Self(git_variables(&origin.environment).filter(|(name, _)| matters(name)).cloned().collect())
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.0.get(OsStr::new(name)).filter(|value| !value.is_empty()).map(PathBuf::from)
    }

    pub fn has_the_servers_settings(&self) -> bool {
        GIT_LOCATING_VARIABLES.iter().all(|name| self.0.get(OsStr::new(name)) == std::env::var_os(name).as_ref())
    }
}
