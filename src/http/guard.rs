//! Who gets in: the token, the `Origin` and `Host` checks against foreign web pages, and CORS for those allowed.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{CONTENT_LENGTH, HOST, ORIGIN, WWW_AUTHENTICATE};
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base::trust;
use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, CorsLayer};

use super::app::{App, Handled, refusal};
use super::token::bearer;
use crate::mcp::lines::MAX_MESSAGE_BYTES;

pub async fn require_token(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    if bearer(request.headers()).is_some_and(|given| app.accepts_token(given)) {
        return next.run(request).await;
    }
    let message =
        "The token is missing or wrong. `better-mcp token` prints it; send it as `Authorization: Bearer <token>`.";
    ([(WWW_AUTHENTICATE, "Bearer")], refusal(StatusCode::UNAUTHORIZED, message)).into_response()
}

/// Refuses foreign web pages, and bodies that announce more than the limit.
pub async fn screen(State(app): State<Arc<App>>, request: Request, next: Next) -> Handled {
    let headers = request.headers();
    let header = |name| headers.get(name).map(|value: &HeaderValue| value.to_str().unwrap_or("?"));
    let (host, origin, length) = (header(HOST).unwrap_or_default(), header(ORIGIN), header(CONTENT_LENGTH));
    let forbid = |message| Err(refusal(StatusCode::FORBIDDEN, message));
    // A page can point its own name at 127.0.0.1, but cannot make the browser send our name.
    if app.bound.ip().is_loopback() && !is_loopback(host) {
        return forbid("This server answers only to localhost; the Host header names another.");
    }
    let is_ours =
        |origin: &str| origin.split_once("://").is_some_and(|(_, authority)| authority.eq_ignore_ascii_case(host));
    if origin.is_some_and(|origin| !is_ours(origin) && !app.allows_origin(origin)) {
        return forbid("This Origin is not allowed; add it to http.corsOrigins.");
    }
    if length.and_then(|length| length.parse::<usize>().ok()).is_some_and(|length| length > MAX_MESSAGE_BYTES) {
        let message = format!("The body is over the limit of {} MiB.", MAX_MESSAGE_BYTES >> 20);
        return Err(refusal(StatusCode::PAYLOAD_TOO_LARGE, &message));
    }
    Ok(next.run(request).await)
}

pub fn cors(app: Arc<App>) -> CorsLayer {
    CorsLayer::new()
        .allow_origin(AllowOrigin::predicate(move |origin, _| {
            origin.to_str().is_ok_and(|origin| app.allows_origin(origin))
        }))
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([HeaderName::from_static("mcp-session-id")])
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| trust::is_loopback(authority.host()))
}
