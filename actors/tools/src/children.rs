//! The tasks that watch an actor's child processes.

use base::work::Work;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// They end with the actor, also when it panics.
#[derive(Default)]
pub struct Children {
    pub stop: CancellationToken,
    pub tasks: TaskTracker,
}

impl Children {
    pub fn end(&self) -> Work<()> {
        self.stop.cancel();
        self.tasks.close();
        let tasks = self.tasks.clone();
        Work::future(async move {
            tasks.wait().await;
            Ok(())
        })
    }
}

impl Drop for Children {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}
