//! Starts a workspace's server in the background, one starter at a time.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base::error::Context;
use base::home::{Home, create_private_dir};
use base::os::process_table::MARK_VARIABLE;
use base::os::{self, socket};
use base::{Error, Result, process};

use super::endpoint::Endpoint;
use super::protocol::Purpose;

/// What a new server writes to its starter, on standard error, once its socket answers.
const READY: &str = "ready\n";
const PROGRAM: &str = "better-mcp";
/// The server must find the folders that its starter means by these.
const FOLDER_VARIABLES: [&str; 2] = ["BETTER_MCP_HOME", "MCP_MEMORY_HOME"];

/// Connects to the server, starting it if none runs.
pub fn connect_or_start(endpoint: &Endpoint, purpose: &Purpose) -> Result<socket::Stream> {
    if let Ok(stream) = socket::connect(&endpoint.socket()) {
        return Ok(stream);
    }
    endpoint.await_repair();
    let starting = endpoint.open_lock("start.lock")?;
    starting.lock()?;
    if let Ok(stream) = socket::connect(&endpoint.socket()) {
        return Ok(stream);
    }
    let started = start(endpoint, purpose);
    // A server in the foreground may have won the endpoint meanwhile, and does as well.
    socket::connect(&endpoint.socket()).or_else(|error| started.and(Err(error).context("Cannot reach the server")))
}

fn start(endpoint: &Endpoint, purpose: &Purpose) -> Result<()> {
    let source = &endpoint.source;
    if !endpoint.root.is_dir() {
        return Err(Error::failed(format!("Cannot start the server: its folder {} is gone", endpoint.root.display())));
    }
    let mut command = program_at(endpoint.program.as_deref());
    // Not in the agent's own folder, which may be gone by now.
    command.args(["serve", "--detach"]).current_dir(&endpoint.root);
    // The server is shared, so it must not take its starter's agent name, nor end with its starter's job.
    command.env_remove("BETTER_MCP_AGENT").env_remove(MARK_VARIABLE);
    for name in FOLDER_VARIABLES {
        let relative = std::env::var_os(name).filter(|path| !path.is_empty() && Path::new(path).is_relative());
        command.envs(relative.map(|path| (name, endpoint.own_source.folder.join(path))));
    }
    if Home::locate().is_ok_and(|own| own != endpoint.home) {
        command.env("BETTER_MCP_HOME", endpoint.home.path());
    }
    // Ignore rules and plugins follow the server's variables, so those of an agent that happens to be first stay out.
    if matches!(purpose, Purpose::Attach { .. } | Purpose::Call { .. } | Purpose::Hook(_)) {
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_")) {
            command.env_remove(name);
        }
    }
    command.args(source.arguments(endpoint.named_root()));
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut starter = process::start_detached(command).context("Cannot start the server")?;
    let mut said = String::new();
    starter.stderr.take().map(|mut stderr| stderr.read_to_string(&mut said)).transpose()?;
    starter.wait()?;
    match said.trim() {
        _ if said.ends_with(READY) => Ok(()),
        "" => Err(Error::failed(format!("The server ended while starting; see {}", endpoint.locations.log.display()))),
        complaint => Err(Error::failed(complaint.trim_start_matches("error: "))),
    }
}

/// Runs this command again without `--detach` and leaves it, so that no client counts the server among its children.
pub fn detach() -> Result<()> {
    let arguments = std::env::args_os().skip(1).filter(|argument| argument != "--detach");
    let mut command = program_at(std::env::current_exe().ok().as_deref());
    command.args(arguments);
    process::start_detached(command).map(drop).context("Cannot start the server")
}

/// Tells the starter that the socket answers, and lets go of it.
pub fn report_ready(endpoint: &Endpoint) -> Result<()> {
    _ = std::io::stderr().write_all(READY.as_bytes());
    send_stderr_to_log(endpoint)
}

pub fn send_stderr_to_log(endpoint: &Endpoint) -> Result<()> {
    let path = &endpoint.locations.log;
    _ = path.parent().map(create_private_dir);
    // A full disk may have no room for the log.
    let log = File::options().create(true).append(true).open(path).ok();
    Ok(os::streams::redirect_errors(log)?)
}

/// The program at `path`. Where an upgrade has removed that, as Homebrew's does, the one that this was started as.
fn program_at(path: Option<&Path>) -> Command {
    let started_as = std::env::args_os().next().map(PathBuf::from);
    let found = [path, started_as.as_deref()].into_iter().flatten().find(|path| path.is_absolute() && path.is_file());
    let mut command = process::command(found.unwrap_or(Path::new(PROGRAM)));
    os::process::set_name(&mut command, PROGRAM);
    command
}
