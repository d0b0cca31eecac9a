//! The variables that steer git. Each call has those of its own agent, never those that the server inherited.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use runtime::Call;
use tokio::process::Command;

/// Variables that would point git at another repository or change what a path or a diff means.
/// A server started from a hook inherits some of them.
pub const MISLEADING_VARIABLES: [&str; 13] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_CONFIG",
    "GIT_DIFF_OPTS",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

/// Variables that say where the user's settings are. libgit2 and the watcher's ignore rules follow the server's.
const LOCATING_VARIABLES: [&str; 4] = ["HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"];
/// The starts of names that change no answer, and so need not keep agents from sharing one.
const INCIDENTAL: [&str; 7] =
    ["GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_EDITOR", "GIT_PAGER", "GIT_ASKPASS", "GIT_SSH", "GIT_TRACE"];

/// What of a caller's environment can change an answer.
#[derive(PartialEq, Eq, Hash)]
pub struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    pub fn of(call: &Call) -> Self {
        let matters = |name: &OsStr| !INCIDENTAL.iter().any(|start| starts_with(name, start));
        Self(steering(call).filter(|(name, _)| matters(name)).cloned().collect())
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.0.get(OsStr::new(name)).filter(|value| !value.is_empty()).map(PathBuf::from)
    }

    pub fn has_the_servers_settings(&self) -> bool {
        LOCATING_VARIABLES.iter().all(|name| self.0.get(OsStr::new(name)) == std::env::var_os(name).as_ref())
    }
}

/// Replaces the server's variables with the caller's.
pub fn impose(command: &mut Command, call: &Call) {
    for (name, _) in std::env::vars_os().filter(|(name, _)| steers(name)) {
        command.env_remove(name);
    }
    command.envs(steering(call).cloned());
}

fn steering(call: &Call) -> impl Iterator<Item = &(OsString, OsString)> {
    let variables = call.caller.origin.environment.iter();
    variables.filter(|(name, _)| steers(name) && !MISLEADING_VARIABLES.iter().any(|known| name == known))
}

fn steers(name: &OsStr) -> bool {
    starts_with(name, "GIT_") || LOCATING_VARIABLES.iter().any(|known| name == *known)
}

fn starts_with(name: &OsStr, start: &str) -> bool {
    name.as_encoded_bytes().starts_with(start.as_bytes())
}
