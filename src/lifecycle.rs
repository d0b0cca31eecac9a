//! The runtime that a command runs on, and the signals that end it.

use std::time::Duration;

use base::Result;
use base::os::process::Signal;
use tokio::runtime::Builder;

/// How long writes that are under way get to finish at exit.
const LAST_WORK: Duration = Duration::from_secs(1);

/// For one client: with one thread, no call waits for another thread to wake.
pub fn on_one_thread<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    run(&mut Builder::new_current_thread(), work)
}

pub fn on_all_cores<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    run(&mut Builder::new_multi_thread(), work)
}

fn run<T>(builder: &mut Builder, work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = builder.enable_all().build()?;
    let result = runtime.block_on(work);
    runtime.shutdown_timeout(LAST_WORK);
    result
}

/// Catches the signals that ask a process to end, from now on; the future waits for the first.
pub fn termination() -> Result<impl Future<Output = ()>> {
    let mut terminate = Signal::TERMINATE.catch()?;
    let mut interrupt = Signal::INTERRUPT.catch()?;
    let mut hang_up = Signal::HANG_UP.catch()?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
            _ = hang_up.recv() => {}
        }
    })
}
