//! The one way to start and end a child process.
//!
//! Make a [`command`], a [`git_command`] or a [`shell`], let it [`act_for`] an agent if it runs that agent's or the
//! project's code, and start it in the way that says when it is to end:
//!
//! | Start | Ends | For |
//! |-|-|-|
//! | [`Launcher::start`] | With all that it started: when told to, dropped, or the server dies | Commands, plugins |
//! | [`start_brief`], [`output`] | By itself, or when dropped | A `git` that only reads |
//! | [`Survivor::start`] | By itself or when interrupted, even after the server | Git's hooks, and signing |
//! | [`start_detached`] | Not by us | The shared server, a browser |

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "this is their home")]

mod family;
mod git;
mod group;
mod start;
mod survivor;

pub use self::family::{Census, Mark};
pub use self::git::{GIT_LOCATING_VARIABLES, GIT_MISLEADING_VARIABLES, git_command, git_variables};
pub use self::group::{Group, Launcher};
pub use self::start::{act_for, command, inherited_variables, output, shell, start_brief, start_detached};
pub use self::survivor::Survivor;
