//! The actor that keeps a project's jobs.

use std::sync::Arc;
use std::time::Duration;

use base::process::Census;
use base::shell_line::Line;
use base::toolset::Toolset;
use base::work::Work;
use base::{Error, Result};
use checkout::guard::Accepted;
use runtime::Call;
use runtime::owner::{Owner, Scope, Setup};
use runtime::supervisor::Handle;

use super::job::{Interest, Job, State};
use super::jobs::Jobs;
use super::runnable::Runnable;
use super::runner::Runner;
use super::venue::Venue;
use crate::children::Children;

/// A job that is checked and ready to start.
pub struct Launch {
    pub runnable: Runnable,
    pub line: Line,
    pub venue: Venue,
    /// What the guard has asked about, and the agent meant.
    pub accepted: Accepted,
    pub timeout: Duration,
    pub background: bool,
    pub share_key: Option<u64>,
}

pub struct ShellActor {
    pub jobs: Jobs,
    children: Children,
    pub myself: Handle<Self>,
}

impl Owner for ShellActor {
    const NAME: &str = "shell";
    const TOOLSET: Toolset = Toolset::Shell;
    const SCOPE: Scope = Scope::Project;

    fn new(setup: Setup<Self>) -> Self {
        Self { jobs: Jobs::default(), children: Children::default(), myself: setup.myself }
    }

    /// While any job waits or runs, or has left a process behind.
    fn is_busy(&mut self) -> Work<bool> {
        let states: Vec<_> = self.jobs.all().iter().map(|job| job.state()).collect();
        if states.is_empty() || states.iter().any(State::running) {
            return Work::done(!states.is_empty());
        }
        Work::future(async move {
            let census = Census::take().await;
            Ok(states.iter().any(|state| state.has_leftovers(&census)))
        })
    }

    fn stop(&mut self) -> Work<()> {
        self.children.end()
    }
}

impl ShellActor {
    pub fn find(&self, id: &str, call: &Call) -> Work<Arc<Job>> {
        let (id, call) = (id.to_owned(), call.clone());
        self.jobs.get(&id).map_or_else(|_| Work::future(async move { find_anywhere(&id, &call).await }), Work::done)
    }

    /// Starts a job, or joins the next run of a shared command.
    pub fn launch(&mut self, launch: Launch, call: &Call) -> Result<Interest> {
        let Launch { runnable, venue, accepted, timeout, background, share_key, .. } = launch;
        let after = self.jobs.runs_of(share_key);
        if let Some(next) = after.iter().find(|run| run.join(&call.agent.id)) {
            return Ok(Interest::new(next.clone(), call));
        }
        let job = Arc::new(Job::new(call, &runnable.label(), background, share_key, self.children.stop.child_token()));
        job.note(|state| state.shared = !after.is_empty());
        self.jobs.add(job.clone())?;
        let actor = self.myself.clone();
        let on_end = Box::new(move |job| actor.tell(move |shell| shell.jobs.retire(&job)));
        self.children.tasks.spawn(
            Runner { job: job.clone(), runnable, venue, accepted, timeout, after, call: call.clone(), on_end }.run(),
        );
        Ok(Interest::new(job, call))
    }
}

/// Asks every shell actor, since the project in a job's id may have been renamed or removed from the config.
pub async fn find_anywhere(id: &str, call: &Call) -> Result<Arc<Job>> {
    let mut found = Err(Error::not_found("There are no jobs."));
    for actor in ShellActor::started(&call.server) {
        let id = id.to_owned();
        found = found.or(actor.ask(move |shell| shell.jobs.get(&id)).await?);
    }
    found
}
