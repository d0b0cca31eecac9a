//! The tools that start a job.

use std::time::Duration;

use base::Result;
use base::settings::{Gate, Project, Workspace};
use base::work::Work;
use runtime::Call;
use runtime::reload::Basis;
use runtime::tool::{Effect, Plan, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::shell::ShellActor;
use crate::shell::job::{Cause, End};
use crate::shell::recipe::{Recipe, checked_timeout};
use crate::shell::report::{JobReport, checked_wait};

const RUN_TIMEOUT: Duration = Duration::from_secs(300);
const RAW_TIMEOUT_SECONDS: u64 = 120;
const MAX_RAW_TIMEOUT_SECONDS: u64 = 3600;
const BACKGROUND_TIMEOUT: Duration = Duration::from_secs(1800);
const MAX_BACKGROUND_TIMEOUT_SECONDS: u64 = 86_400;

/// Run one of the project's named commands (see project_info).
#[derive(Deserialize, JsonSchema)]
pub struct Run {
    command: String,
    #[serde(default)]
    args: Vec<String>,
    /// Seconds until it returns a running job.
    wait: Option<f64>,
}

impl Run {
    fn check(&self, call: &Call) -> Result<(Recipe, Duration)> {
        Ok((Recipe::named(&self.command, &self.args, call)?, checked_wait(self.wait, call.project.shell.wait)?))
    }
}

impl Tool for Run {
    const NAME: &str = "shell_run";
    const BASIS: Basis = Basis::Manifests;
    const EFFECT: Effect = Effect::Gated(Gate::Shell);
    type Owner = ShellActor;
    type Reply = JobReport;

    fn plan(&self, _: &mut ShellActor, call: Call) -> Result<Work<Plan<JobReport>>> {
        Ok(Work::done(self.check(&call)?.0.plan()))
    }

    fn start(self, shell: &mut ShellActor, call: Call) -> Result<Work<JobReport>> {
        let (recipe, wait) = self.check(&call)?;
        let timeout = recipe.timeout().unwrap_or(RUN_TIMEOUT);
        Ok(JobReport::awaited(shell.launch(recipe, timeout, false, &call)?, wait, call))
    }
}

/// Run an sh command in the project root.
#[derive(Deserialize, JsonSchema)]
pub struct Raw {
    command: String,
    /// Seconds; default 120.
    timeout: Option<u64>,
    /// Seconds until it returns a running job.
    wait: Option<f64>,
}

impl Raw {
    fn check(&self, call: &Call) -> Result<(Recipe, Duration, Duration)> {
        let timeout = checked_timeout(self.timeout.unwrap_or(RAW_TIMEOUT_SECONDS), MAX_RAW_TIMEOUT_SECONDS)?;
        Ok((Recipe::raw(&self.command, &[], call)?, timeout, checked_wait(self.wait, call.project.shell.wait)?))
    }
}

impl Tool for Raw {
    const NAME: &str = "shell_raw";
    const EFFECT: Effect = Effect::Gated(Gate::Shell);
    type Owner = ShellActor;
    type Reply = JobReport;

    fn lacks(_: &Workspace, project: &Project) -> Option<&'static str> {
        (!project.shell.allow_raw).then_some("tools.shell.allowRaw")
    }

    fn plan(&self, _: &mut ShellActor, call: Call) -> Result<Work<Plan<JobReport>>> {
        Ok(Work::done(self.check(&call)?.0.plan()))
    }

    fn start(self, shell: &mut ShellActor, call: Call) -> Result<Work<JobReport>> {
        let (recipe, timeout, wait) = self.check(&call)?;
        Ok(JobReport::awaited(shell.launch(recipe, timeout, false, &call)?, wait, call))
    }
}

/// Start a command in the background.
#[derive(Deserialize, JsonSchema)]
pub struct Background {
    /// A name, or a line where shell_raw exists.
    command: String,
    #[serde(default)]
    args: Vec<String>,
    /// Seconds; default 1800.
    timeout: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobStarted {
    job_id: String,
    pid: u32,
    command: String,
}

impl Background {
    fn check(&self, call: &Call) -> Result<(Recipe, Duration)> {
        let shell = &call.project.shell;
        let recipe = if shell.allow_raw && !shell.commands.contains_key(self.command.trim()) {
            Recipe::raw(&self.command, &self.args, call)?
        } else {
            Recipe::named(&self.command, &self.args, call)?
        };
        let timeout = match self.timeout {
            Some(seconds) => checked_timeout(seconds, MAX_BACKGROUND_TIMEOUT_SECONDS)?,
            None => recipe.timeout().unwrap_or(BACKGROUND_TIMEOUT),
        };
        Ok((recipe, timeout))
    }
}

impl Tool for Background {
    const NAME: &str = "shell_bg_start";
    const BASIS: Basis = Basis::Manifests;
    const EFFECT: Effect = Effect::Gated(Gate::Shell);
    type Owner = ShellActor;
    type Reply = JobStarted;

    fn plan(&self, _: &mut ShellActor, call: Call) -> Result<Work<Plan<JobStarted>>> {
        Ok(Work::done(self.check(&call)?.0.plan()))
    }

    fn start(self, shell: &mut ShellActor, call: Call) -> Result<Work<JobStarted>> {
        let (recipe, timeout) = self.check(&call)?;
        let interest = shell.launch(recipe, timeout, true, &call)?;
        Ok(Work::future(async move {
            interest.job.until(|state| state.pid.is_some() || !state.running()).await;
            let job = interest.detach(&call);
            let state = job.state();
            match (state.pid, state.end) {
                (Some(pid), _) => Ok(JobStarted { job_id: job.id.clone(), pid, command: self.command }),
                (None, Some(End { cause: Cause::Failed(error), .. })) => Err(error),
                (None, _) => Err(base::Error::cancelled()),
            }
        }))
    }
}
