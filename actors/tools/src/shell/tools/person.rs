//! A person's view of the jobs of every project. Asking starts no shell actor.

use std::cmp::Reverse;

use base::Result;
use base::work::Work;
use runtime::Call;
use runtime::agent::Audience;
use runtime::owner::Owner;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::project::ProjectActor;
use crate::shell::actor::{ShellActor, find_anywhere};
use crate::shell::report::{JobDetails, JobReport, JobStopped};

/// The running jobs of all projects, then the recent ones; newest first.
#[derive(Deserialize, JsonSchema)]
pub struct AllJobs {}

#[derive(Serialize, JsonSchema)]
pub struct JobList {
    jobs: Vec<JobDetails>,
}

impl Tool for AllJobs {
    const NAME: &str = "jobs_list";
    const EFFECT: Effect = Effect::Reads;
    const AUDIENCE: Audience = Audience::Person;
    type Owner = ProjectActor;
    type Reply = JobList;

    fn start(self, _: &mut ProjectActor, call: Call) -> Result<Work<JobList>> {
        Ok(Work::future(async move {
            let mut listed = Vec::new();
            for actor in ShellActor::started(&call.server) {
                let (jobs, _) = actor.ask(|shell| shell.jobs.recent()).await?;
                listed.extend(jobs.iter().map(|job| JobDetails::of(job)));
            }
            listed.sort_by_key(|job| Reverse((job.summary.running, job.created_at)));
            Ok(JobList { jobs: listed })
        }))
    }
}

/// A job's state and the head and tail of its output.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobOutput {
    job_id: String,
}

impl Tool for JobOutput {
    const NAME: &str = "job_output";
    const EFFECT: Effect = Effect::Reads;
    const AUDIENCE: Audience = Audience::Person;
    type Owner = ProjectActor;
    type Reply = JobReport;

    fn start(self, _: &mut ProjectActor, call: Call) -> Result<Work<JobReport>> {
        Ok(Work::future(async move {
            let job = find_anywhere(&self.job_id, &call).await?;
            // It is polled, so it stays at an agent's size.
            JobReport::within(&job, call.workspace.reply_chars, &call)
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
