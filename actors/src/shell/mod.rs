//! Commands, each run as a job. The actor keeps a project's jobs; a task of its own runs each.

pub mod arguments;
pub(crate) mod environment;
mod family;
mod job;
mod jobs;
pub mod keywords;
pub(crate) mod output;
pub(crate) mod process_group;
mod process_table;
mod recipe;
mod report;
mod runner;
mod tools;

use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::job::{Interest, Job};
use self::jobs::Jobs;
pub use self::process_table::MARK_VARIABLE;
use self::recipe::Recipe;
use self::runner::Runner;
use crate::entry::Entry;
use crate::settings::Toolset;
use crate::supervisor::{Birth, Handle, Owner};
use crate::work::Work;
use crate::{Call, Error, Result, Server};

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

    fn new(birth: Birth<Self>) -> Self {
        Self { jobs: Jobs::default(), children: Children::default(), myself: birth.myself }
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
    for actor in call.server.started_actors::<ShellActor>() {
        let id = id.to_owned();
        found = found.or(actor.ask(move |shell| shell.jobs.get(&id)).await?);
    }
    found
}

/// Whether any job waits or runs, or has left a process behind.
pub(crate) async fn has_processes(server: &Server) -> bool {
    let mut states = Vec::new();
    for actor in server.started_actors::<ShellActor>() {
        let jobs = actor.ask(|shell| shell.jobs.all()).await.unwrap_or_default();
        states.extend(jobs.iter().map(|job| job.state()));
    }
    if states.iter().any(|state| state.running() || state.lingering) {
        return true;
    }
    let marks: Vec<_> = states.into_iter().filter_map(|state| state.mark).collect();
    !marks.is_empty() && family::any_carries(marks).await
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
