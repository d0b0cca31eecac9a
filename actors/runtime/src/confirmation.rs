//! What a person is shown of a call that waits for approval, and how a client asks them.

use std::sync::Arc;

use futures::future::BoxFuture;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most characters of diffs in a preview. Past them, it names the paths.
pub const PREVIEW_CHARS: usize = 4_000_000;

/// A pending call as a person is shown it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Confirmation {
    pub id: String,
    pub tool: String,
    /// One line that says who wants to do what.
    pub prompt: String,
    pub project: String,
    /// Set for a call in a linked worktree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worktree: Option<String>,
    pub agent: String,
    /// The diff, command line or SQL.
    pub preview: String,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    #[schemars(with = "String")]
    pub expires_at: Timestamp,
}

/// Puts a pending call to the person at the client. The future is dropped when the answer is no longer needed.
pub type Prompt = Arc<dyn Fn(Arc<Confirmation>) -> BoxFuture<'static, Answer> + Send + Sync>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Approve,
    Reject,
    /// No person answered here; one still may elsewhere.
    Nobody,
    /// The client will ask and then send the call again, so this one ends now.
    Later,
}
