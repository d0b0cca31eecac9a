//! The tools of the shell toolset.

pub mod control;
pub mod log;
pub mod person;
pub mod start;
