//! The tools that start a job.

use std::time::Duration;

use base::Result;
use base::settings::{Gate, Project, Workspace};
use base::work::Work;
use checkout::commit::Purpose;
use checkout::copies::Wanted;
use checkout::guard::{Accepted, Asking, Hazards};
use runtime::Call;
use runtime::reload::Freshness;
use runtime::tool::{Effect, Plain, Plan, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::mine::{Mine, own_tree};
use crate::shell::actor::{Launch, ShellActor};
use crate::shell::arguments::may_look_at_disk;
use crate::shell::environment::FNM_LINK;
use crate::shell::guard;
use crate::shell::job::{Cause, End, Interest};
use crate::shell::report::{JobReport, checked_wait};
use crate::shell::runnable::{RUN_TIMEOUT, Runnable, checked_timeout, digest};
use crate::shell::venue::{OwnLines, Venue};

const RAW_TIMEOUT_SECONDS: u64 = 120;
const MAX_RAW_TIMEOUT_SECONDS: u64 = 3600;
const BACKGROUND_TIMEOUT: Duration = Duration::from_secs(1800);
const MAX_BACKGROUND_TIMEOUT_SECONDS: u64 = 86_400;

/// The arguments of a tool that starts a job.
trait JobRequest: Clone + Send + 'static {
    const BACKGROUND: bool = false;

    /// What to run, and for how long at most.
    fn check(&self, call: &Call) -> Result<(Runnable, Duration)>;

    /// Whether `check` or the share key may wait for the disk. Only such requests pay for another thread.
    fn looks_at_disk(&self, call: &Call) -> bool;

    fn is_mine(&self) -> bool;

    fn planned<Reply: Send + 'static>(&self, call: Call) -> Result<Work<Plan<Reply>>> {
        let (request, planning, is_mine) = (self.clone(), call.clone(), self.is_mine());
        let checked = Work::blocking_unless(!self.looks_at_disk(&call), move || Ok(request.check(&planning)?.0));
        Ok(Work::future(async move {
            let runnable = checked.await?;
            let plan = runnable.intent().map_or(Plan::Free, Plan::Gated);
            // Nobody should be asked to approve a line that will be refused. In a copy, none is.
            if !is_mine && matches!(plan, Plan::Gated(_)) && call.needs_approval(Gate::Shell) {
                guard::check(&call, &runnable.line(), Asking::BeforeApproval).await?;
            }
            Ok(plan)
        }))
    }

    fn prepare(&self, call: &Call) -> Result<Launch> {
        let (runnable, timeout) = self.check(call)?;
        let share_key = if Self::BACKGROUND { None } else { runnable.share_key(call.caller.client()) };
        let (line, accepted) = (runnable.line(), Accepted::default());
        Ok(Launch {
            runnable,
            line,
            venue: Venue::Checkout,
            accepted,
            timeout,
            background: Self::BACKGROUND,
            share_key,
        })
    }

    fn launch(self, shell: &mut ShellActor, call: &Call) -> Result<Work<Interest>> {
        let is_mine = self.is_mine();
        let prepared = match self.looks_at_disk(call) {
            true => {
                let call = call.clone();
                Work::blocking(move || self.prepare(&call))
            }
            false => match self.prepare(call)? {
                launch if is_mine || Hazards::may_be_in(&launch.line) => Work::done(launch),
                harmless => return shell.launch(harmless, call).map(Work::done),
            },
        };
        let (actor, call) = (shell.myself.clone(), call.clone());
        Ok(Work::future(async move {
            let mut launch = prepared.await?;
            if is_mine {
                launch = on_own_lines(launch, &call).await?;
            }
            if matches!(launch.venue, Venue::Checkout) {
                launch.accepted = guard::check(&call, &launch.line, Asking::BeforeStart(Accepted::default())).await?;
            }
            actor.ask(move |shell| shell.launch(launch, &call)).await?
        }))
    }
}

/// The same job on HEAD with the caller's lines. It shares a run only with the caller's own on the same tree.
async fn on_own_lines(launch: Launch, call: &Call) -> Result<Launch> {
    let Mine { view, access, chosen } = own_tree(call, Purpose::Run).await?;
    call.notices.add_all(chosen.tangles(&view));
    let share_key = launch.share_key.map(|key| digest((key, &call.agent.id, chosen.tree)));
    let wanted = Wanted { tree: chosen.tree, head: chosen.head, branch: chosen.branch };
    let venue =
        if chosen.is_in_place { Venue::Checkout } else { Venue::Own(Box::new(OwnLines { view, access, wanted })) };
    Ok(Launch { venue, share_key, ..launch })
}

/// Run a command that project_info names. `mine` leaves out others' uncommitted lines; `wait` is seconds.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct Run {
    command: String,
    #[serde(default)]
    args: Vec<String>,
    /// Seconds until it returns a running job.
    wait: Option<f64>,
    /// Without other agents' uncommitted lines.
    #[serde(default)]
    mine: bool,
}

impl JobRequest for Run {
    fn is_mine(&self) -> bool {
        self.mine
    }

    fn check(&self, call: &Call) -> Result<(Runnable, Duration)> {
        let runnable = Runnable::named(&self.command, &self.args, call)?;
        checked_wait(self.wait, call.project.shell.wait)?;
        let timeout = runnable.timeout().unwrap_or(RUN_TIMEOUT);
        Ok((runnable, timeout))
    }

    fn looks_at_disk(&self, call: &Call) -> bool {
        let is_shared = call.project.shell.commands.get(self.command.trim()).is_some_and(|command| command.share);
        may_look_at_disk(&self.args) || is_shared && call.caller.origin.variable(FNM_LINK).is_some()
    }
}

impl Tool for Run {
    const NAME: &str = "shell_run";
    const FRESHNESS: Freshness = Freshness::Manifests;
    const EFFECT: Effect = Effect::Gated(Gate::Shell);
    const PLAIN: Plain<Self::Reply> = Some(JobReport::plain);
    type Owner = ShellActor;
    type Reply = JobReport;

    fn plan(&self, _: &mut ShellActor, call: Call) -> Result<Work<Plan<JobReport>>> {
        self.planned(call)
    }

    fn start(self, shell: &mut ShellActor, call: Call) -> Result<Work<JobReport>> {
        let wait = checked_wait(self.wait, call.project.shell.wait)?;
        Ok(JobReport::awaited(self.launch(shell, &call)?, wait, call))
    }
}

/// Run an sh command in the project root.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct Raw {
    command: String,
    /// Seconds; default 120.
    timeout: Option<u64>,
    /// Seconds until it returns a running job.
    wait: Option<f64>,
    /// Without other agents' uncommitted lines.
    #[serde(default)]
    mine: bool,
}

impl JobRequest for Raw {
    fn is_mine(&self) -> bool {
        self.mine
    }

    fn check(&self, call: &Call) -> Result<(Runnable, Duration)> {
        let timeout = checked_timeout(self.timeout.unwrap_or(RAW_TIMEOUT_SECONDS), MAX_RAW_TIMEOUT_SECONDS)?;
        let runnable = Runnable::raw(&self.command, &[], call)?;
        checked_wait(self.wait, call.project.shell.wait)?;
        Ok((runnable, timeout))
    }

    fn looks_at_disk(&self, _: &Call) -> bool {
        false
    }
}

impl Tool for Raw {
    const NAME: &str = "shell_raw";
    const EFFECT: Effect = Effect::Gated(Gate::Shell);
    const PLAIN: Plain<Self::Reply> = Some(JobReport::plain);
    type Owner = ShellActor;
    type Reply = JobReport;

    fn lacks(_: &Workspace, project: &Project) -> Option<&'static str> {
        (!project.shell.allow_raw).then_some("tools.shell.allowRaw")
    }

    fn plan(&self, _: &mut ShellActor, call: Call) -> Result<Work<Plan<JobReport>>> {
        self.planned(call)
    }

    fn start(self, shell: &mut ShellActor, call: Call) -> Result<Work<JobReport>> {
        let wait = checked_wait(self.wait, call.project.shell.wait)?;
        Ok(JobReport::awaited(self.launch(shell, &call)?, wait, call))
    }
}

/// Start a command in the background.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct Background {
    /// A name, or a line where shell_raw exists.
    command: String,
    #[serde(default)]
    args: Vec<String>,
    /// Seconds; default 1800.
    timeout: Option<u64>,
    /// Without other agents' uncommitted lines.
    #[serde(default)]
    mine: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobStarted {
    job_id: String,
    pid: u32,
    command: String,
}

impl JobRequest for Background {
    const BACKGROUND: bool = true;

    fn is_mine(&self) -> bool {
        self.mine
    }

    fn looks_at_disk(&self, _: &Call) -> bool {
        may_look_at_disk(&self.args)
    }

    fn check(&self, call: &Call) -> Result<(Runnable, Duration)> {
        let shell = &call.project.shell;
        let runnable = if shell.allow_raw && !shell.commands.contains_key(self.command.trim()) {
            Runnable::raw(&self.command, &self.args, call)?
        } else {
            Runnable::named(&self.command, &self.args, call)?
        };
        let timeout = match self.timeout {
            Some(seconds) => checked_timeout(seconds, MAX_BACKGROUND_TIMEOUT_SECONDS)?,
            None => runnable.timeout().unwrap_or(BACKGROUND_TIMEOUT),
        };
        Ok((runnable, timeout))
    }
}

impl Tool for Background {
    const NAME: &str = "shell_bg_start";
    const FRESHNESS: Freshness = Freshness::Manifests;
    const EFFECT: Effect = Effect::Gated(Gate::Shell);
    type Owner = ShellActor;
    type Reply = JobStarted;

    fn plan(&self, _: &mut ShellActor, call: Call) -> Result<Work<Plan<JobStarted>>> {
        self.planned(call)
    }

    fn start(self, shell: &mut ShellActor, call: Call) -> Result<Work<JobStarted>> {
        let (command, launched) = (self.command.clone(), self.launch(shell, &call)?);
        Ok(Work::future(async move {
            let interest = launched.await?;
            interest.job.until(|state| state.pid.is_some() || !state.running()).await;
            let job = interest.detach(&call);
            let state = job.state();
            match (state.pid, state.end) {
                (Some(pid), _) => Ok(JobStarted { job_id: job.id.clone(), pid, command }),
                (None, Some(End { cause: Cause::Failed(error), .. })) => Err(error),
                (None, _) => Err(base::Error::cancelled()),
            }
        }))
    }
}
