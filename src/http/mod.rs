//! The one HTTP port: MCP, REST, the dashboard, health and metrics.

mod app;
mod dashboard;
mod guard;
mod mcp;
mod monitoring;
mod pages;
mod rest;
mod revisions;
mod sign_ins;
mod sse;
pub mod token;

use std::io::Write;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use base::origin::Origin;
use base::{Error, ErrorKind, Result};
use runtime::Server;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tower_http::normalize_path::NormalizePath;

use self::app::{App, refusal};
use crate::mcp::lines::MAX_MESSAGE_BYTES;

/// How long requests under way get to finish; `stop` kills after three seconds.
const DRAIN: Duration = Duration::from_millis(1500);

/// Where to listen; the settings fill in what is left out.
pub struct Address {
    pub host: Option<String>,
    pub port: Option<u16>,
    /// Whether a free port does when that one is busy.
    pub or_any_port: bool,
}

pub struct Service {
    /// Its origin, as a client on this machine reaches it.
    pub url: String,
    app: Arc<App>,
    serving: TaskTracker,
}

impl Service {
    pub async fn start(server: Server, origin: Arc<Origin>, address: Address) -> Result<Self> {
        let listener = bind(&server, address).await?;
        let bound = listener.local_addr()?;
        let stopping = CancellationToken::new();
        let app =
            Arc::new(App { server, origin, bound, started: Instant::now(), stopping, sign_ins: Default::default() });
        if app.would_expose_token() {
            return Err(Error::denied("The repository's `http.authToken` is not trusted beyond loopback")
                .hint("Put the address in `http.host` and run `better-mcp trust`, or name the file with --config."));
        }
        match token::in_force(app.server.workspace().http.token.clone()) {
            // As on a full disk. Requests are refused until `better-mcp token` has made the file.
            Err(error) if error.kind == ErrorKind::Failed => tracing::warn!("{error}"),
            token => drop(token?),
        }
        let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
        // The outer router notes the path as it was sent, for `OriginalUri`.
        let routes = Router::new().fallback_service(NormalizePath::trim_trailing_slash(router(&app)));
        let serve = axum::serve(listener, routes).with_graceful_shutdown(app.stopping.clone().cancelled_owned());
        let serving = TaskTracker::new();
        serving.spawn(serve.into_future());
        serving.close();
        let reachable =
            if bound.ip().is_unspecified() { SocketAddr::from(([127, 0, 0, 1], bound.port())) } else { bound };
        Ok(Self { url: format!("http://{reachable}"), app, serving })
    }

    pub fn port(&self) -> u16 {
        self.app.bound.port()
    }

    pub fn announce(&self) {
        let next_step = "MCP is at /mcp; `better-mcp token` prints the bearer token.";
        _ = writeln!(std::io::stderr(), "Listening on {}\n{next_step}", self.url);
    }

    pub fn sign_in_link(&self) -> String {
        self.app.sign_ins.new_link(&self.url)
    }

    pub async fn stop(&self) {
        self.app.stopping.cancel();
        _ = tokio::time::timeout(DRAIN, self.serving.wait()).await;
    }
}

async fn bind(server: &Server, address: Address) -> Result<TcpListener> {
    let settings = &server.workspace().http;
    let (host, port) =
        (address.host.as_ref().unwrap_or(&settings.host).as_str(), address.port.unwrap_or(settings.port));
    let bound = match TcpListener::bind((host, port)).await {
        Err(busy) if address.or_any_port && busy.kind() == std::io::ErrorKind::AddrInUse => {
            TcpListener::bind((host, 0)).await
        }
        bound => bound,
    };
    bound.map_err(|error| {
        Error::failed(format!("Cannot listen on {host}:{port}: {error}")).hint("Choose another with --port or --host.")
    })
}

fn router(app: &Arc<App>) -> Router {
    let behind_token = Router::new()
        .merge(mcp::routes(app))
        .merge(rest::routes())
        .route("/metrics", get(monitoring::metrics))
        .fallback(async || refusal(StatusCode::NOT_FOUND, "There is no such route; /api-docs lists them."))
        .layer(middleware::from_fn_with_state(app.clone(), guard::require_token));
    Router::new()
        .route("/health", get(monitoring::health))
        .route("/openapi.json", get(rest::description))
        .merge(pages::routes())
        .merge(dashboard::routes())
        .merge(behind_token)
        .method_not_allowed_fallback(async || {
            refusal(StatusCode::METHOD_NOT_ALLOWED, "This route does not take that method.")
        })
        .layer(DefaultBodyLimit::max(MAX_MESSAGE_BYTES))
        .layer(guard::cors(app.clone()))
        .layer(middleware::from_fn_with_state(app.clone(), guard::screen))
        .with_state(app.clone())
}
