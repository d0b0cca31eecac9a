//! The life of a shared server, from taking its endpoint to its exit.

use std::pin::pin;
use std::sync::Arc;

use base::origin::Flags;
use base::secrets::Vault;
use base::{Result, VERSION};

use super::endpoint::Endpoint;
use super::host::{Host, Startup};
use super::server_lock::ServerLock;
use super::{launch, settings_watch};
use crate::http::Address;

/// Serves until it is told to stop or, with no HTTP side, has been idle. With no `http` it is in the background.
pub async fn serve(endpoint: Endpoint, http: Option<Address>, vault: Arc<Vault>) -> Result<()> {
    let mut termination = pin!(crate::lifecycle::termination()?);
    let mut startup = Startup::load(endpoint.source.clone(), vault)?;
    let mut server_lock = ServerLock::begin(&endpoint)?;
    let is_in_background = http.is_none();
    // The flags of whoever happened to start a background server must not narrow it for others.
    if is_in_background && endpoint.source.workspace {
        startup.source.flags = Flags::default();
    }
    let host = Host::start(startup, Some(endpoint.clone())).await?;
    host.store_options();
    let mut listener = endpoint.listen(endpoint.socket())?;
    match http {
        Some(address) => host.serve_http(address).await?.announce(),
        None => launch::report_ready(&endpoint)?,
    }
    tracing::info!("better-mcp {VERSION} serves {} as PID {}", endpoint.root.display(), std::process::id());
    endpoint.source.workspace.then(|| tokio::spawn(settings_watch::follow(host.server.clone())));

    let outcome = loop {
        let was_disturbed = tokio::select! {
            () = server_lock.until_disturbed(&listener) => true,
            () = host.accept(&listener) => false,
            () = host.until_idle() => false,
            () = host.until_replaced() => false,
            () = &mut termination => false,
        };
        drop(listener);
        // Whoever deleted the files may want them gone, so they come back only for a server that is in use.
        if !was_disturbed || host.is_unused() || !endpoint.root.is_dir() {
            break Ok(());
        }
        listener = match server_lock.renew().and_then(|()| endpoint.listen(endpoint.socket())) {
            Ok(listener) => listener,
            Err(error) => break Err(error),
        };
        host.store_options();
        if is_in_background {
            _ = launch::send_stderr_to_log(&endpoint);
        }
        tracing::warn!("The files in {} were deleted; the server has begun them anew", endpoint.folder.display());
    };
    host.shut_down().await;
    tracing::info!("Stopped");
    outcome
}
