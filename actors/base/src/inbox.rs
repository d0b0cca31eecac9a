//! The notices that wait for an agent's next reply.
//!
//! Each is a file, so that they outlast a restart and reach the agents of private servers. Whoever removes the file
//! delivers the notice, which happens once. An agent with no notices has no folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::author::AgentId;
use crate::file_lock::FileLock;
use crate::home::create_private_dir;
use crate::naming::first_few;
use crate::settings::Workspace;
use crate::text::Version;

/// The oldest go first when an agent does not collect them.
const MOST_WAITING: usize = 50;
/// Messages are refused past these, so that they neither push other notices out nor fill a model's context.
const MOST_MESSAGES: usize = 12;
const MOST_MESSAGES_OF_SENDER: usize = 5;
const MESSAGE: &str = "message-";
const KEPT_FOR: Duration = Duration::from_hours(7 * 24);
const FILES_NAMED: usize = 20;

/// A sentence around a list of files, which are named from the reader's project.
#[derive(Default, Serialize, Deserialize)]
pub struct Notice {
    pub opening: String,
    /// Absolute.
    pub files: Vec<String>,
    pub closing: String,
}

impl Notice {
    pub fn about<'a>(opening: String, files: impl IntoIterator<Item = &'a Path>, closing: String) -> Self {
        Self { opening, files: files.into_iter().map(|file| file.to_string_lossy().into()).collect(), closing }
    }

    fn text(&self, project_root: &Path) -> String {
        let files = self.files.iter().map(|file| crate::paths::relative(file.as_ref(), project_root));
        format!("{}{}{}", self.opening, first_few(FILES_NAMED, files), self.closing)
    }
}

/// One agent's notices.
pub struct Inbox {
    folder: PathBuf,
}

impl Inbox {
    pub fn of(workspace: &Workspace, agent: &AgentId) -> Self {
        Self { folder: all_inboxes(workspace).join(Version::of(agent.0.as_bytes()).to_string()) }
    }

    /// `key` is a file name. It replaces a notice with the same key.
    pub fn post(&self, key: &str, notice: &Notice) {
        if let Err(error) = self.write(key, notice) {
            tracing::warn!("A notice was not delivered: {error}");
        }
        self.waiting().iter().rev().skip(MOST_WAITING).for_each(|file| _ = fs::remove_file(file));
        if let Some(inboxes) = self.folder.parent() {
            remove_abandoned(inboxes);
        }
    }

    /// Posts what `sender` wrote. Returns false instead if too many messages wait, of that sender's or in all.
    pub fn post_message(&self, sender: &AgentId, notice: &Notice) -> Result<bool> {
        let inboxes = self.folder.parent().unwrap_or(&self.folder);
        create_private_dir(inboxes)?;
        // Senders take turns, so that the count still holds at the write.
        let _turn = FileLock::wait(fs::File::open(inboxes)?)?;
        let sender = Version::of(sender.0.as_bytes()).to_string();
        let messages = Vec::from_iter(self.keys().filter(|key| key.starts_with(MESSAGE)));
        let has_room = messages.len() < MOST_MESSAGES
            && messages.iter().filter(|key| key.ends_with(&sender)).count() < MOST_MESSAGES_OF_SENDER;
        // The key orders those whose files have the same time.
        let key = format!("{MESSAGE}{}-{sender}", SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos());
        if has_room {
            self.write(&key, notice)?;
        }
        Ok(has_room)
    }

    fn write(&self, key: &str, notice: &Notice) -> Result<()> {
        let write = || {
            create_private_dir(&self.folder)?;
            let fresh = self.folder.with_extension(key);
            fs::write(&fresh, serde_json::to_vec(notice).unwrap_or_default())?;
            Ok(fs::rename(fresh, self.folder.join(key))?)
        };
        // A reader may remove the empty folder in between.
        write().or_else(|_: crate::Error| write())
    }

    /// Takes back a notice that is no longer true, unless it has been delivered.
    pub fn withdraw(&self, key: &str) {
        _ = fs::remove_file(self.folder.join(key));
    }

    pub fn is_empty(&self) -> bool {
        self.keys().next().is_none()
    }

    /// Whether a notice waits whose key starts so.
    pub fn has(&self, prefix: &str) -> bool {
        self.keys().any(|key| key.starts_with(prefix))
    }

    /// Empties the inbox, oldest first. With nothing in it, that costs one `stat`.
    pub fn take(&self, project_root: &Path) -> Vec<String> {
        if !self.folder.exists() {
            return Vec::new();
        }
        let claim = |file: PathBuf| {
            let notice = fs::read(&file).ok()?;
            fs::remove_file(file).ok()?;
            Some(serde_json::from_slice::<Notice>(&notice).ok()?.text(project_root))
        };
        let notices = self.waiting().into_iter().filter_map(claim).collect();
        _ = fs::remove_dir(&self.folder);
        notices
    }

    fn waiting(&self) -> Vec<PathBuf> {
        let mut files = Vec::from_iter(entries(&self.folder));
        files.sort_unstable();
        files.into_iter().map(|(_, file)| file).collect()
    }

    fn keys(&self) -> impl Iterator<Item = String> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into())
    }

    /// Removes the inboxes that nobody has collected for a week.
    pub fn remove_abandoned(workspace: &Workspace) {
        remove_abandoned(&all_inboxes(workspace));
    }
}

fn all_inboxes(workspace: &Workspace) -> PathBuf {
    workspace.common_dir.join("inbox")
}

fn remove_abandoned(inboxes: &Path) {
    for (changed, inbox) in entries(inboxes) {
        if changed.elapsed().is_ok_and(|age| age > KEPT_FOR) {
            _ = fs::remove_dir_all(inbox);
        }
    }
}

/// Each with the time of its last change.
fn entries(folder: &Path) -> impl Iterator<Item = (SystemTime, PathBuf)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
}
