//! `shell_bg_log`: lines of a job's kept output.

use std::ops::Not;

use base::budget::room_beside;
use base::work::Work;
use base::{Error, Result};
use regex::Regex;
use runtime::Call;
use runtime::reply::Output;
use runtime::tool::{Effect, Plain, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::plain;
use crate::shell::actor::ShellActor;
use crate::shell::job::{Job, project_of};
use crate::shell::output::LineFilter;

const MAX_PATTERN_CHARS: usize = 500;

/// Read lines of a job's output.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Log {
    job_id: String,
    /// Only the last N lines.
    tail: Option<usize>,
    /// Lines to skip.
    #[serde(default)]
    offset: usize,
    /// Regex filter.
    pattern: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobLog {
    job_id: String,
    stdout: String,
    stderr: String,
    running: bool,
    /// The stream's finished lines: as an `offset`, it gives only later ones.
    stdout_lines: usize,
    stderr_lines: usize,
    #[serde(default, skip_serializing_if = "Not::not")]
    truncated: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
}

impl Tool for Log {
    const NAME: &str = "shell_bg_log";
    const EFFECT: Effect = Effect::Reads;
    const PLAIN: Plain<Self::Reply> = Some(JobLog::plain);
    type Owner = ShellActor;
    type Reply = JobLog;

    fn route(&self) -> Option<&str> {
        project_of(&self.job_id)
    }

    fn start(self, shell: &mut ShellActor, call: Call) -> Result<Work<JobLog>> {
        let job = shell.find(&self.job_id, &call);
        Ok(Work::future(async move {
            let job = job.await?;
            Work::blocking(move || self.read(&job, &call)).await
        }))
    }
}

impl JobLog {
    fn plain(self) -> Result<Output> {
        let (state, output) =
            (if self.running { "running" } else { "ended" }, plain::streams(&self.stdout, &self.stderr));
        Ok(Output::plain(
            format!("{output}[{state}, {} lines, {} of stderr]", self.stdout_lines, self.stderr_lines),
            "",
        ))
    }
}

impl Log {
    fn read(self, job: &Job, call: &Call) -> Result<JobLog> {
        let pattern = self.pattern.as_deref().map(compile).transpose()?;
        let (state, streams) = job.observe();
        let filter = LineFilter { offset: self.offset, pattern, tail: self.tail };
        let without_lines = JobLog {
            job_id: self.job_id,
            stdout: String::new(),
            stderr: String::new(),
            running: state.running(),
            stdout_lines: usize::MAX,
            stderr_lines: usize::MAX,
            truncated: true,
            next_offset: Some(usize::MAX),
        };
        let page = filter.page(&streams, state.running(), room_beside(&without_lines, call.budget));
        match page.next_offset {
            Some(offset) => call.notice(format!("There is more: pass `offset`: {offset}.")),
            None if page.cut => call.notice("Not all fits. Use `offset`, or `pattern` to look inside a long line."),
            None => {}
        }
        let dropped: usize = streams.iter().map(|stream| stream.dropped_bytes).sum();
        if dropped > 0 {
            call.notice(format!(
                "{dropped} bytes are gone: the first 1 MB and last 9 MB of a stream are kept. \
                 To keep all, send the output to a file."
            ));
        }
        let ([stdout, stderr], [stdout_lines, stderr_lines]) = (page.texts, page.line_counts);
        Ok(JobLog {
            stdout,
            stderr,
            stdout_lines,
            stderr_lines,
            truncated: page.cut || dropped > 0,
            next_offset: page.next_offset,
            ..without_lines
        })
    }
}

fn compile(pattern: &str) -> Result<Regex> {
    if pattern.chars().nth(MAX_PATTERN_CHARS).is_some() {
        return Err(Error::invalid(format!("`pattern` may have at most {MAX_PATTERN_CHARS} characters")));
    }
    Regex::new(pattern).map_err(|error| {
        Error::invalid(format!("`pattern` is not a valid regex: {error}")).hint("Put a \\ before literal punctuation.")
    })
}
