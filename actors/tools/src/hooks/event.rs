//! What a hook tells the server, in words that are the same for every client.

use std::path::PathBuf;

use checkout::owners::FileChange;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, JsonSchema)]
pub enum Event {
    /// `call` is the same before and after.
    Before {
        call: String,
        action: Action,
    },
    After {
        call: String,
        action: Action,
        outcome: Outcome,
    },
    /// The client is about to call one of our tools. `key` is that call's id or fingerprint.
    OwnCall {
        key: String,
    },
    /// None of the agent's tools is running, as between two turns.
    Pause,
    /// The agent begins to work in a worktree that its client has made, and that is not furnished yet.
    Entered {
        worktree: PathBuf,
    },
    /// A sub-agent or a thread has ended.
    End,
}

/// A relative path starts from the hook's folder.
#[derive(Serialize, Deserialize, JsonSchema)]
pub enum Action {
    Read { path: PathBuf, first_line: usize },
    Change { files: Vec<FileChange> },
    Command { line: String, folder: PathBuf },
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Outcome {
    pub failed: bool,
    pub shown: Shown,
}

/// What the model got to see.
#[derive(Serialize, Deserialize, JsonSchema)]
pub enum Shown {
    Nothing,
    Text(String),
    /// A file that is not shown as text, such as an image.
    WholeFile,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Ruling {
    pub refusal: Option<String>,
}

impl Event {
    /// The files or the command that wait for a ruling.
    pub fn subject(&self) -> Option<String> {
        match self {
            Self::Before { action: Action::Command { line, .. }, .. } => Some(line.clone()),
            Self::Before { action: Action::Change { files }, .. } => {
                Some(files.iter().map(|file| file.path.to_string_lossy()).collect::<Vec<_>>().join(", "))
            }
            _ => None,
        }
    }
}

impl Outcome {
    pub fn success(shown: Option<&str>) -> Self {
        Self { failed: false, shown: shown.map_or(Shown::Nothing, |text| Shown::Text(text.into())) }
    }

    pub fn failure(shown: Option<&str>) -> Self {
        Self { failed: true, ..Self::success(shown) }
    }
}
