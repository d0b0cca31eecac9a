//! What a connection, a hook or a call says about who it is.

use std::path::PathBuf;

use base::author::AgentId;
use base::os::lineage::Instance;
use serde::{Deserialize, Serialize};

/// What is known of the client behind a connection or a hook.
#[derive(Clone, Debug, Default)]
pub struct Claim {
    /// The client's name, which an unnamed agent is called after.
    pub client: String,
    /// The client's process. There is none over HTTP.
    pub process: Option<Instance>,
    /// `None` for a hook.
    pub connection: Option<Connection>,
    /// `BETTER_MCP_AGENT` or `?agent=`.
    pub given_name: Option<String>,
    pub conversation: Option<Conversation>,
    /// The agent's name on the server before this one.
    pub former_name: Option<String>,
    /// The project that it chose there.
    pub former_project: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Connection {
    /// Random, and kept when the server restarts.
    pub id: AgentId,
    /// The pipe or private server, whose exit closes the connection.
    pub process: Option<Instance>,
    pub folder: PathBuf,
}

/// A conversation, by the client's own id.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Conversation {
    /// Of a client that has one at a time, so that a new one goes on as the same agent.
    Sole(String),
    /// Of a client that runs several at once, each of which is an agent.
    Thread(String),
}

/// What a client says of one call.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Speaker {
    pub conversation: Option<Conversation>,
    /// The client's id of the sub-agent that calls.
    pub sub_agent: Option<String>,
    /// The client's id of the call, which a hook may have announced.
    pub call_id: Option<String>,
    /// The working folder of the client's own tools, which a sub-agent may have in a worktree of its own.
    #[serde(default)]
    pub folder: Option<PathBuf>,
}

impl Conversation {
    pub(super) fn id(&self) -> &String {
        let (Self::Sole(id) | Self::Thread(id)) = self;
        id
    }
}

impl Connection {
    pub(super) fn is_open(&self) -> bool {
        self.process.is_some_and(Instance::is_running)
    }
}

/// A client's hooks and its connection spell its name differently: `codex` and `codex-mcp-client`.
pub(super) fn is_same_client(one: &str, other: &str) -> bool {
    one.split('-').next() == other.split('-').next()
}
