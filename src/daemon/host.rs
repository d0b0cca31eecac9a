//! A running server process: what it listens on, whom it lets in, and when it makes way for another.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use base::error::Context;
use base::home::resolve_existing;
use base::origin::{Flags, Origin};
use base::os::allowance::Allowance;
use base::os::process_table;
use base::os::socket::{self, Listener};
use base::os::umask::Umask;
use base::secrets::Vault;
use base::settings::Workspace;
use base::work::Work;
use base::{Error, Result, VERSION};
use runtime::Server;
use runtime::agent::{Arrival, Audience, Claim, Identity};
use runtime::call::Request;
use runtime::reply::Output;
use runtime::schema::Object;
use runtime::tool::Tool;
use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;
use tools::hooks::Hook;

use super::endpoint::Endpoint;
use super::options::Options;
use super::protocol::{Answer, Hello, HookCall, LEAVING, Purpose, ServerStatus};
use crate::config::{Source, Trusted};
use crate::http::{self, Address};
use crate::mcp::lines::{self, Line, MAX_MESSAGE_BYTES, Outlet};
use crate::mcp::{Naming, Session, transport};

const IDLE_SECONDS: u64 = 600;
/// How long a server that makes way waits for its agents to hang up.
const LEAVING_PATIENCE: Duration = Duration::from_secs(3);

/// What a server starts with.
pub struct Startup {
    pub source: Source,
    pub workspace: Workspace,
    /// When `workspace` was read, if it is to follow its files.
    pub read_from: Option<SystemTime>,
    /// The log's vault, which the server must share so that its secrets are masked there.
    pub vault: Arc<Vault>,
    /// What is done to the settings of each other worktree.
    pub adjust: fn(&mut Workspace),
}

impl Startup {
    pub fn load(source: Source, vault: Arc<Vault>) -> Result<Self> {
        let began = SystemTime::now();
        let workspace = source.load()?;
        Ok(Self { source, read_from: workspace.is_project.then_some(began), workspace, vault, adjust: |_| {} })
    }
}

pub struct Host {
    pub server: Server,
    /// This process, for whom HTTP callers act.
    pub origin: Arc<Origin>,
    /// Whether a client has named the config file with `--config`, though the server found it by itself.
    config_is_named: Arc<AtomicBool>,
    http: OnceCell<(http::Service, Options)>,
    /// `None` for a private server.
    endpoint: Option<Endpoint>,
    has_had_visitor: AtomicBool,
    /// Fires when it has decided to make way for another server.
    leaving: CancellationToken,
}

impl Host {
    /// With no `endpoint` it is a private server.
    pub async fn start(startup: Startup, endpoint: Option<Endpoint>) -> Result<Arc<Self>> {
        let Startup { source, workspace, read_from, vault, adjust } = startup;
        let worktree = endpoint.as_ref().map_or(&source, |endpoint| &endpoint.own_source).agent_origin()?.worktree;
        let origin = Origin::of_this_process(source.flags.clone())?;
        let origin = Arc::new(Origin { folder: source.folder.clone(), worktree, ..origin });
        let server = tools::start(workspace, vault).await?;
        let config_is_named = Arc::new(AtomicBool::new(false));
        let is_named = config_is_named.clone();
        let trusted = move || if is_named.load(Ordering::SeqCst) { Trusted::Top } else { Trusted::Named };
        if server.workspace().is_project {
            let (source, trusted) = (source.clone(), trusted.clone());
            server.serve_worktrees(move |top, first| {
                let mut workspace = source.load_worktree(top, first, trusted())?;
                adjust(&mut workspace);
                Ok(workspace)
            });
        }
        if let Some(read_from) = read_from {
            server.settings().reload_with(read_from, move || source.load_trusting(trusted()));
        }
        let (http, has_had_visitor, leaving) = Default::default();
        Ok(Arc::new(Self { server, origin, config_is_named, http, endpoint, has_had_visitor, leaving }))
    }

    /// Starts the HTTP side unless it runs already.
    pub async fn serve_http(&self, address: Address) -> Result<&http::Service> {
        self.serve_http_as(address, self.origin.flags.clone(), self.origin.umask, self.origin.worktree.clone()).await
    }

    async fn serve_http_as(
        &self,
        address: Address,
        flags: Flags,
        umask: Umask,
        worktree: Option<PathBuf>,
    ) -> Result<&http::Service> {
        let start = async || {
            let origin =
                Origin { worktree: worktree.clone(), flags: flags.clone(), umask, ..Origin::clone(&self.origin) };
            let folder = self.server.worktree(&self.server.top_for(&origin)).await?.workspace().root.clone();
            let origin = Origin { folder, ..origin };
            let (host, port) = (address.host.clone(), address.port);
            let service = http::Service::start(self.server.clone(), Arc::new(origin), address).await?;
            let options = Options {
                host,
                port: port.map(|_| service.port()),
                flags: flags.clone(),
                worktree: worktree.clone(),
                ..Options::default()
            };
            Ok::<_, Error>((service, options))
        };
        let (service, Options { flags: in_force, .. }) = self.http.get_or_try_init(start).await?;
        let adds_switch = (flags.read_only && !in_force.read_only) || (flags.compact && !in_force.compact);
        if adds_switch || (flags.tools.is_some() && flags.tools != in_force.tools) {
            return Err(Error::conflict(
                "The server already serves HTTP without this --read-only, --compact or --tools",
            )
            .hint("Pass them to `better-mcp restart`."));
        }
        self.store_options();
        Ok(service)
    }

    fn http(&self) -> Option<&http::Service> {
        self.http.get().map(|(service, _)| service)
    }

    pub(super) fn store_options(&self) {
        let Some(endpoint) = &self.endpoint else { return };
        let of_http = self.http.get().map(|(_, options)| options.clone()).unwrap_or_default();
        Options { config_file: endpoint.source.named_config(), root: endpoint.named_root(), ..of_http }.store(endpoint);
    }

    /// Lets a person reach a private server, until the future is dropped.
    pub async fn listen_privately(self: &Arc<Self>, endpoint: &Endpoint) -> Result<()> {
        self.accept(&endpoint.listen(endpoint.private_socket())?).await;
        Ok(())
    }

    pub async fn shut_down(&self) {
        let http = async {
            if let Some(http) = self.http() {
                http.stop().await;
            }
        };
        // The server first, so that it does not take the end of HTTP sessions for their agents' exit.
        tokio::join!(biased; self.server.shut_down(), http);
    }

    pub(super) async fn accept(self: &Arc<Self>, listener: &Listener) {
        loop {
            tokio::spawn(self.clone().converse(listener.accept().await));
        }
    }

    async fn converse(self: Arc<Self>, stream: socket::Stream) {
        let peer = socket::peer_process(&stream);
        let (mut inlet, outlet) = lines::of_socket(stream, MAX_MESSAGE_BYTES);
        let Some(Line::Whole(line)) = inlet.next().await else { return };
        let Ok(hello) = serde_json::from_slice::<Hello<&RawValue>>(&line) else { return };
        let awake = self.server.keep_awake();
        let unreadable = format!("The server is version {VERSION} and in use; `better-mcp restart` replaces it");
        let purpose = serde_json::from_str(hello.purpose.get()).context(unreadable);
        let asks_for_no_trust = matches!(purpose, Ok(Purpose::Hook(_))) && hello.config_file.is_none();
        // A command that an agent runs must not pass for the person who approves its calls.
        let is_own_job = !asks_for_no_trust && peer.is_some_and(process_table::is_descendant);
        if self.makes_way(&hello.version, purpose.as_ref().ok()).await {
            _ = outlet.send(&Answer::<()>::Retiring).await;
            self.server.begin_stopping();
            self.leaving.cancel();
            drop(awake);
            // The client waits for the connection to close, which it does with the process.
            return std::future::pending().await;
        }
        let was_named = self.config_is_named.load(Ordering::SeqCst);
        // The client may work in a new project or name a new config, and no watch covers those.
        if matches!(purpose, Ok(Purpose::Attach { .. })) || hello.config_file.is_some() {
            self.server.settings().reload().await;
        }
        if let Err(error) = self.check_config(hello.config_file.clone()) {
            return answer::<()>(&outlet, Err(error)).await;
        }
        if hello.config_file.is_some() && !is_own_job && !was_named {
            self.config_is_named.store(true, Ordering::SeqCst);
            self.server.settings().reload().await;
        }
        match purpose {
            Ok(Purpose::Attach { origin, id, name, remembered, lineage, .. }) => {
                // The client may work in a new project there too.
                let top = self.server.top_for(&origin);
                match self.server.opened(&top) {
                    Some(open) if open.is_first() => {}
                    Some(open) => open.settings().reload().await,
                    None => drop(self.server.worktree(&top).await),
                }
                answer(&outlet, Ok(())).await;
                let naming = Naming::Connection { id, name, lineage, remembered };
                let session = Session::new(self.server.clone(), Arc::new(origin), naming);
                tokio::select! {
                    () = transport::serve(session.through_pipe(outlet.clone()), inlet, outlet.clone(), None) => {}
                    () = self.announce_leaving(&outlet) => {}
                }
            }
            Ok(Purpose::Call { mut origin, audience, agent, tool, arguments }) => {
                origin.flags.read_only |= is_own_job && audience == Audience::Person;
                let request = Request::new(tool, arguments);
                let _cancel_on_hang_up = request.cancel.clone().drop_guard();
                tokio::select! {
                    output = call_once(&self.server, origin, audience, agent, request) => answer(&outlet, output).await,
                    _ = inlet.next() => {}
                }
            }
            Ok(Purpose::Hook(hook)) => tokio::select! {
                output = call_as_hook(&self.server, hook) => answer(&outlet, output).await,
                // Nobody would read the notices.
                _ = inlet.next() => {}
            },
            Ok(Purpose::Status) => answer(&outlet, Ok(self.status().await)).await,
            Ok(Purpose::ServeHttp { host, port, flags, umask, worktree }) => {
                let served = self
                    .serve_http_as(Address { host, port, or_any_port: port.is_none() }, flags, umask, worktree)
                    .await;
                let status = self.status().await;
                answer(&outlet, served.map(|_| status)).await;
            }
            Ok(Purpose::SignIn) => answer(&outlet, self.sign_in_link(is_own_job)).await,
            Err(error) => answer::<()>(&outlet, Err(error)).await,
        }
    }

    fn sign_in_link(&self, is_own_job: bool) -> Result<String> {
        if is_own_job {
            return Err(Error::denied("Only a person signs in; run this in your own terminal"));
        }
        self.http().map(http::Service::sign_in_link).ok_or_else(|| Error::failed("The server is not serving HTTP"))
    }

    /// Another config may be stricter, so a client that names one is not served under ours.
    fn check_config(&self, named: Option<PathBuf>) -> Result<()> {
        let Some(named) = named else { return Ok(()) };
        let workspace = self.server.workspace();
        let is_ignored = self.endpoint.as_ref().is_some_and(|endpoint| !endpoint.source.reads_config());
        if is_ignored || workspace.config_file == Some(resolve_existing(&named)) {
            return Ok(());
        }
        let ours = workspace.config_file.as_ref().map_or("no config file".into(), |file| file.display().to_string());
        Err(Error::conflict(format!("The workspace's server runs with {ours}, not {}", named.display()))
            .hint("Leave out --config, or end that server with `better-mcp stop`."))
    }

    async fn status(&self) -> ServerStatus {
        let (workspace, origin) = (self.server.workspace(), self.origin.clone());
        let waiting = Work::blocking(move || Ok(tools::waiting_for_trust(&workspace, &workspace.projects, &origin)));
        let waiting = waiting.await.unwrap_or_default();
        ServerStatus {
            waits_for_trust: waiting.iter().map(ToString::to_string).collect(),
            pid: std::process::id(),
            version: VERSION.into(),
            root: self.server.workspace().root.clone(),
            url: self.http().map(|http| http.url.clone()),
            http_worktree: self.http.get().and_then(|(_, options)| options.worktree.clone()),
            config_problem: self.server.settings().problem(),
            warning: self.server.rival_warning().await.map(|warning| warning.to_string()),
        }
    }

    /// Whether to exit, so that this visitor starts a server of its own version or with its own limits.
    async fn makes_way(&self, version: &str, purpose: Option<&Purpose>) -> bool {
        // The first visitor has started this server, and would only start the same again: its binary may have been
        // replaced since it was launched.
        let is_first = !self.has_had_visitor.swap(true, Ordering::SeqCst);
        let is_other_version = version != VERSION && !is_first;
        let is_less_limited = matches!(purpose, Some(Purpose::Attach { allowance, .. })
            if allowance.exceeds(&Allowance::of_this_process()));
        // A server with an HTTP side was started on purpose, and stays until it is stopped.
        if self.endpoint.is_none() || self.http().is_some() {
            false
        } else if self.leaving.is_cancelled() {
            true
        } else if is_other_version && *self.server.wakefulness().borrow() == 1 {
            tracing::info!("Making way for version {version}");
            true
        } else if is_less_limited && self.server.is_at_rest().await {
            tracing::info!("Making way for a server without the limits or low priority that this one inherited");
            true
        } else {
            if is_less_limited {
                tracing::warn!(
                    "Commands have the limits or low priority of the first agent until `better-mcp restart`"
                );
            }
            false
        }
    }

    /// Never returns.
    async fn announce_leaving(&self, pipe: &Outlet) {
        self.leaving.cancelled().await;
        _ = pipe.send(&json!({"jsonrpc": "2.0", "method": LEAVING})).await;
        std::future::pending().await
    }

    /// Returns once it has made way and its agents have hung up, so that no request is lost on its way here.
    pub(super) async fn until_replaced(&self) {
        self.leaving.cancelled().await;
        _ = tokio::time::timeout(LEAVING_PATIENCE, self.server.wakefulness().wait_for(|awake| *awake == 0)).await;
    }

    /// Whether no agent, job or HTTP caller needs it.
    pub(super) fn is_unused(&self) -> bool {
        self.http().is_none() && *self.server.wakefulness().borrow() == 0
    }

    pub(super) async fn until_idle(&self) {
        let asked = std::env::var("BETTER_MCP_IDLE_SECONDS").ok().and_then(|seconds| seconds.parse().ok());
        let patience = Duration::from_secs(asked.unwrap_or(IDLE_SECONDS));
        let mut wakefulness = self.server.wakefulness();
        loop {
            if tokio::time::timeout(patience, wakefulness.changed()).await.is_err() {
                if self.is_unused() {
                    return;
                }
                _ = wakefulness.changed().await;
            }
        }
    }
}

/// One call from a terminal or a script. Calls with no name share one, so that each knows what the last one wrote.
pub async fn call_once(
    server: &Server,
    origin: Origin,
    audience: Audience,
    agent: Option<String>,
    mut request: Request,
) -> Result<Output> {
    request.compact = origin.flags.compact && audience != Audience::Person;
    let identity = match agent {
        None if audience == Audience::Person => Identity::Person,
        agent => Identity::Named(agent.unwrap_or_else(|| "terminal".into())),
    };
    let caller =
        server.connect(Arrival { origin: Arc::new(origin), identity, audience, program: true, passing: true })?;
    Ok(server.call(&caller, request).await)
}

/// It is never cancelled, since a call that its before-hook has begun outlasts that hook.
async fn call_as_hook(server: &Server, hook: HookCall) -> Result<Output> {
    let HookCall { origin, client, process, speaker, event, carries_notices } = hook;
    let claim = Claim { client, process, given_name: origin.agent_name().map(Into::into), ..Claim::default() };
    let (origin, identity) = (Arc::new(origin), Identity::Client(Box::new(claim)));
    let caller =
        server.connect(Arrival { origin, identity, audience: Audience::Programs, program: true, passing: true })?;
    let arguments = Object::from_iter([("event".into(), json!(event))]);
    let request = Request { speaker, defers_notices: !carries_notices, ..Request::new(Hook::NAME, arguments) };
    Ok(server.call(&caller, request).await)
}

async fn answer<T: Serialize + Sync>(outlet: &Outlet, result: Result<T>) {
    _ = outlet.send(&result.map_or_else(Answer::Failed, Answer::Done)).await;
}
