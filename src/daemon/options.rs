//! The flags that a shared server runs with, kept beside its socket so that `restart` can give them again.
//!
//! They are in a file because a server that needs a restart may be stuck or dead.

use std::path::PathBuf;

use base::origin::Flags;
use serde::{Deserialize, Serialize};

use super::endpoint::Endpoint;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Options {
    pub config_file: Option<PathBuf>,
    pub root: Option<PathBuf>,
    pub host: Option<String>,
    /// The port in use, if one was asked for.
    pub port: Option<u16>,
    /// Those of HTTP callers.
    pub flags: Flags,
    /// The linked worktree that they work in.
    #[serde(default)]
    pub worktree: Option<PathBuf>,
}

impl Options {
    /// Of the running server, or of one that was killed.
    pub fn recall(endpoint: &Endpoint) -> Self {
        let stored = std::fs::read(path(endpoint)).ok().and_then(|json| serde_json::from_slice(&json).ok());
        stored.unwrap_or_default()
    }

    pub fn store(&self, endpoint: &Endpoint) {
        let stored = serde_json::to_vec(self).map_err(Into::into).and_then(|json| std::fs::write(path(endpoint), json));
        if let Err(error) = stored {
            tracing::warn!("`restart` will not know this server's flags: {error}");
        }
    }

    pub fn forget(endpoint: &Endpoint) {
        _ = std::fs::remove_file(path(endpoint));
    }
}

fn path(endpoint: &Endpoint) -> PathBuf {
    endpoint.folder.join("server.json")
}
