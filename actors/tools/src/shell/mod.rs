//! Commands, each run as a job. The actor keeps a project's jobs; a task of its own runs each.

pub mod arguments;
pub(crate) mod environment;
mod job;
mod jobs;
pub mod keywords;
pub(crate) mod output;
mod recipe;
mod report;
mod runner;
mod tools;

use std::sync::Arc;
use std::time::Duration;

use base::process::Mark;
use base::toolset::Toolset;
use base::work::Work;
use base::{Error, Result};
use runtime::Call;
use runtime::entry::Entry;
use runtime::owner::{Owner, Scope, Setup};
use runtime::supervisor::Handle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::job::{Interest, Job};
use self::jobs::Jobs;
use self::recipe::Recipe;
use self::runner::Runner;

pub(crate) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<tools::start::Run>(),
        Entry::of::<tools::start::Raw>(),
        Entry::of::<tools::start::Background>(),
        Entry::of::<tools::control::Status>(),
        Entry::of::<tools::log::Log>(),
        Entry::of::<tools::control::Stop>(),
        Entry::of::<tools::control::List>(),
        Entry::of::<tools::person::AllJobs>(),
        Entry::of::<tools::person::JobOutput>(),
        Entry::of::<tools::person::JobStop>(),
    ]
}

pub struct ShellActor {
    jobs: Jobs,
    children: Children,
    myself: Handle<Self>,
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
        if states.iter().any(|state| state.running() || state.lingering) {
            return Work::done(true);
        }
        let marks: Vec<_> = states.into_iter().filter_map(|state| state.mark).collect();
        Work::future(async move { Ok(!marks.is_empty() && Mark::is_any_carried(&marks).await) })
    }

    fn stop(&mut self) -> Work<()> {
        self.children.end()
    }
}

impl ShellActor {
    fn find(&self, id: &str, call: &Call) -> Work<Arc<Job>> {
        let (id, call) = (id.to_owned(), call.clone());
        self.jobs.get(&id).map_or_else(|_| Work::future(async move { find_anywhere(&id, &call).await }), Work::done)
    }

    /// Starts a job, or joins the next run of a shared command.
    fn launch(&mut self, recipe: Recipe, timeout: Duration, background: bool, call: &Call) -> Result<Interest> {
        let share_key = recipe.share_key().filter(|_| !background);
        let after = self.jobs.runs_of(share_key);
        if let Some(next) = after.iter().find(|run| run.join(&call.agent.id)) {
            return Ok(Interest::new(next.clone(), call));
        }
        let job = Arc::new(Job::new(call, &recipe.label(), background, share_key, self.children.stop.child_token()));
        job.note(|state| state.shared = !after.is_empty());
        self.jobs.add(job.clone())?;
        let (agent, server, actor) = (call.agent.clone(), call.server.clone(), self.myself.clone());
        self.children.tasks.spawn(Runner { job: job.clone(), recipe, timeout, after, agent, server, actor }.run());
        Ok(Interest::new(job, call))
    }
}

/// Not by the id's route: a job outlives its project's name, and its removal from the config.
async fn find_anywhere(id: &str, call: &Call) -> Result<Arc<Job>> {
    let mut found = Err(Error::not_found("There are no jobs."));
    for actor in ShellActor::started(&call.server) {
        let id = id.to_owned();
        found = found.or(actor.ask(move |shell| shell.jobs.get(&id)).await?);
    }
    found
}

/// The tasks that watch an actor's child processes. They end with the actor, also when it panics.
#[derive(Default)]
pub(crate) struct Children {
    pub stop: CancellationToken,
    pub tasks: TaskTracker,
}

impl Children {
    pub fn end(&self) -> Work<()> {
        self.stop.cancel();
        self.tasks.close();
        let tasks = self.tasks.clone();
        Work::future(async move {
            tasks.wait().await;
            Ok(())
        })
    }
}

impl Drop for Children {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}
