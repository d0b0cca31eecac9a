//! A person's view of the jobs of every project. Asking starts no shell actor.

use std::cmp::Reverse;
use std::ops::Range;

use base::Result;
use base::process::Census;
use base::work::Work;
use jiff::Timestamp;
use runtime::Call;
use runtime::agent::Audience;
use runtime::owner::Owner;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::project::ProjectActor;
use crate::shell::actor::{ShellActor, find_anywhere};
use crate::shell::job::{Cause, Job, State, project_of};
use crate::shell::output::Passage;
use crate::shell::report::{JobStopped, JobSummary};

/// How much output is sent every second, and how much when a person asks for more.
const POLLED_BYTES: usize = 32 << 10;
const OPENED_BYTES: usize = 768 << 10;

/// The running jobs of all projects and worktrees, then the recent ones; newest first.
#[derive(Deserialize, JsonSchema)]
pub struct AllJobs {}

#[derive(Serialize, JsonSchema)]
pub struct JobList {
    jobs: Vec<JobDetails>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct JobDetails {
    /// Here a job counts as running for as long as any of its processes does.
    #[serde(flatten)]
    summary: JobSummary,
    #[serde(flatten)]
    status: Status,
    project: String,
    worktree: Option<String>,
    pid: Option<u32>,
    background: bool,
    shared: bool,
    #[schemars(with = "String")]
    created_at: Timestamp,
}

#[derive(PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", tag = "status", content = "reason")]
enum Status {
    Queued,
    Running,
    /// The command has exited, and what it started goes on.
    LeftRunning,
    Exited,
    Stopped,
    TimedOut,
    NotStarted(String),
}

impl Status {
    fn of(state: &State, census: &Census) -> Self {
        match state.end.as_ref().map(|end| &end.cause) {
            None if state.queued() => Self::Queued,
            None => Self::Running,
            Some(Cause::Exited) if state.has_leftovers(census) => Self::LeftRunning,
            Some(Cause::Exited) if !state.leftovers_stopped => Self::Exited,
            Some(Cause::Exited | Cause::Stopped) => Self::Stopped,
            Some(Cause::TimedOut) => Self::TimedOut,
            Some(Cause::Failed(error)) => Self::NotStarted(error.message.clone()),
        }
    }
}

impl JobDetails {
    /// `state` must be from before the census, or a command that has just exited would seem to have left itself behind.
    fn of(job: &Job, state: &State, census: &Census) -> Self {
        let (mut summary, status) = (JobSummary::in_state(job, state), Status::of(state, census));
        if status == Status::LeftRunning {
            summary.running = true;
            summary.duration = state.started.map_or(0, |started| started.elapsed().as_millis() as u64);
        }
        Self {
            summary,
            status,
            project: project_of(&job.id).unwrap_or_default().into(),
            worktree: job.worktree.as_ref().map(|top| top.display().to_string()),
            pid: state.pid,
            background: job.background,
            shared: state.shared,
            created_at: job.created,
        }
    }
}

impl Tool for AllJobs {
    const NAME: &str = "jobs_list";
    const EFFECT: Effect = Effect::Reads;
    const AUDIENCE: Audience = Audience::Person;
    type Owner = ProjectActor;
    type Reply = JobList;

    fn start(self, _: &mut ProjectActor, call: Call) -> Result<Work<JobList>> {
        Ok(Work::future(async move {
            let mut known = Vec::new();
            for actor in ShellActor::started(&call.server) {
                let (recent, older) = actor.ask(|shell| shell.jobs.recent()).await?;
                known.extend(recent.into_iter().map(|job| (job.state(), job, true)));
                known.extend(older.into_iter().map(|job| (job.state(), job, false)));
            }
            let census = Census::take().await;
            let details = known.iter().filter_map(|(state, job, is_recent)| {
                Some(JobDetails::of(job, state, &census)).filter(|job| *is_recent || job.summary.running)
            });
            let mut listed = Vec::from_iter(details);
            listed.sort_by_key(|job| Reverse((job.summary.running, job.created_at)));
            Ok(JobList { jobs: listed })
        }))
    }
}

/// One stream of a job's output: its start and its end, or more of a part that those left out.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobOutput {
    job_id: String,
    stream: StreamName,
    /// The `omitted` of an earlier reply.
    part: Option<Range<usize>>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum StreamName {
    Stdout,
    Stderr,
}

#[derive(Serialize, JsonSchema)]
pub struct Passages {
    passages: Vec<Passage>,
}

impl Tool for JobOutput {
    const NAME: &str = "job_output";
    const EFFECT: Effect = Effect::Reads;
    const AUDIENCE: Audience = Audience::Person;
    type Owner = ProjectActor;
    type Reply = Passages;

    fn start(self, _: &mut ProjectActor, call: Call) -> Result<Work<Passages>> {
        Ok(Work::future(async move {
            let (_, streams) = find_anywhere(&self.job_id, &call).await?.observe();
            let (part, most) = self.part.map_or((0..usize::MAX, POLLED_BYTES), |part| (part, OPENED_BYTES));
            Ok(Passages { passages: streams[self.stream as usize].passages(part, most) })
        }))
    }
}

/// Stop a job, whoever else waits for it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobStop {
    job_id: String,
}

impl Tool for JobStop {
    const NAME: &str = "job_stop";
    const EFFECT: Effect = Effect::Ungated;
    const DESTRUCTIVE: bool = true;
    const AUDIENCE: Audience = Audience::Person;
    type Owner = ProjectActor;
    type Reply = JobStopped;

    fn start(self, _: &mut ProjectActor, call: Call) -> Result<Work<JobStopped>> {
        Ok(Work::future(async move {
            let job = find_anywhere(&self.job_id, &call).await?;
            Ok(JobStopped::of(&job, job.terminate().await))
        }))
    }
}
