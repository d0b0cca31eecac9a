//! Runs the `git` command so that it only reads, and ends with its call.

use std::ffi::OsStr;
use std::io;
use std::ops::ControlFlow;
use std::path::Path;
use std::process::{Command, Stdio};

use base::error::clip;
use base::os::as_name;
use base::process::{self, git_command};
use base::{Error, ErrorKind, Result};
use bstr::ByteSlice;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_util::sync::CancellationToken;

use super::requester::Requester;

/// How many paths go on one command line. Git matches each file against each of them, so more are no gain.
pub const MAX_PATHSPECS: usize = 200;

/// Which file system monitor git may ask what has changed.
#[derive(Clone, Copy)]
pub enum Monitor {
    Off,
    BuiltIn,
    /// Only for a command that reads no index, since the configuration may name any program.
    AsConfigured,
}

pub struct Git<'a> {
    command: Command,
    input: Vec<u8>,
    cancel: Option<&'a CancellationToken>,
}

impl<'a> Git<'a> {
    pub fn new(top: &Path, requester: &'a Requester, monitor: Monitor, arguments: &[&str]) -> Self {
        let mut command = git_command(top, &requester.origin.environment);
        command.env("LC_ALL", "C").env("GIT_TERMINAL_PROMPT", "0").env("GIT_FLUSH", "0");
        // `git diff` rewrites the index whatever `--no-optional-locks` says, unless its refresh is off.
        command.args(["--no-optional-locks", "--literal-pathspecs", "-c", "diff.autoRefreshIndex=false"]);
        match monitor {
            Monitor::Off => _ = command.args(["-c", "core.fsmonitor=false"]),
            Monitor::BuiltIn => _ = command.args(["-c", "core.fsmonitor=true"]),
            Monitor::AsConfigured => {}
        }
        command.args(arguments);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self { command, input: Vec::new(), cancel: Some(&requester.cancel) }
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    /// Ends the command line with paths from the top of the working tree, where the empty path is the top.
    pub fn paths(mut self, paths: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        self.command.arg("--");
        for path in paths {
            self.command.arg(as_name(if path.as_ref().is_empty() { b"." } else { path.as_ref() }));
        }
        self
    }

    pub fn variable(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn input(mut self, input: &[u8]) -> Self {
        self.command.stdin(Stdio::piped());
        Self { input: input.into(), ..self }
    }

    /// Makes it read and write this index file instead of the real one.
    pub fn on_index(mut self, index: &Path) -> Self {
        self.command.env("GIT_INDEX_FILE", index);
        self
    }

    /// For tidying up after a call that may have been cancelled.
    pub fn despite_cancellation(self) -> Self {
        Self { cancel: None, ..self }
    }

    pub fn output(self) -> Result<Vec<u8>> {
        let mut output = Vec::new();
        self.stream(|chunk| {
            output.extend_from_slice(chunk);
            ControlFlow::Continue(())
        })?;
        Ok(output)
    }

    pub fn line(self) -> Result<String> {
        Ok(self.output()?.trim_end().to_str_lossy().into_owned())
    }

    /// Hands the output to `take` until it has had enough. It blocks, so it is for a worker thread.
    pub fn stream(self, mut take: impl FnMut(&[u8]) -> ControlFlow<()>) -> Result<()> {
        let Self { command, input, cancel } = self;
        let run = async {
            let mut child = process::start_brief(command).map_err(cannot_start)?;
            if let Some(mut stdin) = child.stdin.take() {
                tokio::spawn(async move { stdin.write_all(&input).await });
            }
            let pipes = child.stdout.take().zip(child.stderr.take());
            let (mut stdout, mut stderr) = pipes.ok_or_else(|| Error::failed("git has no output"))?;
            let (mut chunk, mut said) = (vec![0; 64 << 10], Vec::new());
            loop {
                tokio::select! {
                    length = stdout.read(&mut chunk) => match length? {
                        0 => break,
                        length if take(&chunk[..length]).is_break() => return Ok(()),
                        _ => {}
                    },
                    // Standard error is drained meanwhile, or warnings could fill its pipe.
                    Ok(1..) = stderr.read_buf(&mut said) => {}
                }
            }
            stderr.read_to_end(&mut said).await?;
            let status = child.wait().await?;
            if status.success() { Ok(()) } else { Err(refusal(&said, status)) }
        };
        let runtime = tokio::runtime::Handle::current();
        let cancel = cancel.cloned().unwrap_or_default();
        runtime.block_on(cancel.run_until_cancelled(run)).unwrap_or_else(|| Err(Error::cancelled()))
    }
}

/// Repeats a reading of working files that fails. Git dies when an editor cuts short or removes one that it is reading.
pub fn despite_edits<T>(read: impl Fn() -> Result<T>) -> Result<T> {
    const REPEATS: usize = 2;
    let has_failed = |outcome: &Result<T>| outcome.as_ref().is_err_and(|error| error.kind == ErrorKind::Failed);
    (0..REPEATS).map(|_| read()).find(|outcome| !has_failed(outcome)).unwrap_or_else(read)
}

fn cannot_start(error: io::Error) -> Error {
    let failure = Error::failed(format!("Cannot run git: {error}"));
    if error.kind() == io::ErrorKind::NotFound { failure.hint("Install git and put it on the PATH.") } else { failure }
}

fn refusal(stderr: &[u8], status: std::process::ExitStatus) -> Error {
    match stderr.trim().to_str_lossy() {
        said if said.is_empty() => Error::failed(format!("git failed ({status})")),
        said => Error::failed(format!("git: {}", clip(said.trim_start_matches("fatal: "), 1000))),
    }
}

/// Refuses a text argument that no command line should carry.
pub fn check_argument(name: &str, value: &str) -> Result<()> {
    const MAX_BYTES: usize = 1000;
    if value.len() > MAX_BYTES || value.contains('\0') {
        return Err(Error::invalid(format!("`{name}` must be at most {MAX_BYTES} bytes, with no null byte")));
    }
    Ok(())
}
