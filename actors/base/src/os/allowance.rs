//! The limits and the priority that a process inherits, and that a shared server would pass on to everyone's commands.

use rustix::process::{Resource, Rlimit, getpriority_process, getrlimit, setpriority_process, setrlimit};
use serde::{Deserialize, Serialize};

/// Each limit, and as much of it as the server wants.
const WANTED: [(Resource, u64); 6] = [
    // Each agent, job and open file takes descriptors, and the usual soft limit is 256 or 1,024.
    (Resource::Nofile, 10_240),
    (Resource::Nproc, 10_240),
    (Resource::Cpu, UNLIMITED),
    (Resource::Fsize, UNLIMITED),
    (Resource::Data, UNLIMITED),
    (Resource::As, UNLIMITED),
];
const UNLIMITED: u64 = u64::MAX;

/// What only a privileged process can raise: its priority, then its hard limits. More is better.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Allowance(Vec<u64>);

impl Allowance {
    pub fn of_this_process() -> Self {
        const NICEST: i32 = 20;
        let priority = (NICEST - niceness().max(0)).unsigned_abs().into();
        let limits = WANTED.map(|(resource, wanted)| getrlimit(resource).maximum.unwrap_or(UNLIMITED).min(wanted));
        Self([priority].into_iter().chain(limits).collect())
    }

    /// Whether it is more in some respect and less in none, so that two servers never take turns to make way.
    pub fn exceeds(&self, other: &Self) -> bool {
        let mut pairs = self.0.iter().zip(&other.0);
        pairs.clone().all(|(ours, theirs)| ours >= theirs) && pairs.any(|(ours, theirs)| ours > theirs)
    }
}

/// Raises this process's limits and priority as far as the system allows.
pub fn widen() {
    for (resource, wanted) in WANTED {
        let Rlimit { current: Some(soft), maximum } = getrlimit(resource) else { continue };
        let raised = soft.max(wanted.min(maximum.unwrap_or(UNLIMITED)));
        _ = setrlimit(resource, Rlimit { current: Some(raised).filter(|raised| *raised != UNLIMITED), maximum });
    }
    if niceness() > 0 {
        _ = setpriority_process(None, 0);
    }
}

fn niceness() -> i32 {
    getpriority_process(None).unwrap_or(0)
}
