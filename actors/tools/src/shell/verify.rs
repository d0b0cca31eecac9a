//! Running a named command as the check before a commit or a landing.

use std::sync::Arc;
use std::time::Duration;

use base::settings::Gate;
use base::toolset::Toolset;
use base::{Error, Result};
use checkout::copies::Copy;
use checkout::guard::Accepted;
use runtime::Call;
use runtime::tool::Intent;
use tokio_util::sync::CancellationToken;

use super::actor::{Launch, ShellActor};
use super::job::Cause;
use super::output::excerpts;
use super::runnable::{RUN_TIMEOUT, Runnable};
use super::venue::Venue;

pub struct Verification(Runnable);

impl Verification {
    /// That of a call's `verify` argument, and what the call's approval must cover of it.
    pub fn asked_for(verify: Option<&str>, call: &Call) -> Result<(Option<Self>, Option<Intent>)> {
        let Some(name) = verify else { return Ok((None, None)) };
        let verification = Self::named(name, call)?;
        let intent = verification.intent(call)?;
        Ok((Some(verification), intent))
    }

    fn named(name: &str, call: &Call) -> Result<Self> {
        if !call.workspace.serves(&call.project, Toolset::Shell, &call.caller.origin) {
            return Err(Error::denied("`verify` runs a named command, and the shell toolset is off"));
        }
        Runnable::named(name, &[], call).map(Self)
    }

    /// What the approval of the commit or landing must cover too, if the command needs one of its own. It is refused
    /// where that call needs none.
    fn intent(&self, call: &Call) -> Result<Option<Intent>> {
        let Some(intent) = self.0.intent().filter(|_| call.needs_approval(Gate::Shell)) else { return Ok(None) };
        if !call.needs_approval(Gate::Commit) {
            return Err(Error::denied(format!("`{}` needs approval, so it cannot be `verify`", self.0.label()))
                .hint("Run it first, with shell_run and `mine`."));
        }
        Ok(Some(Intent { preview: format!("First runs: {}\n\n", intent.target), ..intent }))
    }

    /// Runs it as a job, in the copy or else in the checkout, and fails unless it passes. `upshot` begins that error.
    pub async fn check(&self, copy: Option<Copy>, upshot: &str, call: &Call, stop: &CancellationToken) -> Result<()> {
        let run = self.run(copy.map(Arc::new), upshot, call);
        stop.run_until_cancelled(run).await.ok_or_else(Error::cancelled)?
    }

    /// Dropping the future stops the job.
    async fn run(&self, copy: Option<Arc<Copy>>, upshot: &str, call: &Call) -> Result<()> {
        let (runnable, timeout) = (self.0.clone(), self.0.timeout().unwrap_or(RUN_TIMEOUT));
        let (line, venue) = (runnable.line(), copy.map_or(Venue::Checkout, Venue::Lent));
        let launch = Launch {
            runnable,
            line,
            venue,
            accepted: Accepted::default(),
            timeout,
            background: false,
            share_key: None,
        };
        let caller = call.clone();
        let interest = call.actor::<ShellActor>().ask(move |shell| shell.launch(launch, &caller)).await??;
        interest.job.follow(Duration::MAX, call).await;
        interest.job.note(|state| state.collected = true);
        let (state, streams) = interest.job.observe();
        let end = state.end.ok_or_else(Error::cancelled)?;
        let ending = match end.cause {
            Cause::Failed(error) => return Err(error),
            Cause::Exited if end.exit_code == 0 => return Ok(()),
            Cause::Exited => format!("exited with {}", end.exit_code),
            Cause::TimedOut => format!("timed out after {} s", timeout.as_secs()),
            Cause::Stopped => "was stopped".into(),
        };
        let (printed, is_cut) = excerpts(&streams, call.budget * 3 / 4);
        let mut lines = vec![format!("{upshot}: `verify` failed."), format!("`{}` {ending}.", self.0.label())];
        lines.extend(printed.into_iter().filter(|text| !text.is_empty()));
        lines.extend(is_cut.then(|| format!("shell_bg_log with jobId \"{}\" has all of its output.", interest.job.id)));
        Err(Error::failed(lines.join("\n")))
    }
}
