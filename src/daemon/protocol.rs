//! What is said on a server's socket: one line each way, then MCP if an agent is attaching.

use std::path::PathBuf;

use base::Error;
use base::author::AgentId;
use base::origin::{Flags, Origin};
use base::os::allowance::Allowance;
use base::os::lineage::{Instance, Lineage};
use base::os::umask::Umask;
use runtime::agent::{Audience, Speaker};
use runtime::schema::Object;
use serde::{Deserialize, Serialize};
use tools::hooks::Event;

use crate::mcp::Remembered;

/// The method of a notification that asks a pipe to send no more, and to hang up once its requests are answered.
pub const LEAVING: &str = "better-mcp/leaving";

pub const SERVER_DIED: &str = "The shared server stopped during this call, which may or may not have taken effect. \
    Check before you repeat it; the next call starts a new server.";

/// `version` keeps its place and meaning in every release, so that any client can retire any server.
#[derive(Serialize, Deserialize)]
pub struct Hello<P> {
    pub version: String,
    /// The config file that the client named, which must be the server's.
    pub config_file: Option<PathBuf>,
    pub purpose: P,
}

#[derive(Serialize, Deserialize)]
pub enum Purpose {
    Attach {
        origin: Origin,
        id: AgentId,
        name: Option<String>,
        #[serde(rename = "standing")]
        remembered: Remembered,
        #[serde(default)]
        allowance: Allowance,
        #[serde(default)]
        lineage: Lineage,
    },
    /// Answered with the call's output.
    Call { origin: Origin, audience: Audience, agent: Option<String>, tool: String, arguments: Object },
    /// Answered with the output of the `hook` tool.
    Hook(HookCall),
    /// Answered with a [`ServerStatus`].
    Status,
    /// Serves HTTP too, from now until the server is stopped. Answered with a [`ServerStatus`].
    ServeHttp {
        host: Option<String>,
        port: Option<u16>,
        /// For HTTP callers.
        #[serde(default)]
        flags: Flags,
        #[serde(default)]
        umask: Umask,
        /// The linked worktree that they work in.
        #[serde(default)]
        worktree: Option<PathBuf>,
    },
    /// Answered with a link that signs a browser in to the dashboard.
    SignIn,
}

#[derive(Serialize, Deserialize)]
pub struct HookCall {
    pub origin: Origin,
    pub client: String,
    /// The client's.
    pub process: Option<Instance>,
    pub speaker: Speaker,
    pub event: Event,
    /// Whether the model gets the notices in the answer. If not, they wait.
    pub carries_notices: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Answer<T> {
    Done(T),
    Failed(Error),
    /// The server is of another version and idle, or has tighter limits than the client, and exits to make room.
    Retiring,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerStatus {
    pub pid: u32,
    pub version: String,
    pub root: PathBuf,
    pub url: Option<String>,
    /// The linked worktree that HTTP callers work in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub http_worktree: Option<PathBuf>,
    /// A sentence for each thing that the settings ask for and have not been given.
    #[serde(default)]
    pub waits_for_trust: Vec<String>,
    /// Why the config file on disk is not the one in force.
    pub config_problem: Option<String>,
    /// Says that another user's server, or one with another home, works on the same checkout.
    pub warning: Option<String>,
}
