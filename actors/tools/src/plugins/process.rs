//! One run of a plugin's child process, spoken to as an MCP server.

use std::mem;
use std::process::Stdio;
use std::sync::Arc;

use base::error::clip;
use base::origin::Origin;
use base::process::{Group, act_for};
use base::settings::Project;
use base::{Error, Result, VERSION};
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, CancelledNotificationParam, ClientCapabilities,
    ClientConfig, ClientRequest, Implementation, ProtocolVersion, RequestId, RequestMetaObject, ServerResult,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext, PeerRequestOptions,
    RunningService,
};
use rmcp::{ClientHandler, Peer, RoleClient, ServiceError};
use runtime::ServerState;
use tokio::io::AsyncReadExt;
use tokio::process::ChildStderr;
use tokio::sync::{Notify, watch};
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

use super::source::{Kind, Source};

/// How much of what a plugin prints is logged unless `RUST_LOG` asks for more.
const LOGGED_BYTES: usize = 16 << 10;
const LAST_WORDS_BYTES: usize = 600;

/// What it takes to start a plugin, at first and again.
pub struct Starter {
    pub source: Source,
    /// The project for which it was first loaded, and in whose root it runs.
    pub project: Arc<Project>,
    pub server: ServerState,
    pub stop: CancellationToken,
    pub tasks: TaskTracker,
    /// Fires when the plugin's tools may no longer be those that it listed.
    pub tools_changed: Arc<Notify>,
}

/// Our side of the session with a plugin.
struct Client {
    tools_changed: Arc<Notify>,
}

impl ClientHandler for Client {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(ClientCapabilities::default(), Implementation::new("better-mcp", VERSION))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.tools_changed.notify_one();
    }
}

/// Dropping it ends the process and its children.
pub struct Process {
    service: RunningService<RoleClient, Client>,
    exit: Exit,
    _alive: DropGuard,
}

/// The exit code and the end of standard error, once the process is gone.
#[derive(Clone)]
struct Exit(watch::Receiver<Option<(i32, String)>>);

impl Exit {
    async fn wait(mut self) -> (i32, String) {
        self.0.wait_for(Option::is_some).await.ok().and_then(|exit| exit.clone()).unwrap_or_default()
    }
}

impl Starter {
    /// Begins with `initialize`, since an older server may never answer a request that it does not know.
    pub async fn start(&self) -> Result<Process> {
        let refusal = match self.start_in(ClientLifecycleMode::Initialize).await? {
            Ok(process) => return Ok(process),
            Err(refusal) => refusal,
        };
        if self.source.kind != Kind::Executable {
            return Err(refusal);
        }
        let stateless = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
        self.start_in(stateless).await.flatten().map_err(|_| refusal)
    }

    /// The inner error is the plugin's own answer to the handshake.
    async fn start_in(&self, lifecycle: ClientLifecycleMode) -> Result<Result<Process>> {
        let workspace = self.server.workspace();
        let origin = Arc::new(Origin { environment: std::env::vars_os().collect(), ..Origin::default() });
        // What it prints goes to the log, which masks the secrets that are known by then.
        self.server.vault().current(&workspace, &origin).await;
        let mut command = self.source.command();
        act_for(&mut command, &origin, &workspace);
        command.current_dir(&self.project.root).env("PROJECT_ROOT", &self.project.root);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut group = self.server.launcher().start(command).map_err(|cause| {
            Error::failed(format!("it cannot be started: {cause}")).hint("A script needs a working #! line.")
        })?;
        let leader = &mut group.leader;
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (leader.stdin.take(), leader.stdout.take(), leader.stderr.take())
        else {
            return Err(Error::failed("it has no pipes"));
        };
        let (stop, (exited, exit)) = (self.stop.child_token(), watch::channel(None));
        let (exit, _alive) = (Exit(exit), stop.clone().drop_guard());
        self.tasks.spawn(watch_over(group, stderr, self.source.stem().into(), stop, exited));

        let client = Client { tools_changed: self.tools_changed.clone() };
        let (code, last_words) = tokio::select! {
            biased;
            served = client.serve_with_lifecycle((stdout, stdin), lifecycle) => match served {
                Ok(service) => return Ok(Ok(Process { service, exit, _alive })),
                Err(ClientInitializeError::JsonRpcError(error)) => return Ok(Err(Error::failed(error.message))),
                Err(ClientInitializeError::ConnectionClosed(_) | ClientInitializeError::TransportError { .. }) => {
                    exit.clone().wait().await
                }
                Err(error) => return Err(Error::failed(format!("it does not speak MCP: {error}"))),
            },
            exited = exit.clone().wait() => exited,
        };
        Err(Error::failed(match self.source.missing_runtime(code) {
            Some(problem) => problem.into(),
            None => format!("it exited with code {code} before the MCP handshake. {last_words}").trim_end().to_owned(),
        }))
    }
}

async fn watch_over(
    mut group: Group,
    mut stderr: ChildStderr,
    name: String,
    stop: CancellationToken,
    exited: watch::Sender<Option<(i32, String)>>,
) {
    let mut last_words = Vec::new();
    let logging = async {
        let (mut printed, mut total) = (Vec::with_capacity(LOGGED_BYTES), 0);
        while let Ok(count @ 1..) = stderr.read_buf(&mut printed).await {
            let text = String::from_utf8_lossy(&printed);
            if total < LOGGED_BYTES {
                tracing::info!("Plugin {name} printed: {}", text.trim_end());
            } else {
                tracing::debug!("Plugin {name} printed: {}", text.trim_end());
            }
            total += count;
            last_words.append(&mut printed);
            last_words.drain(..last_words.len().saturating_sub(LAST_WORDS_BYTES));
        }
        std::future::pending().await
    };
    let life = async {
        stop.run_until_cancelled(group.exit_code()).await;
        group.end().await;
        let code = group.exit_code().await;
        // Lets the log catch up with the pipe.
        tokio::task::yield_now().await;
        code
    };
    let code = tokio::select! {
        biased;
        code = life => code,
        never = logging => never,
    };
    exited.send_replace(Some((code, String::from_utf8_lossy_owned(last_words))));
}

/// Why a call has no result.
pub enum Failure {
    /// The plugin answered with this error, and lives on.
    Refused(String),
    Crashed(i32),
}

impl Process {
    pub fn peer(&self) -> &Peer<RoleClient> {
        self.service.peer()
    }

    pub fn is_alive(&self) -> bool {
        self.exit.0.borrow().is_none() && !self.peer().is_transport_closed()
    }

    pub async fn call(
        &self,
        params: CallToolRequestParams,
        meta: RequestMetaObject,
    ) -> Result<CallToolResult, Failure> {
        let answer = async {
            let request = ClientRequest::CallToolRequest(CallToolRequest::new(params));
            let options = PeerRequestOptions::no_options().with_meta(meta);
            let handle = self.peer().send_cancellable_request(request, options).await?;
            let unanswered = mem::DropGuard::new(handle.id.clone(), |id| self.give_up(id));
            let answer = handle.await_response().await;
            mem::DropGuard::dismiss(unanswered);
            answer
        };
        let answer = tokio::select! {
            biased;
            answer = answer => answer,
            _ = self.exit.clone().wait() => Err(ServiceError::TransportClosed),
        };
        match answer {
            Ok(ServerResult::CallToolResult(result)) => Ok(result),
            Ok(_) => Err(Failure::Refused(
                r#"The plugin's answer is not an MCP tool result, such as {content: [{type: "text", text: "…"}]}."#
                    .into(),
            )),
            Err(ServiceError::McpError(error)) => Err(Failure::Refused(error.message.into())),
            Err(ServiceError::TransportClosed | ServiceError::TransportSend(_)) => {
                Err(Failure::Crashed(self.exit.clone().wait().await.0))
            }
            Err(ServiceError::ResponseTooLarge { max_line_length }) => {
                Err(Failure::Refused(format!("The plugin's answer is over the limit of {max_line_length} bytes.")))
            }
            Err(error) => Err(Failure::Refused(format!("The plugin failed: {}", clip(&error.to_string(), 500)))),
        }
    }

    /// Tells the plugin that nobody waits for this call any more.
    fn give_up(&self, id: RequestId) {
        let peer = self.peer().clone();
        tokio::spawn(async move { peer.notify_cancelled(CancelledNotificationParam::new(Some(id), None)).await });
    }
}
