//! The life of a shared server, from taking its place to its exit.

use std::pin::pin;
use std::sync::Arc;

use base::origin::Flags;
use base::secrets::Vault;
use base::{Result, VERSION};

use super::host::{Host, Settings};
use super::place::Place;
use super::tenancy::Tenancy;
use super::{launch, settings_watch};
use crate::http::Address;

/// Serves the place until it is told to stop or, with no HTTP side, has been idle. With no `http` it is in the background.
pub async fn serve(place: Place, http: Option<Address>, vault: Arc<Vault>) -> Result<()> {
    let mut termination = pin!(crate::lifecycle::termination()?);
    let settings = Settings::load(&place.source, vault)?;
    let mut tenancy = Tenancy::begin(&place)?;
    let is_in_background = http.is_none();
    // The flags of whoever happened to start a background server are not its HTTP callers' business.
    let flags = if is_in_background && place.source.workspace { Flags::default() } else { place.source.flags.clone() };
    let host = Host::start_at(Some(place.clone()), settings, flags).await?;
    host.store_options();
    let mut listener = place.listen(place.socket())?;
    match http {
        Some(address) => host.serve_http(address).await?.announce(),
        None => launch::report_ready(&place)?,
    }
    tracing::info!("better-mcp {VERSION} serves {} as PID {}", place.root.display(), std::process::id());
    place.source.workspace.then(|| tokio::spawn(settings_watch::follow(host.server.clone())));

    let outcome = loop {
        let was_disturbed = tokio::select! {
            () = tenancy.until_disturbed(&listener) => true,
            () = host.accept(&listener) => false,
            () = host.until_idle() => false,
            () = host.until_replaced() => false,
            () = &mut termination => false,
        };
        drop(listener);
        // Whoever deleted the files may want them gone, so they come back only for a server that is in use.
        if !was_disturbed || host.is_unused() || !place.root.is_dir() {
            break Ok(());
        }
        listener = match tenancy.renew().and_then(|()| place.listen(place.socket())) {
            Ok(listener) => listener,
            Err(error) => break Err(error),
        };
        host.store_options();
        if is_in_background {
            _ = launch::send_stderr_to_log(&place);
        }
        tracing::warn!("The files in {} were deleted; the server has begun them anew", place.folder.display());
    };
    host.shut_down().await;
    tracing::info!("Stopped");
    outcome
}
