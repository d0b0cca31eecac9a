//! `/mcp`: Streamable HTTP by rmcp, and the older HTTP+SSE transport on the same path.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::response::IntoResponse;
use axum::routing::{any, get};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::app::{App, Handled, malformed, read_message};
use super::revisions;
use super::sse::Streams;
use crate::mcp::lines::MAX_MESSAGE_BYTES;
use crate::mcp::{Naming, Session, message};
use crate::url_query;

const IDLE_SESSION: Duration = Duration::from_secs(24 * 60 * 60);

pub fn routes(app: &Arc<App>) -> Router<Arc<App>> {
    let mut sessions = LocalSessionManager::default();
    sessions.session_config.keep_alive = Some(IDLE_SESSION);
    // `guard` checks the host and the origin, for every route.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_MESSAGE_BYTES)
        .with_cancellation_token(app.stopping.clone());
    let (server, origin) = (app.server.clone(), app.origin.clone());
    let new_session = move || Ok(Session::new(server.clone(), origin.clone(), Naming::Http));
    let streamable = Arc::new(StreamableHttpService::new(new_session, Arc::new(sessions), config));
    let streams = Streams::default();
    let open_stream = {
        let streams = streams.clone();
        async move |State(app): State<Arc<App>>, request: Request| streams.open(&app, request.uri())
    };
    let either = async move |State(app): State<Arc<App>>, request: Request| match *request.method() {
        Method::GET if !request.headers().contains_key("mcp-session-id") => Ok(streams.open(&app, request.uri())),
        Method::POST if let Some(id) = url_query::value(request.uri(), "sessionId") => {
            streams.post(&id, request.into_body()).await
        }
        _ => answer(&streamable, request).await,
    };
    Router::new().route("/mcp", any(either)).route("/sse", get(open_stream))
}

async fn answer(streamable: &StreamableHttpService<Session, LocalSessionManager>, request: Request) -> Handled {
    let (parts, body) = request.into_parts();
    let body = read_message(body).await?;
    let body = message::with_plain_arguments(&body).map_err(malformed)?.map_or(body, Into::into);
    let takes_empty_events = revisions::takes_empty_events(&parts.headers, &body);
    let ends_session = parts.method == Method::DELETE;
    let mut response = streamable.handle(Request::from_parts(parts, Body::from(body))).await.into_response();
    // The official Python client reports rmcp's 202 as a failure.
    if ends_session && response.status() == StatusCode::ACCEPTED {
        *response.status_mut() = StatusCode::NO_CONTENT;
    }
    Ok(if takes_empty_events { response } else { revisions::without_empty_events(response) })
}
