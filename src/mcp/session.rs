//! Answers one client's MCP requests from the server's tool table.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use axum::http::request::Parts;
use base::VERSION;
use base::origin::Origin;
use parking_lot::Mutex;
use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{RoleServer, ServerHandler};
use runtime::Server;
use runtime::agent::{Arrival, Audience, Caller, Identity};
use runtime::call::{Progress, Request};
use runtime::catalog::Listing;
use tokio_util::sync::CancellationToken;

use super::lines::Outlet;
use super::naming::{Naming, Remembered, named_agent, speaker};
use super::{elicitation, resources};
use crate::url_query::asks_for_compact;

/// The client name under which the Python SDK gets the reply budget of programs.
const PROGRAM_CLIENT: &str = "better-mcp-python";

pub struct Session {
    server: Server,
    origin: Arc<Origin>,
    naming: Naming,
    caller: OnceLock<Arc<Caller>>,
    /// An attached pipe, and what it was last told to remember.
    pipe: Option<(Outlet, Mutex<Remembered>)>,
    /// Fires when the client will send no more.
    pub(super) left: CancellationToken,
}

impl Session {
    pub fn new(server: Server, origin: Arc<Origin>, naming: Naming) -> Self {
        Self { server, origin, naming, caller: OnceLock::new(), pipe: None, left: CancellationToken::new() }
    }

    /// Keeps the pipe at `outlet` told of what it must bring to the next server if this one dies.
    pub fn through_pipe(mut self, outlet: Outlet) -> Self {
        self.pipe = Some((outlet, Mutex::default()));
        self
    }

    fn caller(&self, context: &RequestContext<RoleServer>) -> Result<&Arc<Caller>, ErrorData> {
        self.connect(context, None)
    }

    /// Connects at the session's first request. In the stateless revision, that is no handshake.
    fn connect(
        &self,
        context: &RequestContext<RoleServer>,
        handshake: Option<&InitializeRequestParams>,
    ) -> Result<&Arc<Caller>, ErrorData> {
        if let Some(caller) = self.caller.get() {
            return Ok(caller);
        }
        let client = handshake.map(|handshake| handshake.client_info.clone()).or_else(|| context.client_info());
        let client = client.map_or_default(|client| client.name);
        let program = client == PROGRAM_CLIENT;
        let passing = matches!(self.naming, Naming::Http) && handshake.is_none();
        let in_url = context.extensions.get::<Parts>().and_then(|request| named_agent(&request.uri));
        let identity = match passing {
            true => in_url.map_or(Identity::Anonymous, Identity::Named),
            false => Identity::Client(Box::new(self.naming.claim(client, in_url, &self.origin))),
        };
        let arrival = Arrival { origin: self.origin.clone(), identity, audience: Audience::Agents, program, passing };
        let caller = self.server.connect(arrival).map_err(|error| ErrorData::invalid_params(error.message, None))?;
        Ok(self.caller.get_or_init(|| caller))
    }

    /// Whether the flag or the URL asks for it. The SDK needs JSON, however an HTTP server was started.
    fn is_compact(&self, caller: &Caller, context: &RequestContext<RoleServer>) -> bool {
        let in_url = || context.extensions.get::<Parts>().is_some_and(|request| asks_for_compact(&request.uri));
        !caller.program && (self.origin.flags.compact || in_url())
    }

    async fn tell_pipe(&self, caller: &Caller) {
        let Some((outlet, told)) = &self.pipe else { return };
        let Some(agent) = caller.known_agent() else { return };
        let remembered = Remembered { name: Some(agent.name.clone()), project: agent.chosen_project() };
        if std::mem::replace(&mut *told.lock(), remembered.clone()) != remembered {
            _ = outlet.send(&remembered.notification()).await;
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.left.cancel();
        self.caller.get().inspect(|caller| caller.leave());
    }
}

/// The answer to a handshake, less the instructions.
pub fn server_config() -> ServerConfig {
    // Some clients ask for prompts, completions and a log level whatever is declared; they get empty answers.
    #[expect(deprecated, reason = "clients of the 2025 revisions still set a log level")]
    let capabilities = ServerCapabilities::builder()
        .enable_logging()
        .enable_completions()
        .enable_prompts()
        .enable_resources()
        .enable_tools()
        .enable_tool_list_changed()
        .build();
    ServerConfig::new(capabilities).with_server_info(Implementation::new("better-mcp", VERSION))
}

impl ServerHandler for Session {
    fn get_info(&self) -> ServerConfig {
        let here = self.server.opened(&self.server.top_for(&self.origin));
        let workspace = here.as_ref().unwrap_or(&self.server).workspace();
        let project = workspace.project_for(&self.origin);
        server_config().with_instructions(tools::project::instructions(&workspace, project, &self.origin))
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        self.connect(&context, Some(&request))?;
        // The instructions are those of the client's own worktree.
        _ = self.server.worktree(&self.server.top_for(&self.origin)).await;
        let answer = self.negotiate_initialize(&request);
        context.peer.set_peer_info(request);
        answer
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut changes = self.server.tool_changes();
        tokio::spawn(self.left.clone().run_until_cancelled_owned(async move {
            while changes.changed().await.is_ok() && context.peer.notify_tool_list_changed().await.is_ok() {}
        }));
        if let Some(caller) = self.caller.get() {
            self.left.run_until_cancelled(self.server.welcome(caller)).await;
        }
    }

    #[expect(deprecated, reason = "clients of the 2025 revisions still set a log level")]
    async fn set_level(&self, _: SetLevelRequestParams, _: RequestContext<RoleServer>) -> Result<(), ErrorData> {
        Ok(())
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        let mut filter = SubscriptionFilter::default();
        filter.tools_list_changed = Some(true);
        Some(filter)
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let mut changes = self.server.tool_changes();
        loop {
            tokio::select! {
                () = subscription.cancelled() => return Ok(()),
                () = self.left.cancelled() => return Ok(()),
                Ok(()) = changes.changed() => drop(subscription.sink().notify_tool_list_changed().await),
            }
        }
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let caller = self.caller(&context)?;
        let compact = self.is_compact(caller, &context);
        let listed = self.server.tools(caller, compact).await;
        Ok(ListToolsResult::with_all_items(listed.into_iter().map(|listing| tool(listing, compact)).collect()))
    }

    async fn call_tool(
        &self,
        mut params: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let caller = self.caller(&context)?;
        let request = Request {
            speaker: speaker(&context.meta),
            cancel: context.ct.clone(),
            progress: progress(&context),
            compact: self.is_compact(caller, &context),
            ticket: context.extensions.remove(),
            ..Request::new(params.name.as_ref(), params.arguments.take().unwrap_or_default())
        };
        // rmcp copies this future several times, so its large part is boxed.
        let response = Box::pin(elicitation::call(&self.server, caller, request, params, &context)).await;
        self.tell_pipe(caller).await;
        Ok(response)
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let caller = self.caller(&context)?;
        resources::list(&self.server.worktree_of(caller).await.workspace(), caller, page.and_then(|page| page.cursor))
    }

    async fn read_resource(
        &self,
        params: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        Ok(Box::pin(resources::read(&self.server, self.caller(&context)?, &params.uri)).await?.into())
    }
}

fn tool(listing: Listing, compact: bool) -> Tool {
    let Listing { entry, arguments, read_only } = listing;
    let (tool, hints) =
        (Tool::new(entry.name.clone(), entry.signature.description.clone(), arguments), ToolAnnotations::new());
    match (read_only, entry.destructive && !read_only) {
        (_, destructive) if !compact => tool.with_annotations(hints.read_only(read_only).destructive(destructive)),
        // MCP takes a tool to be destructive unless a hint says otherwise.
        (true, _) => tool.with_annotations(hints.read_only(true)),
        (false, false) => tool.with_annotations(hints.destructive(false)),
        (false, true) => tool,
    }
}

fn progress(context: &RequestContext<RoleServer>) -> Option<Progress> {
    let (token, peer, steps) = (context.meta.get_progress_token()?, context.peer.clone(), AtomicU32::new(1));
    let runtime = tokio::runtime::Handle::current();
    Some(Arc::new(move |message| {
        let step = f64::from(steps.fetch_add(1, Ordering::Relaxed));
        let (peer, notification) =
            (peer.clone(), ProgressNotificationParam::new(token.clone(), step).with_message(message));
        runtime.spawn(async move { peer.notify_progress(notification).await });
    }))
}
