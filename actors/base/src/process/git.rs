//! Making a `git` command that the server's own variables cannot mislead.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use super::start::command;
use crate::os::bytes_of;

/// Variables that would point git at another repository or change what a path or a diff means.
/// A server started from a hook inherits some of them.
pub const GIT_MISLEADING_VARIABLES: [&str; 13] = [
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
pub const GIT_LOCATING_VARIABLES: [&str; 4] = ["HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"];

/// `git` in the working tree at `top`. The variables that steer it are those of `environment`, not this process's.
pub fn git_command(top: &Path, environment: &[(OsString, OsString)]) -> Command {
    let mut git = command("git");
    for (name, _) in std::env::vars_os().filter(|(name, _)| steers(name)) {
        git.env_remove(name);
    }
    git.current_dir(top).envs(git_variables(environment).cloned());
    git
}

/// The variables among these that [`git_command`] passes on.
pub fn git_variables(environment: &[(OsString, OsString)]) -> impl Iterator<Item = &(OsString, OsString)> {
    environment.iter().filter(|(name, _)| steers(name) && !GIT_MISLEADING_VARIABLES.iter().any(|known| name == known))
}

fn steers(name: &OsStr) -> bool {
    bytes_of(name).starts_with(b"GIT_") || GIT_LOCATING_VARIABLES.iter().any(|known| name == *known)
}
