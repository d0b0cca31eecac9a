//! The groups of tools that are switched on and off together.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Toolset {
    Fs,
    Db,
    Shell,
    Git,
    Memory,
    Plugins,
    Directories,
    Project,
    Auth,
}

impl Toolset {
    /// Those that the config and `--tools` switch.
    pub const SWITCHED: [Self; 7] =
        [Self::Fs, Self::Db, Self::Shell, Self::Git, Self::Memory, Self::Plugins, Self::Directories];

    /// Its name in the config and in `--tools`.
    pub fn key(self) -> &'static str {
        match self {
            Self::Fs => "fs",
            Self::Db => "db",
            Self::Shell => "shell",
            Self::Git => "git",
            Self::Memory => "memory",
            Self::Plugins => "plugins",
            Self::Directories => "directories",
            Self::Project => "project",
            Self::Auth => "auth",
        }
    }
}
