//! Starting, stopping and getting into the shared server.

use std::io::{IsTerminal, Seek, SeekFrom};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use base::os::umask::Umask;
use base::os::{self, FileFacts, allowance};
use base::{Result, process};
use clap::Args;

use super::status;
use super::target::Target;
use super::terminal::say;
use crate::daemon::endpoint::Endpoint;
use crate::daemon::options::Options;
use crate::daemon::protocol::{Purpose, ServerStatus};
use crate::daemon::{control, shared};
use crate::lifecycle::{on_all_cores, on_one_thread};

/// How much of the log's past `logs` shows.
const RECENT_BYTES: u64 = 16 << 10;

#[derive(Args)]
pub struct Start {
    /// The HTTP port [default: the config's, or a free one if that is busy]
    #[arg(long)]
    port: Option<u16>,
    /// The worktree that the last server's HTTP callers worked in.
    #[arg(skip)]
    last_worktree: Option<PathBuf>,
    /// The address to serve HTTP on [default: BETTER_MCP_HOST, else 127.0.0.1]
    #[arg(long)]
    host: Option<String>,
    #[command(flatten)]
    target: Target,
}

impl Start {
    pub fn run(self) -> Result<()> {
        let endpoint = Endpoint::of(&self.target.source()?)?;
        let was_running = endpoint.pid().is_some();
        let status = self.serve_http(&endpoint)?;
        say(if was_running { "The server is already running." } else { "The server has started." });
        say(format_args!("PID: {}\nURL: {}", status.pid, status.url.unwrap_or_default()));
        if status.http_worktree.is_some() || endpoint.own_source.agent_origin()?.worktree.is_some() {
            say(format_args!("HTTP callers work in: {}", status.http_worktree.unwrap_or(status.root).display()));
        }
        status::show_files(&endpoint.locations);
        Ok(())
    }

    /// Each flag that is not given stays as the last server had it.
    pub fn restart(mut self) -> Result<()> {
        let endpoint = Endpoint::of(&self.target.source()?)?;
        endpoint.await_repair();
        let last = Options::recall(&endpoint);
        stop(&self.target)?;
        self.last_worktree = last.worktree.filter(|top| top.is_dir());
        self.host = self.host.or(last.host);
        self.port = self.port.or(last.port);
        let target = &mut self.target;
        // With `--tools memory` alone it would be the stand-alone server.
        target.workspace = endpoint.source.workspace;
        target.config = target.config.take().or(last.config_file.filter(|file| file.exists()));
        target.root = target.root.take().or(last.root);
        target.tools = target.tools.take().or(last.flags.tools);
        target.read_only |= last.flags.read_only;
        target.compact |= last.flags.compact;
        self.run()
    }

    fn serve_http(&self, endpoint: &Endpoint) -> Result<ServerStatus> {
        let was_running = endpoint.pid().is_some();
        let (host, flags) = (self.host.clone(), endpoint.source.flags.clone());
        let worktree = self.last_worktree.clone().or(endpoint.own_source.agent_origin()?.worktree);
        let purpose = Purpose::ServeHttp { host, port: self.port, flags, umask: Umask::default(), worktree };
        let served = on_one_thread(async { Ok(control::ask_or_start(endpoint, &purpose).await?.answer) });
        if served.is_err() && !was_running {
            endpoint.stop()?;
        }
        served
    }
}

#[derive(Args)]
pub struct Dashboard {
    /// Only print the link
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    start: Start,
}

impl Dashboard {
    pub fn run(self) -> Result<()> {
        let endpoint = Endpoint::of(&self.start.target.source()?)?;
        self.start.serve_http(&endpoint)?;
        let link: String =
            on_one_thread(async { Ok(control::ask_or_start(&endpoint, &Purpose::SignIn).await?.answer) })?;
        say(&link);
        if !self.no_open && std::io::stdout().is_terminal() {
            let mut opener = process::command(os::OPENER);
            opener.arg(link).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            // With no desktop the printed link has to do.
            _ = process::start_detached(opener);
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Serve {
    #[arg(long)]
    detach: bool,
    #[command(flatten)]
    target: Target,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        if self.detach {
            return control::detach();
        }
        os::process::leave_session();
        allowance::widen();
        let endpoint = Endpoint::of(&self.target.source()?)?;
        let vault = crate::logging::to_file(&endpoint.locations.log)?;
        on_all_cores(shared::serve(endpoint, None, vault))
    }
}

pub fn stop(target: &Target) -> Result<()> {
    match Endpoint::of(&target.source()?)?.stop()? {
        Some(pid) => say(format_args!("Stopped the server (PID {pid}).")),
        None => say("The server is not running."),
    }
    Ok(())
}

pub fn token(target: &Target) -> Result<()> {
    let source = Endpoint::of(&target.source()?)?.source;
    // The token file is the same for every workspace, so this works in the home folder too.
    let configured = if source.root_is_accidental() {
        std::env::var("BETTER_MCP_TOKEN").ok().filter(|token| !token.is_empty())
    } else {
        source.load()?.http.token
    };
    say(crate::http::token::in_force(configured)?);
    Ok(())
}

pub fn logs(target: &Target) -> Result<()> {
    let path = Endpoint::of(&target.source()?)?.locations.log;
    let Ok(mut log) = std::fs::File::open(&path) else {
        say(format_args!("There is no log yet at {}.", path.display()));
        return Ok(());
    };
    log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(RECENT_BYTES)))?;
    while std::io::copy(&mut log, &mut std::io::stdout()).is_ok() {
        let following = log.metadata()?.id();
        match std::fs::File::open(&path) {
            Ok(rotated) if rotated.metadata()?.id() != following => log = rotated,
            _ => std::thread::sleep(Duration::from_millis(200)),
        }
    }
    Ok(())
}
