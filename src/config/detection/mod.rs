//! What a folder's own files say of it: its projects, their stack and their commands. Nothing is run to find out.

pub mod commands;
pub mod discover;
pub mod folder;
mod gradle;
mod harmless;
mod includes;
mod jvm;
pub mod managers;
mod pom;
mod risk;
pub mod route;
pub mod stack;
mod targets;
pub mod written;
