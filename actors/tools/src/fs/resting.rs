//! Keeps many worktrees small: all but the few that were used last drop their caches once they are left alone.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use base::os::heap::release_free_memory;
use base::settings::Project;
use base::toolset::Toolset;
use checkout::owners::Recorder;
use runtime::ServerState;
use runtime::owner::{Owner, Scope, Setup};
use runtime::supervisor::Handle;

const KEPT_WARM: usize = 4;
/// Calls that follow each other closely keep their caches, in however many worktrees.
pub(super) const QUIET_FOR: Duration = Duration::from_millis(500);

struct RestActor {
    /// Those that hold caches, each with its last use. The latest is last.
    warm: Vec<(Weak<Recorder>, Instant)>,
    is_waiting: bool,
    myself: Handle<Self>,
}

impl Owner for RestActor {
    const NAME: &str = "rest";
    const TOOLSET: Toolset = Toolset::Fs;
    const SCOPE: Scope = Scope::Repository;

    fn new(Setup { myself, .. }: Setup<Self>) -> Self {
        Self { warm: Vec::new(), is_waiting: false, myself }
    }
}

/// The worktree of this recorder has been used.
pub(super) fn note_use(server: &ServerState, project: &Arc<Project>, recorder: &Arc<Recorder>) {
    if server.open_worktrees().len() == 1 {
        return;
    }
    let recorder = Arc::downgrade(recorder);
    RestActor::serving(server, project).tell(move |actor| {
        actor.warm.retain(|(other, _)| other.strong_count() > 0 && !other.ptr_eq(&recorder));
        actor.warm.push((recorder, Instant::now()));
        actor.wait();
    });
}

impl RestActor {
    fn wait(&mut self) {
        if self.warm.len() > KEPT_WARM && !std::mem::replace(&mut self.is_waiting, true) {
            let myself = self.myself.clone();
            tokio::spawn(async move {
                tokio::time::sleep(QUIET_FOR).await;
                myself.tell(Self::rest);
            });
        }
    }

    fn rest(&mut self) {
        let spare = ..self.warm.len().saturating_sub(KEPT_WARM);
        let quiet = self.warm.extract_if(spare, |(_, used)| used.elapsed() >= QUIET_FOR);
        let quiet = Vec::from_iter(quiet.filter_map(|(recorder, _)| recorder.upgrade()));
        if !quiet.is_empty() {
            tokio::task::spawn_blocking(move || {
                quiet.iter().for_each(|recorder| recorder.drop_caches());
                release_free_memory();
            });
        }
        self.is_waiting = false;
        self.wait();
    }
}
