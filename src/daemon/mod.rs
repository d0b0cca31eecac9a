//! The shared server of a workspace: where it lives, how it is started and reached, and the pipe that attaches to it.

pub mod control;
pub mod endpoint;
pub mod host;
mod launch;
pub mod options;
pub mod pipe;
pub mod protocol;
mod questions;
mod server_lock;
mod settings_watch;
pub mod shared;
