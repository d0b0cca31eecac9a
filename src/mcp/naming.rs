//! Which agent a session belongs to.

use axum::http::Uri;
use base::author::AgentId;
use base::origin::Origin;
use base::os::lineage::Lineage;
use runtime::agent::{Claim, Connection, Conversation, Speaker};
use runtime::schema::Object;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::url_query;

/// Where a session's agent gets its identity.
pub enum Naming {
    /// It is known when the connection opens.
    Connection { id: AgentId, name: Option<String>, lineage: Lineage, remembered: Remembered },
    /// From the first Streamable HTTP request.
    Http,
}

impl Naming {
    /// A new connection, with the name that its user gave it, if any.
    pub fn new(name: Option<String>, lineage: Lineage) -> Self {
        Self::Connection { id: AgentId::random(), name, lineage, remembered: Remembered::default() }
    }

    /// `client` is the name in the handshake, and `in_url` what `?agent=` says.
    pub(super) fn claim(&self, client: String, in_url: Option<String>, origin: &Origin) -> Claim {
        let connection = |id, process| Some(Connection { id, process, folder: origin.folder.clone() });
        let Self::Connection { id, name, lineage, remembered } = self else {
            return Claim {
                client,
                connection: connection(AgentId::random(), None),
                given_name: in_url,
                ..Claim::default()
            };
        };
        // Any client that Claude Code starts inherits the variable, and an HTTP session has only the server's.
        let session = origin.variable("CLAUDE_CODE_SESSION_ID").filter(|id| !id.is_empty());
        let is_claude_code = client == "claude-code" && lineage.own.is_some();
        Claim {
            client,
            process: lineage.client,
            connection: connection(id.clone(), lineage.own),
            given_name: name.clone(),
            conversation: session.filter(|_| is_claude_code).map(|id| Conversation::Sole(id.into())),
            former_name: remembered.name.clone(),
            former_project: remembered.project.clone(),
        }
    }
}

/// What a call's `_meta` says of who makes it.
pub(super) fn speaker(meta: &Object) -> Speaker {
    let text = |key| meta.get(key)?.as_str().filter(|text| !text.is_empty()).map(String::from);
    // Codex gives a sub-agent a thread of its own in its parent's session.
    let (thread, session) = (text("threadId"), text("sessionId"));
    let top_thread = thread.as_ref().map(|thread| session.unwrap_or_else(|| thread.clone()));
    Speaker {
        folder: None,
        sub_agent: thread.filter(|thread| Some(thread) != top_thread.as_ref()),
        conversation: top_thread.map(Conversation::Thread),
        call_id: text("claudecode/toolUseId"),
    }
}

/// The agent that a URL's `?agent=` names.
pub fn named_agent(uri: &Uri) -> Option<String> {
    url_query::value(uri, "agent")
}

/// What a pipe remembers for its agent across a server's death.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Remembered {
    pub name: Option<String>,
    pub project: Option<String>,
}

impl Remembered {
    /// The pipe keeps notifications of this method to itself.
    pub const METHOD: &str = "better-mcp/standing";

    pub fn notification(&self) -> Value {
        json!({"jsonrpc": "2.0", "method": Self::METHOD, "params": self})
    }

    pub fn from_notification(line: &[u8]) -> Option<Self> {
        Self::deserialize(serde_json::from_slice::<Value>(line).ok()?.get("params")?).ok()
    }
}
