//! A limited number of turns, dealt round-robin among agents so that one cannot starve the rest.

use std::collections::VecDeque;
use std::sync::Arc;

use base::author::AgentId;
use parking_lot::Mutex;
use tokio::sync::oneshot;

#[derive(Clone, Default)]
pub struct FairQueue(Arc<Mutex<State>>);

/// How many turns may run at once.
#[derive(Clone, Copy, Default)]
pub struct Capacity {
    pub in_all: usize,
    pub each: usize,
}

#[derive(Default)]
struct State {
    /// The holder of each turn.
    running: Vec<AgentId>,
    capacity: Capacity,
    waiting: VecDeque<(AgentId, VecDeque<oneshot::Sender<Turn>>)>,
}

impl State {
    fn held_by(&self, agent: &AgentId) -> usize {
        self.running.iter().filter(|holder| *holder == agent).count()
    }
}

/// A running slot, passed on when dropped.
pub struct Turn(Option<(FairQueue, AgentId)>);

impl FairQueue {
    /// Joins the queue at once; the future is ready on its first poll if a turn was free.
    pub fn turn(&self, agent: &AgentId, capacity: Capacity) -> impl Future<Output = Turn> + Send + use<> {
        let (grant, granted) = oneshot::channel();
        let mut state = self.0.lock();
        state.capacity = capacity;
        match state.waiting.iter_mut().find(|(waiter, _)| waiter == agent) {
            Some((_, grants)) => grants.push_back(grant),
            None => state.waiting.push_back((agent.clone(), VecDeque::from([grant]))),
        }
        self.deal(&mut state);
        async { granted.await.unwrap_or(Turn(None)) }
    }

    pub fn held_by(&self, agent: &AgentId) -> usize {
        self.0.lock().held_by(agent)
    }

    fn deal(&self, state: &mut State) {
        while state.running.len() < state.capacity.in_all {
            let next = state.waiting.iter().position(|(agent, _)| state.held_by(agent) < state.capacity.each);
            let Some((agent, mut grants)) = next.and_then(|next| state.waiting.remove(next)) else { return };
            match grants.pop_front().map(|grant| grant.send(Turn(Some((self.clone(), agent.clone()))))) {
                Some(Ok(())) => state.running.push(agent.clone()),
                // The waiter left. Dropping a live turn here would take the lock again.
                Some(Err(mut unused)) => unused.0 = None,
                None => {}
            }
            if !grants.is_empty() {
                state.waiting.push_back((agent, grants));
            }
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if let Some((queue, agent)) = self.0.take() {
            let mut state = queue.0.lock();
            if let Some(position) = state.running.iter().position(|holder| *holder == agent) {
                state.running.swap_remove(position);
            }
            queue.deal(&mut state);
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn an_agent_with_a_long_line_leaves_room_for_the_next() {
        let (queue, capacity) = (FairQueue::default(), Capacity { in_all: 2, each: 1 });
        let join = |name: &str| queue.turn(&AgentId(name.into()), capacity).boxed();
        let first = join("flood").now_or_never().unwrap();
        let (mut second, mut third) = (join("flood"), join("flood"));
        assert!((&mut second).now_or_never().is_none());
        let _light = join("light").now_or_never().unwrap();
        let mut late = join("late");
        drop(first);
        drop(second.now_or_never().unwrap());
        let _late = (&mut late).now_or_never().unwrap();
        assert!((&mut third).now_or_never().is_none());
    }
}
