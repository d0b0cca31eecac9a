//! What calls say about jobs.

use std::ops::Not;
use std::time::Duration;

use base::budget::{fit_items, room_beside};
use base::error::clip;
use base::work::Work;
use base::{Error, Result};
use runtime::Call;
use runtime::reply::Output;
use schemars::JsonSchema;
use serde::Serialize;

use super::job::{Cause, Interest, Job, State};
use super::output::excerpts;
use crate::door::door_of;
use crate::fs::FsActor;
use crate::plain;

const MAX_WAIT_SECONDS: f64 = 86_400.0;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobReport {
    stdout: String,
    stderr: String,
    exit_code: Option<i32>,
    /// Milliseconds since the command started.
    duration: u64,
    job_id: String,
    running: bool,
    /// The files that changed while it ran.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    changed: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    change_id: Option<String>,
    #[serde(default, skip_serializing_if = "Not::not")]
    queued: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    shared: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    timed_out: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    stopped: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    truncated: bool,
}

impl JobReport {
    fn within(job: &Job, budget: usize, call: &Call) -> Result<Self> {
        let (state, streams) = job.observe();
        let cause = state.end.as_ref().map(|end| &end.cause);
        if let Some(Cause::Failed(error)) = cause {
            return Err(error.clone());
        }
        if let Some(code) = state.exit_code().filter(|code| *code != 0) {
            call.approval.note_failure(|| match cause {
                Some(Cause::TimedOut) => "The command timed out.".into(),
                Some(Cause::Stopped) => "The command was stopped.".into(),
                _ => format!("The command exited with {code}."),
            });
        }
        let door = door_of(call);
        let mut changed =
            Vec::from_iter(state.changed.paths.iter().filter(|path| door.admits(path)).map(|path| door.show(path)));
        let count = changed.len();
        if fit_items(&mut changed, budget / 10) {
            call.notice(format!("{count} files changed, and `changed` has the first of them."));
        }
        let without_output = Self {
            change_id: state.changed.id.filter(|_| count > 0).map(|id| id.to_string()),
            changed,
            stdout: String::new(),
            stderr: String::new(),
            exit_code: state.exit_code(),
            duration: state.milliseconds(),
            job_id: job.id.clone(),
            running: state.running(),
            queued: state.queued(),
            shared: state.shared,
            timed_out: matches!(cause, Some(Cause::TimedOut)),
            stopped: matches!(cause, Some(Cause::Stopped)),
            truncated: true,
        };
        let ([stdout, stderr], truncated) = excerpts(&streams, room_beside(&without_output, budget));
        if truncated {
            call.notice("The middle of the output was left out. shell_bg_log reads it, by `offset` or `pattern`.");
        }
        Ok(Self { stdout, stderr, truncated, ..without_output })
    }

    /// The output, then a line on how it stands.
    pub fn plain(self) -> Result<Output> {
        let mut facts = vec![match self.exit_code {
            _ if self.queued => "queued".into(),
            _ if self.running => "running".into(),
            _ if self.timed_out => "timed out".into(),
            _ if self.stopped => "stopped".into(),
            Some(code) => format!("exit {code}"),
            None => "ended".into(),
        }];
        facts.push(format!("{:.1} s", self.duration as f64 / 1000.0));
        facts.extend(self.shared.then(|| "shared with another caller".into()));
        facts.extend((self.running || self.truncated).then(|| format!("jobId {}", self.job_id)));
        let changed = self.change_id.map_or_default(|id| plain::listed(&format!("Change {id}"), self.changed));
        Ok(Output::plain(
            format!("{}[{}]\n{changed}", plain::streams(&self.stdout, &self.stderr), facts.join(", ")),
            "",
        ))
    }

    /// Reports to an agent. A job whose result has been given out is the first to be forgotten.
    pub fn collect(job: &Job, call: &Call) -> Result<Self> {
        let report = Self::within(job, call.budget, call)?;
        job.note(|state| state.collected |= !report.running);
        let company = job.state().company.notice(call, [&report.stdout, &report.stderr]);
        job.notices.take().into_iter().chain(company).for_each(|notice| call.notice(notice));
        if !report.stdout.is_empty() {
            let (reader, output) = (call.clone(), report.stdout.clone());
            call.actor::<FsActor>().tell(move |actor| actor.access(&reader).shown_by_command(&output));
        }
        Ok(report)
    }

    /// Follows a job that the call has just asked for.
    pub fn awaited(launched: Work<Interest>, wait: Duration, call: Call) -> Work<Self> {
        Work::future(async move {
            let interest = launched.await?;
            let job = &interest.job;
            // Even with no wait, `queued` should mean that the job found no free turn.
            job.follow(wait.max(Duration::from_millis(20)), &call).await;
            let report = Self::collect(&interest.detach(&call), &call)?;
            if report.running {
                call.notice(
                    "The job goes on. Follow it with shell_bg_status and `wait`, or end it with shell_bg_stop.",
                );
            }
            Ok(report)
        })
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobSummary {
    job_id: String,
    command: String,
    pub running: bool,
    /// Milliseconds since the command started.
    pub duration: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    exit_code: Option<i32>,
    #[serde(default, skip_serializing_if = "Not::not")]
    queued: bool,
    agent: String,
}

impl JobSummary {
    pub fn of(job: &Job) -> Self {
        Self::in_state(job, &job.state.borrow())
    }

    pub fn in_state(job: &Job, state: &State) -> Self {
        Self {
            job_id: job.id.clone(),
            command: clip(&job.label, 200).into(),
            running: state.running(),
            duration: state.milliseconds(),
            exit_code: state.exit_code(),
            queued: state.queued(),
            agent: job.agent_name.clone(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobStopped {
    job_id: String,
    /// False if it had already ended, or goes on for other callers.
    stopped: bool,
    exit_code: Option<i32>,
}

impl JobStopped {
    pub fn of(job: &Job, stopped: bool) -> Self {
        Self { job_id: job.id.clone(), stopped, exit_code: job.state.borrow().exit_code() }
    }
}

/// A `wait` argument.
pub fn checked_wait(seconds: Option<f64>, usual: Duration) -> Result<Duration> {
    let Some(seconds) = seconds else { return Ok(usual) };
    Duration::try_from_secs_f64(seconds.min(MAX_WAIT_SECONDS))
        .map_err(|_| Error::invalid("`wait` must be 0 or more seconds"))
}
