//! Which agent a session belongs to.

use axum::http::Uri;
use base::author::AgentId;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::url_query;

/// Where a session's agent gets its identity.
pub enum Naming {
    /// It is known when the connection opens.
    Connection { id: AgentId, name: Option<String>, remembered: Remembered },
    /// From the first Streamable HTTP request.
    Http,
}

impl Naming {
    /// A new connection, with the name that its user gave it, if any.
    pub fn new(name: Option<String>) -> Self {
        Self::Connection { id: AgentId::random(), name, remembered: Remembered::default() }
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
