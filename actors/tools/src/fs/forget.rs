//! `history_forget`, behind `better-mcp forget`.

use std::path::{Path, PathBuf};

use base::home::resolve_existing;
use base::repository::top_of;
use base::work::Work;
use base::{Error, Result};
use checkout::copies::remove_copies;
use runtime::Call;
use runtime::agent::Audience;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::FsActor;
use super::oversight::{after_recording, from_root};

/// Erase the history of a file or folder. With no path, erase all that uncommitted work does not need.
#[derive(Deserialize, JsonSchema)]
pub struct Forget {
    /// Absolute, or from the workspace's root.
    path: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Forgotten {
    pub freed_bytes: i64,
    pub kept_bytes: i64,
    /// Other paths that have had the same content, for which it is still kept.
    pub also_at: Vec<String>,
}

impl Tool for Forget {
    const NAME: &str = "history_forget";
    const EFFECT: Effect = Effect::Ungated;
    const AUDIENCE: Audience = Audience::Person;
    type Owner = FsActor;
    type Reply = Forgotten;

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<Forgotten>> {
        if self.path.as_deref() == Some("") {
            return Err(Error::invalid("`path` is empty").hint("Name a file or folder, or leave it out."));
        }
        let (journal, access) = (actor.journal.clone(), actor.access(&call));
        Ok(after_recording(true, call, move |call| {
            let _recording = access.recording();
            let path = self.path.map(|path| as_journaled(&call.workspace.root.join(path)));
            let forgotten = journal.forget(path.as_deref())?;
            if let Some(path) = path.filter(|_| !forgotten.was_known) {
                return Err(Error::not_found(format!("The journal has nothing of `{}`", from_root(&call, &path)))
                    .hint("`better-mcp undo` lists recent changes with their paths."));
            }
            // They hold old versions of files too.
            if let Some(top) = top_of(&call.project.root) {
                remove_copies(&call.workspace.home, top);
            }
            let also_at = forgotten.also_at.iter().map(|path| from_root(&call, path)).collect();
            Ok(Forgotten { freed_bytes: forgotten.freed_bytes, kept_bytes: forgotten.kept_bytes, also_at })
        }))
    }
}

/// The journal's paths have no links among their folders, and a link stands for itself.
fn as_journaled(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if path.is_symlink() => resolve_existing(folder).join(name),
        _ => resolve_existing(path),
    }
}
