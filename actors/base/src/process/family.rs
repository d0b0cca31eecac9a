//! Finds and ends all the processes that one command has started, also those that have left its group.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::os::process::{Pid, Signal};
use crate::os::process_table::{self, Process};
use crate::work::Work;

/// The time between TERM and KILL.
const GRACE: Duration = Duration::from_millis(1500);
/// How long KILL is repeated, for children that were started as it was sent.
const KILLING: Duration = Duration::from_millis(200);
const FIRST_PAUSE: Duration = Duration::from_millis(5);

/// A random value in one command's environment. Whatever the command starts inherits it, and so can be found.
#[derive(Clone)]
pub struct Mark(pub(super) Arc<str>);

impl Mark {
    /// Ends the processes that carry it, and their descendants. Says whether there were any.
    pub async fn end_carriers(self) -> bool {
        Family::new(self, None).end().await
    }
}

/// The processes that were alive at one moment; `None` if there is no telling.
pub struct Census(Option<Vec<Process>>);

impl Census {
    pub async fn take() -> Self {
        Self(living().await)
    }

    /// Whether any carried this mark or was in this group.
    pub fn has_any(&self, mark: &Mark, group: Option<u32>) -> bool {
        let is_member = |process: &Process| process.mark.as_deref() == Some(&*mark.0) || Some(process.group) == group;
        self.0.as_ref().map_or(group.is_some(), |processes| processes.iter().any(is_member))
    }
}

/// The processes that carry a mark or are in a group, and their descendants.
pub struct Family {
    mark: Mark,
    /// The caller keeps the number from becoming another group's.
    group: Option<Pid>,
    /// The id and start of each member so far. One with no mark would be lost once its parent has ended.
    known: HashSet<(u32, String)>,
}

impl Family {
    pub fn new(mark: Mark, group: Option<Pid>) -> Self {
        Self { mark, group, known: HashSet::new() }
    }

    /// TERM, then KILL for what is still there after a grace. Says whether there was anything to end.
    pub async fn end(mut self) -> bool {
        let mut members = self.members().await;
        if self.is_over(members.as_deref()) {
            return false;
        }
        self.signal(members.as_deref(), Signal::TERMINATE);
        self.signal(members.as_deref(), Signal::CONTINUE);
        let (kill_at, mut pause) = (Instant::now() + GRACE, FIRST_PAUSE);
        while !self.is_over(members.as_deref()) && Instant::now() < kill_at + KILLING {
            match kill_at.checked_duration_since(Instant::now()) {
                Some(left) => pause = (pause * 2).min(left),
                None => {
                    self.signal(members.as_deref(), Signal::KILL);
                    pause = FIRST_PAUSE;
                }
            }
            tokio::time::sleep(pause).await;
            members = self.members().await;
        }
        // On a busy machine one look can outlast the time for killing.
        self.signal(members.as_deref(), Signal::KILL);
        true
    }

    /// Where processes cannot be listed, a group gets its whole grace.
    fn is_over(&self, members: Option<&[Process]>) -> bool {
        members.map_or(self.group.is_none(), <[Process]>::is_empty)
    }

    fn signal(&self, members: Option<&[Process]>, signal: Signal) {
        self.group.inspect(|group| group.signal_group(signal));
        for outsider in members.unwrap_or_default().iter().filter(|member| !self.is_in_group(member)) {
            Pid::new(outsider.id).inspect(|id| _ = id.signal(signal));
        }
    }

    fn is_in_group(&self, process: &Process) -> bool {
        self.group.is_some_and(|group| group.number() == process.group)
    }

    async fn members(&mut self) -> Option<Vec<Process>> {
        let all = living().await?;
        let (mut members, mut others): (Vec<_>, Vec<_>) = all.into_iter().partition(|process| {
            process.mark.as_deref() == Some(&*self.mark.0)
                || self.is_in_group(process)
                || self.known.contains(&(process.id, process.started.clone()))
        });
        let mut searched = 0;
        while let Some(parent) = members.get(searched).map(|member| member.id) {
            members.extend(others.extract_if(.., |process| process.parent == parent));
            searched += 1;
        }
        self.known.extend(members.iter().map(|member| (member.id, member.started.clone())));
        Some(members)
    }
}

async fn living() -> Option<Vec<Process>> {
    Work::blocking(|| Ok(process_table::living())).await.ok()?
}
