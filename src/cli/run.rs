//! `run`: a private server, a pipe to the shared one, or HTTP in the foreground.

use std::path::PathBuf;
use std::sync::Arc;

use base::os::lineage::Lineage;
use base::secrets::Vault;
use base::{Error, Result};
use clap::Args;
use futures::future::LocalBoxFuture;
use rmcp::model::InitializeRequestParams;

use super::target::Target;
use crate::config::Source;
use crate::daemon::endpoint::Endpoint;
use crate::daemon::host::{Host, Startup};
use crate::daemon::{pipe, shared};
use crate::http::Address;
use crate::lifecycle::{on_all_cores, on_one_thread, termination};
use crate::mcp::lines::{self, Inlet, Outlet};
use crate::mcp::{Naming, Session, roots, transport};

#[derive(Args)]
pub struct Run {
    /// The config file
    #[arg(value_name = "CONFIG", conflicts_with = "config")]
    file: Option<PathBuf>,
    #[command(flatten)]
    target: Target,
    /// Serve HTTP in the foreground instead
    #[arg(long)]
    http: bool,
    /// The HTTP port; 0 takes a free one [default: PORT, else 3100]
    #[arg(long)]
    port: Option<u16>,
    /// The address to serve HTTP on [default: BETTER_MCP_HOST, else 127.0.0.1]
    #[arg(long)]
    host: Option<String>,
}

impl Run {
    /// A bare word in the config file's place that names no file.
    pub fn mistyped_command(&self) -> Option<String> {
        let file = self.file.as_ref()?;
        let is_bare = file.extension().is_none() && file.components().count() == 1;
        (is_bare && !file.exists()).then(|| file.to_string_lossy().into())
    }

    pub fn run(mut self, vault: Arc<Vault>) -> Result<()> {
        self.target.config = self.file.or(self.target.config);
        let source = self.target.source()?;
        let address = Address { host: self.host, port: self.port, or_any_port: false };
        if source.workspace && self.http {
            return on_all_cores(shared::serve(Endpoint::of(&source)?, Some(address), vault));
        }
        let lacks_root = source.root_is_accidental() && !self.http;
        if lacks_root || source.workspace {
            return on_one_thread(serve_client(source, lacks_root, vault, address));
        }
        let startup = Startup::load(source, vault)?;
        if self.http || startup.workspace.http.preferred {
            on_all_cores(serve_http(startup, address))
        } else {
            on_one_thread(async { serve_stdio(startup, address, lines::of_stdio()?, None).await })
        }
    }
}

/// Asks the client for its root if need be. Then attaches it to the shared server, or else serves it alone.
async fn serve_client(mut source: Source, lacks_root: bool, vault: Arc<Vault>, address: Address) -> Result<()> {
    let (mut inlet, outlet) = lines::of_stdio()?;
    let mut greeting = None;
    if lacks_root {
        let refusal = source.load().err().unwrap_or_else(|| Error::invalid("Name the project's folder with --root"));
        let greeting = greeting.insert(roots::ask(&mut inlet, &outlet, refusal).await?);
        source.folder = greeting.root.canonicalize()?;
    }
    if source.workspace {
        let endpoint = Endpoint::of(&source)?;
        endpoint.await_repair();
        if !endpoint.lacks_room() {
            let greeted = greeting.map(|greeting| greeting.handshake_line);
            return pipe::relay(endpoint, source.agent_origin()?, inlet, outlet, greeted).await;
        }
        let folder = endpoint.folder.display();
        tracing::warn!("The disk has no room for {folder}, so this agent gets a server of its own");
    }
    let greeted = greeting.map(|greeting| greeting.handshake);
    serve_stdio(Startup::load(source, vault)?, address, (inlet, outlet), greeted).await
}

/// The future is large. Boxed, it stays off the stack of every pipe, which never runs it.
fn serve_stdio(
    startup: Startup,
    address: Address,
    (inlet, outlet): (Inlet, Outlet),
    greeted: Option<InitializeRequestParams>,
) -> LocalBoxFuture<'static, Result<()>> {
    Box::pin(async move {
        let with_rest = startup.source.is_stand_alone_memory();
        let host = Host::start(startup, None).await?;
        if with_rest && let Err(error) = host.serve_http(address).await {
            tracing::info!("Serving no REST: {error}");
        }
        let origin = host.origin.clone();
        let naming = Naming::new(origin.agent_name().map(Into::into), Lineage::of_this_process());
        let session = Session::new(host.server.clone(), origin, naming);
        serve_privately(&host, async {
            transport::serve(session, inlet, outlet, greeted).await;
            Ok(())
        })
        .await
    })
}

async fn serve_http(startup: Startup, address: Address) -> Result<()> {
    let host = Host::start(startup, None).await?;
    serve_privately(&host, async {
        host.serve_http(address).await?.announce();
        std::future::pending().await
    })
    .await
}

/// Does `work` until it ends or a signal does, taking a person's answers meanwhile; then ends the server's jobs.
pub async fn serve_privately(host: &Arc<Host>, work: impl Future<Output = Result<()>>) -> Result<()> {
    let answers = async {
        let mut reloads = host.server.tool_changes();
        while !host.server.is_interactive() {
            _ = reloads.changed().await;
        }
        let around = Source { folder: host.server.workspace().root.clone(), ..Source::default() };
        host.listen_privately(&Endpoint::of(&around)?).await
    };
    let result = tokio::select! {
        biased;
        () = termination()? => Ok(()),
        failure = answers => failure,
        result = work => result,
    };
    host.shut_down().await;
    result
}
