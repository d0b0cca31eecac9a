//! The task behind a job: it waits for its turn, runs the command and gathers the output.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base::activity::Activity;
use base::os::streams::ChildPipe;
use base::process::Group;
use base::secrets::Known;
use checkout::guard::{Accepted, Asking};
use checkout::owners::Kind;
use encoding_rs::{Decoder, UTF_8};
use futures::FutureExt;
use futures::future::{OptionFuture, join};
use parking_lot::Mutex;
use runtime::Call;
use runtime::fair_queue::Turn;
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, ChildStdout};
use tokio::sync::Notify;

use super::company::Company;
use super::guard;
use super::job::{Cause, End, Job};
use super::output::Stream;
use super::runnable::Runnable;
use super::venue::Venue;

/// What `timeout(1)` exits with. The command's own code could be 0, if it handles TERM.
const TIMED_OUT: i32 = 124;
/// What a shell reports for a process that TERM ended.
const TERMINATED: i32 = 143;
const NOT_STARTED: i32 = 127;
const READ_BYTES: usize = 64 << 10;
/// Enough reads to empty the largest pipe, but not to follow a child that writes on.
const FINAL_READS: usize = 16;
/// The shortest and longest pause between a job's output and the next search for new secrets.
const LOOKS_APART: [Duration; 2] = [Duration::from_millis(20), Duration::from_secs(1)];

pub struct Runner {
    pub job: Arc<Job>,
    pub runnable: Runnable,
    pub venue: Venue,
    pub accepted: Accepted,
    pub timeout: Duration,
    /// Runs of the same shared command, which must end first.
    pub after: Vec<Arc<Job>>,
    /// The one that first asked for it.
    pub call: Call,
    pub on_end: Box<dyn Fn(Arc<Job>) + Send + Sync>,
}

impl Runner {
    pub async fn run(mut self) {
        let job = self.job.clone();
        let awake =
            (self.call.server.keep_awake(), Activity::of(&self.call.server.workspace()).running(&self.call.agent.id));
        let turn = match job.stop.run_until_cancelled(self.admit()).await.filter(|_| !job.stop.is_cancelled()) {
            Some(Ok(turn)) => turn,
            Some(Err(refusal)) => return self.finish(NOT_STARTED, Cause::Failed(refusal), false),
            None => return self.finish(TERMINATED, Cause::Stopped, false),
        };
        let kind = if job.background { Kind::Background } else { Kind::Foreground };
        let venue = std::mem::replace(&mut self.venue, Venue::Checkout);
        let stage = venue.prepare(&self.call, &job, kind(self.runnable.line()));
        let stage = match job.stop.run_until_cancelled(stage).await {
            Some(Ok(stage)) => stage,
            Some(Err(error)) => return self.finish(NOT_STARTED, Cause::Failed(error), false),
            None => return self.finish(TERMINATED, Cause::Stopped, false),
        };
        let copy = stage.copy().cloned();
        if let Some(copy) = &copy {
            job.streams.iter().for_each(|stream| stream.lock().relocate(copy.outward()));
        }
        // From here on nobody joins, so no caller gets a run that began before it asked.
        job.note(|state| state.started = Some(Instant::now()));
        self.hide(&self.call.server.vault().known());
        let mut group = match self.call.server.launcher().start(self.runnable.process(job.background, copy.as_deref()))
        {
            Ok(group) => group,
            Err(cause) => return self.finish(NOT_STARTED, Cause::Failed(self.runnable.cannot_start(&cause)), false),
        };
        let printed = Notify::new();
        let mut pipes = Pipes {
            stdout: Pipe::new(group.leader.stdout.take(), &job.streams[0], &printed),
            stderr: Pipe::new(group.leader.stderr.take(), &job.streams[1], &printed),
            runner: &self,
        };
        // Waiting for the leader would close it.
        let _input = group.leader.stdin.take();
        job.state.send_modify(|state| (state.pid, state.mark) = (group.leader.id(), Some(group.mark.clone())));

        let (exit_code, cause) = pipes.read_during(self.supervise(&mut group)).await;
        let lingering = group.lingers();
        pipes.stdout.read_waiting();
        pipes.stderr.read_waiting();
        // Also after a silent command, which may have made a secret file or linked to one.
        self.look_for_secrets().await;
        match stage.end().await {
            Ok(changed) => job.note(|state| state.changed = Arc::new(changed)),
            // The next server finds it.
            Err(_) if self.call.server.is_stopping() => {}
            Err(error) => tracing::warn!("What a command has changed was not recorded: {error}"),
        }
        if exit_code != 0 && copy.is_none() && !matches!(cause, Cause::Stopped) {
            let company = Company::find(&self.call, self.runnable.is_raw()).await.unwrap_or_default();
            job.note(|state| state.company = Arc::new(company));
        }
        // Nobody else may have the copy while processes of this job still work in it.
        let copy = copy.filter(|_| lingering);
        drop((turn, awake));
        self.finish(exit_code, cause, lingering);

        if lingering {
            pipes.read_during(self.outlast(&mut group)).await;
            job.state.send_modify(|state| state.lingering = false);
        }
        drop(copy);
        // A daemon that left the group would die of a closed pipe.
        job.stop.run_until_cancelled(pipes.read_to_end()).await;
    }

    /// Waits for the job's turn. If that takes a while, others may have written since the guard let it pass.
    async fn admit(&mut self) -> base::Result<Option<Turn>> {
        let after = std::mem::take(&mut self.after);
        let mut turn = pin!(async {
            for earlier in after {
                earlier.ended().await;
            }
            OptionFuture::from((!self.job.background).then(|| self.call.server.command_turn(&self.call.agent))).await
        });
        if let Some(turn) = turn.as_mut().now_or_never() {
            return Ok(turn);
        }
        let turn = turn.await;
        if matches!(self.venue, Venue::Checkout) {
            guard::check(&self.call, &self.runnable.line(), Asking::BeforeStart(self.accepted.clone())).await?;
        }
        Ok(turn)
    }

    async fn supervise(&self, group: &mut Group) -> (i32, Cause) {
        let ending = tokio::select! {
            biased;
            exit_code = group.exit_code() => return (exit_code, Cause::Exited),
            () = self.job.stop.cancelled() => (TERMINATED, Cause::Stopped),
            () = tokio::time::sleep(self.timeout) => (TIMED_OUT, Cause::TimedOut),
        };
        group.end().await;
        ending
    }

    /// Keeps what the command left running within reach of a stop. Nothing announces its end, so look ever less often.
    async fn outlast(&self, group: &mut Group) {
        let emptied = async {
            let mut pause = Duration::from_secs(1);
            loop {
                tokio::time::sleep(pause).await;
                pause *= 2;
                if !group.lingers() {
                    break;
                }
            }
        };
        if self.job.stop.run_until_cancelled(emptied).await.is_none() {
            group.end().await;
        }
    }

    fn hide(&self, known: &Known) {
        self.job.streams.iter().for_each(|stream| stream.lock().hide(&known.in_output));
    }

    async fn look_for_secrets(&self) {
        if let Ok(known) = self.runnable.secrets(&self.call.server).await {
            self.hide(&known);
        }
    }

    /// Keeps up with the secrets while a job prints, as a server that reloads its `.env` does.
    async fn follow_secrets(&self, printed: &Notify) -> ! {
        let [shortest, longest] = LOOKS_APART;
        loop {
            printed.notified().await;
            tokio::time::sleep(self.call.server.vault().pause().clamp(shortest, longest)).await;
            self.look_for_secrets().await;
        }
    }

    fn finish(&self, exit_code: i32, cause: Cause, lingering: bool) {
        let job = self.job.clone();
        job.state.send_modify(|state| {
            state.end = Some(End { exit_code, cause, duration: state.elapsed() });
            state.lingering = lingering;
        });
        (self.on_end)(job);
    }
}

struct Pipes<'a> {
    stdout: Pipe<'a, ChildStdout>,
    stderr: Pipe<'a, ChildStderr>,
    runner: &'a Runner,
}

impl Pipes<'_> {
    async fn read_to_end(&mut self) {
        let printed = self.stdout.printed;
        tokio::select! {
            biased;
            _ = join(self.stdout.read_to_end(), self.stderr.read_to_end()) => {}
            never = self.runner.follow_secrets(printed) => never,
        }
    }

    async fn read_during<R>(&mut self, work: impl Future<Output = R>) -> R {
        let reading = async {
            self.read_to_end().await;
            std::future::pending().await
        };
        tokio::select! {
            biased;
            result = work => result,
            never = reading => never,
        }
    }
}

struct Pipe<'a, R> {
    /// `None` once it has ended.
    source: Option<R>,
    buffer: Vec<u8>,
    decoder: Decoder,
    stream: &'a Mutex<Stream>,
    printed: &'a Notify,
}

impl<'a, R: ChildPipe> Pipe<'a, R> {
    fn new(source: Option<R>, stream: &'a Mutex<Stream>, printed: &'a Notify) -> Self {
        Self {
            source,
            buffer: Vec::with_capacity(READ_BYTES),
            decoder: UTF_8.new_decoder_with_bom_removal(),
            stream,
            printed,
        }
    }

    async fn read_to_end(&mut self) {
        while let Some(source) = &mut self.source {
            let count = source.read_buf(&mut self.buffer).await.unwrap_or(0);
            self.pass_on();
            // A command that writes without pause must not keep the thread from other calls.
            if count > READ_BYTES / 8 {
                tokio::task::yield_now().await;
            }
        }
    }

    fn read_waiting(&mut self) {
        for _ in 0..FINAL_READS {
            match &self.source {
                Some(source) if source.read_waiting(&mut self.buffer).is_ok() => self.pass_on(),
                _ => return,
            }
        }
    }

    /// An empty buffer is the end of the pipe.
    fn pass_on(&mut self) {
        let ended = self.buffer.is_empty();
        let text = super::output::decode(&mut self.decoder, &self.buffer);
        if !ended {
            self.printed.notify_one();
        }
        self.stream.lock().write(&text);
        self.buffer.clear();
        self.source.take_if(|_| ended);
    }
}
