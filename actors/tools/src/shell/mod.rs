//! Commands, each run as a job. The actor keeps a project's jobs; a task of its own runs each.

mod actor;
pub mod arguments;
mod company;
mod environment;
mod guard;
mod job;
mod jobs;
pub mod keywords;
pub mod line;
pub(crate) mod output;
mod report;
mod runnable;
mod runner;
mod tools;
mod venue;
mod verify;

use runtime::entry::Entry;

pub use self::guard::{guard_line, worktrees_reached};
pub use self::verify::Verification;

pub(crate) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<tools::start::Run>(),
        Entry::of::<tools::start::Raw>(),
        Entry::of::<tools::start::Background>(),
        Entry::of::<tools::control::Status>(),
        Entry::of::<tools::log::Log>(),
        Entry::of::<tools::control::Stop>(),
        Entry::of::<tools::control::List>(),
        Entry::of::<tools::person::AllJobs>(),
        Entry::of::<tools::person::JobOutput>(),
        Entry::of::<tools::person::JobStop>(),
    ]
}
