//! A job: what the task that runs a command shares with the calls that follow it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base::Error;
use base::author::AgentId;
use base::error::clip;
use base::notices::Notices;
use base::process::{Census, Mark};
use checkout::owners::Changed;
use futures::future::OptionFuture;
use jiff::Timestamp;
use parking_lot::Mutex;
use runtime::Call;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::company::Company;
use super::output::{Snapshot, Stream};

const PROGRESS_EVERY: Duration = Duration::from_secs(1);

pub struct Job {
    /// `project:number`.
    pub id: String,
    pub label: String,
    /// The agent that first asked for it.
    pub agent_id: AgentId,
    pub agent_name: String,
    /// The top of its worktree, unless that is the server's own.
    pub worktree: Option<PathBuf>,
    pub created: Timestamp,
    pub background: bool,
    pub share_key: Option<u64>,
    pub stop: CancellationToken,
    pub state: watch::Sender<State>,
    /// Standard output and standard error.
    pub streams: [Mutex<Stream>; 2],
    /// They go out with the next report of the job.
    pub notices: Notices,
}

#[derive(Clone, Default)]
pub struct State {
    /// `None` while it is queued.
    pub started: Option<Instant>,
    pub pid: Option<u32>,
    pub mark: Option<Mark>,
    pub end: Option<End>,
    /// Whether the command has exited but processes of its group have not.
    pub lingering: bool,
    /// Whether a stop has ended processes that the command left running.
    pub leftovers_stopped: bool,
    pub shared: bool,
    /// One for each call that still wants the result.
    pub callers: Vec<AgentId>,
    /// Whether someone has been given the result.
    pub collected: bool,
    pub changed: Arc<Changed>,
    pub company: Arc<Company>,
}

#[derive(Clone)]
pub struct End {
    pub exit_code: i32,
    pub cause: Cause,
    pub duration: Duration,
}

#[derive(Clone)]
pub enum Cause {
    Exited,
    TimedOut,
    Stopped,
    Failed(Error),
}

impl State {
    pub fn running(&self) -> bool {
        self.end.is_none()
    }

    pub fn queued(&self) -> bool {
        self.running() && self.started.is_none()
    }

    /// Whether the command has ended and left a process running.
    pub fn has_leftovers(&self, census: &Census) -> bool {
        let group = self.pid.filter(|_| self.lingering);
        !self.running() && self.mark.as_ref().is_some_and(|mark| census.has_any(mark, group))
    }

    pub fn exit_code(&self) -> Option<i32> {
        self.end.as_ref().map(|end| end.exit_code)
    }

    pub fn elapsed(&self) -> Duration {
        self.end.as_ref().map(|end| end.duration).or(self.started.map(|started| started.elapsed())).unwrap_or_default()
    }

    pub fn milliseconds(&self) -> u64 {
        self.elapsed().as_millis() as u64
    }
}

/// The project that a job's id names.
pub fn project_of(id: &str) -> Option<&str> {
    Some(id.rsplit_once(':')?.0)
}

impl Job {
    pub fn new(call: &Call, label: &str, background: bool, share_key: Option<u64>, stop: CancellationToken) -> Self {
        Self {
            // Random, so that an id from before a restart names no other job.
            id: format!("{}:{:010x}", call.project.name, uuid::Uuid::new_v4().as_u128() & 0xff_ffff_ffff),
            label: label.into(),
            agent_id: call.agent.id.clone(),
            agent_name: call.agent.name.clone(),
            worktree: (!call.server.is_first()).then(|| call.server.top().into()),
            created: Timestamp::now(),
            background,
            share_key,
            stop,
            state: watch::Sender::new(State { callers: vec![call.agent.id.clone()], ..State::default() }),
            streams: Default::default(),
            notices: Notices::default(),
        }
    }

    pub fn state(&self) -> State {
        self.state.borrow().clone()
    }

    /// Changes the state without waking those who wait on it.
    pub fn note<R: Default>(&self, change: impl FnOnce(&mut State) -> R) -> R {
        let mut result = R::default();
        self.state.send_if_modified(|state| {
            result = change(state);
            false
        });
        result
    }

    pub async fn until(&self, holds: impl FnMut(&State) -> bool) {
        _ = self.state.subscribe().wait_for(holds).await;
    }

    pub async fn ended(&self) {
        self.until(|state| !state.running()).await;
    }

    /// The state, and output that is at least as new.
    pub fn observe(&self) -> (State, [Snapshot; 2]) {
        let state = self.state();
        let streams = self.streams.each_ref().map(|stream| stream.lock().snapshot(state.running()));
        (state, streams)
    }

    /// Adds a caller, unless the run has begun or is being given up.
    pub fn join(&self, agent: &AgentId) -> bool {
        self.note(|state| {
            let open = state.queued() && !self.stop.is_cancelled();
            if open {
                state.callers.push(agent.clone());
                state.shared = true;
            }
            open
        })
    }

    /// Withdraws up to `calls` of an agent's calls. The last caller to leave stops the job.
    pub fn leave(&self, agent: &AgentId, calls: usize) {
        self.note(|state| {
            state.callers.extract_if(.., |caller| caller == agent).take(calls).for_each(drop);
            if state.callers.is_empty() && state.running() {
                self.stop.cancel();
            }
        });
    }

    /// Ends the job and all that it started, and says whether there was anything to end.
    pub async fn terminate(&self) -> bool {
        let before = self.state();
        self.stop.cancel();
        self.until(|state| !state.running() && !state.lingering).await;
        // What has left the group is not followed after the command's exit, since looking for it takes time.
        let had_carriers = OptionFuture::from(self.state().mark.map(Mark::end_carriers)).await == Some(true);
        let had_leftovers = before.lingering || had_carriers;
        self.note(|state| state.leftovers_stopped |= had_leftovers && !before.running());
        before.running() || had_leftovers
    }

    /// Waits for the end, for `wait` at most, telling the client that the call is alive.
    pub async fn follow(&self, wait: Duration, call: &Call) {
        let began = Instant::now();
        while let Some(left) = wait.checked_sub(began.elapsed()).filter(|left| !left.is_zero()) {
            if tokio::time::timeout(left.min(PROGRESS_EVERY), self.ended()).await.is_ok() {
                return;
            }
            call.report_progress(self.progress());
        }
    }

    fn progress(&self) -> String {
        let (state, streams) = self.observe();
        let seconds = state.elapsed().as_secs();
        match streams.iter().find_map(Snapshot::last_line) {
            _ if state.queued() => "Queued".into(),
            Some(line) => format!("Running for {seconds} s: {}", clip(line, 200)),
            None => format!("Running for {seconds} s"),
        }
    }
}

/// One call's wish for a job's result. Dropping it, as cancelling the call does, withdraws the wish.
pub struct Interest {
    pub job: Arc<Job>,
    agent: Option<AgentId>,
}

impl Interest {
    pub fn new(job: Arc<Job>, call: &Call) -> Self {
        Self { job, agent: Some(call.agent.id.clone()) }
    }

    /// Lets the job outlive the call. A shared run still loses this caller when the agent exits.
    pub fn detach(mut self, call: &Call) -> Arc<Job> {
        self.agent = None;
        if self.job.share_key.is_some() && self.job.state.borrow().running() {
            let (job, agent) = (self.job.clone(), call.agent.clone());
            tokio::spawn(async move {
                if agent.gone.run_until_cancelled(job.ended()).await.is_none() {
                    job.leave(&agent.id, 1);
                }
            });
        }
        self.job.clone()
    }
}

impl Drop for Interest {
    fn drop(&mut self) {
        if let Some(agent) = &self.agent {
            self.job.leave(agent, 1);
        }
    }
}
