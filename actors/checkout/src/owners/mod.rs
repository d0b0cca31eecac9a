//! Recording every change to a checkout, and knowing who owns each uncommitted line.
//!
//! The journal holds, for each repository, the HEAD that was last seen, and a row for each file that differs from it.
//! A *look* compares some paths with that: those that the watcher reports, or that a tool is about to change. What it
//! finds becomes a change with its content, made by whichever [`Command`] was running or else by `outside`. The steps
//! that file tools take are in the journal already, and are only replayed to bring the owners up to date.
//!
//! `lines` follows the owners through one change of one file, and `baseline` says what HEAD has.

mod baseline;
mod beginner;
mod choice;
mod commands;
mod edit;
mod elsewhere;
mod lines;
mod look;
mod reading;
mod recorder;
mod report;
mod scope;
mod telling;

pub(crate) use beginner::beginner;
pub use choice::{Choice, Reach};
pub use commands::{Changed, Command, CommandId, Kind};
pub use edit::{ChangeKind, Edit, FileChange};
pub(crate) use lines::{State, Tangle, are_in, those_in};
pub use look::Observer;
pub(crate) use look::{HeldLines, Part, Portion};
pub(crate) use reading::is_kept;
pub use recorder::{Recorder, Recording, warn_if_failed};
pub use telling::LOSS_NOTICE;
