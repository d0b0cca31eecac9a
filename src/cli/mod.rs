//! The command line: its grammar, and which function each command is.

mod approve;
mod call;
mod check;
mod connect;
mod init;
mod memory;
mod run;
mod server;
mod status;
mod trust;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use base::error::nearest;
use base::origin::Flags;
use base::toolset::Toolset;
use base::{Error, Result, VERSION};
use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::config::Source;

/// One MCP server through which many coding agents work on one project without losing each other's work.
#[derive(Parser)]
#[command(name = "better-mcp", version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Run,
}

#[derive(Subcommand)]
enum Command {
    /// Serve MCP on standard I/O; with --workspace, through the workspace's shared server
    #[command(visible_alias = "stdio")]
    Run(run::Run),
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

/// The flags that choose what is served.
#[derive(Args, Clone, Default)]
pub struct Target {
    /// The config file [default: better-mcp.json, else detection]
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The project's folder [default: the working directory]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// The whole workspace around the folder, on its one shared server
    #[arg(short, long)]
    workspace: bool,
    /// Only these toolsets: fs, shell, git, db, memory, plugins, directories
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = toolset)]
    tools: Option<Vec<Toolset>>,
    /// No tool that changes or runs anything
    #[arg(long)]
    read_only: bool,
}

impl Target {
    pub fn source(&self) -> Result<Source> {
        let tools = self.tools.clone().or_else(|| invoked_as_mcp_memory().then(|| vec![Toolset::Memory]));
        Ok(Source {
            folder: std::env::current_dir()
                .map_err(|error| Error::failed(format!("Cannot use the working directory: {error}")))?,
            config_file: self.config.clone(),
            root: self.root.clone(),
            workspace: self.workspace,
            flags: Flags { tools, read_only: self.read_only },
        })
    }
}

fn toolset(name: &str) -> Result<Toolset> {
    let (name, keys) = (name.trim(), Toolset::SWITCHED.map(Toolset::key));
    let found = Toolset::SWITCHED.into_iter().find(|toolset| toolset.key() == name);
    found.ok_or_else(|| Error::invalid(format!("the toolsets are {}", keys.join(", "))).suggest(name, keys))
}

fn invoked_as_mcp_memory() -> bool {
    std::env::args_os().next().is_some_and(|program| Path::new(&program).file_name() == Some("mcp-memory".as_ref()))
}

fn program_name() -> &'static str {
    if invoked_as_mcp_memory() { "mcp-memory" } else { "better-mcp" }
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

/// Prints a line. A reader that has left, like `head`, is no failure.
pub fn say(line: impl std::fmt::Display) {
    _ = writeln!(std::io::stdout(), "{line}");
}

fn complain(line: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "{line}");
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
    if !matches!(command, Command::Serve(_)) {
        crate::logging::to_stderr();
    }
    match dispatch(command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            complain(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}

fn dispatch(command: Command) -> Result<()> {
    match command {
        Command::Run(run) => run.run(),
        Command::Init(init) => init.run(),
        Command::Check(check) => check.run(),
        Command::Trust(trust) => trust.run(),
        Command::Call(call) => call.run(),
        Command::Connect(connect) => connect.run(),
        Command::Start(start) => start.run(),
        Command::Stop(target) => server::stop(&target),
        Command::Restart(start) => start.restart(),
        Command::Status(status) => status.run(),
        Command::Logs(target) => server::logs(&target),
        Command::Info(target) => status::info(&target),
        Command::Paths(target) => status::paths(&target),
        Command::Token(target) => server::token(&target),
        Command::Dashboard(dashboard) => dashboard.run(),
        Command::Approve(answer) => answer.run(true),
        Command::Reject(answer) => answer.run(false),
        Command::RebuildMemory(target) => memory::rebuild(&target),
        Command::MigrateDb(migrate) => migrate.run(),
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
