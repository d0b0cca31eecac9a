//! A project's jobs: all that run, and as many finished ones as a bound allows.

use std::collections::VecDeque;
use std::sync::Arc;

use base::error::clip;
use base::{Error, ErrorKind, Result};

use super::job::Job;

const MAX_UNFINISHED: usize = 1024;
const MAX_UNFINISHED_PER_AGENT: usize = 256;
const MAX_FINISHED: usize = 200;
const MAX_FINISHED_BYTES: usize = 48 << 20;
/// How many finished jobs a list shows.
const LISTED_FINISHED: usize = 50;

#[derive(Default)]
pub struct Jobs {
    unfinished: Vec<Arc<Job>>,
    /// In the order they ended, each with the size of its output.
    finished: VecDeque<(Arc<Job>, usize)>,
}

impl Jobs {
    pub fn add(&mut self, job: Arc<Job>) -> Result<()> {
        let of_agent = self.unfinished.iter().filter(|other| other.agent_id == job.agent_id).count();
        if self.unfinished.len() >= MAX_UNFINISHED || of_agent >= MAX_UNFINISHED_PER_AGENT {
            let limits = format!("{MAX_UNFINISHED_PER_AGENT} for an agent and {MAX_UNFINISHED} for a project");
            return Err(Error::new(ErrorKind::Busy, format!("Too many jobs are unfinished: the limits are {limits}"))
                .hint("Retry shortly, or end some with shell_bg_stop."));
        }
        self.unfinished.push(job);
        Ok(())
    }

    pub fn get(&self, id: &str) -> Result<Arc<Job>> {
        let finished = self.finished.iter().rev().map(|(job, _)| job);
        self.unfinished.iter().chain(finished).find(|job| job.id == id).cloned().ok_or_else(|| {
            Error::not_found(format!("There is no job `{}`", clip(id, 150)))
                .hint("Old jobs, and those from before a restart, are forgotten.")
        })
    }

    pub fn all(&self) -> Vec<Arc<Job>> {
        self.unfinished.iter().chain(self.finished.iter().map(|(job, _)| job)).cloned().collect()
    }

    pub fn runs_of(&self, share_key: Option<u64>) -> Vec<Arc<Job>> {
        let is_run =
            |job: &&Arc<Job>| share_key.is_some() && job.share_key == share_key && job.state.borrow().running();
        self.unfinished.iter().filter(is_run).cloned().collect()
    }

    /// The unfinished jobs and the latest finished ones, oldest first; and all others.
    pub fn recent(&self) -> (Vec<Arc<Job>>, Vec<Arc<Job>>) {
        let older = self.finished.len().saturating_sub(LISTED_FINISHED);
        let mut jobs: Vec<_> =
            self.finished.range(older..).map(|(job, _)| job).chain(&self.unfinished).cloned().collect();
        jobs.sort_by_key(|job| job.created);
        (jobs, self.finished.range(..older).map(|(job, _)| job.clone()).collect())
    }

    pub fn retire(&mut self, job: &Arc<Job>) {
        let Some(index) = self.unfinished.iter().position(|known| Arc::ptr_eq(known, job)) else { return };
        let size = job.streams.iter().map(|stream| stream.lock().size()).sum::<usize>() + job.label.len();
        // Room is made first, so that the newest job always stays.
        while self.finished.iter().map(|(_, size)| size).sum::<usize>() + size > MAX_FINISHED_BYTES
            && !self.finished.is_empty()
        {
            self.forget_oldest(|_, size| size > MAX_FINISHED_BYTES / MAX_FINISHED);
        }
        if self.finished.len() >= MAX_FINISHED {
            self.forget_oldest(|job, _| job.state.borrow().collected);
        }
        self.finished.push_back((self.unfinished.remove(index), size));
    }

    /// Forgets the oldest job that is `dispensable`, or else the oldest. One that lingers is kept longest, to be stopped.
    fn forget_oldest(&mut self, dispensable: impl Fn(&Job, usize) -> bool) {
        let worth = |(job, size): &(Arc<Job>, usize)| {
            let lingering = job.state.borrow().lingering;
            (lingering, !dispensable(job, *size))
        };
        let index = (0..self.finished.len()).min_by_key(|index| worth(&self.finished[*index]));
        self.finished.remove(index.unwrap_or(0));
    }
}
