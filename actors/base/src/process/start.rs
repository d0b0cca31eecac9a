//! Making a command, and the ways to start one that need no state.

use std::ffi::OsStr;
use std::io;
use std::process::{Command, Output, Stdio};

use crate::origin::Origin;
use crate::os::process::SHELL;
use crate::settings::Workspace;

/// It has this process's environment and umask, unless it is made to [`act_for`] an agent.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    Command::new(program)
}

/// A shell that runs `script`. The first argument that is added becomes `$0`.
pub fn shell(script: &str) -> Command {
    let mut shell = command(SHELL);
    shell.args(["-c", "--", script]);
    shell
}

/// Gives the command an agent's environment and umask in place of the server's. Add other variables afterwards.
pub fn act_for(command: &mut Command, origin: &Origin, workspace: &Workspace) {
    command.env_clear().envs(inherited_variables(origin, workspace));
    origin.umask.impose(command);
}

/// An agent's environment without the server's own tokens, with which a command could approve itself.
pub fn inherited_variables<'a>(
    origin: &'a Origin,
    workspace: &'a Workspace,
) -> impl Iterator<Item = (&'a OsStr, &'a OsStr)> {
    let variables = origin.environment.iter().map(|(name, value)| (&**name, &**value));
    variables.filter(|(name, value)| !workspace.is_own_token(name, value))
}

/// Starts a program that leaves nothing behind. Dropping the child kills it.
pub fn start_brief(command: Command) -> io::Result<tokio::process::Child> {
    tokio::process::Command::from(command).kill_on_drop(true).spawn()
}

/// Runs such a program, with no input, to its end. It blocks.
pub fn output(mut command: Command) -> io::Result<Output> {
    command.stdin(Stdio::null()).output()
}

/// Starts a program that lives on by itself. It needs no async runtime.
pub fn start_detached(mut command: Command) -> io::Result<std::process::Child> {
    command.spawn()
}
