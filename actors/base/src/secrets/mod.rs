//! The one policy on what is secret. Every tool, the dashboard and the logs ask it.
//!
//! A *secret file* is known by its name, and no tool shows it unless HEAD has it. A *secret value* is one that such a
//! file holds and HEAD lacks, or that of an agent's variable whose name or shape says so. The [`Vault`] finds these
//! values, and they become `***` wherever they turn up.
//!
//! This guards against accidents. A command that encodes a secret gets it past the mask.

mod committed;
pub mod config;
mod extract;
pub mod files;
mod hard_links;
mod hidden;
mod judge;
mod mask;
mod on_disk;
mod vault;

pub use committed::new_in;
pub use extract::keys_of_env;
pub use hidden::Hidden;
pub use mask::{Masker, Secrets};
pub use on_disk::Witness;
pub use vault::{Known, Vault};

use crate::Error;

/// The notice for a reply in which something was masked.
pub const MASKED: &str = "Secret values show as ***. Leave those lines as they are, and a change keeps the values.";

/// The error for a secret file that a tool was asked to show or change.
pub fn refusal(shown: &str) -> Error {
    Error::denied(format!(
        "Access denied: `{shown}` is a secret file (tools.fs.secrets), which no tool shows or changes"
    ))
    .hint("Ask the user for what you need from it.")
}
