//! The tools that follow, stop and list jobs.

use std::time::Duration;

use base::Result;
use base::budget::fit_items;
use base::work::Work;
use runtime::Call;
use runtime::tool::{Effect, Plain, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::shell::actor::ShellActor;
use crate::shell::job::project_of;
use crate::shell::report::{JobReport, JobStopped, JobSummary, checked_wait};

/// A job's state and output.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    job_id: String,
    /// Seconds to wait for its end.
    wait: Option<f64>,
}

impl Tool for Status {
    const NAME: &str = "shell_bg_status";
    const EFFECT: Effect = Effect::Reads;
    const PLAIN: Plain<Self::Reply> = Some(JobReport::plain);
    type Owner = ShellActor;
    type Reply = JobReport;

    fn route(&self) -> Option<&str> {
        project_of(&self.job_id)
    }

    fn start(self, shell: &mut ShellActor, call: Call) -> Result<Work<JobReport>> {
        let (job, wait) = (shell.find(&self.job_id, &call), checked_wait(self.wait, Duration::ZERO)?);
        Ok(Work::future(async move {
            let job = job.await?;
            job.follow(wait, &call).await;
            JobReport::collect(&job, &call)
        }))
    }
}

/// Stop a job and its child processes.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Stop {
    job_id: String,
}

impl Tool for Stop {
    const NAME: &str = "shell_bg_stop";
    const EFFECT: Effect = Effect::Ungated;
    const DESTRUCTIVE: bool = true;
    const PERSONAL: bool = true;
    type Owner = ShellActor;
    type Reply = JobStopped;

    fn route(&self) -> Option<&str> {
        project_of(&self.job_id)
    }

    fn start(self, shell: &mut ShellActor, call: Call) -> Result<Work<JobStopped>> {
        let job = shell.find(&self.job_id, &call);
        Ok(Work::future(async move {
            let job = job.await?;
            let state = job.state();
            if state.running() && state.shared && state.callers.iter().any(|caller| *caller != call.agent.id) {
                job.leave(&call.agent.id, usize::MAX);
                call.notice("The run is shared, and goes on until the other agents that asked for it stop it too.");
                return Ok(JobStopped::of(&job, false));
            }
            Ok(JobStopped::of(&job, job.terminate().await))
        }))
    }
}

/// List running and recent jobs.
#[derive(Deserialize, JsonSchema)]
pub struct List {}

impl Tool for List {
    const NAME: &str = "shell_bg_list";
    const EFFECT: Effect = Effect::Reads;
    type Owner = ShellActor;
    type Reply = Vec<JobSummary>;

    fn start(self, shell: &mut ShellActor, call: Call) -> Result<Work<Vec<JobSummary>>> {
        let (mut jobs, older) = shell.jobs.recent();
        let known = jobs.len() + older.len();
        // What does not fit is the oldest of the finished.
        jobs.sort_by_cached_key(|job| job.state.borrow().running());
        let mut listed: Vec<_> = jobs.iter().rev().map(|job| JobSummary::of(job)).collect();
        fit_items(&mut listed, call.budget);
        listed.reverse();
        if listed.len() < known {
            call.notice(format!("{} older jobs are not listed; their ids still work.", known - listed.len()));
        }
        Ok(Work::done(listed))
    }
}
