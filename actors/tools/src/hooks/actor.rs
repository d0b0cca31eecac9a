//! The actor that holds a built-in call from its before-hook to its after-hook.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use base::activity::{Activity, Running};
use base::author::AgentId;
use base::toolset::Toolset;
use base::work::Work;
use checkout::owners::warn_if_failed;
use checkout::write::Expected;
use runtime::Call;
use runtime::owner::{Owner, Scope, Setup};
use runtime::state::Awake;
use runtime::supervisor::Handle;

use super::open_calls::OpenCalls;
use crate::fs::RunningCommand;

/// After this long, a call with no after-hook was most likely declined, and a person is at work instead.
const LONGEST_CALL: Duration = Duration::from_mins(15);
const SWEEPS_APART: Duration = Duration::from_secs(2);

/// A restart forgets the open calls, and what they change then counts as outside.
pub struct HookActor {
    open: HashMap<AgentId, OpenCalls<Begun>>,
    is_sweeping: bool,
    myself: Handle<Self>,
}

/// What a built-in edit is about to change in each worktree.
pub(super) type Edits = Vec<(Call, Expected)>;

/// A built-in call that is being recorded.
pub(super) struct Begun {
    /// One for each worktree that it reaches.
    running: Vec<RunningCommand>,
    /// `None` for a command.
    pub edit: Option<Edits>,
    before_hook: Call,
    since: Instant,
    _awake: (Awake, Option<Running>),
}

impl Owner for HookActor {
    const NAME: &str = "hooks";
    const TOOLSET: Toolset = Toolset::Project;
    const SCOPE: Scope = Scope::Repository;

    fn new(Setup { myself, .. }: Setup<Self>) -> Self {
        Self { open: HashMap::new(), is_sweeping: false, myself }
    }

    fn is_busy(&mut self) -> Work<bool> {
        Work::done(!self.open.is_empty())
    }
}

impl HookActor {
    pub(super) fn calls_of<R>(&mut self, agent: &AgentId, change: impl FnOnce(&mut OpenCalls<Begun>) -> R) -> R {
        let calls = self.open.entry(agent.clone()).or_default();
        let result = change(calls);
        if calls.is_empty() {
            self.open.remove(agent);
        } else if !std::mem::replace(&mut self.is_sweeping, true) {
            tokio::spawn(sweep(self.myself.clone()));
        }
        result
    }

    /// Those for which no hook will come, and whether any others remain.
    fn take_stranded(&mut self) -> (Vec<Begun>, bool) {
        let is_stranded =
            |begun: &Begun| begun.since.elapsed() > LONGEST_CALL || begun.before_hook.caller.has_lost_client();
        let stranded = self.open.values_mut().flat_map(|calls| calls.take_where(is_stranded)).collect();
        self.open.retain(|_, calls| !calls.is_empty());
        self.is_sweeping = !self.open.is_empty();
        (stranded, self.is_sweeping)
    }
}

async fn sweep(actor: Handle<HookActor>) {
    loop {
        tokio::time::sleep(SWEEPS_APART).await;
        let Ok((stranded, any_remain)) = actor.ask(HookActor::take_stranded).await else { return };
        give_up(stranded).await;
        if !any_remain {
            return;
        }
    }
}

impl Begun {
    pub fn new(call: &Call, running: Vec<RunningCommand>, edit: Option<Edits>) -> Self {
        let active = edit.is_none().then(|| Activity::of(&call.workspace).running(&call.agent.id));
        let awake = (call.server.keep_awake(), active);
        Self { running, edit, before_hook: call.clone(), since: Instant::now(), _awake: awake }
    }

    pub async fn record(self) {
        for running in self.running {
            warn_if_failed(running.end().await.map(drop));
        }
    }
}

/// Ends calls that got no after-hook. A command has run all the same, but an edit was not made.
pub(super) async fn give_up(calls: Vec<Begun>) {
    for command in calls.into_iter().filter(|begun| begun.edit.is_none()) {
        command.record().await;
    }
}
