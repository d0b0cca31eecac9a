//! The tools, by subject. Those for programs alone are what only the REST API has.

pub mod context;
pub mod entries;
pub mod history;
pub mod lookup;
pub(super) mod person;
pub mod projects;
pub mod tasks;
