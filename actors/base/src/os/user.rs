//! Users, by the numbers that [`FileFacts::owner`](super::FileFacts::owner) gives.

pub const ROOT: u32 = 0;

/// The user whose rights this process has.
pub fn current() -> u32 {
    rustix::process::geteuid().as_raw()
}
