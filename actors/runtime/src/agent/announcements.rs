//! Calls that a hook has said are coming. Where a client names its sub-agents only to hooks, this tells who calls.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use base::author::Author;
use base::os::lineage::Instance;
use base::text::Version;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::claim::{Claim, is_same_client};
use crate::schema::Object;

const MOST_KEPT: usize = 256;

#[derive(Default)]
pub(super) struct Announcements(Mutex<VecDeque<Announcement>>);

#[derive(Clone)]
pub(super) struct Announcement {
    /// The client's id of the call, or else its [`fingerprint`].
    pub key: String,
    pub author: Arc<Author>,
    /// The working folder of the author's own tools.
    pub folder: PathBuf,
    pub client: String,
    /// `None` for a client that runs its hooks and its connections from different processes.
    pub process: Option<Instance>,
}

/// Stands for a call that the client gives no id.
pub fn fingerprint(tool: &str, arguments: &Object) -> String {
    let mut call: Value = json!([tool, arguments]);
    call.sort_all_objects();
    Version::of(call.to_string().as_bytes()).to_string()
}

impl Announcements {
    pub fn add(&self, announcement: Announcement) {
        let mut kept = self.0.lock();
        kept.truncate(MOST_KEPT);
        kept.push_front(announcement);
    }

    /// The newest counts, since a call that the user has declined leaves its announcement behind.
    pub fn of_call(&self, claim: &Claim, id: Option<&str>, tool: &str, arguments: &Object) -> Option<Announcement> {
        let is_from_client = |announced: &Announcement| {
            is_same_client(&announced.client, &claim.client)
                && announced.process.is_none_or(|process| Some(process) == claim.process)
        };
        if let Some(id) = id {
            // It stays, because a call that waits for approval is sent again under its id.
            return self.0.lock().iter().find(|announced| announced.key == id).cloned();
        }
        let is_worth_hashing = self.0.lock().iter().any(is_from_client);
        let key = is_worth_hashing.then(|| fingerprint(tool, arguments))?;
        let mut kept = self.0.lock();
        let position = kept.iter().position(|announced| announced.key == key && is_from_client(announced))?;
        kept.remove(position)
    }
}
