//! The command line: its grammar, and which function each command is.

mod approve;
mod call;
mod check;
mod client;
mod connect;
mod hook;
mod init;
mod journal;
mod memory;
mod run;
mod server;
mod setup;
mod status;
mod target;
mod terminal;
mod trust;
mod whole_file;
mod worktree;

use std::process::ExitCode;

use base::error::nearest;
use base::{Error, Result, VERSION};
use clap::{CommandFactory, Parser, Subcommand};

use self::target::Target;
use self::terminal::{complain, invoked_as_mcp_memory, program_name, say};

/// One MCP server through which many coding agents work on one project without losing each other's work.
#[derive(Parser)]
#[command(name = "better-mcp", version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Run,
}

// A hook is a process for each of an agent's calls, so only the command that is used is built.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Serve MCP on standard I/O; with --workspace, through the workspace's shared server
    #[command(visible_alias = "stdio")]
    Run(run::Run),
    /// Write the server's entry and its hooks into the project's files for coding agents
    Setup(setup::Setup),
    /// Check or record a call of a coding agent's own tools; `setup` makes its client run this
    Hook(hook::Hook),
    /// Write what detection finds as better-mcp.json
    Init(init::Init),
    /// Validate the config, try the database and the plugins, and print projects and toolsets
    Check(check::Check),
    /// Allow the plugins, outside paths and hosts that this repository's settings ask for
    Trust(trust::Trust),
    /// Call one tool
    Call(call::Call),
    /// Print the config entry for an MCP client
    Connect(connect::Connect),
    /// Start the shared server in the background, with HTTP
    Start(server::Start),
    /// Stop the shared server
    Stop(Target),
    /// Stop the shared server and start it again
    Restart(server::Start),
    /// Show the shared server with its agents, jobs and leases
    Status(status::Status),
    /// Follow the shared server's log
    Logs(Target),
    /// Print the version, install location, paths, port and commands
    Info(Target),
    /// Print where state, the memory database, the log and the PID file are
    Paths(Target),
    /// Print the version number
    Version,
    /// Print the token that HTTP requests need
    Token(Target),
    /// Open the dashboard, signed in
    Dashboard(server::Dashboard),
    /// Approve a pending call; with no id, list them
    Approve(approve::Answer),
    /// Reject a pending call; with no id, list them
    Reject(approve::Answer),
    /// Print the path of a branch's worktree, made ready if it is new; with no branch, list them
    Worktree(worktree::Worktree),
    /// Take back a change or a loss; with no id, list them
    Undo(journal::Undo),
    /// Erase a path's history; with no path, all that uncommitted work does not need
    Forget(journal::Forget),
    /// Regenerate memory's summaries, facts and indexes
    RebuildMemory(Target),
    /// Copy another memory database, such as one of mcp-memory, to this one's place
    MigrateDb(memory::Migrate),
    /// Print shell completions
    Completions { shell: clap_complete::Shell },
    /// Be the shared server in the background
    #[command(hide = true)]
    Serve(server::Serve),
}

fn command_names() -> Vec<String> {
    let grammar = Cli::command();
    let shown = grammar.get_subcommands().filter(|command| !command.is_hide_set());
    shown.flat_map(|command| command.get_name_and_visible_aliases()).map(Into::into).collect()
}

/// The error for a bare word that is neither a command nor a file.
fn unknown_command(word: &str) -> Error {
    let names = command_names();
    let error = Error::invalid(format!("Unknown command `{word}`, and there is no config file of that name"));
    match nearest(word, names.iter().map(String::as_str)) {
        Some(name) => error.hint(format!("Did you mean `{name}`?")),
        None => error.hint(format!("`{} --help` lists the commands.", program_name())),
    }
}

pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(usage) => {
            _ = usage.print();
            return ExitCode::from(u8::from(usage.use_stderr()));
        }
    };
    let command = match cli.command {
        Some(command) => command,
        None if invoked_as_mcp_memory() && std::env::args_os().len() == 1 => Command::Status(status::Status::default()),
        None => Command::Run(cli.run),
    };
    match dispatch(command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            complain(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}

fn dispatch(command: Command) -> Result<()> {
    // The server in the background logs to its file instead.
    let vault = if matches!(command, Command::Serve(_)) { Default::default() } else { crate::logging::to_stderr() };
    match command {
        Command::Run(run) => match run.mistyped_command() {
            Some(word) => Err(unknown_command(&word)),
            None => run.run(vault),
        },
        Command::Setup(setup) => setup.run(),
        Command::Hook(hook) => hook.run(),
        Command::Init(init) => init.run(),
        Command::Check(check) => check.run(vault),
        Command::Trust(trust) => trust.run(),
        Command::Call(call) => call.run(vault),
        Command::Connect(connect) => connect.run(),
        Command::Start(start) => start.run(),
        Command::Stop(target) => server::stop(&target),
        Command::Restart(start) => start.restart(),
        Command::Status(status) => status.run(),
        Command::Logs(target) => server::logs(&target),
        Command::Info(target) => status::info(&target, &command_names()),
        Command::Paths(target) => status::paths(&target),
        Command::Token(target) => server::token(&target),
        Command::Dashboard(dashboard) => dashboard.run(),
        Command::Approve(answer) => answer.run(true),
        Command::Reject(answer) => answer.run(false),
        Command::Worktree(worktree) => worktree.run(vault),
        Command::Undo(undo) => undo.run(vault),
        Command::Forget(forget) => forget.run(vault),
        Command::RebuildMemory(target) => memory::rebuild(&target),
        Command::MigrateDb(migrate) => migrate.run(&vault),
        Command::Serve(serve) => serve.run(),
        Command::Version => {
            say(VERSION);
            Ok(())
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), program_name(), &mut script);
            say(String::from_utf8_lossy(&script));
            Ok(())
        }
    }
}
