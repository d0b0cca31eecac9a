//! Shares the cores among agents' heavy calls.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use base::author::AgentId;
use parking_lot::Mutex;

use crate::fair_queue::{Capacity, FairQueue, Turn};

/// How long after its last call an agent is expected to call again.
const ACTIVE_FOR: Duration = Duration::from_millis(500);

static COUNT: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

#[derive(Default)]
pub(crate) struct Cores {
    queue: FairQueue,
    /// The last two different agents to call, the latest first.
    callers: Mutex<[Option<(AgentId, Instant)>; 2]>,
}

impl Cores {
    pub fn note_call(&self, agent: &AgentId) {
        let mut callers = self.callers.lock();
        if callers[0].as_ref().is_some_and(|(latest, _)| latest != agent) {
            callers.swap(0, 1);
        }
        callers[0] = Some((agent.clone(), Instant::now()));
    }

    pub fn turn(&self, agent: &AgentId) -> impl Future<Output = Turn> + Send + use<> {
        self.queue.turn(agent, Capacity { in_all: *COUNT, each: self.share(agent) })
    }

    /// How many threads one of the agent's heavy calls may use.
    pub fn threads(&self, agent: &AgentId) -> usize {
        (self.share(agent) / self.queue.held_by(agent).max(1)).max(1)
    }

    /// One core stays free while others are active: on a busy one, their small calls wait out a scheduler's tick.
    fn share(&self, agent: &AgentId) -> usize {
        let in_company =
            self.callers.lock().iter().flatten().any(|(other, at)| other != agent && at.elapsed() < ACTIVE_FOR);
        (*COUNT - usize::from(in_company)).max(1)
    }
}
