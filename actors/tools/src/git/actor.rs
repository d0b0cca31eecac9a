//! The actor that looks after the commits and merges of a checkout.

use std::sync::Arc;
use std::time::Duration;

use base::toolset::Toolset;
use base::work::Work;
use base::{Error, Result};
use runtime::Call;
use runtime::owner::{Owner, Scope, Setup};
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

const PROGRESS_EVERY: Duration = Duration::from_secs(5);

/// One for each checkout, so that projects in one repository share its state.
#[derive(Default)]
pub struct GitActor {
    pub(super) turns: Turns,
    tasks: TaskTracker,
    stopping: CancellationToken,
}

/// Whoever has the turn is the next to move the checkout's branch.
#[derive(Clone, Default)]
pub(super) struct Turns(Arc<Mutex<()>>);

impl Turns {
    pub async fn wait(&self, stop: &CancellationToken) -> Result<OwnedMutexGuard<()>> {
        stop.run_until_cancelled(self.0.clone().lock_owned()).await.ok_or_else(Error::cancelled)
    }
}

impl Owner for GitActor {
    const NAME: &str = "git";
    const TOOLSET: Toolset = Toolset::Git;
    const SCOPE: Scope = Scope::Checkout;

    fn new(_setup: Setup<Self>) -> Self {
        Self::default()
    }

    fn stop(&mut self) -> Work<()> {
        self.stopping.cancel();
        self.tasks.close();
        let tasks = self.tasks.clone();
        Work::future(async move {
            tasks.wait().await;
            Ok(())
        })
    }
}

impl GitActor {
    /// Work that outlives a cancelled call for as long as it needs to clean up. Its token says when to stop.
    pub(super) fn outliving<R: Send + 'static, F: Future<Output = Result<R>> + Send + 'static>(
        &self,
        call: Call,
        progress: &'static str,
        work: impl FnOnce(CancellationToken) -> F + Send + 'static,
    ) -> Work<R> {
        let (tasks, stop) = (self.tasks.clone(), self.stopping.child_token());
        Work::future(async move {
            let (_stop_with_the_call, awake, work) = (stop.clone().drop_guard(), call.server.keep_awake(), work(stop));
            let mut task = tasks.spawn(async move { (work.await, drop(awake)).0 });
            loop {
                match tokio::time::timeout(PROGRESS_EVERY, &mut task).await {
                    Ok(ended) => return ended.map_err(|_| Error::failed("The call hit an internal error"))?,
                    Err(_) => call.report_progress(progress),
                }
            }
        })
    }
}
