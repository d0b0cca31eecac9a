//! What all routes share.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use base::Result;
use base::origin::Origin;
use runtime::Server;
use runtime::agent::{Arrival, Audience, Caller, Identity};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::sign_ins::SignIns;
use super::token::{self, same_secret};
use crate::mcp::lines::MAX_MESSAGE_BYTES;
use crate::mcp::named_agent;

/// What every route can reach.
pub struct App {
    pub server: Server,
    pub origin: Arc<Origin>,
    pub bound: SocketAddr,
    pub started: Instant,
    pub stopping: CancellationToken,
    pub sign_ins: SignIns,
}

impl App {
    /// The caller for one request of a program or a person.
    pub fn caller(&self, audience: Audience, uri: &Uri) -> Result<Arc<Caller>> {
        let identity = match audience {
            Audience::Person => Identity::Person,
            _ => named_agent(uri).map_or(Identity::Anonymous, Identity::Named),
        };
        self.server.connect(Arrival { origin: self.origin.clone(), identity, audience, program: true, passing: true })
    }

    pub fn allows_origin(&self, origin: &str) -> bool {
        let listed = &self.server.workspace().http.cors_origins;
        listed.iter().any(|allowed| allowed == "*" || allowed.trim_end_matches('/').eq_ignore_ascii_case(origin))
    }

    /// Whether a token that is trusted only on loopback would work beyond it. The bound address counts, not the
    /// settings: `--host` overrules them, and they can change while the port stays open.
    pub fn would_expose_token(&self) -> bool {
        self.server.workspace().http.token_is_for_loopback && !self.bound.ip().is_loopback()
    }

    /// The file is read each time, so that a token ends with its file and a new one works at once. It is one short
    /// line, so a future may read it: handing that to another thread would cost more.
    pub fn accepts_token(&self, given: &str) -> bool {
        let workspace = self.server.workspace();
        match workspace.http.token.as_ref().filter(|_| !self.would_expose_token()) {
            Some(token) => same_secret(given, token),
            None => token::read(&workspace.home).is_ok_and(|token| same_secret(given, &token)),
        }
    }
}

/// What a route answers. The error is a response too, so that `?` sends it.
pub type Handled = Result<Response, Response>;

/// The JSON error of every route.
pub fn refusal(status: StatusCode, message: &str) -> Response {
    (status, Json(json!({"success": false, "message": message}))).into_response()
}

/// Refuses an MCP message with its JSON-RPC error.
pub fn malformed(error: Option<Value>) -> Response {
    (StatusCode::BAD_REQUEST, Json(error)).into_response()
}

pub async fn read_message(body: Body) -> Result<Bytes, Response> {
    let read = axum::body::to_bytes(body, MAX_MESSAGE_BYTES).await;
    read.map_err(|_| refusal(StatusCode::PAYLOAD_TOO_LARGE, "The body is too large or broke off."))
}
